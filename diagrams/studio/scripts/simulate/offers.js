import { charts, chosenChart, eventName, eventText, reasonText } from "studio/charts.js";
import { checkbox, h, redrawing, section } from "studio/dom.js";
import { orToast } from "studio/editing.js";
import { icon, iconButton } from "studio/icons.js";
import { keepWork, work } from "studio/kept.js";
import { redraw } from "studio/place.js";
import { ruleTag, sentenceOf } from "studio/rules.js";
import { eventForm } from "studio/simulate/form.js";
import { t } from "studio/words.js";

/** A button for each event that applies, the host's switches, and below them the other events with their reasons. */
export function offersPanel(stage, { offers, host, zone }, send, move) {
  const chart = chosenChart();
  const refusals = offers[chart.name][stage.keyOf(chart)] ?? offers[chart.name][""];
  const names = Object.keys(refusals);
  const offer = (name) => offerOf(stage, name, refusals[name], zone, send);
  const applying = (test) => names.filter((name) => !refusals[name] && test(chart.events[name].source)).map(offer);
  return [
    chart.keyed && keyField(stage, chart),
    section(
      t`The user`,
      applying((source) => source === "user"),
    ),
    section(
      t`The host`,
      applying((source) => source !== "user"),
    ),
    section(
      t`The studio, as the host`,
      checkbox(t`Delivers messages`, host.delivers, (delivers) => move({ delivers })),
      checkbox(t`Carries out other effects`, host.performs, (performs) => move({ performs })),
    ),
    section(t`Would be refused now`, names.filter((name) => refusals[name]).map(offer)),
  ];
}

/**
 * What a model would report of a clicked option: the user's event whose one required field has as many choices, else
 * the event of that name, else the first whose one required field is text.
 */
export function moveForOption({ path }, options, index, offers) {
  const candidates = path.flatMap(({ machine, key }) =>
    Object.entries(offers[machine]?.[key] ?? {})
      .map(([name, refusal]) => !refusal && charts.get(machine).events[name])
      .filter((event) => event && event.source === "user")
      .map(({ name, schema }) => {
        const [field, another] = schema.required ?? [];
        return { move: { machine, key, event: name }, field, kind: !another && schema.properties?.[field] };
      }),
  );
  const filled = (found, value) => found && { ...found.move, data: { [found.field]: value(found.kind) } };
  return (
    filled(
      candidates.find(({ kind }) => kind?.enum?.length === options.length),
      (kind) => kind.enum[index],
    ) ??
    candidates.find(({ move, field }) => !field && move.event === options[index].toLowerCase())?.move ??
    filled(
      candidates.find(({ kind }) => kind?.type === "string" && !kind.enum),
      () => options[index],
    )
  );
}

function keyField(stage, chart) {
  const onchange = ({ target }) => {
    if (redrawing()) return;
    stage.keys[chart.name] = target.defaultValue = target.value.trim() || stage.keyOf(chart);
    // Once the focus has moved on, so that it can be kept there.
    setTimeout(redraw);
  };
  const input = h("input", {
    value: stage.keyOf(chart),
    title: t`A new key begins another one`,
    "data-focus": "key",
    onchange,
  });
  return h("label.field.inline", h("span", t`Key`), input);
}

function offerOf(stage, name, refusal, zone, send) {
  const chart = chosenChart();
  const [{ source, schema }, label, id] = [chart.events[name], eventName(chart, name), `${chart.name}.${name}`];
  const hasFields = Object.keys(schema.properties ?? {}).length > 0;
  const needsFields = schema.required?.length > 0;
  const keep = (draft) => keepWork({ drafts: { ...work.drafts, [id]: draft } });
  let form;

  async function submit(data) {
    await send(name, data);
    keep(undefined);
    redraw();
  }

  function drawForm() {
    form?.remove();
    const { open = false, values = {} } = work.drafts[id] ?? {};
    const onchange = (changed) => keep({ open: true, values: changed });
    form = open
      ? item.appendChild(eventForm({ id, label, schema, zone, values, onchange, submit, close: toggleForm }))
      : null;
    opener.setAttribute("aria-expanded", open);
  }

  function toggleForm() {
    keep({ ...work.drafts[id], open: !form });
    drawForm();
    (form?.querySelector("input, select, textarea") ?? opener).focus();
    item.scrollIntoView({ block: "nearest" });
  }

  // The list changes under the pointer, so the second half of a double click would land on another event.
  const onclick = ({ detail }) => detail < 2 && (needsFields ? toggleForm() : orToast(send(name)));
  const preview = (on) => () => stage.diagram.mark("hinted", { edges: on ? stage.candidates(name) : [] });
  const button = h(
    "button.event",
    {
      "data-event": name,
      "data-focus": `${name} ${refusal ? "refused" : "applies"}`,
      title: refusal ? t`${eventText(chart, name)} Send it anyway to record the refusal.` : name,
      onclick,
      onpointerenter: preview(true),
      onpointerleave: preview(false),
      onfocus: preview(true),
      onblur: preview(false),
    },
    h("span.name", icon(refusal ? "refused" : source), h("b", needsFields ? `${label}…` : label)),
    h("span.about", refusal ? reasonText(chart, refusal.reason) : eventText(chart, name)),
    refusal?.rule && h("span.about", ruleTag(refusal.rule, chart), ` ${sentenceOf(refusal.rule, chart)}`),
  );
  const more = hasFields && !needsFields && iconButton("sliders", t`Fill in the fields of ${label}`, toggleForm);
  const opener = more || button;
  const item = h(refusal ? "div.offer.refused" : "div.offer", button, more);
  if (hasFields) drawForm();
  return item;
}
