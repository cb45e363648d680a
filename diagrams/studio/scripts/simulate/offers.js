import { chosen } from "studio/charts.js";
import { h, ruleTag, section, toast } from "studio/dom.js";
import { icon, iconButton } from "studio/icons.js";
import { eventForm } from "studio/simulate/form.js";

/** A button for each event that applies, and below them the others with their reasons. */
export function offersPanel(stage, refusals, send) {
  const chart = chosen.chart;
  const names = Object.keys(refusals);
  const offer = (name) => offerOf(stage, name, refusals[name], send);
  const applying = (test) => names.filter((name) => !refusals[name] && test(chart.events[name].source)).map(offer);
  return [
    h("div.panel-head", h("h2", "What happens next?")),
    h(
      "div.scroll.offers",
      chart.keyed && keyField(stage, chart),
      section(
        "The user",
        applying((source) => source === "user"),
      ),
      section(
        "The host",
        applying((source) => source !== "user"),
      ),
      section("Would be refused now", names.filter((name) => refusals[name]).map(offer)),
    ),
  ];
}

function keyField(stage, chart) {
  const onchange = ({ target }) => {
    stage.keys[chart.name] = target.value.trim() || stage.keyOf(chart);
    stage.onchoose();
  };
  const input = h("input", {
    value: stage.keyOf(chart),
    title: "A new key begins another one",
    "data-focus": "key",
    onchange,
  });
  return h("label.field.inline", h("span", "Key"), input);
}

function offerOf(stage, name, refusal, send) {
  const chart = chosen.chart;
  const { source, text, schema } = chart.events[name];
  const hasFields = Object.keys(schema.properties ?? {}).length > 0;
  const needsFields = schema.required?.length > 0;
  let form;

  function toggleForm() {
    if (form) form = void form.remove();
    else item.append((form = eventForm(name, schema, (data) => send(name, data), toggleForm)));
    opener.setAttribute("aria-expanded", Boolean(form));
    (form?.querySelector("input, select, textarea") ?? opener).focus();
    item.scrollIntoView({ block: "nearest" });
  }

  const preview = (on) => () => stage.diagram.mark("hinted", { edges: on ? stage.candidates(name) : [] });
  const button = h(
    "button.event",
    {
      "data-event": name,
      "data-focus": `${name} ${refusal ? "refused" : "applies"}`,
      title: refusal && `${text} Send it anyway to record the refusal.`,
      onclick: needsFields ? toggleForm : () => send(name).catch((error) => toast(error.message)),
      onpointerenter: preview(true),
      onpointerleave: preview(false),
      onfocus: preview(true),
      onblur: preview(false),
    },
    h("span.name", icon(refusal ? "refused" : source), h("b", needsFields ? `${name}…` : name), ruleTag(refusal?.rule)),
    h("span.about", refusal ? refusal.reason : text),
  );
  const more = hasFields && !needsFields && iconButton("sliders", `Fill in the fields of ${name}`, toggleForm);
  const opener = more || button;
  if (hasFields) opener.setAttribute("aria-expanded", false);
  const item = h(refusal ? "div.offer.refused" : "div.offer", button, more);
  return item;
}
