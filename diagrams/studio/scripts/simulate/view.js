import { chartEditor } from "studio/chart_editor.js";
import { charts, chosenChart } from "studio/charts.js";
import { data } from "studio/data.js";
import { fill, h } from "studio/dom.js";
import { enqueue, orToast } from "studio/editing.js";
import { icon, iconButton } from "studio/icons.js";
import { keepWork, work } from "studio/storage.js";
import { redraw } from "studio/place.js";
import { chatPanel } from "studio/playback/chat.js";
import { LiveDiagram } from "studio/playback/live_diagram.js";
import { clockBar } from "studio/simulate/clock.js";
import { askForScenario, askForSettings, askToSave } from "studio/simulate/dialogs.js";
import { offersPanel } from "studio/simulate/offers.js";
import { askForReading } from "studio/simulate/reading.js";
import { Session } from "studio/simulate/session.js";
import { languageName, t, translated } from "studio/words.js";

export function simulateView() {
  const session = new Session();
  const live = new LiveDiagram(work.keys);
  const languages = h("span.languages");
  const chat = chatPanel({ control: languages, onoption: (option) => act({ option }), onreading });
  const [text, warnings] = [chartEditor(), h("div.warnings")];
  let editing = false;
  const [offers, samples] = [h("div.scroll.offers"), h("div.samples")];
  const [clock, tools] = [h("div.bottom-bar.clock-bar"), h("div.tools")];
  const left = h(
    "aside.left",
    { "aria-label": t`Events` },
    h("div.panel-head", h("h2", t`What happens next?`)),
    offers,
  );
  const right = h(
    "aside.right",
    chat.element,
    warnings,
    samples,
    composer((text) => attempt(() => move({ text }))),
  );
  const columns = h("div.columns", left, text.element, h("div.centre", live.element, clock), right);
  const element = h("div.view.simulate", h("div.bar", live.tabs, tools), columns);

  const attempt = (change) => enqueue(() => change().then(redraw));
  const act = (what) => orToast(attempt(() => move(what)));

  async function move(what) {
    const before = session.timeline.frames.length;
    await session.move(what);
    turnToFloor(session.timeline.frames.slice(before));
  }

  function turnToFloor(frames) {
    const floor = frames.flatMap((frame) => frame.instances).findLast(holdsFloor);
    if (floor) live.turnTo(floor);
  }

  async function begin(title) {
    await session.begin(title);
    for (const name of Object.keys(live.keys)) delete live.keys[name];
    const named = work.simulation.moves.findLast((each) => each.machine);
    if (named) live.turnTo(named);
    turnToFloor(session.timeline.frames);
  }

  function onreading(words, position) {
    const choose = (reading) => attempt(() => session.reread(position, reading));
    orToast(enqueue(() => session.readings(position)).then((found) => askForReading(words, found, choose)));
  }

  function draw() {
    const [{ timeline }, chart] = [session, chosenChart()];
    live.load(timeline.base, timeline.frames);
    live.draw();
    const scenario = ({ title }) =>
      h("button", { onclick: () => orToast(attempt(() => begin(title))) }, translated(title));
    chat.show(
      timeline.frames,
      h("p", t`Type a message, send an event from the left, or move the clock.`),
      timeline.scenarios.map(scenario),
    );
    const send = (event, data) => attempt(() => move({ machine: chart.name, key: live.keyOf(chart), event, data }));
    fill(offers, offersPanel(live, timeline, send, act));
    fill(
      clock,
      clockBar(live, timeline.zone, (to) => attempt(() => move({ clock: to }))),
    );
    fill(samples, Object.entries(timeline.samples).map(sample));
    fill(
      warnings,
      timeline.model_problem && h("p.caveats", t`The model gave no answer: ${translated(timeline.model_problem)}`),
      timeline.skipped_moves.map((why) => h("p.caveats", t`A move was passed over: ${translated(why)}`)),
    );
    drawEditor(chart);
    drawLanguages();
    drawTools();
    keepWork();
  }

  function drawEditor(chart) {
    left.hidden = editing && Boolean(chart.file);
    text.element.hidden = !left.hidden;
    if (left.hidden) text.show(chart);
  }

  function toggleEditor() {
    editing = !editing;
    draw();
  }

  function drawLanguages() {
    const spoken = new Set([...charts.values()].flatMap((chart) => Object.keys(chart.written)));
    const option = (value) =>
      h("option", { value, selected: session.timeline.locale.startsWith(value) }, languageName(value));
    const onchange = ({ target }) => orToast(attempt(() => session.change({ chosen: target.value })));
    const attributes = { "aria-label": t`Language of the chat`, "data-focus": "language", onchange };
    fill(languages, spoken.size > 1 && h("select", attributes, [...spoken].map(option)));
  }

  function drawTools() {
    const idle = !work.simulation.moves.length;
    const tool = (tag, glyph, title, onclick, disabled) =>
      h(tag, { onclick, disabled, title, "data-focus": glyph }, icon(glyph), h("span.wordy", title));
    const { scenarios } = session.timeline;
    const choose = () => askForScenario(scenarios, (title) => attempt(() => begin(title)));
    const settings = () => askForSettings(session.settings, (values) => attempt(() => session.change(values)));
    fill(
      tools,
      chosenChart().file && tool("button", "pencil", editing ? t`Show the events` : t`Edit the text`, toggleEditor),
      scenarios.length > 0 && tool("button", "skip", t`Scenarios`, choose),
      tool("button", "sliders", t`Settings`, settings),
      tool("button", "restart", t`Start again`, () => orToast(attempt(() => begin())), idle),
      tool("button.primary", "save", t`Save trace`, () => askToSave(session), idle),
    );
  }

  function show() {
    drawEditor(chosenChart());
    if (session.current) return draw();
    orToast(enqueue(() => session.catchUp().then(() => element.isConnected && redraw())));
  }

  return { element, show };
}

function holdsFloor({ machine, states }) {
  return charts.get(machine)?.conversation.some((state) => states.includes(state));
}

function sample([title, fields]) {
  const field = ([name, value]) => h("span", `${name} `, h("b", value));
  return h("p", h("span.quiet", translated(title)), Object.entries(fields).map(field));
}

/** The box for the user's messages. It empties at once, so that a second press has nothing to send. */
function composer(write) {
  const input = h("input", {
    value: work.drafts.message,
    placeholder: data.model ? t`Type as the user; ${data.model} reads it…` : t`Type as the user…`,
    "aria-label": t`The user's message`,
    oninput: () => hold(input.value),
  });
  const hold = (message) => keepWork({ drafts: { ...work.drafts, message } });
  const onsubmit = (event) => {
    event.preventDefault();
    const words = input.value;
    if (!words.trim()) return;
    hold((input.value = ""));
    const giveBack = (error) => {
      hold((input.value ||= words));
      throw error;
    };
    orToast(write(words).catch(giveBack));
  };
  return h("form.composer", { onsubmit }, input, iconButton("arrow", t`Send the message`, null, { type: "submit" }));
}
