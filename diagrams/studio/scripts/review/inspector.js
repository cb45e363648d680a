import { eventName, eventText, lineage, reasonText, stateName } from "studio/charts.js";
import { h, section } from "studio/dom.js";
import { listed, sentence } from "studio/format.js";
import { icon } from "studio/icons.js";
import {
  actionItems,
  edgeDetails,
  edgeLink,
  edgeTitle,
  item,
  numbers,
  rulesSection,
  sender,
  stateChip,
} from "studio/review/parts.js";
import { commentCard, commentsOf, commentsSection, signOffStatus } from "studio/review/signing.js";
import { verdicts } from "studio/review/table.js";
import { citing, ruleLine, ruleTag, sentenceOf } from "studio/rules.js";
import { local, t, term, translated } from "studio/words.js";

const kindOf = ({ kind }) =>
  ({
    compound: t`It groups other states, and its transitions apply in each of them.`,
    parallel: t`Its regions all run at once.`,
    final: t`The chart ends here.`,
    history: t`It stands for whichever state of its group was last active.`,
    deep_history: t`It stands for whichever states of its group were last active, at every depth.`,
  })[kind];

const chips = (items) => items.length > 0 && h("p.route", items);

export function inspector(chart, selection, rule, select) {
  if (!selection) return rule ? rulePage(chart, rule, select) : overview(chart, select);
  const { state, event, edges } = selection;
  const back = h("button.back", { onclick: () => select(null) }, icon("previous"), rule ?? translated(chart.name));
  if (edges) return [back, edges.map((id) => edgeDetails(chart, chart.edge[id], select))];
  if (state && event) return [back, cellPage(chart, state, event, select)];
  return [back, state ? statePage(chart, chart.states[state], select) : eventPage(chart, chart.events[event], select)];
}

function overview(chart, select) {
  const leaves = Object.values(chart.states).filter((state) => !state.children.length);
  const event = ({ name, source }) =>
    h("button.state", { title: name, onclick: () => select({ event: name }) }, icon(source), eventName(chart, name));
  const comment = (each) => {
    const [state, edge] = [chart.states[each.on], chart.edge[each.on]];
    const onclick = () => select(state ? { state: each.on } : { edges: [each.on] });
    const title = state ? stateName(chart, each.on) : edge && edgeTitle(chart, edge);
    return commentCard(
      chart,
      each,
      title ? h("button.state", { onclick }, title) : h("b", t`${each.on}, which is gone`),
    );
  };
  const size = [t`${leaves.length} states`, t`${chart.edges.length} transitions`];
  return h(
    "article",
    h("h2", translated(chart.name)),
    h("p.lead", translated(chart.summary)),
    h("p.quiet", t`${size[0]} and ${size[1]}. Pick one to see its guards, effects and wording.`),
    signOffStatus(chart),
    section(t`Open comments`, commentsOf(chart).map(comment)),
    chart.warnings.map((warning) => item("warning", warning)),
    section(t`States`, chips(leaves.map(({ name }) => stateChip(chart, name, select)))),
    section(t`Events`, chips(Object.values(chart.events).map(event))),
    section(t`Numbers`, numbers(chart, Object.entries(chart.policy))),
  );
}

