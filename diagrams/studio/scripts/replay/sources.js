import { call } from "studio/api.js";
import { data } from "studio/data.js";
import { fill, h } from "studio/dom.js";
import { icon, iconButton } from "studio/icons.js";
import { keepWork, work } from "studio/storage.js";
import { go, place } from "studio/place.js";
import { t } from "studio/words.js";

// In the address, these stand for a subject and an opened file, which only this tab is told about.
const [HISTORY, FILE] = [":history", ":file"];

/** The source that the place names, as {id, read}, if there is one. */
export function chosenSource() {
  const { subject, file } = work;
  if (place.trace === HISTORY && subject) return { id: HISTORY + subject, read: () => call("history", { subject }) };
  if (place.trace === FILE && file) return { id: FILE + file.name, read: () => call("upload", file) };
  const name = place.trace?.startsWith(":") ? undefined : (place.trace ?? data.traces[0]?.name);
  // An exported page holds its traces ready-made.
  const held = data.traces.find((each) => each.name === name && each.frames);
  return name && { id: name, read: async () => held ?? call("trace", { name }) };
}

/** Where a replay comes from: a trace that was named, a file, or a subject in the database. `expire` forgets the last. */
export function sourcesPanel(expire) {
  const open = (trace, step = null) => {
    expire();
    go({ trace, step });
  };
  const named = h("select", { onchange: () => open(named.value) });
  const file = h("input", { type: "file", hidden: true, accept: ".jsonl,.json,.txt" });
  file.addEventListener("change", async () => {
    const [chosen] = file.files;
    keepWork({ file: { name: chosen.name, content: await base64(chosen) } });
    file.value = "";
    open(FILE);
  });

  const suggestions = h("datalist", { id: "subjects" });
  const suggest = async () => {
    const names = await call("subjects", { start: subject.value }).catch(() => []);
    fill(
      suggestions,
      names.map((value) => h("option", { value })),
    );
  };
  const subject = h("input", {
    list: "subjects",
    value: work.subject,
    placeholder: t`A subject's name`,
    "aria-label": t`Subject`,
    required: true,
    autocomplete: "off",
    oninput: suggest,
    onfocus: suggest,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    keepWork({ subject: subject.value });
    open(HISTORY);
  };
  // A browser reads a file again only if it is chosen again.
  const again = () => (place.trace === FILE ? file.click() : open(place.trace, place.step));

  function draw() {
    const option = ({ name, failed }) => h("option", { value: name }, failed ? t`${name} (fails)` : name);
    fill(named, h("option", { hidden: true, value: "" }, t`Choose…`), data.traces.map(option));
    named.value = data.traces.find(({ name }) => name === chosenSource()?.id)?.name ?? "";
  }

  const element = h(
    "div.sources",
    data.traces.length > 0 && h("label.field.inline", h("span", t`Trace`), named),
    data.database && h("form", { onsubmit }, subject, suggestions, h("button", t`History`)),
    data.served &&
      h(
        "div.line",
        h("button", { onclick: () => file.click() }, icon("open"), t`Open a trace file…`),
        iconButton("restart", t`Read it again`, again),
        file,
      ),
  );
  return { element, draw };
}

function base64(file) {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  return new Promise((resolve) => (reader.onloadend = () => resolve(reader.result?.split(",")[1] ?? "")));
}
