import { h, submitting } from "studio/dom.js";
import { icon, iconButton } from "studio/icons.js";
import { t, term, translated } from "studio/words.js";

/**
 * A form for an event's JSON Schema, filled in from `values`, which `onchange` gets anew as they are typed.
 * The server judges them, and its complaint is shown in place.
 */
export function eventForm({ id, label, verb = t`Send ${label}`, schema, zone, values, onchange, submit, close }) {
  const fields = fieldsOf(schema, { path: id, zone, values });
  const error = h("p.error", { role: "alert" });
  const onsubmit = submitting(() => submit(fields.read() ?? {}), error);
  const controls = () => [...form.querySelectorAll("[data-focus]")];
  const property = (control) => (control.type === "checkbox" ? "checked" : "value");
  const oninput = () =>
    onchange?.(Object.fromEntries(controls().map((each) => [each.dataset.focus, each[property(each)]])));
  const onkeydown = (event) => event.key === "Escape" && close?.();
  const form = h(
    "form",
    { "aria-label": label, onsubmit, oninput, onkeydown },
    fields.element,
    error,
    h("button.primary", verb),
  );
  for (const each of controls()) each[property(each)] = values[each.dataset.focus] ?? "";
  return form;
}

// A control is {element, read}. `read` gives undefined for one that was left empty.
// `at.path` names it within its form, so that what was typed can be put back.

function fieldsOf(schema, at) {
  const fields = Object.entries(schema.properties).map(([name, property]) => {
    const required = schema.required?.includes(name) ?? false;
    const path = `${at.path}.${name}`;
    const { element, read } = controlFor(property, required, name, { ...at, path });
    const title = h("span", { title: name }, term(name), required && h("i", t` required`));
    const about = property.description && h("small", translated(property.description));
    const zone = element.type === "datetime-local" && h("small", t`In ${at.zone}, as the clock is.`);
    const single = element.matches("input, select, textarea");
    if (single) element.dataset.focus = path;
    return {
      name,
      read,
      row: single
        ? h("label.field", title, element, zone, about)
        : h("div.field", { role: "group", "aria-label": name }, title, element, about),
    };
  });
  const read = () => filled(fields.map((field) => [field.name, field.read()]));
  return {
    element: h(
      "div.fields",
      fields.map((field) => field.row),
    ),
    read,
  };
}

function controlFor(property, required, name, at) {
  const kinds = (property.anyOf ?? [property])
    .flatMap((each) => [each.type].flat().map((type) => ({ ...each, type })))
    .filter((each) => each.type !== "null");
  const [kind] = kinds;
  if (kinds.length > 1)
    return mixed(
      kinds.map((each) => each.type),
      required,
    );
  if (kind.enum)
    return choice(
      kind.enum.filter((value) => value !== null),
      required,
    );
  if (kind.type === "boolean") return choice([true, false], required);
  if (kind.type === "array" && kind.items?.enum) return several(kind.items.enum, at);
  if (kind.type === "array" && kind.items?.type === "string") return lines();
  if (kind.type === "object" && kind.properties)
    return fieldsOf({ ...kind, required: required ? kind.required : [] }, at);
  if (kind.type === "object" && /string/.test(JSON.stringify(kind.additionalProperties))) return pairs(name, at);
  if (kind.type === "integer" || kind.type === "number")
    return input({ type: "number", step: "any", required }, Number);
  if (kind.type === "string")
    return input(
      { type: { "date-time": "datetime-local", date: "date", time: "time" }[kind.format] ?? "text", required },
      String,
    );
  return input({ placeholder: "JSON", required }, (text) => json(text, name));
}

function input(attributes, convert) {
  const element = h("input", { autocomplete: "off", ...attributes });
  return { element, read: () => (element.value === "" ? undefined : convert(element.value)) };
}

function mixed(types, required) {
  return input({ required }, (text) => {
    if (types.includes("boolean") && /^(true|false)$/i.test(text.trim())) return /true/i.test(text);
    return types.some((type) => type === "integer" || type === "number") && Number.isFinite(Number(text))
      ? Number(text)
      : text;
  });
}

function choice(values, required) {
  const options = values.map((value) => h("option", { value: String(value) }, term(String(value))));
  const element = h("select", { required }, h("option", { value: "" }, required ? t`Choose…` : t`Leave out`), options);
  return { element, read: () => values[element.selectedIndex - 1] };
}

function several(values, { path }) {
  const boxes = values.map((value) => h("input", { type: "checkbox", "data-focus": `${path}.${value}` }));
  const element = h(
    "div",
    values.map((value, index) => h("label.check", boxes[index], term(String(value)))),
  );
  return { element, read: () => some(values.filter((_, index) => boxes[index].checked)) };
}

function lines() {
  const element = h("textarea", { rows: 2, placeholder: t`One a line` });
  return {
    element,
    read: () =>
      some(
        element.value
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
      ),
  };
}

function pairs(name, { path, values }) {
  const rows = h("div.pairs");
  const pathOf = (side) => `${path}.${rows.children.length}.${side}`;
  const part = (side, what) =>
    h("input", { placeholder: what, "aria-label": `${name}: ${what}`, "data-focus": pathOf(side) });
  const add = () => rows.appendChild(h("div", part("field", t`field`), icon("arrow"), part("value", t`value`)));
  do add();
  while (pathOf("field") in values);
  const element = h(
    "div.pairs-holder",
    rows,
    iconButton("plus", t`Add a row to ${name}`, () => add().firstChild.focus()),
  );
  const typed = () => [...rows.children].map((row) => [row.firstChild.value.trim(), row.lastChild.value]);
  return { element, read: () => filled(typed().filter(([field, value]) => field || value)) };
}

function json(text, name) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(t`${name} is not valid JSON: ${error.message}`);
  }
}

const some = (items) => (items.length ? items : undefined);

function filled(entries) {
  const given = entries.filter(([, value]) => value !== undefined);
  return given.length ? Object.fromEntries(given) : undefined;
}
