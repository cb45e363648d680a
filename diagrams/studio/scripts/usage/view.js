import { call } from "studio/api.js";
import { chartTabs, chosenChart } from "studio/charts.js";
import { data } from "studio/data.js";
import { Diagram, bestPicture, edgesOf } from "studio/diagram.js";
import { fill, h } from "studio/dom.js";
import { day, number } from "studio/format.js";
import { icon, iconButton } from "studio/icons.js";
import { figures } from "studio/usage/figures.js";
import { t } from "studio/words.js";

export function usageView() {
  const element = h("div.view.usage");
  const diagram = new Diagram({ ondraw: weigh });
  const [tabs, tools] = [h("div.tabs-holder"), h("div.tools")];
  const panel = h("aside.right.inspector.scroll", { "aria-label": t`Figures`, tabindex: 0 });
  const layout = [
    h("div.bar", tabs, tools),
    h(
      "div.columns",
      h("div.centre", h("div.stage", h("div.toolbar", diagram.picker, diagram.legend), diagram.element)),
      panel,
    ),
  ];
  const notice = (title, ...words) => fill(element, h("div.empty", icon("chart"), h("h2", title), h("p", words)));
  const counted = new Map();
  let usage, revision;

  /** A line is as thick as it is travelled, and what nobody took is dashed or faint. */
  function weigh(root) {
    const { edges } = usage.charts[chosenChart().name];
    const total = (part) => edgesOf(part).reduce((sum, id) => sum + (edges[id] ?? 0), 0);
    const lines = [...root.querySelectorAll(".tc-line[data-edges]")];
    const most = Math.max(1, ...lines.map(total));
    for (const line of lines) line.style.setProperty("--weight", 1 + 5 * Math.sqrt(total(line) / most));
    for (const part of root.querySelectorAll("[data-edges]")) part.classList.toggle("untravelled", !total(part));
  }

  function point(parts) {
    const wanted = [...(parts.edges ?? []), ...(parts.states ?? [])];
    const chart = chosenChart();
    if (!counted.has(chart))
      counted.set(
        chart,
        chart.pictures.map((each) => ({ ...each, svg: {}, asked: {} })),
      );
    const [pictures, current] = [counted.get(chart), diagram.chart === chart && diagram.picture.name];
    const counts = usage.charts[chart.name].edges;
    diagram.show(chart, bestPicture(pictures, wanted, { current }), { pictures, counts });
    diagram.mark("picked", parts);
    diagram.reveal(wanted);
  }

  function draw() {
    const chart = chosenChart();
    if (!element.contains(panel)) fill(element, layout);
    fill(
      tabs,
      chartTabs((each) => number(usage.charts[each.name].events)),
    );
    const period = usage.since && t`, ${day(usage.since)} to ${day(usage.until)} (UTC)`;
    fill(
      tools,
      h("span.quiet.wordy", t`${usage.subjects} subjects`, period),
      iconButton("restart", t`Count again`, count),
    );
    point({});
    const pruned =
      usage.pruned > 0 && h("p.caveats", t`${usage.pruned} logs were pruned. What they lost is not counted.`);
    fill(panel, pruned, figures(chart, usage.charts[chart.name], point));
  }

  async function count() {
    [usage, revision] = [null, data.revision];
    notice(t`Counting…`, t`The whole log is being read.`);
    try {
      usage = await call("usage");
      counted.clear();
      if (element.isConnected) draw();
    } catch (error) {
      revision = null;
      notice(t`The database could not be read`, error.message);
    }
  }

  function show() {
    if (data.database) return revision === data.revision ? usage && draw() : count();
    notice(
      t`See how the charts are really used`,
      t`Run ${h("code", "turnchart studio --db FILE")} for counts on every transition, where people go silent, and what is refused. The database is only read, and nothing that a user wrote is shown here.`,
    );
  }

  return { element, show };
}
