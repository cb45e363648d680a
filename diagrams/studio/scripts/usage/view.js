import { call } from "studio/api.js";
import { chartTabs, chosen, data } from "studio/charts.js";
import { Diagram, edgesOf } from "studio/diagram.js";
import { fill, h } from "studio/dom.js";
import { counted, day, number } from "studio/format.js";
import { icon, iconButton } from "studio/icons.js";
import { figures } from "studio/usage/figures.js";

export function usageView() {
  const element = h("div.view.usage");
  const diagram = new Diagram({ ondraw: weigh });
  const [tabs, tools] = [h("div.tabs-holder"), h("div.tools")];
  const panel = h("aside.right.inspector.scroll", { "aria-label": "Figures", tabindex: 0 });
  const layout = [
    h("div.bar", tabs, tools),
    h(
      "div.columns",
      h("div.centre", h("div.stage", h("div.toolbar", diagram.picker, diagram.legend), diagram.element)),
      panel,
    ),
  ];
  const notice = (title, ...words) => fill(element, h("div.empty", icon("chart"), h("h2", title), h("p", words)));
  let usage;

  /** A line is as thick as it is travelled, and what nobody took is dashed or faint. */
  function weigh(root) {
    const { edges } = usage.charts[chosen.chart.name];
    const total = (part) => edgesOf(part).reduce((sum, id) => sum + (edges[id] ?? 0), 0);
    const lines = [...root.querySelectorAll(".tc-line[data-edges]")];
    const most = Math.max(1, ...lines.map(total));
    for (const line of lines) line.style.setProperty("--weight", 1 + 5 * Math.sqrt(total(line) / most));
    for (const part of root.querySelectorAll("[data-edges]")) part.classList.toggle("untravelled", !total(part));
  }

  function point(parts) {
    const wanted = [...(parts.edges ?? []), ...(parts.states ?? [])];
    diagram.show(chosen.chart, { pictures: usage.pictures[chosen.chart.name], wanted });
    diagram.mark("picked", parts);
    diagram.reveal(wanted);
  }

  function draw() {
    const chart = chosen.chart;
    if (!element.contains(panel)) fill(element, layout);
    fill(
      tabs,
      chartTabs(draw, (each) => number(usage.charts[each.name].events)),
    );
    const period = usage.since ? `, ${day(usage.since)} to ${day(usage.until)} ${usage.until.slice(0, 4)} (UTC)` : "";
    fill(
      tools,
      h("span.quiet", counted(usage.subjects, "subject") + period),
      iconButton("restart", "Count again", count),
    );
    point({});
    fill(panel, figures(chart, usage.charts[chart.name], point));
  }

  async function count() {
    notice("Counting…", "The whole log is being read.");
    try {
      usage = await call("usage");
      for (const [name, pictures] of Object.entries(usage.pictures)) {
        for (const picture of pictures) picture.counts = usage.charts[name].edges;
      }
      if (element.isConnected) draw();
    } catch (error) {
      notice("The database could not be read", error.message);
    }
  }

  function show() {
    if (data.database) return usage ? draw() : count();
    notice(
      "See how the charts are really used",
      "Run ",
      h("code", "turnchart studio --db FILE"),
      " for counts on every transition, where people go silent, and what is refused. The database is only read, and nothing that a user wrote is shown here.",
    );
  }

  return { element, show };
}
