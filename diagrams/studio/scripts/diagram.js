import { call } from "studio/api.js";
import { chosen, data, local } from "studio/charts.js";
import { fill, h, svg, toast } from "studio/dom.js";
import { sentence } from "studio/format.js";
import { Viewport } from "studio/viewport.js";

const PARTS = ".tc-state, .tc-frame, .tc-row, .tc-line, .tc-card";
const contents = new WeakMap();

const parse = (text) => document.adoptNode(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
export const edgesOf = (part) => part.dataset.edges?.split(" ") ?? [];

/** The ids of the transitions, and the names of the states, that a picture draws. */
function drawnIn(picture) {
  if (!contents.has(picture)) {
    const parts = [...parse(picture.svg.en).querySelectorAll(PARTS)];
    contents.set(picture, new Set(parts.flatMap((part) => [part.dataset.state ?? [], edgesOf(part)].flat())));
  }
  return contents.get(picture);
}

/** One of a chart's pictures, with a picker for the others. Its parts can be marked and, given `onpick`, picked. */
export class Diagram {
  #viewport = new Viewport();
  #marks = new Map();
  #picked = new Map();
  #shown = {};
  #sought = [];
  picker = h("div.picker");
  legend = h(
    "p.legend",
    Object.entries(data.signs).map(([source, sign]) =>
      h(`span.${source}`, `${sign} ${source === "auto" ? "at once" : source}`),
    ),
  );
  element = h("div.diagram", this.#viewport.element);

  /** `onpick` gets {state}, {edges}, or null for the background. `ondraw` gets each new picture. */
  constructor({ onpick, ondraw } = {}) {
    Object.assign(this, { onpick, ondraw });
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

  get picture() {
    return this.pictures.find((each) => each.name === this.#picked.get(this.chart)) ?? this.pictures[0];
  }

  /**
   * If the picture in sight lacks some of `wanted` (states and transitions), turn to the one that has most of them.
   * Among equals it is the one with most of `context`.
   */
  show(chart, { pictures = chart.pictures, wanted = [], context = [] } = {}) {
    if (chart !== this.chart) this.#sought = [];
    Object.assign(this, { chart, pictures });
    const count = (picture, names) => names.filter((name) => drawnIn(picture).has(name)).length;
    if (this.picture.name !== "all") {
      const lead = (one, other) =>
        count(one, wanted) - count(other, wanted) || count(one, context) - count(other, context);
      const best = pictures
        .filter((each) => each.name !== "all")
        .reduce((one, other) => (lead(other, one) > 0 ? other : one));
      if (count(best, wanted) > count(this.picture, wanted)) this.#picked.set(chart, best.name);
    }
    this.#draw();
  }

  open(name) {
    this.#picked.set(this.chart, name);
    this.#draw();
    this.reveal(this.#sought);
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
    this.#viewport.reveal(
      this.#partsFor(names).map((part) => (part.dataset.state && part.querySelector("text")) || part),
    );
  }

  /** Zoom out as far as it takes to see all of these. */
  frame(names) {
    this.#viewport.frame(this.#partsFor(names));
  }

  #partsFor(names) {
    this.#sought = names;
    const parts = [...this.#shown.root.querySelectorAll(".tc-state, .tc-frame, .tc-row")];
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
    const { picture } = this;
    this.#drawPicker();
    if (!picture.svg[chosen.locale]) this.#fetch(picture, chosen.locale);
    const text = picture.svg[chosen.locale] ?? picture.svg.en ?? this.pictures[0].svg.en;
    this.element.setAttribute("aria-busy", !picture.svg[chosen.locale]);
    if (this.#shown.text === text) return;
    const root = parse(text);
    this.#shown = { text, root };
    this.#viewport.set(root, thumbnailOf(root));
    for (const row of root.querySelectorAll(".tc-row")) underlay(row);
    for (const part of root.querySelectorAll(".tc-state, .tc-frame")) addPin(part);
    if (this.onpick) makePickable(root);
    for (const name of this.#marks.keys()) this.#paint(name);
    this.ondraw?.(root);
  }

  async #fetch(picture, locale) {
    try {
      picture.asked ??= {};
      picture.asked[locale] ??= call("picture", {
        machine: this.chart.name,
        view: picture.name,
        locale,
        counts: picture.counts,
      });
      picture.svg[locale] = await picture.asked[locale];
    } catch (error) {
      delete picture.asked[locale];
      return toast(error.message);
    }
    if (!this.element.isConnected) return;
    this.#draw();
    this.reveal(this.#sought);
  }

  #drawPicker() {
    const picked = [...(this.#marks.get("picked") ?? [])].filter((name) => name in this.chart.edge);
    const lit = (each) =>
      picked.length > 1 &&
      each.name !== "all" &&
      ` (${picked.filter((id) => drawnIn(each).has(id)).length} of ${picked.length} lit)`;
    const option = (each) =>
      h("option", { value: each.name, selected: each === this.picture }, sentence(local(each.title)), lit(each));
    const attributes = {
      "aria-label": "Picture",
      "data-focus": "picture",
      onchange: ({ target }) => this.open(target.value),
    };
    const relabel = () => {
      chosen.locale = chosen.locale === "en" ? "zh" : "en";
      this.open(this.picture.name);
    };
    fill(
      this.picker,
      this.pictures.length > 1 && h("select", attributes, this.pictures.map(option)),
      h(
        "button.labels",
        {
          title: "Label the diagram in Chinese",
          "aria-label": "Chinese labels",
          "data-focus": "labels",
          "aria-pressed": chosen.locale === "zh",
          onclick: relabel,
        },
        "中",
      ),
      h("span.about", { title: local(this.picture.about) }, local(this.picture.about)),
    );
  }
}

/** A plate behind a row, to click on and to light. */
function underlay(row) {
  const { x, y, width, height } = row.getBBox();
  const outline = row.closest(".tc-card, .tc-state")?.querySelector("polygon, path")?.getBBox();
  const [left, across] = outline ? [outline.x + 0.5, outline.width - 1] : [x - 3, width + 6];
  row.prepend(svg("rect", { class: "plate", x: left, y: y - 1.5, width: across, height: height + 3, rx: 3 }));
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
        svg("text", { x: 16, y: 11 }, "NOW"),
      ),
    );
}

function makePickable(root) {
  root.classList.add("pickable");
  for (const path of root.querySelectorAll(".tc-line > path"))
    path.after(svg("path", { class: "reach", d: path.getAttribute("d") }));
  for (const part of root.querySelectorAll("[data-state], .tc-row[data-edges]")) {
    const words = [...part.querySelectorAll("text")].map((text) => text.textContent).join(" ");
    part.setAttribute("tabindex", 0);
    part.setAttribute("role", "button");
    part.setAttribute("aria-label", part.dataset.state ? `State ${part.dataset.state}` : `Transition ${words}`);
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
