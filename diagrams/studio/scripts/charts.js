import { data } from "studio/data.js";
import { h } from "studio/dom.js";
import { go, place } from "studio/place.js";
import { local, translated, t } from "studio/words.js";

const byName = (items) => Object.fromEntries(items.map((item) => [item.name, item]));

export function indexed(chart) {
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
    events: byName(chart.events.map((event) => ({ ...event, schema: chart.forms?.[event.name] }))),
    edges,
    edge: Object.fromEntries(edges.map((edge) => [edge.id, edge])),
  };
}

export const charts = new Map();

/** Take in what the server now says. `data.revision` tells a view that what it has fetched is out of date. */
export function load(content) {
  Object.assign(data, content, { revision: (data.revision ?? 0) + 1 });
  charts.clear();
  for (const chart of data.charts) charts.set(chart.machine, indexed(chart));
}

load({});

export const chosenChart = () => charts.get(place.chart) ?? charts.values().next().value;

export const stateName = (chart, name) => local(chart?.states[name]?.label) || name;
export const eventName = (chart, name) => local(chart?.events[name]?.label) || translated(name);
export const eventText = (chart, name) => translated(chart?.events[name]?.about ?? "");

/** The label of a setting, which is named as in a policy file. */
export const settingName = (name) => local(data.charts.find((each) => name in each.policy)?.policy[name].label) || name;

/** Why an event was refused. A guard's words may have their translation among the labels. */
export function reasonText(chart, reason) {
  const [, event, states] = /^(\w+) does not apply while \w+ is ([\w ]+)$/.exec(reason) ?? [];
  if (chart && event) {
    const names = states
      .split(" and ")
      .map((name) => stateName(chart, name))
      .join(t` and `);
    return t`${eventName(chart, event)} does not apply while ${translated(chart.name)} is ${names}`;
  }
  const guard = chart?.edges.flatMap((edge) => edge.guards).find((each) => each.opposite.en === reason);
  return translated(reason) === reason && guard ? local(guard.opposite) : translated(reason);
}

export const leavesOf = (chart, states) => states.filter((name) => !chart.states[name].children.length);

/** A state, then each of its ancestors. */
export const lineage = (chart, name) => (name ? [name, ...lineage(chart, chart.states[name].parent)] : []);

/** `remark` gives a few words to put beside a chart's name. */
export function chartTabs(remark = () => null, among = [...charts.values()], current = chosenChart().name) {
  const tab = (chart) => {
    const attributes = {
      onclick: () =>
        go({ chart: chart.name, pick: null, picture: null, mode: place.mode === "map" ? null : place.mode }),
      title: chart.name,
      "data-focus": chart.name,
      "data-chart": chart.name,
      "aria-current": chart.name === current,
    };
    return h("button", attributes, translated(chart.name), remark(chart) && h("small", remark(chart)));
  };
  return h("nav.tabs", { "aria-label": t`Charts` }, among.map(tab));
}
