import { charts, eventName } from "studio/charts.js";
import { h } from "studio/dom.js";
import { orToast } from "studio/editing.js";
import { day, moment, span, time } from "studio/format.js";
import { icon } from "studio/icons.js";
import { askForTime } from "studio/simulate/dialogs.js";
import { translated, t } from "studio/words.js";

export function clockBar(live, zone, moveTo) {
  const now = live.frame.at;
  const timers = live.instances.flatMap(({ machine, timers }) =>
    Object.entries(timers).map(([name, due]) => ({ machine, name, due })),
  );
  const [next] = timers.sort((one, other) => new Date(one.due) - new Date(other.due));
  const jump = ([by, title]) =>
    h("button", { onclick: () => orToast(moveTo(by)), "data-focus": by, "data-repeats": true }, `+${title}`);
  const jumps = { "+10m": t`${10}m`, "+1h": t`${1}h`, "+1d": t`${1}d` };
  return [
    h(
      "button.clock",
      { title: t`Set the clock (${zone})`, "data-focus": "set", onclick: () => askForTime(now, zone, moveTo) },
      icon("timer"),
      h("b", time(now)),
      ` ${day(now)}`,
    ),
    h("div.segments", { role: "group", "aria-label": t`Move the clock` }, Object.entries(jumps).map(jump)),
    h(
      "button.next-timer",
      {
        disabled: !next,
        title: next && `${translated(next.machine)}, ${moment(next.due)}`,
        "data-focus": "next",
        onclick: () => orToast(moveTo("next")),
      },
      icon("skip"),
      t`Next timer`,
      h(
        "span.quiet",
        next ? t`${eventName(charts.get(next.machine), next.name)}, in ${span(now, next.due)}` : t`none is set`,
      ),
    ),
  ];
}
