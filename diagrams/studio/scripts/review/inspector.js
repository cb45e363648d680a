import { lineage, local } from "studio/charts.js";
import { h, ruleTag, section } from "studio/dom.js";
import { counted, sentence } from "studio/format.js";
import { icon } from "studio/icons.js";
import { SOURCES, actionItems, edgeDetails, edgeLink, item, numbers } from "studio/review/parts.js";
import { citing } from "studio/review/rules.js";
import { VERDICTS } from "studio/review/table.js";

const KINDS = {
  compound: "It groups other states, and its transitions apply in each of them.",
  parallel: "Its regions all run at once.",
  final: "The chart ends here.",
  history: "It stands for whichever state of its group was last active.",
  deep_history: "It stands for whichever states of its group were last active, at every depth.",
};

export function inspector(chart, selection, select) {
  if (!selection) return overview(chart, select);
  const { state, event, rule, edges } = selection;
  const back = h("button.back", { onclick: () => select(null) }, icon("previous"), chart.name);
  if (rule) return [back, rulePage(chart, rule, select)];
  if (edges) return [back, edges.map((id) => edgeDetails(chart, chart.edge[id], select))];
  if (state && event) return [back, cellPage(chart, state, event, select)];
  return [back, state ? statePage(chart, chart.states[state], select) : eventPage(chart, chart.events[event], select)];
}

function overview(chart, select) {
  const leaves = Object.values(chart.states).filter((state) => !state.children.length);
  const event = ({ name, source }) => h("button.state", { onclick: () => select({ event: name }) }, icon(source), name);
  return h(
    "article",
    h("h2", chart.name),
    h("p.lead", chart.summary),
    h(
      "p.quiet",
      `${counted(leaves.length, "state")} and ${counted(chart.edges.length, "transition")}. Pick one to see its guards, effects and wording.`,
    ),
    chart.warnings.map((warning) => item("warning", warning)),
    section(
      "States",
      h(
        "p.route",
        leaves.map(({ name }) => h("button.state", { onclick: () => select({ state: name }) }, name)),
      ),
    ),
    section("Events", h("p.route", Object.values(chart.events).map(event))),
    section("Numbers", numbers(Object.entries(chart.policy))),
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
    KINDS[state.kind],
    chart.initial.includes(state.name) && "The chart starts here.",
    state.parent && `Part of ${state.parent}.`,
    family.some((name) => chart.conversation.includes(name)) && "A conversation is under way, so no other starts.",
    state.kind === "atomic" && !chart.table[state.name] && "It is passed through at once.",
  ];
  const chip = (picked, name) => h("button.state", { onclick: () => select(picked) }, name);
  const chips = (items) => items.length > 0 && h("p.route", items);
  return h(
    "article",
    h("h2", state.name),
    h("p.lead", sentence(local(state.note))),
    h("p.quiet", facts.filter(Boolean).join(" ")),
    section("Holds", chips(state.children.map((name) => chip({ state: name }, name)))),
    section("On entering", actionItems(chart, state.enter)),
    section("On leaving", actionItems(chart, state.exit)),
    section(
      "Timers",
      timers.map((each) => item("timer", h("b", each.name), each.rule, h("small", each.text))),
    ),
    section(
      "From here",
      leaving.map((edge) => edgeLink(chart, edge, select, { from: false })),
    ),
    section("Refused here", chips(refused.map(([event]) => chip({ state: state.name, event }, event)))),
    section(
      "Ways in",
      chart.edges.filter((edge) => edge.targets.includes(state.name)).map((edge) => edgeLink(chart, edge, select)),
    ),
  );
}

function eventPage(chart, event, select) {
  const field = ([name, { description, enum: values }]) =>
    h(
      "p.fact",
      h("b", name),
      h("small", [description, values && `One of: ${values.join(", ")}.`].filter(Boolean).join(" ")),
    );
  return h(
    "article",
    h("h2", event.name, ruleTag(event.rule)),
    h("p.lead", event.text),
    h("p.quiet", `${SOURCES[event.source]}.`),
    section("Fields", Object.entries(event.schema?.properties ?? {}).map(field)),
    section(
      "Transitions",
      chart.edges.filter((edge) => edge.events.includes(event.name)).map((edge) => edgeLink(chart, edge, select)),
    ),
  );
}

function cellPage(chart, state, event, select) {
  const { verdict, edges, rule, reason } = chart.table[state][event];
  const [glyph, words] = VERDICTS[verdict];
  const why = {
    refused: sentence(reason || `${state} has no transition for it`),
    guarded: "If the guards stop every transition below, it is refused.",
  }[verdict];
  return [
    h(
      "article",
      h("h2", `${event} in ${state}`),
      h("p.lead", chart.events[event].text),
      item(glyph, h("b", words), rule, why && h("small", why)),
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
  const actions = once(
    [
      ...cited.edges.flatMap((edge) => edge.actions),
      ...cited.states.flatMap((state) => [...state.enter, ...state.exit]),
    ],
    (action) => action.name,
  );
  return h(
    "article",
    h("h2", `Rule ${rule}`),
    h("p.quiet", `${counted(cited.edges.length, "transition")} of ${chart.name}. Pick one to see it in its picture.`),
    section("Numbers", numbers(cited.numbers)),
    section(
      "Guards",
      guards.map((guard) => item("guard", sentence(local(guard.text)))),
    ),
    section(
      "Transitions",
      cited.edges.map((edge) => edgeLink(chart, edge, select)),
    ),
    section("What it does", actionItems(chart, actions)),
  );
}
