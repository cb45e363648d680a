import { chosenChart, eventName, eventText, reasonText } from "studio/charts.js";
import { checkbox, h, redrawing, section } from "studio/dom.js";
import { orToast } from "studio/editing.js";
import { icon, iconButton } from "studio/icons.js";
import { keepWork, work } from "studio/storage.js";
import { redraw } from "studio/place.js";
import { ruleTag, sentenceOf } from "studio/rules.js";
import { eventForm } from "studio/simulate/form.js";
import { t } from "studio/words.js";

/** A button for each event that applies, the host's switches, and below them the other events with their reasons. */
export function offersPanel(live, { offers, host, zone }, send, move) {
  const chart = chosenChart();
  const refusals = offers[chart.name][live.keyOf(chart)] ?? offers[chart.name][""];
  const names = Object.keys(refusals);
  const offer = (name) => offerOf(live, name, refusals[name], zone, send);
  const applying = (test) => names.filter((name) => !refusals[name] && test(chart.events[name].source)).map(offer);
  return [
    chart.keyed && keyField(live, chart),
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

function keyField(live, chart) {
  const onchange = ({ target }) => {
    if (redrawing()) return;
    live.keys[chart.name] = target.defaultValue = target.value.trim() || live.keyOf(chart);
    // Once the focus has moved on, so that it can be kept there.
    setTimeout(redraw);
  };
  const input = h("input", {
    value: live.keyOf(chart),
    title: t`A new key begins another one`,
    "data-focus": "key",
    onchange,
  });
  return h("label.field.inline", h("span", t`Key`), input);
}

function offerOf(live, name, refusal, zone, send) {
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

  const onclick = () => (needsFields ? toggleForm() : orToast(send(name)));
  const preview = (on) => () => live.diagram.mark("hinted", { edges: on ? live.candidates(name) : [] });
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
