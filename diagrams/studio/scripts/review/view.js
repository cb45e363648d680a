import { chartTabs, chosen } from "studio/charts.js";
import { Diagram } from "studio/diagram.js";
import { fill, h } from "studio/dom.js";
import { inspector } from "studio/review/inspector.js";
import { citing, rulesOf } from "studio/review/rules.js";
import { eventTable } from "studio/review/table.js";
import { wordingTable } from "studio/review/wording.js";

const MODES = { diagram: "Diagram", table: "States × events", wording: "Wording" };

export function reviewView() {
  const diagram = new Diagram({ onpick: (picked) => select(picked, false) });
  const [tabs, modes, rules] = [
    h("div.tabs-holder"),
    h("div.segments", { role: "group", "aria-label": "Show" }),
    h("div.bottom-bar.rules"),
  ];
  const centre = h("div.centre");
  const details = h("aside.right.inspector.scroll", { "aria-label": "Details", tabindex: 0 });
  const drawing = h("div.stage", h("div.toolbar", diagram.picker, diagram.legend), diagram.element);
  const sheet = h("div.sheet.scroll", { tabindex: 0 });
  const element = h("div.view.review", h("div.bar", tabs, h("div.tools", modes)), h("div.columns", centre, details));
  let [mode, selection, chart] = ["diagram", null, null];

  /** A selection is {state}, {edges}, {rule}, {event}, {state, event} for a cell of the table, or null. */
  function select(picked, seek = true) {
    selection = picked;
    const { states, edges } = partsOf(chart, selection);
    if (mode === "diagram") {
      diagram.show(chart, { wanted: seek ? [...edges, ...states] : [] });
      diagram.mark("picked", { states, edges });
      diagram.element.classList.toggle("spotlight", Boolean(selection?.rule));
      if (seek) diagram[edges.length > 1 ? "frame" : "reveal"]([...edges, ...states]);
    }
    if (mode === "table") fill(sheet, eventTable(chart, selection, select));
    const chip = (rule) => {
      const on = selection?.rule === rule;
      return h(
        "button.chip",
        { "aria-pressed": on, "data-focus": rule, onclick: () => select(on ? null : { rule }) },
        rule,
      );
    };
    fill(rules, h("span.quiet", "Light a rule"), rulesOf(chart).map(chip));
    fill(details, inspector(chart, selection, select));
    details.hidden = mode === "wording" || (mode === "table" && !selection);
    details.scrollTop = 0;
    if (mode === "table") sheet.querySelector(":focus")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function show() {
    if (chart !== chosen.chart) [chart, selection] = [chosen.chart, null];
    const button = ([name, label]) => {
      const onclick = () => {
        [mode, selection] = [name, selection?.rule ? selection : null];
        show();
      };
      return h("button", { onclick, "aria-pressed": mode === name, "data-focus": name }, label);
    };
    fill(tabs, chartTabs(show));
    fill(modes, Object.entries(MODES).map(button));
    details.hidden = mode !== "diagram";
    fill(centre, mode === "diagram" ? drawing : sheet, mode !== "wording" && rulesOf(chart).length > 0 && rules);
    if (mode === "wording") fill(sheet, wordingTable(chart));
    select(selection);
  }

  return { element, show, key: (event) => event.key === "Escape" && select(null) };
}

function partsOf(chart, selection) {
  const ids = (edges) => edges.map((edge) => edge.id);
  const { state, event, rule, edges = [] } = selection ?? {};
  if (rule)
    return { states: citing(chart, rule).states.map((each) => each.name), edges: ids(citing(chart, rule).edges) };
  if (state) return { states: [state], edges: event ? chart.table[state][event].edges : [] };
  return { states: [], edges: event ? ids(chart.edges.filter((edge) => edge.events.includes(event))) : edges };
}
