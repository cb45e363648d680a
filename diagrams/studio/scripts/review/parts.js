// The pieces that the inspector's pages are made of. `select` is the Review view's.

import { eventName, eventText, lineage, stateName } from "studio/charts.js";
import { data } from "studio/data.js";
import { h, section } from "studio/dom.js";
import { editor } from "studio/editing.js";
import { listed, plain, sentence } from "studio/format.js";
import { icon } from "studio/icons.js";
import { commentsSection } from "studio/review/signing.js";
import { wordingOf } from "studio/review/wording.js";
import { ruleLine, ruleTag } from "studio/rules.js";
import { local, translated, t } from "studio/words.js";

export const sender = (source) =>
  ({ user: t`From the user`, host: t`From the host`, timer: t`A timer`, chart: t`From another chart or region` })[
    source
  ];

export const eventsOf = (chart, edge) => listed(edge.events.map((name) => eventName(chart, name))) || t`at once`;
const sourceOf = (chart, edge) => chart.events[edge.events[0]]?.source ?? "arrow";

/** The transitions that are tried before this one: those of the states inside its own, then its earlier branches. */
function rivalsOf(chart, edge) {
  const depth = (each) => lineage(chart, each.source).length;
  const alike = (other) =>
    edge.events.length ? other.events.some((name) => edge.events.includes(name)) : !other.events.length;
  const earlier = (other, index) =>
    other.source === edge.source
      ? index < chart.edges.indexOf(edge)
      : lineage(chart, other.source).includes(edge.source);
  return chart.edges
    .filter((other, index) => alike(other) && earlier(other, index))
    .sort((a, b) => depth(b) - depth(a));
}

export function item(glyph, words, tag, ...more) {
  return h("div.item", icon(glyph), h("div", h("p", words), more), tag);
}

export function route(chart, edge, from = true) {
  const source = stateName(chart, edge.source);
  if (!edge.targets.length) return from ? t`stays in ${source}` : t`stays`;
  return `${from ? source : ""} → ${listed(edge.targets.map((name) => stateName(chart, name)))}`;
}

export const edgeTitle = (chart, edge) => `${eventsOf(chart, edge)}: ${route(chart, edge)}`;

/** A transition in one line, as a link to its own page. */
export function edgeLink(chart, edge, select, { from = true } = {}) {
  const guards = edge.guards.map((guard) => local(guard.text)).join(t`; `);
  const later = rivalsOf(chart, edge).some((each) => each.source === edge.source);
  const condition = guards ? t`if ${guards}` : "";
  return h(
    "button.row",
    { onclick: () => select({ edges: [edge.id] }) },
    icon(sourceOf(chart, edge)),
    h(
      "span",
      h("b", eventsOf(chart, edge)),
      ` ${route(chart, edge, from)}`,
      h("small", condition, later && t` (unless an earlier branch applies)`),
    ),
  );
}

const timerItem = (chart, name) =>
  item(
    "timer",
    t`Sets the timer ${h("b", eventName(chart, name))}`,
    ruleTag(chart.events[name]?.rule, chart),
    h("small", eventText(chart, name)),
  );

/** The timers that start by themselves when a transition enters a state: those of its `after` transitions. */
function timeoutsOn(chart, edge, target) {
  const entered = lineage(chart, target).filter(
    (name) => name === target || !lineage(chart, edge.source).includes(name),
  );
  return entered.flatMap((name) => chart.timeouts?.[name] ?? []).map((name) => timerItem(chart, name));
}

export function actionItems(chart, actions) {
  const effectItem = (label, action) => {
    const [type, detail] = label.split(":");
    const [words, tag] = [sentence(local(chart.effects[label]) || label), ruleTag(action.rule, chart)];
    if (type === "say") return item("say", words, tag, detail && wordingOf(chart, detail));
    return item(type === "tell" ? "chart" : "effect", words, tag);
  };
  const silent = (action) => !action.effects.length && !action.timers.length;
  return actions.map((action) => [
    action.text
      ? h("p.remark", translated(action.text))
      : silent(action) && item("effect", sentence(translated(local(action.label))), ruleTag(action.rule, chart)),
    action.effects.map((label) => effectItem(label, action)),
    action.timers.map((name) => timerItem(chart, name)),
  ]);
}

export const stateChip = (chart, name, select) =>
  h("button.state", { title: name, onclick: () => select({ state: name }) }, stateName(chart, name));

export const rulesSection = (chart, rules) =>
  section(
    t`Rules`,
    [...new Set(rules)].map((rule) => ruleLine(rule, chart)),
  );

export function edgeDetails(chart, edge, select) {
  const state = (name) => stateChip(chart, name, select);
  const guard = (each) => item("guard", sentence(local(each.text)), ruleTag(each.rule, chart));
  const event = ({ name, source, rule }) =>
    item(source, eventText(chart, name) || eventName(chart, name), ruleTag(rule, chart), h("small", sender(source)));
  const events = edge.events.map((name) => chart.events[name]).filter(Boolean);
  const arriving = edge.targets.map((name) =>
    section(
      t`Then, on entering ${stateName(chart, name)}`,
      actionItems(chart, chart.states[name].enter),
      timeoutsOn(chart, edge, name),
    ),
  );
  const entering = edge.targets.flatMap((name) => chart.states[name].enter);
  return h(
    "article",
    h("h2", eventsOf(chart, edge)),
    h(
      "p.route",
      state(edge.source),
      edge.targets.length ? [icon("arrow"), edge.targets.map(state)] : h("span.quiet", t`stays where it is`),
    ),
    section(t`When`, events.map(event)),
    section(t`Only if`, edge.guards.map(guard)),
    section(
      t`Unless one of these is taken first`,
      rivalsOf(chart, edge).map((each) => edgeLink(chart, each, select)),
    ),
    section(t`What it does`, actionItems(chart, edge.actions)),
    arriving,
    commentsSection(chart, edge.id, edgeTitle(chart, edge)),
    rulesSection(chart, [...edge.rules, ...[...events, ...entering].map((each) => each.rule)]),
  );
}

/** Settings, each under its rule's sentence unless the page is about that rule. */
export function numbers(chart, entries, { explained = true } = {}) {
  const row = ([name, { value, about, ...setting }]) => {
    const label = sentence(local(setting.label));
    const editable = data.served && value?.constructor !== Object;
    return h(
      "div.number",
      h("span", { title: name }, label, h("small", local(about))),
      editable ? editor([name], value, { label }) : h("b", plain(value)),
    );
  };
  const shown = entries.filter(([name]) => chart.own || !name.startsWith("custom."));
  return [...Map.groupBy(shown, ([, { rule }]) => rule)].map(([rule, settings]) =>
    h("div.numbers", explained && ruleLine(rule, chart), settings.map(row)),
  );
}
