import { call } from "studio/api.js";
import { editCard, traceList } from "studio/changes/cards.js";
import { chartTabs, indexed } from "studio/charts.js";
import { data } from "studio/data.js";
import { Diagram } from "studio/diagram.js";
import { fill, h } from "studio/dom.js";
import { listed } from "studio/format.js";
import { icon } from "studio/icons.js";
import { go, note, place } from "studio/place.js";
import { t, translated } from "studio/words.js";

/** Each edit since some saved descriptions, or else since the files were read. */
export function changesView() {
  const diagram = new Diagram();
  const tabs = h("div.tabs-holder");
  const panel = h("aside.right.inspector.wide.scroll", { "aria-label": t`Changes`, tabindex: 0 });
  const centre = h("div.centre", h("div.stage", h("div.toolbar", diagram.picker, diagram.legend), diagram.element));
  const layout = [h("div.bar", tabs), h("div.columns", centre, panel)];
  const element = h("div.view");
  const notice = (title, ...words) => fill(element, h("div.empty", icon("chart"), h("h2", title), h("p", words)));
  let found, revision;

  function point(machine, drawn) {
    go({ chart: machine, pick: null, picture: null });
    diagram.mark("picked", { edges: drawn });
    diagram.reveal(drawn);
  }

  function draw({ first = false } = {}) {
    const { charts, edits, since, failing, undescribed } = found;
    const heading = since.length ? t`Since ${since.join(", ")}` : t`Unsaved edits`;
    const remarks = [
      since.length > 0 &&
        undescribed.length > 0 &&
        h("p.quiet", t`There is no earlier description of ${listed(undescribed.map(translated))}.`),
      traceList(t`${failing.length} traces fail that no edit here explains`, failing),
    ];
    if (!edits.length) {
      const advice = t`Edit a number or a text in Review, or compare with an earlier version: ${h("code", "--diff DIR")}`;
      notice(
        failing.length ? t`No edit was found, but some traces fail` : t`No changes`,
        since.length ? heading : advice,
      );
      return element.firstChild.append(h("div.remarks", remarks));
    }
    const count = ({ name }) => edits.filter((edit) => name in edit.charts).length;
    const placed = charts.get(place.chart);
    const chart = placed && (count(placed) || !first) ? placed : [...charts.values()].find(count);
    if (!element.contains(panel)) fill(element, layout);
    note({ chart: chart.name });
    fill(
      tabs,
      chartTabs((each) => String(count(each)), [...charts.values()], chart.name),
    );
    diagram.show(chart, chart.pictures[0]);
    diagram.mark("picked", {});
    const cards = edits.map((edit) => editCard(edit, charts, point));
    if (first)
      fill(
        panel,
        h(
          "article",
          h("h2", heading),
          h("p.quiet", t`${edits.length} edits`),
          h("section", cards, h("div.remarks", remarks)),
        ),
      );
  }

  async function show() {
    if (revision === data.revision) return found && draw();
    const asked = (revision = data.revision);
    found = null;
    notice(t`Comparing…`);
    try {
      const answer = data.changes ?? (await call("changes"));
      if (asked !== revision) return;
      found = { ...answer, charts: new Map(answer.charts.map((chart) => [chart.machine, indexed(chart)])) };
      if (element.isConnected) draw({ first: true });
      else revision = null;
    } catch (error) {
      revision = null;
      notice(t`The versions could not be compared`, error.message);
    }
  }

  return { element, show };
}
