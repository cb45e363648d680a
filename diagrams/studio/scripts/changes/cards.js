import { eventName, settingName, stateName } from "studio/charts.js";
import { data } from "studio/data.js";
import { h } from "studio/dom.js";
import { isEmpty, plain, sentence } from "studio/format.js";
import { go } from "studio/place.js";
import { edgeTitle } from "studio/review/parts.js";
import { ruleTag, sentenceOf } from "studio/rules.js";
import { beforeAndAfter } from "studio/source.js";
import { local, t, translated } from "studio/words.js";

const SIGNS = { added: "+", removed: "−", changed: "~" };

/** One edit, with each chart, text and trace that it affects beneath it. `point` shows some parts of a chart. */
export function editCard({ change, charts: affected, drawn, failing, differing }, charts, point) {
  const first = charts.get(Object.keys(affected)[0]);
  const isSource = (each) => each.aspect === "code";
  const row = ([machine, { affects }]) =>
    h(
      "button.row",
      { onclick: () => point(machine, drawn[machine]) },
      h(
        "span",
        h("b", translated(machine)),
        drawn[machine].length > 0 && h("span.quiet", t` · ${drawn[machine].length} places in its picture`),
        affects.filter((each) => !isSource(each)).map((each) => consequence(each, charts.get(machine))),
      ),
    );
  const source = (each) =>
    h("details", { open: each.kind === "changed" }, h("summary", titleOf(each, first)), details(each));
  const rule = change.what === "policy" && first.policy[change.name]?.rule;
  return h(
    `div.figure.change.${change.kind}`,
    h("span.head", h("b", { title: change.name }, titleOf(change, first)), kindOf(change)),
    details(change, first),
    rule && h("small", ruleTag(rule, first), ` ${sentenceOf(rule, first)}`),
    change.affects.filter(isSource).map(source),
    h("h3", t`Affects`),
    Object.entries(affected).map(row),
    data.traces.length > 0 && differing?.length === 0 && h("small", t`No trace goes differently.`),
    traceList(t`${failing.length} traces now fail`, failing),
    traceList(t`${differing?.length} traces go differently`, differing ?? []),
  );
}

function kindOf({ kind }) {
  return h("span.kind", `${SIGNS[kind]} `, { added: t`added`, removed: t`removed`, changed: t`changed` }[kind]);
}

function titleOf({ what, name }, chart) {
  return {
    policy: () => sentence(settingName(name)),
    wording: () => t`Wording ${name}`,
    chart: () => t`Chart ${translated(name)}`,
    state: () => t`State ${stateName(chart, name)}`,
    event: () => t`Event ${eventName(chart, name)}`,
    transition: () => edgeTitle(chart, chart.edge[name]),
    guard: () => t`Guard ${name}`,
    action: () => t`Action ${name}`,
    function: () => t`Function ${name}`,
    declaration: () => t`Source of ${name}`,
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
  return local(named?.text ?? texts.find((text) => text.en === value)) || translated(value);
}

function details({ kind, what, aspect, old, new: now }, chart) {
  if (aspect === "code") return beforeAndAfter(old, now);
  if (kind === "changed" && old === now) return h("small", translated(aspect));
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
    !["text", "value"].includes(aspect) && h("small", translated(aspect)),
    items && what !== "wording"
      ? [only(old, now, t`drops`), only(now, old, t`gains`)]
      : [line(t`was`, old), line(t`is`, now)],
  ];
}

export function traceList(title, names) {
  const link = (trace) => h("button.row", { onclick: () => go({ view: "replay", trace, step: null }) }, trace);
  return names.length > 0 && h("details.traces", { open: names.length < 4 }, h("summary", title), names.map(link));
}
