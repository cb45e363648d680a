// Unsaved edits to the policy, which every view runs under, and the one Undo that they share with the simulation.

import { call } from "studio/api.js";
import { load } from "studio/charts.js";
import { data } from "studio/data.js";
import { download, h, redrawing, released, toast } from "studio/dom.js";
import { plain } from "studio/format.js";
import { icon } from "studio/icons.js";
import { keepWork, work } from "studio/kept.js";
import { redraw } from "studio/place.js";
import { t } from "studio/words.js";

let queue = Promise.resolve();
let waiting = 0;

/** Changes run one after another, each on what the one before it left. */
export function inTurn(change) {
  document.body.setAttribute("aria-busy", ++waiting > 0);
  const done = queue.then(change);
  queue = done.catch(() => {}).then(() => document.body.setAttribute("aria-busy", --waiting > 0));
  return done;
}

export const orToast = (pending) => pending.catch((error) => toast(error.message));

/** What Undo is to go back through, once the present has become the past. */
export const withPresent = () => [...work.past.slice(-49), { edits: work.edits, simulation: work.simulation }];

/** Nothing changes until the server has accepted the edits. Those that the files now hold are let go. */
async function accept({ edits = work.edits, ...rest }) {
  const content = await call("content", { edits });
  load(content);
  keepWork({ ...rest, edits: Object.fromEntries(Object.entries(edits).filter(([name]) => name in content.edits)) });
}

export const adopt = (change) => accept(change).then(released).then(redraw);

export const undo = () =>
  orToast(inTurn(() => work.past.length && adopt({ ...work.past.at(-1), past: work.past.slice(0, -1) })));

/** By name, what was typed and is on its way to the server, or was refused. It outlasts a redraw. */
const drafts = new Map();

async function submit(name, draft, changed) {
  try {
    await accept({ edits: { ...work.edits, ...changed }, past: withPresent() });
    if (drafts.get(name) === draft) drafts.delete(name);
  } catch (problem) {
    draft.error = problem.message;
  }
  await released();
  redraw();
  dispatchEvent(new Event("edited"));
}

/** A value to edit in place, which sets each of `names`. Emptied, it goes back to what the files have. */
export function editor(names, value, { label, lines = false, lang } = {}) {
  const was = data.edits[names[0]];
  const { text: typedText, error } = drafts.get(names[0]) ?? {};
  const text = typedText ?? (Array.isArray(value) ? value.join(lines ? "\n" : ", ") : String(value ?? ""));
  const invalid = error ? true : null;
  const attributes = { "aria-label": label, "aria-invalid": invalid, "data-focus": names[0], lang, spellcheck: lines };
  const rows = text.split("\n").length + Math.floor(text.length / 70);
  const input = lines ? h("textarea", { ...attributes, rows }, text) : h("input", { ...attributes, value: text });
  let sent = input.value;

  function commit() {
    if (redrawing() || input.value === sent) return;
    sent = input.defaultValue = input.value;
    const draft = { text: sent };
    drafts.set(names[0], draft);
    const given = (name) => (draft.text.trim() ? typed(draft.text, value, lines) : (data.edits[name] ?? value));
    inTurn(() => submit(names[0], draft, Object.fromEntries(names.map((name) => [name, given(name)]))));
  }

  input.addEventListener("blur", commit);
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || (lines && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    commit();
  });
  const before = names[0] in data.edits && h("small.before", t`was ${plain(was)}`);
  return h(before ? "span.editor.edited" : "span.editor", input, before, h("small.error", { role: "alert" }, error));
}

/** Text as the kind of value that it replaces. What does not fit goes as it is, and the server says why. */
function typed(text, usual, lines) {
  if (Array.isArray(usual)) {
    const items = text.split(lines ? "\n" : /[,，]/).filter((item) => item.trim());
    return items.map((item) => typed(item.trim(), usual[0]));
  }
  if (typeof usual === "boolean" && /^(true|false)$/i.test(text.trim())) return /true/i.test(text);
  if (typeof usual === "number" && Number.isFinite(Number(text))) return Number(text);
  return lines ? text : text.trim();
}

async function save() {
  const { text, files } = await call("save");
  if (text !== undefined) return download("policy.toml", text);
  await call("version");
  await adopt({});
  toast(t`Saved in ${files.join(", ")}.`);
}

export function editsBar() {
  // A brief is edited in every language at once.
  const distinct = Object.entries(work.edits).map(([name, value]) => name.replace(/^wording\.[^.]+/, "") + value);
  const count = new Set(distinct).size;
  const discard = () => orToast(inTurn(() => adopt({ edits: {}, past: withPresent() })));
  return [
    count > 0 && h("span.unsaved", t`${count} unsaved edits`),
    work.past.length > 0 &&
      h("button", { onclick: undo, title: t`Undo`, "data-focus": "undo" }, icon("undo"), h("span.wordy", t`Undo`)),
    count > 0 && [
      h("button", { onclick: discard, title: t`Discard` }, icon("cross"), h("span.wordy", t`Discard`)),
      h(
        "button.primary",
        { onclick: () => orToast(inTurn(save)), title: data.policy_file ?? "policy.toml" },
        icon("save"),
        data.policy_file ? t`Save policy` : t`Download policy`,
      ),
    ],
  ];
}
