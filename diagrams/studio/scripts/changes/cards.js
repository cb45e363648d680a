import { eventName, stateName } from "studio/charts.js";
import { data } from "studio/data.js";
import { h } from "studio/dom.js";
import { isEmpty, plain } from "studio/format.js";
import { go } from "studio/place.js";
import { eventsOf, route } from "studio/review/parts.js";
import { ruleTag, sentenceOf } from "studio/rules.js";
import { local, said, t } from "studio/words.js";

const SIGNS = { added: "+", removed: "−", changed: "~" };

/** One edit, with each chart, text and trace that it affects beneath it. `point` shows some parts of a chart. */
export function editCard(edit, charts, point) {
  const first = charts.get(edit.charts[0].machine);
  const affected = ({ machine, drawn, affects }) =>
    h(
      "button.row",
      { onclick: () => point(machine, drawn) },
      h(
        "span",
        h("b", said(machine)),
        drawn.length > 0 && h("span.quiet", t` · ${drawn.length} places in its picture`),
        affects.map((each) => consequence(each, charts.get(machine))),
      ),
    );
  const rule = edit.what === "policy" && first.policy[edit.name]?.rule;
  return h(
    `div.figure.change.${edit.kind}`,
    h("span.head", h("b", titleOf(edit, first)), kindOf(edit)),
    details(edit, first),
    rule && h("small", ruleTag(rule, first), ` ${sentenceOf(rule, first)}`),
    h("h3", t`Affects`),
    edit.charts.map(affected),
    data.traces.length > 0 && edit.differing?.length === 0 && h("small", t`No trace goes differently.`),
    edit.inseparable && h("small", t`It cannot be undone alone, so no trace is compared: ${edit.inseparable}`),
    traces(t`${edit.differing?.length} traces go differently`, edit.differing),
    traces(t`${edit.failing?.length} traces of this chart now fail`, edit.failing),
  );
}

function kindOf({ kind }) {
  return h("span.kind", `${SIGNS[kind]} `, { added: t`added`, removed: t`removed`, changed: t`changed` }[kind]);
}

function titleOf({ what, name }, chart) {
  const edge = chart.edge[name];
  return {
    policy: () => name,
    wording: () => t`Wording ${name}`,
    chart: () => t`Chart ${said(name)}`,
    state: () => t`State ${stateName(chart, name)}`,
    event: () => t`Event ${eventName(chart, name)}`,
    transition: () => `${eventsOf(chart, edge)}: ${route(chart, edge)}`,
    guard: () => t`Guard ${name}`,
    action: () => t`Action ${name}`,
    refusal: () => t`Refusal ${name}`,
    rule: () => t`Rule ${name}`,
  }[what]();
}

function consequence(change, chart) {
  // A rule's sentence stands above, and a language that borrows a text has the same change.
  if (change.what === "rule") return null;
  const text = typeof change.new === "string" && change.what !== "wording" && `: ${worded(change.new, chart)}`;
  return h("small", `${SIGNS[change.kind]} `, titleOf(change, chart), text);
}

/** A comparison holds a guard's name or its English words. The reader gets her own. */
function worded(value, chart) {
  if (Array.isArray(value)) return value.map((each) => worded(each, chart));
  if (typeof value !== "string") return value;
  const guards = chart.edges.flatMap((edge) => edge.guards);
  const named = guards.find(({ name, expected }) => value === (expected ? name : `not ${name}`));
  const texts = [
    ...guards.flatMap((each) => [each.text, each.opposite]),
    ...Object.values(chart.events).map((each) => each.when),
  ];
  return local(named?.text ?? texts.find((text) => text.en === value)) || said(value);
}

function details({ kind, what, aspect, old, new: now }, chart) {
  if (what === "chart" && kind === "added") return h("small", t`No description of it was saved.`);
  const shown = (value) => (what === "wording" || what === "policy" ? value : worded(value, chart));
  if (kind !== "changed") {
    const facts = now ?? old ?? {};
    const fact = facts.text ?? facts.value ?? facts.guards ?? facts.about;
    return !isEmpty(fact) && h("small", plain(shown(fact)));
  }
  const line = (label, value) => h("span.was", h("small", label), plain(shown(value)));
  const only = (one, other, label) => one.filter((item) => !other.includes(item)).map((item) => line(label, item));
  // Of a list, only the items that came or went; unless their order has changed too.
  const common = (one, other) => JSON.stringify(one.filter((item) => other.includes(item)));
  const items = Array.isArray(old) && Array.isArray(now) && common(old, now) === common(now, old);
  return [
    !["text", "value"].includes(aspect) && h("small", said(aspect)),
    items && what !== "wording"
      ? [only(old, now, t`drops`), only(now, old, t`gains`)]
      : [line(t`was`, old), line(t`is`, now)],
  ];
}

function traces(title, names = []) {
  const link = (trace) => h("button.row", { onclick: () => go({ view: "replay", trace, step: null }) }, trace);
  return names.length > 0 && h("details.traces", { open: names.length < 4 }, h("summary", title), names.map(link));
}
