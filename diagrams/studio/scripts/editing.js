// Unsaved edits, which every view runs under, and the one Undo that they share with the simulation.

import { call } from "studio/api.js";
import { load } from "studio/charts.js";
import { data } from "studio/data.js";
import { h, redrawing, released, toast } from "studio/dom.js";
import { WEEKDAYS, plain } from "studio/format.js";
import { redraw } from "studio/place.js";
import { keepWork, work } from "studio/storage.js";
import { t, translated } from "studio/words.js";

let queue = Promise.resolve();
let waiting = 0;

/** Run a change after those before it, on what they left. */
export function enqueue(change) {
  document.body.setAttribute("aria-busy", ++waiting > 0);
  const done = queue.then(change);
  queue = done.catch(() => {}).then(() => document.body.setAttribute("aria-busy", --waiting > 0));
  return done;
}

export const orToast = (pending) => pending.catch((error) => toast(error.message));

/** What Undo is to go back through, once the present has become the past. */
export const undoHistory = () => [...work.past.slice(-49), { edits: work.edits, simulation: work.simulation }];

/** Nothing changes until the server has accepted the edits. Those that the files now hold are let go. */
async function accept({ edits = work.edits, ...rest }) {
  const content = await call("content", { edits });
  const each = (value) => Object.fromEntries(Object.keys(content.edits).map((name) => [name, value(name)]));
  load(content);
  keepWork({
    edits: each((name) => edits[name]),
    replaced: each((name) => (name in work.replaced ? work.replaced : content.edits)[name]),
    ...rest,
  });
}

export const applyChange = (change) => accept(change).then(released).then(redraw);

/** Take in any change to the files. Returns why they do not load, if they do not. */
export async function catchUpWithFiles() {
  const { version, error } = await call("version");
  if (version !== data.version) await applyChange({});
  data.version = version;
  return error;
}

export const undo = () =>
  orToast(enqueue(() => work.past.length && applyChange({ ...work.past.at(-1), past: work.past.slice(0, -1) })));

/** Hold what was typed for a value until the server has accepted it. `changed` are the edits that it makes. */
export function keepTyped(name, text, changed) {
  keepWork({ typed: { ...work.typed, [name]: { text, changed, error: work.typed[name]?.error } } });
}

async function offer(name) {
  const draft = work.typed[name];
  if (!draft) return;
  try {
    await accept({ edits: { ...work.edits, ...draft.changed }, past: undoHistory() });
    if (work.typed[name] === draft) delete work.typed[name];
  } catch (problem) {
    draft.error = problem.cause ?? problem.message;
  }
  keepWork();
}

/** Send what was typed to the server. One edit may mend another, so those that were refused are then tried again. */
export async function offerTyped(...names) {
  const refused = Object.keys(work.typed).filter((other) => !names.includes(other) && work.typed[other].error);
  for (const each of [...names, ...refused]) await offer(each);
  await released();
  redraw();
  dispatchEvent(new Event("edited"));
  document.activeElement.closest(".editor")?.querySelector(".error").scrollIntoView({ block: "nearest" });
}

export const submitTyped = (...names) => enqueue(() => offerTyped(...names));

/** A value to edit in place, which sets each of `names`. Emptied, it goes back to what the files have. */
export function editor(names, value, { label, lines = false, lang } = {}) {
  const [name] = names;
  const { text: typedText, error } = work.typed[name] ?? {};
  const text = typedText ?? (Array.isArray(value) ? value.join(lines ? "\n" : ", ") : String(value ?? ""));
  const attributes = { "aria-label": label, "aria-invalid": error ? true : null, "data-focus": name, lang };
  const input = control(text, attributes, lines);
  let sent = input.value;

  function commit() {
    if (redrawing() || input.value === sent) return;
    sent = input.defaultValue = input.value;
    const given = (each) => (sent.trim() ? parsed(sent, value, lines) : (data.edits[each] ?? value));
    keepTyped(name, sent, Object.fromEntries(names.map((each) => [each, given(each)])));
    submitTyped(name);
  }

  input.addEventListener(input.matches("select") ? "change" : "blur", commit);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || (lines && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    commit();
  });
  const before = name in data.edits && h("small.before", t`was ${plain(data.edits[name])}`);
  const problem = h("small.error", { role: "alert" }, translated(error));
  return h(before ? "span.editor.edited" : "span.editor", input, before, problem);
}

function control(text, attributes, lines) {
  const rows = text.split("\n").length + Math.floor(text.length / 70);
  if (lines) return h("textarea", { ...attributes, rows, spellcheck: true }, text);
  if (!WEEKDAYS.includes(text)) return h("input", { ...attributes, value: text });
  const option = (value) => h("option", { value, selected: value === text }, translated(value));
  return h("select", attributes, WEEKDAYS.map(option));
}

/** Text as the kind of value that it replaces. What does not fit goes as it is, and the server says why. */
function parsed(text, usual, lines) {
  if (Array.isArray(usual)) {
    const items = text.split(lines ? "\n" : /[,，]/).filter((item) => item.trim());
    return items.map((item) => parsed(item.trim(), usual[0]));
  }
  if (typeof usual === "boolean" && /^(true|false)$/i.test(text.trim())) return /true/i.test(text);
  if (typeof usual === "number" && Number.isFinite(Number(text))) return Number(text);
  return lines ? text : text.trim();
}
