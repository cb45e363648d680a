import { data } from "studio/data.js";
import { h } from "studio/dom.js";
import { go } from "studio/place.js";
import { local } from "studio/words.js";

/** A chart's own sentence comes first, since two charts may use one id. */
export const sentenceOf = (rule, chart) => local(chart?.rules?.[rule] ?? data.rules[rule]);

export function ruleTag(rule, chart) {
  return rule ? h("span.rule", { title: sentenceOf(rule, chart) }, rule) : null;
}

/** A rule with its sentence. It leads to the picture that best shows it. */
export function ruleLine(rule, chart) {
  const onclick = () => go({ view: "review", chart: chart.name, mode: null, rule, pick: null, picture: null });
  return rule ? h("button.row.rule-line", { onclick }, ruleTag(rule, chart), h("span", sentenceOf(rule, chart))) : null;
}

/** The transitions, states and numbers that cite a rule. */
export function citing(chart, rule) {
  return {
    edges: chart.edges.filter((edge) => edge.rules.includes(rule)),
    states: Object.values(chart.states).filter((state) =>
      [...state.enter, ...state.exit].some((action) => action.rule === rule),
    ),
    numbers: Object.entries(chart.policy).filter(([, setting]) => setting.rule === rule),
  };
}

export function rulesOf(chart) {
  const actions = Object.values(chart.states).flatMap((state) => [...state.enter, ...state.exit]);
  const named = [...chart.edges.flatMap((edge) => edge.rules), ...actions.map((action) => action.rule)];
  return [...new Set(named)].filter(Boolean).sort((one, other) => one.localeCompare(other, "en", { numeric: true }));
}
