import { charts, eventName, stateName } from "studio/charts.js";
import { h } from "studio/dom.js";
import { address, plain } from "studio/format.js";
import { t, term } from "studio/words.js";

/** Of a list of records, those that the other side has too are only counted. */
function side(value, other) {
  if (!Array.isArray(value) || !Array.isArray(other)) return plain(value);
  const shared = new Set(other.filter((item) => typeof item === "object").map((item) => JSON.stringify(item)));
  const own = value.filter((item) => !shared.has(JSON.stringify(item)));
  const rest = value.length - own.length;
  return rest ? [t`${rest} unchanged`, own.length > 0 && t`, and ${plain(own)}`] : plain(value);
}

const named = ({ machine, field }, value) =>
  field === "states" ? value?.map((name) => stateName(charts.get(machine), name)) : value;

/** What one step changed, field by field. */
export function changesTable(frame) {
  if (!frame.changes.length) return h("p.quiet", t`This step changed no data.`);
  const row = (change, index) => {
    const owner = address(change);
    const first = index === 0 || owner !== address(frame.changes[index - 1]);
    const [part, ...names] = change.field.split(".");
    const timer = part === "timers" && `${t`timer`} ${eventName(charts.get(change.machine), names[0])}`;
    const field = timer || (part === "states" ? t`state` : (names.length ? names : [part]).map(term).join(" · "));
    return h(
      first ? "tr.first" : "tr",
      h("td.quiet", first && owner),
      h("th", { scope: "row", title: change.field }, field),
      h("td.quiet", side(named(change, change.before), change.after)),
      h("td", side(named(change, change.after), change.before)),
    );
  };
  const head = [t`Chart`, t`Field`, t`Before`, t`After`].map((name) => h("th", { scope: "col" }, name));
  return h("table.changes", h("thead", h("tr", head)), h("tbody", frame.changes.map(row)));
}
