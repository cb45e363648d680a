import { charts, chosen } from "studio/charts.js";
import { fill, h, toast, typing } from "studio/dom.js";
import { icon } from "studio/icons.js";
import { chatPanel } from "studio/playback/chat.js";
import { Stage } from "studio/playback/stage.js";
import { clockBar } from "studio/simulate/clock.js";
import { offersPanel } from "studio/simulate/offers.js";
import { askForSettings, askToSave } from "studio/simulate/dialogs.js";
import { Session } from "studio/simulate/session.js";

export function simulateView() {
  const session = new Session();
  const stage = new Stage(() => act(() => session.refresh(keys())));
  const languages = h("div.segments", { role: "group", "aria-label": "Language of the chat" });
  const chat = chatPanel("Nothing has been said yet. Send an event from the left, or move the clock.", languages);
  const offers = h("aside.left", { "aria-label": "Events" });
  const clock = h("div.bottom-bar");
  const tools = h("div.tools");
  const element = h(
    "div.view.simulate",
    h("div.bar", stage.tabs, tools),
    h("div.columns", offers, h("div.centre", stage.element, clock), h("aside.right", chat.element)),
  );

  const keys = () =>
    stage.instances ? Object.fromEntries([...charts.values()].map((each) => [each.name, stage.keyOf(each)])) : {};
  let queue = Promise.resolve();
  let waiting = 0;

  /** Moves run one after another, each on the trace that the one before it left. */
  function attempt(change) {
    element.setAttribute("aria-busy", true);
    waiting += 1;
    const done = queue.then(change).then(draw);
    queue = done.catch(() => {}).then(() => element.setAttribute("aria-busy", --waiting > 0));
    return done;
  }

  const act = (change) => attempt(change).catch((error) => toast(error.message));

  async function move(what) {
    const before = session.reel.frames.length;
    await session.move(what, keys());
    const floor = session.reel.frames
      .slice(before)
      .flatMap((frame) => frame.instances)
      .findLast(holdsFloor);
    if (floor && (floor.machine !== what.machine || floor.key !== what.key)) {
      stage.turnTo(floor);
      if (floor.key) await session.refresh(keys());
    }
  }

  const undo = () => act(() => session.undo(keys()));

  function draw() {
    const { base, frames } = session.reel;
    stage.load(base, frames);
    stage.draw();
    chat.show(frames);
    const chart = chosen.chart;
    const send = (event, data) => attempt(() => move({ machine: chart.name, key: stage.keyOf(chart), event, data }));
    fill(offers, offersPanel(stage, session.reel.offers[chart.name], send));
    fill(
      clock,
      clockBar(stage, (to) => act(() => move({ clock: to }))),
    );
    drawTools();
  }

  function drawTools() {
    const language = (locale, label) => {
      const onclick = () => act(() => session.configure({ policy: { ...session.settings.policy, locale } }, keys()));
      return h("button", { onclick, "data-focus": locale, "aria-pressed": session.policy.locale === locale }, label);
    };
    const edits = Object.keys(session.settings.policy).filter((name) => name !== "locale").length;
    const settings = () => askForSettings(session, (values) => attempt(() => session.configure(values, keys())));
    const idle = !session.started;
    fill(languages, language("zh", "中文"), language("en", "EN"));
    fill(
      tools,
      h(
        "button",
        { onclick: settings, "data-focus": "settings" },
        icon("sliders"),
        edits ? `Settings (${edits})` : "Settings",
      ),
      h("button", { onclick: undo, disabled: !session.past.length, "data-focus": "undo" }, icon("undo"), "Undo"),
      h(
        "button",
        { onclick: () => act(() => session.restart(keys())), disabled: idle },
        icon("restart"),
        "Start again",
      ),
      h("button.primary", { onclick: () => askToSave(session), disabled: idle }, icon("save"), "Save trace"),
    );
  }

  function key(event) {
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && !typing(event)) undo();
  }

  return { element, key, show: () => act(() => session.resume(keys())) };
}

function holdsFloor({ machine, states }) {
  return charts.get(machine).conversation.some((state) => states.includes(state));
}
