import { h } from "studio/dom.js";
import { iconButton } from "studio/icons.js";
import { t } from "studio/words.js";

const READABLE = 0.85;
const MARGIN = 16;
const MAP = { width: 92, height: 120 };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Pans and zooms a picture, by pointer, wheel and keyboard, with a small map when not all of it is in sight. */
export class Viewport {
  #x = 0;
  #y = 0;
  #scale = 1;
  #size = { width: 1, height: 1 };
  #placed = false;
  #layer = h("div.layer");
  #window = h("div.window");
  #map = h("div.map", { "aria-hidden": true });
  #zoom = h("span.zoom");
  surface = h(
    "div.surface",
    { tabindex: 0, role: "group", "aria-label": t`Diagram. Arrow keys pan, plus and minus zoom, 0 fits it.` },
    this.#layer,
  );
  element = h(
    "div.viewport",
    this.surface,
    this.#map,
    h(
      "div.zoomer",
      iconButton("minus", t`Zoom out`, () => this.#zoomBy(0.8), { "data-repeats": true }),
      this.#zoom,
      iconButton("plus", t`Zoom in`, () => this.#zoomBy(1.25), { "data-repeats": true }),
      iconButton("fit", t`Fit the whole diagram`, () => this.fit()),
    ),
  );

  constructor() {
    this.surface.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.surface.addEventListener("keydown", (event) => this.#key(event));
    this.surface.addEventListener("pointerdown", (event) => this.#drag(event, (dx, dy) => this.#pan(dx, dy)));
    this.#map.addEventListener("pointerdown", (event) => {
      this.#centreOnMap(event);
      this.#drag(event, (_dx, _dy, moved) => this.#centreOnMap(moved));
    });
    new ResizeObserver(() => (this.#placed ? this.#pan(0, 0) : this.#place())).observe(this.surface);
  }

  /** With `stay`, it is another version of the picture in sight, so the viewer keeps her place in it. */
  set(picture, thumbnail, stay) {
    const { width, height } = picture.viewBox.baseVal;
    this.#size = { width, height };
    picture.setAttribute("width", width);
    picture.setAttribute("height", height);
    const shrink = Math.min(MAP.width / width, MAP.height / height);
    thumbnail.setAttribute("width", width * shrink);
    thumbnail.setAttribute("height", height * shrink);
    this.#layer.replaceChildren(picture);
    this.#map.replaceChildren(thumbnail, this.#window);
    if (stay && this.#placed) this.#pan(0, 0);
    else this.#place();
  }

  clear() {
    this.#layer.replaceChildren();
    this.#map.hidden = true;
  }

  fit() {
    this.#scale = Math.min(this.#fitting(), 1.4);
    this.#centre();
  }

  /** Pan no more than it takes to see these parts with some of their surroundings. The last one matters most. */
  reveal(parts) {
    const shift = (start, length, room) => {
      const pad = clamp((room - length) / 2, 0, room / 4);
      return start < pad ? pad - start : Math.min(0, room - pad - start - length);
    };
    for (const { left, top, right, bottom } of parts.map((part) => this.#boxOf(part))) {
      const scale = this.#scale;
      const dx = shift(this.#x + left * scale, (right - left) * scale, this.surface.clientWidth);
      this.#pan(dx, shift(this.#y + top * scale, (bottom - top) * scale, this.surface.clientHeight), true);
    }
  }

  /** Centre on these parts, zoomed out to see them together as long as their names can be read. */
  frame(parts) {
    if (!parts.length) return;
    const boxes = parts.map((part) => this.#boxOf(part));
    const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])));
    const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])));
    const { clientWidth, clientHeight } = this.surface;
    this.#scale = clamp(
      Math.min((clientWidth - 60) / (right - left), (clientHeight - 60) / (bottom - top)),
      0.55,
      READABLE,
    );
    this.#x = (clientWidth - (left + right) * this.#scale) / 2;
    this.#y = Math.max((clientHeight - (top + bottom) * this.#scale) / 2, 30 - top * this.#scale);
    this.#pan(0, 0, true);
  }

  /** In the picture's own units. It is measured against the layer, which may be part-way through gliding. */
  #boxOf(part) {
    const [drawn, layer] = [part.getBoundingClientRect(), this.#layer.getBoundingClientRect()];
    const ratio = this.#size.width / layer.width;
    const [left, top] = [(drawn.left - layer.left) * ratio, (drawn.top - layer.top) * ratio];
    return { left, top, right: left + drawn.width * ratio, bottom: top + drawn.height * ratio };
  }

  #fitting() {
    const { clientWidth, clientHeight } = this.surface;
    return Math.min((clientWidth - 2 * MARGIN) / this.#size.width, (clientHeight - 2 * MARGIN) / this.#size.height);
  }

  /** The whole picture if its words can be read so, and otherwise its top. */
  #place() {
    this.#placed = this.surface.clientWidth > 0;
    if (!this.#placed) return;
    const across = (this.surface.clientWidth - 2 * MARGIN) / this.#size.width;
    this.#scale = clamp(this.#fitting(), clamp(across, 0.75, READABLE), 1.4);
    this.#centre();
  }

  #centre() {
    this.#x = (this.surface.clientWidth - this.#size.width * this.#scale) / 2;
    this.#y = Math.max(MARGIN, (this.surface.clientHeight - this.#size.height * this.#scale) / 2);
    this.#pan(0, 0);
  }

  #pan(dx, dy, glide = false) {
    const { clientWidth, clientHeight } = this.surface;
    if (!clientWidth) return;
    const [width, height] = [this.#size.width * this.#scale, this.#size.height * this.#scale];
    const within = (at, length, room) =>
      clamp(at, Math.min(room - length - 60, MARGIN), Math.max(room - length - MARGIN, MARGIN));
    this.#x = within(this.#x + dx, width, clientWidth);
    this.#y = within(this.#y + dy, height, clientHeight);
    this.#layer.classList.toggle("glide", glide);
    this.#layer.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
    this.#zoom.textContent = `${Math.round(this.#scale * 100)}%`;
    this.#map.hidden = width <= clientWidth && height <= clientHeight;
    const share = (length, whole) => `${clamp((100 * length) / whole, 0, 100)}%`;
    const edges = [
      share(-this.#y, height),
      share(this.#x + width - clientWidth, width),
      share(this.#y + height - clientHeight, height),
      share(-this.#x, width),
    ];
    this.#window.style.inset = edges.join(" ");
  }

  #zoomBy(factor, x = this.surface.clientWidth / 2, y = this.surface.clientHeight / 2) {
    const scale = clamp(this.#scale * factor, Math.min(0.3, this.#fitting()), 4);
    const grown = scale / this.#scale;
    this.#scale = scale;
    this.#pan((x - this.#x) * (1 - grown), (y - this.#y) * (1 - grown));
  }

  #centreOnMap({ clientX, clientY }) {
    const map = this.#map.getBoundingClientRect();
    this.#x = this.surface.clientWidth / 2 - ((clientX - map.left) / map.width) * this.#size.width * this.#scale;
    this.#y = this.surface.clientHeight / 2 - ((clientY - map.top) / map.height) * this.#size.height * this.#scale;
    this.#pan(0, 0);
  }

  #wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? 20 : 1;
    const { left, top } = this.surface.getBoundingClientRect();
    // A pinch on a trackpad arrives as a wheel with Ctrl held.
    if (event.ctrlKey || event.metaKey)
      this.#zoomBy(Math.exp(-clamp(event.deltaY * unit, -25, 25) / 100), event.clientX - left, event.clientY - top);
    else this.#pan(-event.deltaX * unit, -event.deltaY * unit);
  }

  #key(event) {
    const pan = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
    const zoom = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(pan || zoom || event.key === "0")) return;
    event.preventDefault();
    if (pan) this.#pan(...pan);
    else if (zoom) this.#zoomBy(zoom);
    else this.fit();
  }

  #drag(down, move) {
    if (down.button !== 0) return;
    const stop = new AbortController();
    let last = down;
    const onmove = (event) => {
      if (last === down && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 4) return;
      move(event.clientX - last.clientX, event.clientY - last.clientY, event);
      last = event;
    };
    const onend = () => {
      // The click that ends a drag is not a choice of what lies under the pointer.
      if (last !== down)
        addEventListener("click", (event) => event.stopPropagation(), { capture: true, signal: stop.signal });
      setTimeout(() => stop.abort());
    };
    addEventListener("pointermove", onmove, { signal: stop.signal });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, onend, { signal: stop.signal });
  }
}
