import { charts, eventName } from "studio/charts.js";
import { h } from "studio/dom.js";
import { address, day, given, isEmpty, listed, plain, time } from "studio/format.js";
import { icon } from "studio/icons.js";
import { ruleTag } from "studio/rules.js";
import { translated, t } from "studio/words.js";

export function stepList(timeline, go) {
  const several = new Set(timeline.frames.map((frame) => frame.subject)).size > 1;
  const row = (frame, index) => [
    day(frame.at) !== day(timeline.frames[index - 1]?.at ?? "1970-01-01") && h("h3", day(frame.at)),
    step(frame, several, () => go(index)),
  ];
  return [
    timeline.pruned && h("p.intro.quiet", t`The log's beginning was pruned, so it starts part-way.`),
    timeline.skipped > 0 && h("p.intro.quiet", t`The first ${timeline.skipped} steps ran, but are not listed.`),
    timeline.frames.map(row),
    timeline.error && h("p.intro.error", translated(timeline.error)),
  ];
}

function step(frame, several, onclick) {
  const own = frame.event && !frame.duplicate ? frame.happenings.at(-1) : null;
  const timers = frame.happenings
    .filter((each) => each !== own)
    .map((each) => eventName(charts.get(each.machine), each.event));
  const chart = charts.get(frame.machine);
  const fired = timers.length > 2 ? t`${timers.length} timers` : listed(timers);
  const about = [
    several && frame.subject,
    frame.event && address(frame),
    frame.duplicate && t`a duplicate`,
    fired && (frame.event ? t`after ${fired}` : t`${fired} fired`),
  ];
  const failed = frame.mismatches.length > 0;
  return h(
    failed ? "button.step.failed" : "button.step",
    { onclick },
    h("time", time(frame.at)),
    icon(chart?.events[frame.event]?.source ?? own?.source ?? "timer"),
    h(
      "span",
      h("b", frame.event ? eventName(chart, frame.event) : t`Time passes`),
      own?.accepted === false && [t` refused `, ruleTag(own.rule, chart)],
      h("small", about.filter(Boolean).join(" · ")),
      own && !isEmpty(given(own.data)) && h("small.data", plain(given(own.data))),
      frame.text && h("small", `“${frame.text}”`),
      frame.note && h("small", frame.note),
    ),
    Object.keys(frame.expect).length + frame.mismatches.length > 0 &&
      h("span.mark", icon(failed ? "cross" : "check"), h("span.hidden", failed ? t`failed` : t`as expected`)),
  );
}

export function failures(frame) {
  const shown = (value) => h("code", typeof value === "string" ? value : JSON.stringify(value));
  const line = ({ key, expected, actual }) =>
    h(
      "p",
      icon("cross"),
      h(
        "span",
        h("b", t`Line ${String(frame.line)}: ${translated(key)}`),
        key === "undeclared" ? ` ${actual}` : t` should be ${shown(expected)} but is ${shown(actual)}`,
      ),
    );
  return frame.mismatches.map(line);
}
