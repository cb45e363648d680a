import { fill, h } from "studio/dom.js";
import { keepTyped, submitTyped } from "studio/editing.js";
import { work } from "studio/storage.js";
import { t, translated } from "studio/words.js";

const PAUSE = 600;

/** The text of a YAML chart. It becomes an edit once typing pauses, and a mistake is shown at its line. */
export function chartEditor() {
  const attributes = { "aria-label": t`The chart's text`, wrap: "off", spellcheck: "false", oninput, onblur: submit };
  const [input, numbers] = [h("textarea", attributes), h("div.line-numbers", { "aria-hidden": true })];
  const [title, problem] = [h("h2"), h("p.error", { role: "alert" })];
  const element = h("div.chart-editor", h("div.panel-head", title), h("div.text.scroll", numbers, input), problem);
  let name, timer, marked;

  function oninput() {
    keepTyped(name, input.value, { [name]: input.value });
    drawLines();
    clearTimeout(timer);
    timer = setTimeout(submit, PAUSE);
  }

  function submit() {
    if (timer) submitTyped(name);
    timer = clearTimeout(timer);
  }

  function drawLines() {
    const lines = input.value.split("\n");
    const error = work.typed[name]?.error;
    const [, line, cause] = /, line (\d+): (.*)/s.exec(error ?? "") ?? [];
    input.rows = lines.length + 1;
    input.style.minWidth = `${Math.max(...lines.map((each) => each.length)) + 4}ch`;
    input.setAttribute("aria-invalid", Boolean(error));
    fill(
      numbers,
      lines.map((_, at) => h(at + 1 === Number(line) ? "span.wrong" : "span", String(at + 1))),
    );
    fill(problem, line ? t`Line ${line}: ${translated(cause)}` : translated(error));
    if (line !== marked) numbers.querySelector(".wrong")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    marked = line;
  }

  function show({ file }) {
    if (name !== file.name) submit();
    name = file.name;
    const text = work.typed[name]?.text ?? file.text;
    if (input.value !== text) input.value = text;
    fill(title, name.replace("chart.", ""));
    drawLines();
  }

  return { element, show };
}
