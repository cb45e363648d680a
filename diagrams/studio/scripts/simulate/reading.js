import { charts, chosenChart, eventName } from "studio/charts.js";
import { openDialog } from "studio/dialog.js";
import { fill, h } from "studio/dom.js";
import { eventForm } from "studio/simulate/form.js";
import { t, translated } from "studio/words.js";

/** A tool is named for a chart and its event, or for the event alone if several charts share it. */
function labelOf(tool) {
  for (const chart of charts.values())
    if (tool.startsWith(`${chart.name}_`) && tool.slice(chart.name.length + 1) in chart.events)
      return `${eventName(chart, tool.slice(chart.name.length + 1))} · ${translated(chart.name)}`;
  return eventName(
    [...charts.values()].find((chart) => tool in chart.events),
    tool,
  );
}

/** Let the designer say how a message is read. `choose` gets {tool, data}, or {} to leave it to the agent. */
export function askForReading(text, { tools, zone }, choose) {
  const fields = h("div.offer");
  const finish = async (reading) => {
    await choose(reading);
    dialog.close();
  };
  const isOwn = ({ name }) => name.startsWith(`${chosenChart().name}_`);
  const options = [
    { label: t`Whatever the agent makes of it`, reading: {} },
    { label: t`Nothing that a chart handles`, reading: { tool: "" } },
    ...tools
      .toSorted((one, other) => isOwn(other) - isOwn(one))
      .map((tool) => ({ label: labelOf(tool.name), reading: { tool: tool.name }, tool })),
  ];
  const choice = h(
    "select",
    { "aria-label": t`Read it as`, onchange: draw },
    options.map(({ label }) => h("option", label)),
  );

  function draw() {
    const { label, reading, tool } = options[choice.selectedIndex];
    const schema = { properties: {}, ...tool?.parameters };
    const submit = (data) => finish(tool ? { ...reading, data } : reading);
    fill(
      fields,
      tool && h("p.about", translated(tool.description)),
      eventForm({ id: "reading", label, verb: t`Read it so`, schema, zone, values: {}, submit }),
    );
  }

  const close = h("div.buttons", h("button", { onclick: () => dialog.close() }, t`Close`));
  const dialog = openDialog(t`Read it as`, h("div.reading", h("h2", t`Read “${text}” as`), choice, fields, close));
  draw();
}
