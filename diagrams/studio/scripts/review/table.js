import { eventName, stateName } from "studio/charts.js";
import { h } from "studio/dom.js";
import { listed } from "studio/format.js";
import { icon } from "studio/icons.js";
import { citing, sentenceOf } from "studio/rules.js";
import { t } from "studio/words.js";

export const verdicts = () => ({
  taken: ["check", t`Always taken`],
  guarded: ["guard", t`Taken only if a guard allows`],
  refused: ["refused", t`Refused`],
  elsewhere: ["chart", t`Up to another region`],
});

/** The table is one stop for Tab, and the arrow keys move in it. */
function move(event) {
  const [down, across] =
    { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  const cell = event.target.closest("td, th");
  if (down === undefined || event.altKey) return;
  event.preventDefault();
  const next = event.currentTarget.rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + across];
  next?.querySelector("button")?.focus();
}

function rove({ currentTarget, target }) {
  for (const each of currentTarget.querySelectorAll("[tabindex='0']")) each.tabIndex = -1;
  target.tabIndex = 0;
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function eventTable(chart, selection, pickedRule, select) {
  const [states, kinds] = [Object.keys(chart.table), verdicts()];
  const cited = pickedRule ? citing(chart, pickedRule).edges.map((edge) => edge.id) : [];
  const link = (picked, ...words) => {
    const tabindex = picked.state === states[0] && !picked.event ? 0 : -1;
    return h("button", { tabindex, "data-focus": JSON.stringify(picked), onclick: () => select(picked) }, words);
  };

  function cell(state, event) {
    const { verdict, edges, rule } = chart.table[state][event];
    const ends = (id) => listed(chart.edge[id].targets.map((name) => stateName(chart, name))) || t`stays`;
    const targets = [...new Set(edges.map(ends))];
    const few = targets.length > 3 ? [targets[0], t`or ${targets.length - 1} more`] : targets;
    const words = { refused: [rule ?? ""], elsewhere: [t`other region`] }[verdict] ?? few;
    const ruled = pickedRule && (rule === pickedRule || edges.some((id) => cited.includes(id)));
    const lit = ruled || (selection?.state === state && selection.event === event);
    const button = link(
      { state, event },
      icon(kinds[verdict][0]),
      h("span.hidden", t`${eventName(chart, event)} in ${stateName(chart, state)}`, `: ${kinds[verdict][1]}. `),
      h(
        "span.targets",
        words.map((each) => h("span", each)),
      ),
    );
    return h(`td.${verdict}${lit ? ".picked" : ""}`, { title: rule && sentenceOf(rule, chart) }, button);
  }

  const row = ({ name, source }) =>
    h(
      "tr",
      h("th", { scope: "row" }, link({ event: name }, icon(source), eventName(chart, name))),
      states.map((state) => cell(state, name)),
    );
  const used = new Set(Object.values(chart.table).flatMap((cells) => Object.values(cells).map((each) => each.verdict)));
  const key = Object.entries(kinds).filter(([verdict]) => used.has(verdict));
  return [
    h(
      "p.key",
      key.map(([verdict, [glyph, words]]) => h(`span.${verdict}`, icon(glyph), words)),
    ),
    h(
      "table.matrix",
      { onkeydown: move, onfocusin: rove },
      h(
        "thead",
        h(
          "tr",
          h("th.quiet", t`Event / state`),
          states.map((state) => h("th", { scope: "col" }, link({ state }, stateName(chart, state)))),
        ),
      ),
      h("tbody", Object.values(chart.events).map(row)),
    ),
  ];
}
