import { changesView } from "studio/changes/view.js";
import { charts, choose, chosen, data } from "studio/charts.js";
import { fill, h } from "studio/dom.js";
import { icon, iconButton } from "studio/icons.js";
import { replayView } from "studio/replay/view.js";
import { reviewView } from "studio/review/view.js";
import { simulateView } from "studio/simulate/view.js";
import { usageView } from "studio/usage/view.js";

// A view is {element, show(), key?(event)}. It is made when first asked for, and keeps its state from then on.
const offered = {
  review: reviewView,
  changes: data.charts.some((chart) => chart.comparison) && changesView,
  simulate: data.served && simulateView,
  replay: (data.served || data.traces.length > 0) && replayView,
  usage: data.served && usageView,
};
const makers = Object.fromEntries(Object.entries(offered).filter(([, make]) => make));
const views = {};
const links = h("nav.views", { "aria-label": "Views" });
let current;

function route() {
  const [name, chart] = location.hash.slice(1).split("/");
  chosen.view = Object.hasOwn(makers, name) ? name : "review";
  choose(charts.get(chart) ?? chosen.chart);
  const link = (each) =>
    h(
      "a",
      { href: `#${each}`, "data-focus": each, "aria-current": each === chosen.view ? "page" : null },
      each[0].toUpperCase() + each.slice(1),
    );
  fill(links, Object.keys(makers).map(link));
  current = views[chosen.view] ??= makers[chosen.view]();
  document.getElementById("view").replaceChildren(current.element);
  current.show();
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
}

const dark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => setTheme(dark.matches ? "dark" : "light");
dark.addEventListener("change", followSystem);
followSystem();

fill(
  document.getElementById("top"),
  h("h1", icon("logo"), "turnchart ", h("span", "studio")),
  links,
  h("span.source", data.served ? data.database && `${data.database} · read-only` : "Exported copy"),
  iconButton("theme", "Switch between light and dark", () =>
    setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark"),
  ),
);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => event.defaultPrevented || current.key?.(event));
route();
