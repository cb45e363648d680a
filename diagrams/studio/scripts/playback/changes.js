import { h } from "studio/dom.js";
import { address, plain } from "studio/format.js";

/** What one step changed, field by field. */
export function changesTable(frame) {
  if (!frame.changes.length) return h("p.quiet", "This step changed no data.");
  const row = (change, index) => {
    const owner = address(change);
    const first = index === 0 || owner !== address(frame.changes[index - 1]);
    const field = change.field.replace(/^data\./, "").replace(/^timers\./, "timer ").replace(/^states$/, "state");
    return h(
      first ? "tr.first" : "tr",
      h("td.quiet", first && owner),
      h("th", { scope: "row" }, field),
      h("td.quiet", plain(change.before)),
      h("td", plain(change.after)),
    );
  };
  const head = ["Chart", "Field", "Before", "After"].map((name) => h("th", { scope: "col" }, name));
  return h("table.changes", h("thead", h("tr", head)), h("tbody", frame.changes.map(row)));
}
