import { call } from "studio/api.js";
import { data } from "studio/charts.js";
import { fill, h } from "studio/dom.js";
import { icon } from "studio/icons.js";

/** Where a replay comes from: a trace that was named, a file, or a subject in the database. */
export function sourcesPanel(load) {
  const error = h("p.error", { role: "alert" });
  let latest;

  async function open(pending) {
    latest = pending;
    try {
      const reel = await pending;
      if (latest !== pending) return;
      error.textContent = "";
      load(reel);
    } catch (problem) {
      error.textContent = problem.message;
    }
  }

  // An exported page holds its traces ready-made.
  const openNamed = (trace) => open(trace.frames ? trace : call("trace", { name: trace.name }));
  const option = ({ name, failed }, value) => h("option", { value }, failed ? `${name} (fails)` : name);
  const named = h("select", { onchange: () => openNamed(data.traces[named.value]) }, data.traces.map(option));
  const elsewhere = named.appendChild(h("option", { hidden: true, disabled: true }, "Choose…"));

  const file = h("input", { type: "file", hidden: true, accept: ".jsonl,.json,.txt" });
  file.addEventListener("change", async () => {
    const [chosenFile] = file.files;
    elsewhere.selected = true;
    await open(call(`upload?name=${encodeURIComponent(chosenFile.name)}`, chosenFile));
    file.value = "";
  });

  const suggestions = h("datalist", { id: "subjects" });
  const suggest = async () => {
    const names = await call("subjects", { from: subject.value }).catch(() => []);
    fill(
      suggestions,
      names.map((value) => h("option", { value })),
    );
  };
  const subject = h("input", {
    list: "subjects",
    placeholder: "A subject's name",
    "aria-label": "Subject",
    required: true,
    autocomplete: "off",
    oninput: suggest,
    onfocus: suggest,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    elsewhere.selected = true;
    open(call("history", { subject: subject.value }));
  };

  const element = h(
    "div.sources",
    data.traces.length > 0 && h("label.field.inline", h("span", "Trace"), named),
    data.database && h("form", { onsubmit }, subject, suggestions, h("button", "History")),
    data.served && [h("button", { onclick: () => file.click() }, icon("open"), "Open a trace file…"), file],
    error,
  );
  return { element, begin: () => data.traces.length > 0 && openNamed(data.traces[0]) };
}
