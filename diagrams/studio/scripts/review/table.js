import { h } from "studio/dom.js";
import { icon } from "studio/icons.js";
import { citing } from "studio/review/rules.js";

export const VERDICTS = {
  taken: ["check", "Always taken"],
  guarded: ["guard", "Taken only if a guard allows"],
  refused: ["refused", "Refused"],
  elsewhere: ["chart", "Up to another region"],
};

export function eventTable(chart, selection, select) {
  const states = Object.keys(chart.table);
  const cited = selection?.rule ? citing(chart, selection.rule).edges.map((edge) => edge.id) : [];
  const link = (picked, ...words) =>
    h("button", { "data-focus": JSON.stringify(picked), onclick: () => select(picked) }, words);

  function cell(state, event) {
    const { verdict, edges, rule } = chart.table[state][event];
    const targets = [...new Set(edges.map((id) => chart.edge[id].targets.join(", ") || "stays"))];
    const words =
      { refused: rule, elsewhere: "other region" }[verdict] ??
      (verdict !== "refused" &&
        (targets.length > 3 ? [targets[0], `or ${targets.length - 1} more`] : targets).map((name) => h("span", name)));
    const lit = selection?.rule
      ? rule === selection.rule || edges.some((id) => cited.includes(id))
      : selection?.state === state && selection.event === event;
    const button = link(
      { state, event },
      icon(VERDICTS[verdict][0]),
      h("span.hidden", `${event} in ${state}: ${VERDICTS[verdict][1]}. `),
      h("span.targets", words),
    );
    return h(`td.${verdict}${lit ? ".picked" : ""}`, button);
  }

  const row = ({ name, source }) =>
    h(
      "tr",
      h("th", { scope: "row" }, link({ event: name }, icon(source), name)),
      states.map((state) => cell(state, name)),
    );
  const used = new Set(Object.values(chart.table).flatMap((cells) => Object.values(cells).map((each) => each.verdict)));
  const key = Object.entries(VERDICTS).filter(([verdict]) => used.has(verdict));
  return [
    h(
      "p.key",
      key.map(([verdict, [glyph, words]]) => h(`span.${verdict}`, icon(glyph), words)),
    ),
    h(
      "table.matrix",
      h(
        "thead",
        h(
          "tr",
          h("th.quiet", "Event / state"),
          states.map((state) => h("th", { scope: "col" }, link({ state }, state))),
        ),
      ),
      h("tbody", Object.values(chart.events).map(row)),
    ),
  ];
}
