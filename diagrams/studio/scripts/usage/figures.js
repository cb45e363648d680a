import { h, ruleTag, section } from "studio/dom.js";
import { number, percent } from "studio/format.js";
import { icon } from "studio/icons.js";
import { edgeLink } from "studio/review/parts.js";

const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const meter = (part, whole) =>
  h("span.meter", { "aria-hidden": true }, h("span", { style: `width:${(100 * part) / whole}%` }));

/** `point` shows {states} or {edges} in the diagram. */
export function figures(chart, usage, point) {
  const refused = sum(usage.refusals.map((each) => each.count));
  const tile = (count, label) => h("p", h("b", number(count)), label);
  const untaken = chart.edges.filter((edge) => !usage.edges[edge.id]);
  if (!usage.events)
    return h("article", h("h2", chart.name), h("p.quiet", "The database has no event for this chart."));
  return h(
    "article",
    h("h2", chart.name),
    h("div.tiles", tile(usage.subjects, "subjects"), tile(usage.events, "events"), tile(refused, "refused")),
    section(
      "Where people go silent",
      Object.keys(chart.states)
        .filter((state) => usage.exits[state])
        .map((state) => dropout(chart, state, usage, point)),
    ),
    section("Refusals by rule", refusals(usage.refusals, refused)),
    untaken.length > 0 &&
      h(
        "details.untaken",
        h("summary", `Never taken: ${untaken.length} of ${chart.edges.length} transitions`),
        untaken.map((edge) => edgeLink(chart, edge, point)),
      ),
    usage.retired > 0 &&
      h("p.quiet", `Transitions that the chart no longer has were taken ${number(usage.retired)} times.`),
  );
}

function dropout(chart, state, usage, point) {
  const exits = Object.entries(usage.exits[state]).sort(([, one], [, other]) => other - one);
  const [silent, ended] = [usage.dropouts[state] ?? 0, sum(exits.map(([, count]) => count))];
  const exit = ([event, count]) => h("span", icon(chart.events[event].source), `${event} ${number(count)}`);
  return h(
    "button.figure",
    { onclick: () => point({ states: [state] }) },
    h(
      "span.head",
      h("b", state),
      h("span", h("b", percent(silent, ended)), ` silent, ${number(silent)} of ${number(ended)}`),
    ),
    meter(silent, ended),
    h("small.exits", exits.map(exit)),
  );
}

function refusals(all, total) {
  const rules = [...Map.groupBy(all, (each) => each.rule)].map(([rule, items]) => ({
    rule,
    items,
    count: sum(items.map((each) => each.count)),
  }));
  const reason = ({ event, reason, count }) =>
    h(
      "small.head",
      h("span", h("b", event), reason && (reason.startsWith(`${event} `) ? reason.slice(event.length) : `: ${reason}`)),
      number(count),
    );
  const figure = ({ rule, items, count }) =>
    h(
      "div.figure",
      h("span.head", ruleTag(rule) ?? "No rule", meter(count, total), h("b", number(count))),
      items.map(reason),
    );
  return rules.sort((one, other) => other.count - one.count).map(figure);
}
