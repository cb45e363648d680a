import { h } from "studio/dom.js";
import { day, moment, span, time } from "studio/format.js";
import { icon } from "studio/icons.js";
import { askForTime } from "studio/simulate/dialogs.js";

export function clockBar(stage, moveTo) {
  const now = stage.frame.at;
  const timers = stage.instances.flatMap(({ machine, timers }) =>
    Object.entries(timers).map(([name, due]) => ({ machine, name, due })),
  );
  const [next] = timers.sort((one, other) => new Date(one.due) - new Date(other.due));
  const jump = (by) => h("button", { onclick: () => moveTo(by), "data-focus": by }, by);
  return [
    h(
      "button.clock",
      { title: "Set the clock", "data-focus": "set", onclick: () => askForTime(now, moveTo) },
      icon("timer"),
      h("b", time(now)),
      ` ${day(now)}`,
    ),
    h("div.segments", { role: "group", "aria-label": "Move the clock" }, ["+10m", "+1h", "+1d"].map(jump)),
    h(
      "button.next-timer",
      {
        disabled: !next,
        title: next && `${next.machine}, ${moment(next.due)}`,
        "data-focus": "next",
        onclick: () => moveTo("next"),
      },
      icon("skip"),
      "Next timer",
      h("span.quiet", next ? ` ${next.name}, in ${span(now, next.due)}` : " none is set"),
    ),
  ];
}
