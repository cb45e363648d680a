import { chartTabs, charts, chosenChart, eventName, leavesOf, stateName } from "studio/charts.js";
import { Diagram, bestPicture } from "studio/diagram.js";
import { fill, h } from "studio/dom.js";
import { moment, span } from "studio/format.js";
import { icon } from "studio/icons.js";
import { note, redraw } from "studio/place.js";
import { changesTable } from "studio/playback/changes.js";
import { t } from "studio/words.js";

/** The diagram as it stands after some frames of a timeline, with the charts' tabs, its timers and the last changes. */
export class LiveDiagram {
  tabs = h("div.tabs-holder");
  diagram = new Diagram();
  #status = h("div.status");
  #summary = h("summary");
  #changes = h("div.scroll", { tabindex: 0 });
  drawer = h("details.drawer", this.#summary, this.#changes);
  element = h("div.stage", h("div.toolbar", this.#status, this.diagram.picker), this.diagram.element, this.drawer);

  /** `keys` has the chosen instance of each keyed chart. */
  constructor(keys = {}) {
    this.keys = keys;
  }

  load(base, frames) {
    this.frames = frames;
    this.frame = frames.at(-1);
    const latest = new Map();
    for (const each of [...base, ...frames.flatMap((frame) => frame.instances)]) {
      if (each.subject === this.frame.subject) latest.set(`${each.machine}/${each.key}`, each);
    }
    this.instances = [...latest.values()];
  }

  turnTo({ machine, key }) {
    if (charts.has(machine)) note({ chart: machine, pick: null, picture: null });
    if (key) this.keys[machine] = key;
  }

  keysOf(chart) {
    return this.instances.filter((each) => each.machine === chart.name).map((each) => each.key);
  }

  keyOf(chart) {
    return chart.keyed ? (this.keys[chart.name] ?? this.keysOf(chart).at(-1) ?? "first") : "";
  }

  #instanceOf(chart) {
    const found = this.instances.find((each) => each.machine === chart.name && each.key === this.keyOf(chart));
    return found ?? { states: chart.initial, timers: {} };
  }

  draw() {
    const chart = chosenChart();
    const { states, timers } = this.#instanceOf(chart);
    this.states = states;
    const own = (part) => part.machine === chart.name && part.key === this.keyOf(chart);
    const taken = (frame) =>
      frame.happenings
        .filter((each) => each.subject === this.frame.subject)
        .flatMap((each) => each.path.filter(own).flatMap((part) => part.edges));
    fill(
      this.tabs,
      chartTabs((each) => stateName(each, leavesOf(each, this.#instanceOf(each).states)[0])),
    );
    const [edges, walked, leaves] = [taken(this.frame), this.frames.flatMap(taken), leavesOf(chart, states)];
    const moved = edges.flatMap((id) => chart.edge[id].targets).filter((name) => leaves.includes(name));
    const stays = edges.filter((id) => !chart.edge[id].targets.length);
    const last = this.frame.happenings.at(-1);
    const barred = last && !last.accepted && own(last) ? this.candidates(last.event) : [];
    // The bars go first: how much room they leave decides what is in sight.
    this.#drawBars(chart, leaves, timers);
    const current = this.diagram.chart?.name === chart.name ? this.diagram.picture.name : chart.pictures[0].name;
    this.diagram.show(
      chart,
      bestPicture(chart.pictures, [...edges, leaves[0]], { current, context: [...new Set(walked)] }),
    );
    this.diagram.mark("hinted", {});
    this.diagram.mark("barred", { edges: barred });
    this.diagram.mark("walked", { edges: walked });
    this.diagram.mark("lit", { states: leaves, edges });
    this.diagram.reveal([...leaves.toReversed(), ...edges, ...barred, ...(moved.length ? moved.toReversed() : stays)]);
  }

  /** The transitions that an event could take from the present states. */
  candidates(event) {
    return chosenChart()
      .edges.filter((edge) => edge.events.includes(event) && this.states.includes(edge.source))
      .map((edge) => edge.id);
  }

  #drawBars(chart, leaves, timers) {
    const timer = ([name, due]) =>
      h(
        "span.pill",
        { title: moment(due) },
        icon("timer"),
        t`${eventName(chart, name)}, in ${span(this.frame.at, due)}`,
      );
    fill(
      this.#status,
      this.#keyPicker(chart),
      h("span.now", t`Now in ${h("b", leaves.map((name) => stateName(chart, name)).join(" · "))}`),
      Object.entries(timers).map(timer),
    );
    const count = this.frame.changes.length;
    fill(
      this.#summary,
      t`Data changes`,
      " ",
      h("span.quiet", count ? t`${count} fields` : t`none`),
      this.diagram.legend,
    );
    fill(this.#changes, changesTable(this.frame));
  }

  #keyPicker(chart) {
    const keys = [...new Set([...this.keysOf(chart), this.keyOf(chart)])];
    const onchange = (event) => {
      this.keys[chart.name] = event.target.value;
      redraw();
    };
    const options = keys.map((key) => h("option", { value: key, selected: key === this.keyOf(chart) }, key));
    return keys.length > 1 && h("select", { "aria-label": t`Instance`, "data-focus": "key", onchange }, options);
  }
}