function statePage(chart, state, select) {
  const family = lineage(chart, state.name);
  const leaving = family.flatMap((name) => chart.edges.filter((edge) => edge.source === name));
  const timers = [...new Set(leaving.flatMap((edge) => edge.events))]
    .map((name) => chart.events[name])
    .filter((each) => each?.source === "timer");
  const refused = Object.entries(chart.table[state.name] ?? {}).filter(([, cell]) => cell.verdict === "refused");
  const facts = [
    kindOf(state),
    chart.initial.includes(state.name) && t`The chart starts here.`,
    state.parent && t`Part of ${stateName(chart, state.parent)}.`,
    family.some((name) => chart.conversation.includes(name)) && t`A conversation is under way.`,
    state.kind === "atomic" && !chart.table[state.name] && t`It is passed through at once.`,
  ];
  const timer = ({ name, rule }) =>
    item("timer", h("b", eventName(chart, name)), ruleTag(rule, chart), h("small", eventText(chart, name)));
  const refusal = ([event]) =>
    h("button.state", { onclick: () => select({ state: state.name, event }) }, eventName(chart, event));
  const entering = chart.edges.filter((edge) => edge.targets.includes(state.name));
  return h(
    "article",
    h("h2", { title: state.name }, stateName(chart, state.name)),
    h("p.lead", sentence(local(state.note))),
    h("p.quiet", facts.filter(Boolean).join(" ")),
    section(t`Brief for the model`, state.brief && h("p.remark", translated(state.brief))),
    commentsSection(chart, state.name, stateName(chart, state.name)),
    section(t`Holds`, chips(state.children.map((name) => stateChip(chart, name, select)))),
    section(t`On entering`, actionItems(chart, state.enter)),
    section(t`On leaving`, actionItems(chart, state.exit)),
    section(t`Timers`, timers.map(timer)),
    section(
      t`From here`,
      leaving.map((edge) => edgeLink(chart, edge, select, { from: false })),
    ),
    section(t`Refused here`, chips(refused.map(refusal))),
    section(
      t`Ways in`,
      entering.map((edge) => edgeLink(chart, edge, select)),
    ),
    rulesSection(
      chart,
      [...state.enter, ...state.exit, ...timers].map((each) => each.rule),
    ),
  );
}

function eventPage(chart, event, select) {
  const field = ([name, { about, options }]) =>
    h(
      "p.fact",
      h("b", { title: name }, term(name)),
      h("small", translated(about), options.length > 0 && t` One of: ${listed(options.map(term))}.`),
    );
  const edges = chart.edges.filter((edge) => edge.events.includes(event.name));
  return h(
    "article",
    h("h2", { title: event.name }, eventName(chart, event.name)),
    h("p.lead", eventText(chart, event.name)),
    h("p.quiet", sender(event.source)),
    section(t`Fields`, Object.entries(event.details).map(field)),
    section(
      t`Transitions`,
      edges.map((edge) => edgeLink(chart, edge, select)),
    ),
    rulesSection(chart, [event.rule]),
  );
}

function cellPage(chart, state, event, select) {
  const { verdict, edges, rule, reason } = chart.table[state][event];
  const [glyph, words] = verdicts()[verdict];
  const why = {
    refused: reason ? sentence(reasonText(chart, reason)) : t`This state has no transition for it.`,
    guarded: t`If the guards stop every transition below, it is refused.`,
  }[verdict];
  return [
    h(
      "article",
      h("h2", t`${eventName(chart, event)} in ${stateName(chart, state)}`),
      h("p.lead", eventText(chart, event)),
      item(glyph, h("b", words), null, why && h("small", why)),
      section(t`Rules`, ruleLine(rule, chart)),
    ),
    edges.map((id) => edgeDetails(chart, chart.edge[id], select)),
  ];
}

function rulePage(chart, rule, select) {
  const cited = citing(chart, rule);
  const once = (items, name) => [
    ...new Map(items.filter((each) => each.rule === rule).map((each) => [name(each), each])).values(),
  ];
  const guards = once(
    cited.edges.flatMap((edge) => edge.guards),
    (guard) => guard.text.en,
  );
  const passing = cited.states.flatMap((state) => [...state.enter, ...state.exit]);
  const actions = once([...cited.edges.flatMap((edge) => edge.actions), ...passing], (action) => action.name);
  return h(
    "article",
    h("h2", t`Rule ${rule}`),
    h("p.lead", sentenceOf(rule, chart)),
    h("p.quiet", t`${cited.edges.length} transitions of ${translated(chart.name)} cite it.`),
    section(t`Numbers`, numbers(chart, cited.numbers, { explained: false })),
    section(
      t`Guards`,
      guards.map((guard) => item("guard", sentence(local(guard.text)))),
    ),
    section(
      t`Transitions`,
      cited.edges.map((edge) => edgeLink(chart, edge, select)),
    ),
    section(t`What it does`, actionItems(chart, actions)),
  );
}
