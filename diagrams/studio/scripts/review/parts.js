// The pieces that the inspector's pages are made of. `select` is the Review view's.

import { local } from "studio/charts.js";
import { h, ruleTag, section } from "studio/dom.js";
import { plain, sentence } from "studio/format.js";
import { icon } from "studio/icons.js";
import { wordingOf } from "studio/review/wording.js";

export const SOURCES = {
  user: "From the user",
  host: "From the host",
  timer: "A timer",
  chart: "From another chart or region",
};

export const eventsOf = (edge) => edge.events.join(", ") || "at once";
export const sourceOf = (chart, edge) => chart.events[edge.events[0]]?.source ?? "arrow";

/** The transitions that are tried before this one. */
function rivalsOf(chart, edge) {
  return chart.edges
    .slice(0, chart.edges.indexOf(edge))
    .filter((other) => other.source === edge.source && eventsOf(other) === eventsOf(edge));
}

export function item(glyph, words, rule, ...more) {
  return h("div.item", icon(glyph), h("div", h("p", words), more), ruleTag(rule));
}

/** A transition in one line, as a link to its own page. */
export function edgeLink(chart, edge, select, { from = true } = {}) {
  const where = edge.targets.length
    ? `${from ? edge.source : ""} → ${edge.targets.join(", ")}`
    : `stays${from ? ` in ${edge.source}` : ""}`;
  const guards = edge.guards.map((guard) => local(guard.text)).join("; ");
  const condition = guards ? `if ${guards}` : rivalsOf(chart, edge).length > 0 && "otherwise";
  return h(
    "button.row",
    { onclick: () => select({ edges: [edge.id] }) },
    icon(sourceOf(chart, edge)),
    h("span", h("b", eventsOf(edge)), ` ${where}`, condition && h("small", condition)),
  );
}

export function actionItems(chart, actions) {
  const effectItem = (label, action) => {
    const [type, detail] = label.split(":");
    if (type === "say") return item("say", ["Says ", h("b", detail)], action.rule, detail && wordingOf(chart, detail));
    return item(
      type === "tell" ? "chart" : "effect",
      sentence(local(chart.effects[label] ?? { en: label })),
      action.rule,
    );
  };
  const timerItem = (name) =>
    item("timer", ["Sets the timer ", h("b", name)], chart.events[name]?.rule, h("small", chart.events[name]?.text));
  return actions.map((action) => [
    action.text
      ? h("p.remark", action.text)
      : !action.effects.length &&
        !action.timers.length &&
        item("effect", sentence(action.name.replaceAll("_", " ")), action.rule),
    action.effects.map((label) => effectItem(label, action)),
    action.timers.map(timerItem),
  ]);
}

export function edgeDetails(chart, edge, select) {
  const state = (name) => h("button.state", { onclick: () => select({ state: name }) }, name);
  const guard = (each) => item("guard", sentence(local(each.text)), each.rule);
  const events = edge.events.map((name) => chart.events[name]).filter(Boolean);
  const arriving = edge.targets.map((name) =>
    section(`Then, on entering ${name}`, actionItems(chart, chart.states[name].enter)),
  );
  return h(
    "article",
    h("h2", eventsOf(edge), edge.rules.map(ruleTag)),
    h(
      "p.route",
      state(edge.source),
      edge.targets.length ? [icon("arrow"), edge.targets.map(state)] : h("span.quiet", "stays where it is"),
    ),
    section(
      "When",
      events.map((each) => item(each.source, each.text || each.name, each.rule, h("small", SOURCES[each.source]))),
    ),
    section("Only if", edge.guards.map(guard)),
    section(
      "Unless one of these is taken first",
      rivalsOf(chart, edge).map((each) => edgeLink(chart, each, select, { from: false })),
    ),
    section("What it does", actionItems(chart, edge.actions)),
    arriving,
  );
}

export function numbers(entries) {
  return entries.map(([name, { value, rule }]) =>
    h("p.number", ruleTag(rule) ?? h("span"), h("span", name), h("b", plain(value))),
  );
}
