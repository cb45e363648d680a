import { chartEditor } from "studio/chart_editor.js";
import { chartTabs, charts, chosenChart } from "studio/charts.js";
import { data } from "studio/data.js";
import { Diagram, bestPicture } from "studio/diagram.js";
import { fill, h, typing } from "studio/dom.js";
import { iconButton } from "studio/icons.js";
import { go, note, place } from "studio/place.js";
import { inspector } from "studio/review/inspector.js";
import { commentsOf } from "studio/review/signing.js";
import { eventTable } from "studio/review/table.js";
import { wordingTable } from "studio/review/wording.js";
import { citing, ruleTag, rulesOf, sentenceOf } from "studio/rules.js";
import { t } from "studio/words.js";

export function reviewView() {
  const diagram = new Diagram({ onpick, onopen: (picture) => note({ picture }) });
  const tabs = h("div.tabs-holder");
  const modes = h("div.segments", { role: "group", "aria-label": t`Show` });
  const [picked, rules] = [h("div.picked-rule"), h("div.bottom-bar.rules")];
  const details = h("aside.right.inspector.scroll", { "aria-label": t`Details`, tabindex: 0 });
  const drawing = h("div.stage", h("div.toolbar", diagram.picker, diagram.legend), diagram.element);
  const sheet = h("div.sheet.scroll");
  const centre = h("div.centre", picked, drawing, sheet, rules);
  const text = chartEditor();
  const columns = h("div.columns", text.element, centre, details);
  const element = h("div.view.review", h("div.bar", tabs, h("div.tools", modes)), columns);
  let sought;

  function onpick(selection) {
    if (place.mode === "map")
      return charts.has(selection?.state) && go({ chart: selection.state, ...ANEW, mode: null });
    const pick = selection && JSON.stringify(selection);
    sought = soughtAt({ ...place, pick });
    go({ pick, picture: diagram.picture.name });
  }

  /** A selection is {state}, {edges}, {event}, {state, event} for a cell of the table, or null. */
  function select(selection) {
    const { states, edges } = partsOf(chosenChart(), selection);
    const current = diagram.picture?.name;
    const picture = bestPicture(chosenChart().pictures, [...edges, ...states], { current }).name;
    go({ pick: selection && JSON.stringify(selection), picture });
  }

  function show() {
    const [chart, { rule }] = [chosenChart(), place];
    const selection = selectionIn(chart);
    const titles = {
      diagram: t`Diagram`,
      table: t`States × events`,
      wording: t`Wording`,
      ...(chart.file && { text: t`Edit the text` }),
      ...(data.map && { map: t`Map` }),
    };
    const mode = Object.hasOwn(titles, place.mode) ? place.mode : "diagram";
    const moved = sought !== soughtAt(place);
    sought = soughtAt(place);
    const button = ([name, title]) =>
      h(
        "button",
        { onclick: () => go({ mode: name, ...ANEW }), "aria-pressed": mode === name, "data-focus": name },
        title,
      );
    fill(tabs, chartTabs(undefined, undefined, mode === "map" ? null : chart.name));
    fill(modes, Object.entries(titles).map(button));
    drawing.hidden = mode === "table" || mode === "wording";
    sheet.hidden = !drawing.hidden;
    diagram.legend.hidden = mode === "map";
    rules.hidden = mode === "wording" || mode === "map" || !rulesOf(chart).length;
    picked.hidden = rules.hidden || !rule;
    details.hidden = mode === "table" || mode === "text" ? !selection : mode !== "diagram";
    drawRules(chart, rule);
    fill(details, inspector(chart, selection, rule, select));
    if (moved) details.scrollTop = 0;
    if (mode === "table") fill(sheet, eventTable(chart, selection, rule, select));
    if (mode === "wording") fill(sheet, wordingTable(chart));
    text.element.hidden = mode !== "text";
    if (mode === "text") text.show(chart);
    if (mode === "diagram" || mode === "text") drawChart(chart, selection, rule, moved);
    if (mode === "map") drawMap();
  }

  function drawRules(chart, rule) {
    const chip = (each) => {
      const onclick = () => go({ rule: each === rule ? null : each, ...ANEW });
      const attributes = { onclick, title: sentenceOf(each, chart), "aria-pressed": each === rule, "data-focus": each };
      return h("button.chip", attributes, each);
    };
    const release = iconButton("cross", t`Let go of the rule`, () => go({ rule: null }));
    fill(rules, h("span.quiet", t`Rules`), rulesOf(chart).map(chip));
    fill(picked, rule && [ruleTag(rule, chart), h("p", sentenceOf(rule, chart)), release]);
  }

  function drawChart(chart, selection, rule, moved) {
    const cited = rule && citing(chart, rule);
    const ruled = {
      states: cited?.states.map(({ name }) => name) ?? [],
      edges: cited?.edges.map(({ id }) => id) ?? [],
    };
    const parts = selection ? partsOf(chart, selection) : ruled;
    const wanted = [...parts.edges, ...parts.states];
    diagram.show(
      chart,
      chart.pictures.find(({ name }) => name === place.picture) ?? bestPicture(chart.pictures, wanted),
    );
    diagram.mark("picked", parts);
    diagram.mark("ruled", ruled);
    diagram.mark("commented", { edges: commentsOf(chart).map(({ on }) => on) });
    diagram.element.classList.toggle("spotlight", ruled.edges.length > 0);
    if (moved) diagram[parts.edges.length > 1 ? "frame" : "reveal"](wanted);
  }

  function drawMap() {
    diagram.show({ name: "", edge: {}, states: {}, pictures: [data.map] }, data.map);
    diagram.mark("picked", {});
    diagram.mark("commented", {});
    diagram.element.classList.remove("spotlight");
  }

  function key(event) {
    if (event.key === "Escape" && !typing(event)) go(place.pick ? { pick: null } : { rule: null });
  }

  return { element, show, key };
}

const ANEW = { pick: null, picture: null };
const soughtAt = ({ chart, mode, rule, pick }) => JSON.stringify([chart, mode, rule, pick]);

/** An address may be older than the chart. */
function selectionIn(chart) {
  try {
    const { state, event, edges } = JSON.parse(place.pick);
    const cell = state && event ? chart.table[state][event] : (chart.states[state] ?? chart.events[event]);
    return cell ? { state, event } : edges.every((id) => chart.edge[id]) ? { edges } : null;
  } catch {
    return null;
  }
}

function partsOf(chart, selection) {
  const { state, event, edges = [] } = selection ?? {};
  if (state) return { states: [state], edges: event ? chart.table[state][event].edges : [] };
  return {
    states: [],
    edges: event ? chart.edges.filter((edge) => edge.events.includes(event)).map(({ id }) => id) : edges,
  };
}
