import { charts, chosenChart } from "studio/charts.js";
import { fill, h, toast } from "studio/dom.js";
import { inTurn, orToast } from "studio/editing.js";
import { icon, iconButton } from "studio/icons.js";
import { keepWork, work } from "studio/kept.js";
import { redraw } from "studio/place.js";
import { chatPanel } from "studio/playback/chat.js";
import { Stage } from "studio/playback/stage.js";
import { clockBar } from "studio/simulate/clock.js";
import { askForScenario, askForSettings, askToSave } from "studio/simulate/dialogs.js";
import { moveForOption, offersPanel } from "studio/simulate/offers.js";
import { Session } from "studio/simulate/session.js";
import { languageName, said, t } from "studio/words.js";

export function simulateView() {
  const session = new Session();
  const stage = new Stage(work.keys);
  const languages = h("span.languages");
  const chat = chatPanel({ control: languages, onoption });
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
    samples,
    composer((text) => attempt(() => move({ text }))),
  );
  const columns = h("div.columns", left, h("div.centre", stage.element, clock), right);
  const element = h("div.view.simulate", h("div.bar", stage.tabs, tools), columns);

  const attempt = (change) => inTurn(() => change().then(redraw));
  const act = (what) => orToast(attempt(() => move(what)));

  async function move(what) {
    const before = session.reel.frames.length;
    await session.move(what);
    turnToFloor(session.reel.frames.slice(before));
  }

  function turnToFloor(frames) {
    const floor = frames.flatMap((frame) => frame.instances).findLast(holdsFloor);
    if (floor) stage.turnTo(floor);
  }

  async function begin(moves) {
    await session.change({ moves });
    for (const name of Object.keys(stage.keys)) delete stage.keys[name];
    const named = moves.findLast((each) => each.machine);
    if (named) stage.turnTo(named);
    turnToFloor(session.reel.frames);
  }

  function onoption(happening, options, index) {
    const found = moveForOption(happening, options, index, session.reel.offers);
    if (found) act(found);
    else toast(t`No event fits this option. Send one from the left.`);
  }

  function draw() {
    const [{ reel }, chart] = [session, chosenChart()];
    stage.load(reel.base, reel.frames);
    stage.draw();
    const scenario = ({ title, moves }) =>
      h("button", { onclick: () => orToast(attempt(() => begin(moves))) }, said(title));
    chat.show(reel.frames, h("p", t`Send an event from the left, or move the clock.`), reel.scenarios.map(scenario));
    const send = (event, data) => attempt(() => move({ machine: chart.name, key: stage.keyOf(chart), event, data }));
    fill(offers, offersPanel(stage, reel, send, act));
    fill(
      clock,
      clockBar(stage, reel.zone, (to) => attempt(() => move({ clock: to }))),
    );
    fill(samples, Object.entries(reel.samples).map(sample));
    drawLanguages();
    drawTools();
    keepWork();
  }

  function drawLanguages() {
    const spoken = new Set([...charts.values()].flatMap((chart) => Object.keys(chart.written)));
    const option = (value) =>
      h("option", { value, selected: session.reel.locale.startsWith(value) }, languageName(value));
    const onchange = ({ target }) => orToast(attempt(() => session.change({ locale: target.value })));
    const attributes = { "aria-label": t`Language of the chat`, "data-focus": "language", onchange };
    fill(languages, spoken.size > 1 && h("select", attributes, [...spoken].map(option)));
  }

  function drawTools() {
    const idle = !work.simulation.moves.length;
    const tool = (tag, glyph, title, onclick, disabled) =>
      h(tag, { onclick, disabled, title, "data-focus": glyph }, icon(glyph), h("span.wordy", title));
    const { scenarios } = session.reel;
    const choose = () => askForScenario(scenarios, (moves) => attempt(() => begin(moves)));
    const settings = () => askForSettings(session.settings, (values) => attempt(() => session.change(values)));
    fill(
      tools,
      scenarios.length > 0 && tool("button", "skip", t`Scenarios`, choose),
      tool("button", "sliders", t`Settings`, settings),
      tool("button", "restart", t`Start again`, () => orToast(attempt(() => begin([]))), idle),
      tool("button.primary", "save", t`Save trace`, () => askToSave(session), idle),
    );
  }

  function show() {
    if (session.current) return draw();
    orToast(inTurn(() => session.catchUp().then(() => element.isConnected && redraw())));
  }

  return { element, show };
}

function holdsFloor({ machine, states }) {
  return charts.get(machine)?.conversation.some((state) => states.includes(state));
}

function sample([title, fields]) {
  const field = ([name, value]) => h("span", `${name} `, h("b", value));
  return h("p", h("span.quiet", said(title)), Object.entries(fields).map(field));
}

/** A message that no event is reported for. The packs add to the reply what they would in a real turn. */
function composer(write) {
  const input = h("input", {
    required: true,
    value: work.drafts.message,
    placeholder: t`Write about something else…`,
    "aria-label": t`The user's message`,
    oninput: () => keepWork({ drafts: { ...work.drafts, message: input.value } }),
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const sent = write(input.value).then(() => keepWork({ drafts: { ...work.drafts, message: (input.value = "") } }));
    orToast(sent);
  };
  return h("form.composer", { onsubmit }, input, iconButton("arrow", t`Send the message`, null, { type: "submit" }));
}
