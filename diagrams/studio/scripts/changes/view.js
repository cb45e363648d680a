import { chartTabs, charts, choose, chosen } from "studio/charts.js";
import { Diagram } from "studio/diagram.js";
import { fill, h, section } from "studio/dom.js";
import { counted, plain } from "studio/format.js";

const SIGNS = { added: "+", removed: "−", changed: "~" };
const GROUPS = {
  policy: "Numbers",
  wording: "Wording",
  state: "States",
  transition: "Transitions",
  guard: "Guards",
  event: "Events",
};

/** Of a list, only the items that came or went; unless it is their order that changed. */
function difference(old, now) {
  const line = (label, value) => h("span.was", h("small", label), plain(value));
  const only = (one, other, label) => one.filter((item) => !other.includes(item)).map((item) => line(label, item));
  const items =
    Array.isArray(old) && Array.isArray(now) ? [...only(old, now, "drops"), ...only(now, old, "gains")] : [];
  return items.length ? items : [line("was", old), line("is", now)];
}

/** How each chart differs from a description that was saved earlier. */
export function changesView() {
  const diagram = new Diagram();
  const tabs = h("div.tabs-holder");
  const panel = h("aside.right.inspector.scroll", { "aria-label": "Changes", tabindex: 0 });
  const centre = h("div.centre", h("div.stage", h("div.toolbar", diagram.picker, diagram.legend), diagram.element));
  const element = h("div.view", h("div.bar", tabs), h("div.columns", centre, panel));
  const compared = [...charts.values()].filter((chart) => chart.comparison);
  let opened = false;

  function entry({ kind, what, name, aspect, old, new: now, drawn }) {
    const title =
      what === "transition"
        ? name.replace(
            /^(.*)>(.*)>([^#(]*).*$/,
            (_, from, event, to) => `${event || "at once"}: ${to ? `${from} → ${to}` : `stays in ${from}`}`,
          )
        : name;
    const facts = kind !== "changed" && (now ?? old);
    const onclick = () => {
      diagram.mark("picked", { edges: drawn });
      diagram.reveal(drawn);
    };
    return h(
      `${drawn.length ? "button" : "div"}.figure.change.${kind}`,
      drawn.length ? { onclick } : {},
      h("span.head", h("b", title), h("span.kind", `${SIGNS[kind]} ${kind}`)),
      facts &&
        h(
          "small",
          plain(facts.text ?? facts.value ?? facts.guards ?? facts.kind ?? facts.source).replace(/^none$/, ""),
        ),
      !facts && [!["text", "value"].includes(aspect) && h("small", aspect), difference(old, now)],
    );
  }

  function show() {
    if (!chosen.chart.comparison || !opened)
      choose(compared.find((chart) => chart.comparison.changes.length) ?? compared[0]);
    opened = true;
    const { name, comparison } = chosen.chart;
    const { changes, pictures, file } = comparison;
    fill(
      tabs,
      chartTabs(show, (chart) => String(chart.comparison.changes.length), compared),
    );
    diagram.show(chosen.chart, { pictures });
    diagram.mark("picked", {});
    const groups = Object.entries(GROUPS).map(([what, title]) =>
      section(title, changes.filter((each) => each.what === what).map(entry)),
    );
    fill(
      panel,
      h(
        "article",
        h("h2", name),
        h("p.quiet", `${changes.length ? counted(changes.length, "change") : "No changes"} since ${file}.`),
        groups,
      ),
    );
  }

  return { element, show };
}
