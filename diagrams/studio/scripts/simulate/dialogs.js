import { chosen, data } from "studio/charts.js";
import { checkbox, h, ruleTag } from "studio/dom.js";

/** `submit` may throw; its message is then shown, and the dialog stays. */
function ask(title, verb, body, submit) {
  const error = h("p.error", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await submit();
      dialog.close();
    } catch (problem) {
      error.textContent = problem.message;
    }
  };
  const buttons = h(
    "div.buttons",
    h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
    h("button.primary", verb),
  );
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("form", { onsubmit }, h("h2", title), body, error, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
}

const field = (label, input) => h("label.field", h("span", label), input);

export function askForTime(now, moveTo) {
  const input = h("input", { type: "datetime-local", required: true, value: now.slice(0, 16), min: now.slice(0, 16) });
  const about = h("p.quiet", "Every timer on the way fires on time.");
  ask("Set the clock", "Move", [field("The user's local time", input), about], () => moveTo(input.value));
}

export function askToSave(session) {
  const title = h("input", { required: true, placeholder: "Tired, and leaves it there" });
  const about = h(
    "p.quiet",
    "Each step expects what it did here. Check it at any time with ",
    h("code", "turnchart replay FILE"),
    ".",
  );
  ask("Save as a trace", "Save", [field("Title", title), about], () => {
    const name =
      title.value
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join("-")
        .slice(0, 80) ?? "trace";
    const href = URL.createObjectURL(new Blob([session.trace(title.value)], { type: "application/jsonl" }));
    h("a", { href, download: `${name}.jsonl` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}

export function askForSettings(session, apply) {
  let { confirm } = session.settings;
  const start = h("input", { type: "datetime-local", required: true, value: session.settings.start });
  const timezone = h("input", { required: true, value: session.settings.timezone, list: "zones" });
  const zones = h(
    "datalist",
    { id: "zones" },
    Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
  );
  const own = ({ name }) => Number(name in chosen.chart.policy);
  const numbers = data.numbers
    .toSorted((one, other) => own(other) - own(one))
    .map(({ name, rule }) => {
      const usual = String(data.policy[name]);
      const input = h("input", { name, placeholder: usual, value: session.settings.policy[name]?.toString() });
      return { name, input, row: h("label", ruleTag(rule) ?? h("span"), h("span", name), input) };
    });
  const body = [
    h("div.pair", field("Start (changing it starts again)", start), field("Time zone", timezone), zones),
    checkbox(
      "Confirm deliveries, as a host does once a message has gone out",
      confirm,
      (checked) => (confirm = checked),
    ),
    h("h3", "Try other numbers"),
    h("p.quiet", "The conversation so far runs again under them. An empty box keeps its number."),
    h(
      "div.numbers.scroll",
      numbers.map(({ row }) => row),
    ),
  ];
  ask("Settings", "Apply", body, () => {
    const typed = numbers
      .filter(({ input }) => input.value.trim())
      .map(({ name, input }) => [name, read(input.value.trim(), data.policy[name])]);
    const { locale } = session.settings.policy;
    const policy = { ...(locale ? { locale } : {}), ...Object.fromEntries(typed) };
    return apply({ start: start.value, timezone: timezone.value.trim(), confirm, policy });
  });
}

/** Text as the kind of value that the setting has. What does not fit goes as it is, and the server says why. */
function read(text, usual) {
  if (Array.isArray(usual))
    return text
      .split(/[\s,，]+/)
      .filter(Boolean)
      .map((item) => read(item, usual[0]));
  if (typeof usual === "boolean" && /^(true|false)$/i.test(text)) return /true/i.test(text);
  return typeof usual === "number" && Number.isFinite(Number(text)) ? Number(text) : text;
}
