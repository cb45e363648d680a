import { h, svg } from "studio/dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  logo: "M5 3h5a3 3 0 0 1 0 7H5a3 3 0 0 1 0-7zM14 14h5a3 3 0 0 1 0 7h-5a3 3 0 0 1 0-7zM6 10v4a3.500 3.500 0 0 0 3.500 3.500H11",
  user: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.500 20c.8-3.500 3.800-5 7.500-5s6.700 1.500 7.500 5",
  host: "M4 5h16v6H4zM4 13h16v6H4zM7.500 8h.1M7.500 16h.1",
  timer: `${RING}M12 7v5l3.500 2`,
  chart: "M4 8h14l-3.500-3.500M20 16H6l3.500 3.500",
  refused: `${RING}M5.700 5.700l12.600 12.600`,
  check: "M5 12.500l4.500 4.500L19 7.500",
  cross: "M6 6l12 12M18 6L6 18",
  guard: "M12 3l9 9-9 9-9-9z",
  arrow: "M4 12h16l-5-5M20 12l-5 5",
  say: "M5 4h14a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-8l-5 4v-4H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z",
  effect: "M13 3L5 14h6l-1 7 8-11h-6z",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  undo: "M8 5L4 9l4 4M4 9h10a5.500 5.500 0 0 1 0 11H9",
  restart: "M4 4v5h5M4.500 9A8 8 0 1 1 4 13",
  save: "M12 4v11l-4-4M12 15l4-4M5 20h14",
  open: "M12 16V5L8 9M12 5l4 4M5 20h14",
  sliders: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.500v5M9 14.500v5",
  skip: "M6 5l9 7-9 7zM18 5v14",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  theme: `${RING}M12 3v18M12 8h7.500M12 12h9M12 16h7.500`,
  page: "M6 3h8l4 4v14H6zM14 3v4h4M12 10v7l-2.500-2.500M12 17l2.500-2.500",
  pencil: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.1",
};

export function icon(name) {
  return svg(
    "svg",
    { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}

export function iconButton(name, label, onclick, attributes = {}) {
  return h("button.square", { type: "button", title: label, "aria-label": label, onclick, ...attributes }, icon(name));
}
