import { data } from "studio/data.js";
import { fill, h, typing } from "studio/dom.js";
import { moment } from "studio/format.js";
import { icon, iconButton } from "studio/icons.js";
import { note, place } from "studio/place.js";
import { chatPanel } from "studio/playback/chat.js";
import { LiveDiagram } from "studio/playback/live_diagram.js";
import { chosenSource, sourcesPanel } from "studio/replay/sources.js";
import { failures, stepList } from "studio/replay/steps.js";
import { translated, t } from "studio/words.js";

export function replayView() {
  const live = new LiveDiagram();
  const chat = chatPanel();
  const [verdict, steps, failed, position] = [
    h("div.tools"),
    h("div.steps.scroll"),
    h("div.failures"),
    h("span.position"),
  ];
  const heading = h("div.heading");
  const slider = h("input", { type: "range", min: 0, "aria-label": t`Step`, oninput: () => go(slider.valueAsNumber) });
  const ticks = h("div.ticks", { "aria-hidden": true });
  const scrubber = h(
    "div.bottom-bar",
    iconButton("previous", t`Previous step`, () => go(index - 1), { "data-repeats": true }),
    iconButton("next", t`Next step`, () => go(index + 1), { "data-repeats": true }),
    h("div.scrubber", ticks, slider),
    position,
  );
  const sources = sourcesPanel(() => (loaded = null));
  const [bar, right] = [
    h("div.bar", { hidden: true }, live.tabs, verdict),
    h("aside.right", { hidden: true }, chat.element),
  ];
  const centre = h("div.centre");
  const element = h(
    "div.view.replay",
    bar,
    h("div.columns", h("aside.left", { "aria-label": t`Steps` }, sources.element, heading, steps), centre, right),
  );
  let [timeline, loaded, index] = [null, null, 0];
  live.drawer.open = innerHeight > 600;

  async function show() {
    const source = chosenSource();
    const id = `${data.revision} ${source?.id}`;
    sources.draw();
    if (id === loaded) return timeline && go(placed() ?? index, { turn: false });
    loaded = id;
    // Nothing of the last one stays in sight: its verdict would pass for this one's.
    clear(source ? h("div.empty", t`Reading…`) : invitation());
    try {
      const read = await source?.read?.();
      if (id === loaded && !element.isConnected) loaded = null;
      if (id === loaded && read) load(read);
    } catch (error) {
      if (id === loaded)
        clear(h("div.empty", icon("warning"), h("h2", t`It could not be opened`), h("p.error", error.message)));
    }
  }

  const placed = () => (timeline.frames[place.step] ? Number(place.step) : null);

  function clear(content) {
    timeline = null;
    bar.hidden = right.hidden = true;
    for (const each of [verdict, heading, steps]) fill(each);
    fill(centre, content);
  }

  function load(read) {
    timeline = read;
    live.keys = {};
    bar.hidden = right.hidden = false;
    fill(centre, failed, live.element, scrubber);
    fill(heading, h("h2", translated(timeline.title) || timeline.name), timeline.note && h("p.quiet", timeline.note));
    fill(steps, stepList(timeline, go));
    slider.max = timeline.frames.length - 1;
    const tick = (frame, at) =>
      frame.mismatches.length > 0 && h("span", { style: `left:${(100 * at) / (slider.max || 1)}%` }, icon("cross"));
    fill(ticks, timeline.frames.map(tick));
    fill(
      verdict,
      verdictOf(timeline, () => go(nextFailure(index))),
    );
    go(placed() ?? Math.max(0, nextFailure(-1)));
  }

  function nextFailure(after) {
    const later = timeline.frames.findIndex((frame, at) => at > after && frame.mismatches.length);
    return later < 0 && after >= 0 ? nextFailure(-1) : later;
  }

  function go(to, { turn = true } = {}) {
    if (!timeline.frames[to]) return;
    slider.value = index = to;
    note({ step: to });
    const frames = timeline.frames.slice(0, to + 1);
    const frame = frames.at(-1);
    live.load(timeline.base, frames);
    const actor = frame.machine ? frame : frame.happenings.at(-1);
    if (actor && turn) live.turnTo(actor);
    live.draw();
    chat.show(frames);
    fill(failed, failures(frame));
    fill(
      position,
      h("b", t`Step ${timeline.skipped + to + 1} of ${timeline.skipped + timeline.frames.length}`),
      h("span", ` ${moment(frame.at)}`),
    );
    slider.setAttribute("aria-valuetext", position.textContent);
    const inList = steps.contains(document.activeElement);
    steps.querySelectorAll(".step").forEach((step, at) => {
      step.setAttribute("aria-current", at === to);
      step.tabIndex = at === to ? 0 : -1;
      if (at === to) inList ? step.focus() : step.scrollIntoView({ block: "nearest" });
    });
  }

  function key(event) {
    const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!timeline || !by || event.altKey || typing(event) || event.target.matches(".scroll")) return;
    event.preventDefault();
    go(index + by);
  }

  return { element, key, show };
}

function verdictOf({ frames, failed, error }, onclick) {
  if (failed)
    return h("button.verdict.bad", { onclick, title: t`Go to the next one` }, icon("cross"), t`${failed} steps failed`);
  if (error) return h("span.verdict.bad", icon("warning"), t`It stops early`);
  const checked = frames.some((frame) => Object.keys(frame.expect).length);
  return checked
    ? h("span.verdict.good", icon("check"), t`Every expectation holds`)
    : h("span.verdict", t`It expects nothing`);
}

function invitation() {
  const sources = data.database
    ? t`Open a trace, or type the name of a subject in the database.`
    : t`Open a trace file, such as one saved from Simulate.`;
  return h(
    "div.empty",
    icon("skip"),
    h("h2", t`Step through a conversation`),
    h("p", sources),
    h("p", t`To list a folder of traces here, run ${h("code", "turnchart studio DIR")}.`),
  );
}
