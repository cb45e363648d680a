import { h } from "studio/dom.js";
import { address, plain } from "studio/format.js";

/** Of a list of records, those that the other side has too are only counted. */
function side(value, other) {
  if (!Array.isArray(value) || !Array.isArray(other)) return plain(value);
  const shared = new Set(other.filter((item) => typeof item === "object").map((item) => JSON.stringify(item)));
  const own = value.filter((item) => !shared.has(JSON.stringify(item)));
  const rest = value.length - own.length;
  return rest ? [`${rest} unchanged`, own.length > 0 && `, and ${plain(own)}`] : plain(value);
}

/** What one step changed, field by field. */
export function changesTable(frame) {
  if (!frame.changes.length) return h("p.quiet", "This step changed no data.");
  const row = (change, index) => {
    const owner = address(change);
    const first = index === 0 || owner !== address(frame.changes[index - 1]);
    const field = change.field
      .replace(/^data\./, "")
      .replace(/^timers\./, "timer ")
      .replace(/^states$/, "state");
    return h(
      first ? "tr.first" : "tr",
      h("td.quiet", first && owner),
      h("th", { scope: "row" }, field),
      h("td.quiet", side(change.before, change.after)),
      h("td", side(change.after, change.before)),
    );
  };
  const head = ["Chart", "Field", "Before", "After"].map((name) => h("th", { scope: "col" }, name));
  return h("table.changes", h("thead", h("tr", head)), h("tbody", frame.changes.map(row)));
}
