import { eventName, reasonText, stateName } from "studio/charts.js";
import { h, section } from "studio/dom.js";
import { number, percent } from "studio/format.js";
import { icon } from "studio/icons.js";
import { edgeLink } from "studio/review/parts.js";
import { ruleLine } from "studio/rules.js";
import { translated, t } from "studio/words.js";

const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const meter = (part, whole) =>
  h("span.meter", { "aria-hidden": true }, h("span", { style: `width:${(100 * part) / whole}%` }));

/** `point` shows {states} or {edges} in the diagram. */
export function figures(chart, usage, point) {
  const refused = sum(usage.refusals.map((each) => each.count));
  const tile = (count, label) => h("p", h("b", number(count)), label);
  const untaken = chart.edges.filter((edge) => !usage.edges[edge.id]);
  if (!usage.events)
    return h("article", h("h2", translated(chart.name)), h("p.quiet", t`The database has no event for this chart.`));
  return h(
    "article",
    h("h2", translated(chart.name)),
    h("div.tiles", tile(usage.subjects, t`subjects`), tile(usage.events, t`events`), tile(refused, t`refused`)),
    section(
      t`Where people go silent`,
      Object.keys(chart.states)
        .filter((state) => usage.exits[state] || usage.unheard[state])
        .map((state) => dropout(chart, state, usage, point)),
    ),
    section(t`Refusals by rule`, refusals(chart, usage.refusals, refused)),
    untaken.length > 0 &&
      h(
        "details.untaken",
        h("summary", t`Never taken: ${untaken.length} of ${chart.edges.length} transitions`),
        untaken.map((edge) => edgeLink(chart, edge, point)),
      ),
    usage.retired > 0 && h("p.quiet", t`Transitions that the chart no longer has were taken ${usage.retired} times.`),
  );
}

function dropout(chart, state, usage, point) {
  const exits = Object.entries(usage.exits[state] ?? {}).sort(([, one], [, other]) => other - one);
  const [silent, ended] = [usage.dropouts[state] ?? 0, sum(exits.map(([, count]) => count))];
  const exit = ([event, count]) =>
    h("span", icon(chart.events[event].source), `${eventName(chart, event)} ${number(count)}`);
  return h(
    "button.figure",
    { onclick: () => point({ states: [state] }) },
    h(
      "span.head",
      h("b", stateName(chart, state)),
      ended > 0 && h("span", t`${h("b", percent(silent, ended))} silent, ${silent} of ${ended}`),
    ),
    ended > 0 && meter(silent, ended),
    h("small.exits", exits.map(exit)),
    usage.unheard[state] && h("small", t`${usage.unheard[state]} more are not counted: their message never went out.`),
  );
}

function refusals(chart, all, total) {
  const rules = [...Map.groupBy(all, (each) => each.rule)].map(([rule, items]) => ({
    rule,
    items,
    count: sum(items.map((each) => each.count)),
  }));
  const reason = ({ event, reason, count }) =>
    h(
      "small.head",
      h("span", h("b", eventName(chart, event)), reason && `: ${reasonText(chart, reason)}`),
      number(count),
    );
  const figure = ({ rule, items, count }) =>
    h(
      "div.figure",
      ruleLine(rule, chart) ?? t`No rule`,
      h("span.head", meter(count, total), h("b", number(count))),
      items.map(reason),
    );
  return rules.sort((one, other) => other.count - one.count).map(figure);
}
