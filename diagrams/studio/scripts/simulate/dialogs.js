import { charts, chosenChart } from "studio/charts.js";
import { ask, field } from "studio/dialog.js";
import { download, fill, h } from "studio/dom.js";
import { enqueue } from "studio/editing.js";
import { numbers } from "studio/review/parts.js";
import { translated, t } from "studio/words.js";

export function askForTime(now, zone, moveTo) {
  const input = h("input", { type: "datetime-local", required: true, value: now.slice(0, 16), min: now.slice(0, 16) });
  const about = h("p.quiet", t`Every timer on the way fires on time.`);
  ask(t`Set the clock (${zone})`, t`Move`, [field(t`The user's local time`, input), about], () => moveTo(input.value));
}

export function askForScenario(scenarios, begin) {
  const buttons = scenarios.map(({ title }, value) => h("button", { value }, translated(title)));
  const about = h("p.quiet", t`It takes the place of this simulation, which Undo brings back.`);
  ask(t`Scenarios`, null, [about, buttons], ({ value }) => begin(scenarios[value].title));
}

export function askToSave(session) {
  const title = h("input", { required: true });
  const about = t`Each step expects what it did here. Check it at any time with ${h("code", "turnchart replay FILE")}.`;
  ask(t`Save as a trace`, t`Save`, [field(t`Title`, title), h("p.quiet", about)], () => {
    const words = title.value.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["trace"];
    download(`${words.join("-").slice(0, 80)}.jsonl`, session.trace(title.value));
  });
}

export function askForSettings(settings, apply) {
  const start = h("input", { type: "datetime-local", required: true, value: settings.start });
  const timezone = h("input", { required: true, value: settings.timezone, list: "zones" });
  const zones = h(
    "datalist",
    { id: "zones" },
    Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
  );
  const list = h("div.settings.scroll");
  const draw = () => {
    const seen = new Set();
    const unseen = (chart) => Object.entries(chart.policy).filter(([name]) => !seen.has(name) && seen.add(name));
    fill(
      list,
      [chosenChart(), ...charts.values()].map((chart) => numbers(chart, unseen(chart))),
    );
  };
  const body = [
    h("div.pair", field(t`Start`, start), field(t`Time zone`, timezone), zones),
    h("h3", t`Numbers`),
    h(
      "p.quiet",
      t`Each is an edit of the policy, and takes effect as you leave its box. Your moves run again under it.`,
    ),
    list,
  ];
  const dialog = ask(t`Settings`, t`Apply`, body, async () => {
    await enqueue(() => {});
    if (list.querySelector("[aria-invalid]")) throw new Error(t`A number above is not valid.`);
    if (start.value !== settings.start || timezone.value !== settings.timezone)
      await apply({ start: start.value, timezone: timezone.value.trim() });
  });
  draw();
  list.addEventListener("click", ({ target }) => target.closest(".rule-line") && dialog.close());
  addEventListener("edited", draw);
  dialog.addEventListener("close", () => removeEventListener("edited", draw));
}
