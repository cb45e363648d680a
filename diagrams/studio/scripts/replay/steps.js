import { charts } from "studio/charts.js";
import { h, ruleTag } from "studio/dom.js";
import { address, counted, day, time } from "studio/format.js";
import { icon } from "studio/icons.js";

export function stepList(reel, go) {
  const several = new Set(reel.frames.map((frame) => frame.subject)).size > 1;
  const row = (frame, index) => [
    day(frame.at) !== day(reel.frames[index - 1]?.at ?? "1970-01-01") && h("h3", day(frame.at)),
    step(frame, several, () => go(index)),
  ];
  return [
    reel.skipped > 0 && h("p.intro.quiet", `The first ${counted(reel.skipped, "step")} ran, but are not listed.`),
    reel.frames.map(row),
    reel.error && h("p.intro.error", reel.error),
  ];
}

function step(frame, several, onclick) {
  const own = frame.event && !frame.duplicate ? frame.happenings.at(-1) : null;
  const timers = frame.happenings.filter((each) => each !== own).map((each) => each.event);
  const fired = timers.length > 2 ? counted(timers.length, "timer") : timers.join(", ");
  const about = [
    several && frame.subject,
    frame.event && address(frame),
    frame.duplicate && "a duplicate",
    fired && (frame.event ? `after ${fired}` : `${fired} fired`),
  ];
  const failed = frame.mismatches.length > 0;
  return h(
    failed ? "button.step.failed" : "button.step",
    { onclick },
    h("time", time(frame.at)),
    icon(charts.get(frame.machine)?.events[frame.event]?.source ?? "timer"),
    h(
      "span",
      h("b", frame.event ?? "Time passes"),
      own?.accepted === false && [" refused ", ruleTag(own.rule)],
      h("small", about.filter(Boolean).join(" · ")),
      frame.note && h("small", frame.note),
    ),
    Object.keys(frame.expect).length + frame.mismatches.length > 0 &&
      h("span.mark", icon(failed ? "cross" : "check"), h("span.hidden", failed ? "failed" : "as expected")),
  );
}

export function failures(frame) {
  const shown = (value) => h("code", typeof value === "string" ? value : JSON.stringify(value));
  const line = ({ key, expected, actual }) =>
    h(
      "p",
      icon("cross"),
      h("span", h("b", `Line ${frame.line}: ${key}`), " should be ", shown(expected), " but is ", shown(actual)),
    );
  return frame.mismatches.map(line);
}
