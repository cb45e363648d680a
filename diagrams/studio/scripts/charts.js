import { h } from "studio/dom.js";

export const data = JSON.parse(document.getElementById("data").textContent);

const byName = (items) => Object.fromEntries(items.map((item) => [item.name, item]));

function indexed(chart) {
  // As in the pictures, a transition that a timer takes cites that timer's rule too.
  const timed = (edge) =>
    chart.events.filter((each) => each.source === "timer" && each.rule && edge.events.includes(each.name));
  const edges = chart.transitions.map((edge) => ({
    ...edge,
    rules: [...new Set([...timed(edge).map((each) => each.rule), ...edge.rules])],
  }));
  return {
    ...chart,
    name: chart.machine,
    states: byName(chart.states),
    events: byName(chart.events.map((event) => ({ ...event, text: event.about, schema: chart.forms[event.name] }))),
    edges,
    edge: Object.fromEntries(edges.map((edge) => [edge.id, edge])),
  };
}

export const charts = new Map(data.charts.map((chart) => [chart.machine, indexed(chart)]));

/** What all views share. `locale` is the language of the pictures' labels. */
export const chosen = { view: "review", chart: charts.values().next().value, locale: "en" };

export const local = (text) => text[chosen.locale] || text.en || "";

export function choose(chart) {
  chosen.chart = chart;
  history.replaceState(null, "", `#${chosen.view}/${chart.name}`);
}

export const leavesOf = (chart, states) => states.filter((name) => !chart.states[name].children.length);

/** A state, then each of its ancestors. */
export const lineage = (chart, name) => (name ? [name, ...lineage(chart, chart.states[name].parent)] : []);

/** `remark` gives a few words to put beside a chart's name. */
export function chartTabs(onchoose, remark = () => null, among = [...charts.values()]) {
  const tab = (chart) => {
    const onclick = () => {
      choose(chart);
      onchoose();
    };
    const attributes = {
      onclick,
      "data-focus": chart.name,
      "data-chart": chart.name,
      "aria-current": chart === chosen.chart,
    };
    return h("button", attributes, chart.name, remark(chart) && h("small", remark(chart)));
  };
  return h("nav.tabs", { "aria-label": "Charts" }, among.map(tab));
}
