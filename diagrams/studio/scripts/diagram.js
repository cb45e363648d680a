import { call } from "studio/api.js";
import { stateName } from "studio/charts.js";
import { data } from "studio/data.js";
import { fill, h, svg } from "studio/dom.js";
import { sentence } from "studio/format.js";
import { sentenceOf } from "studio/rules.js";
import { Viewport } from "studio/viewport.js";
import { local, locale, t } from "studio/words.js";

const PARTS = ".tc-state, .tc-frame, .tc-row, .tc-line, .tc-card";

const parse = (text) => document.adoptNode(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
const countIn = (picture, names) => names.filter((name) => picture.drawn.includes(name)).length;
export const edgesOf = (part) => part.dataset.edges?.split(" ") ?? [];

/**
 * The picture with most of `wanted` (states and transitions): `current` if none has more. Among equals it is one that
 * spells out every condition, and then the one with most of `context`.
 */
export function bestPicture(pictures, wanted, { current, context = [] } = {}) {
  const lead = (one, other) =>
    countIn(one, wanted) - countIn(other, wanted) ||
    other.summary - one.summary ||
    countIn(one, context) - countIn(other, context);
  const best = pictures
    .filter(({ name }) => name !== "all")
    .reduce((one, other) => (lead(other, one) > 0 ? other : one));
  const kept = pictures.find(({ name }) => name === current) ?? (wanted.length ? best : pictures[0]);
  return countIn(kept, wanted) < countIn(best, wanted) ? best : kept;
}

/** One of a chart's pictures, with a picker for the others. Its parts can be marked and, given `onpick`, picked. */
export class Diagram {
  #viewport = new Viewport();
  #marks = new Map();
  #shown = {};
  #seek = () => {};
  picker = h("div.picker");
  legend = legend();
  #caveats = h("p.caveats");
  element = h("div.diagram", this.#caveats, h("div.canvas", this.#viewport.element));

  /**
   * `onpick` gets {state}, {edges}, or null for the background. `ondraw` gets each new picture, and `onopen` the name
   * of one that the viewer has chosen.
   */
  constructor({ onpick, ondraw, onopen } = {}) {
    Object.assign(this, { onpick, ondraw, onopen });
    if (!onpick) return;
    const { surface } = this.#viewport;
    const pick = ({ target }) => {
      const part = target.closest(PARTS);
      onpick(part && (part.dataset.edges ? { edges: edgesOf(part) } : { state: part.dataset.state }));
    };
    surface.addEventListener("click", pick);
    surface.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && pick(event));
    surface.addEventListener(
      "focusin",
      ({ target }) => target !== surface && target.matches(":focus-visible") && this.#viewport.reveal([target]),
    );
  }

  /** `counts` are for a picture of usage, if it has to be fetched. */
  show(chart, picture, { pictures = chart.pictures, counts } = {}) {
    if (chart.name !== this.chart?.name) this.#seek = () => {};
    Object.assign(this, { chart, picture, pictures, counts });
    this.#draw();
  }

  /** Give a class to these parts, and take it from all others. */
  mark(name, { states = [], edges = [] }) {
    this.#marks.set(name, new Set([...states, ...edges]));
    this.#paint(name);
    if (name === "picked") this.#drawPicker();
  }

  /** Bring these states and transitions into sight; the last matters most. */
  reveal(names) {
    // A state's box can be taller than the canvas, and its name is what must be seen.
    const titled = (part) => (part.dataset.state && part.querySelector("text")) || part;
    (this.#seek = () => this.#viewport.reveal(this.#partsFor(names).map(titled)))();
  }

  /** Zoom out as far as it takes to see all of these. */
  frame(names) {
    (this.#seek = () => this.#viewport.frame(this.#partsFor(names)))();
  }

  #partsFor(names) {
    const parts = [...(this.#shown.root?.querySelectorAll(".tc-state, .tc-frame, .tc-row") ?? [])];
    return names.flatMap((name) =>
      parts.filter((part) => edgesOf(part).includes(name) || part.dataset.state === name).reverse(),
    );
  }

  #paint(name) {
    const marked = this.#marks.get(name);
    for (const part of this.element.querySelectorAll(`${PARTS}, [data-spot]`)) {
      const names = (part.dataset.edges ?? part.dataset.state ?? part.dataset.spot ?? "").split(" ");
      part.classList.toggle(
        name,
        names.some((each) => marked.has(each)),
      );
    }
  }

  #draw() {
    const { chart, picture } = this;
    const [text, id] = [picture.svg[locale()], `${chart.name} ${picture.name}`];
    const stay = id === this.#shown.id;
    this.#drawPicker();
    fill(this.#caveats, local(picture.caveats));
    this.element.setAttribute("aria-busy", !text);
    if (!text) {
      if (!stay) this.#forget();
      return this.#fetch(picture, locale());
    }
    if (this.#shown.text === text) return;
    const root = parse(text);
    this.#shown = { id, text, root };
    this.#viewport.set(root, thumbnailOf(root), stay);
    for (const row of root.querySelectorAll(".tc-row")) underlay(row, chart);
    for (const part of root.querySelectorAll(".tc-state, .tc-frame")) addPin(part);
    if (this.onpick) makePickable(root, chart);
    for (const name of this.#marks.keys()) this.#paint(name);
    this.ondraw?.(root);
    if (!stay) this.#seek();
  }

  #forget() {
    this.#shown = {};
    this.#viewport.clear();
  }

  async #fetch(picture, locale) {
    picture.asked ??= {};
    try {
      picture.asked[locale] ??= call("picture", {
        machine: this.chart.name,
        view: picture.name,
        locale,
        counts: this.counts ?? null,
      });
      picture.svg[locale] = await picture.asked[locale];
    } catch (error) {
      delete picture.asked[locale];
      if (picture !== this.picture) return;
      this.#forget();
      return fill(this.#caveats, error.message);
    }
    if (this.element.isConnected && picture === this.picture) this.#draw();
  }

  #drawPicker() {
    const picked = [...(this.#marks.get("picked") ?? [])].filter((name) => name in this.chart.edge);
    const lit = (each) =>
      picked.length > 1 && each.name !== "all" && t` (${countIn(each, picked)} of ${picked.length} lit)`;
    const option = (each) =>
      h("option", { value: each.name, selected: each === this.picture }, sentence(local(each.title)), lit(each));
    const onchange = ({ target }) => {
      this.picture = this.pictures[target.selectedIndex];
      this.#draw();
      this.onopen?.(target.value);
    };
    const about = local(this.picture.about);
    fill(
      this.picker,
      this.pictures.length > 1 &&
        h("select", { "aria-label": t`Picture`, "data-focus": "picture", onchange }, this.pictures.map(option)),
      h("span.about", { title: about }, about),
    );
  }
}

function legend() {
  const names = { user: t`user`, host: t`host`, timer: t`timer`, chart: t`chart`, auto: t`at once` };
  const keys = Object.entries(data.signs).map(([source, sign]) => h(`span.${source}`, `${sign} ${names[source]}`));
  return h("p.legend", keys);
}

/** A plate behind a row, to click on, to light, and to point at for its rules. */
function underlay(row, chart) {
  const { x, y, width, height } = row.getBBox();
  const outline = row.closest(".tc-card, .tc-state")?.querySelector("polygon, path")?.getBBox();
  const [left, across] = outline ? [outline.x + 0.5, outline.width - 1] : [x - 3, width + 6];
  row.prepend(svg("rect", { class: "plate", x: left, y: y - 1.5, width: across, height: height + 3, rx: 3 }));
  const rules = new Set(edgesOf(row).flatMap((id) => chart.edge[id]?.rules ?? []));
  row.append(svg("title", {}, [...rules].map((rule) => `${rule} ${sentenceOf(rule, chart)}`).join("\n")));
}

/** Shown on an active state, so that it is not told by its colour alone. */
function addPin(part) {
  const { x, y } = part.getBBox();
  if (part.matches(".tc-state"))
    part.append(
      svg(
        "g",
        { class: "pin", transform: `translate(${x - 8} ${y - 8})` },
        svg("rect", { width: 32, height: 15, rx: 7.5 }),
        svg("text", { x: 16, y: 11 }, t`NOW`),
      ),
    );
}

function makePickable(root, chart) {
  root.classList.add("pickable");
  for (const path of root.querySelectorAll(".tc-line > path"))
    path.after(svg("path", { class: "reach", d: path.getAttribute("d") }));
  for (const part of root.querySelectorAll("[data-state], .tc-row[data-edges]")) {
    const words = [...part.querySelectorAll("text")].map((text) => text.textContent).join(" ");
    part.setAttribute("tabindex", 0);
    part.setAttribute("role", "button");
    const { state } = part.dataset;
    part.setAttribute("aria-label", state ? t`State ${stateName(chart, state)}` : t`Transition ${words}`);
  }
}

function thumbnailOf(root) {
  const copy = root.cloneNode(true);
  for (const each of copy.querySelectorAll("text, .tc-row")) each.remove();
  for (const part of copy.querySelectorAll(PARTS)) {
    if (part.matches(".tc-state, .tc-card")) part.dataset.spot = part.dataset.state ?? part.dataset.edges ?? "";
    for (const name of ["class", "data-state", "data-edges"]) part.removeAttribute(name);
  }
  return copy;
}
