import { call } from "studio/api.js";
import { changesView } from "studio/changes/view.js";
import { data } from "studio/data.js";
import { fill, h, typing } from "studio/dom.js";
import { applyChange, catchUpWithFiles, enqueue, submitTyped, undo } from "studio/editing.js";
import { icon, iconButton } from "studio/icons.js";
import { keepPreferences, preferences, work } from "studio/storage.js";
import { addressOf, follow, place } from "studio/place.js";
import { replayView } from "studio/replay/view.js";
import { reviewView } from "studio/review/view.js";
import { editsBar, warnOfUnsavedWork } from "studio/saving.js";
import { simulateView } from "studio/simulate/view.js";
import { usageView } from "studio/usage/view.js";
import { languageName, locale, pageLocale, pageLocales, t, translated } from "studio/words.js";

const LOOK_EVERY = 1500;

// A view is {element, show(), key?(event)}. It is made when first asked for, and again for another language.
const offered = () =>
  [
    { name: "review", title: t`Review`, make: reviewView },
    (data.served || data.changes) && { name: "changes", title: t`Changes`, make: changesView },
    data.served && { name: "simulate", title: t`Simulate`, make: simulateView },
    (data.served || data.traces.length > 0) && { name: "replay", title: t`Replay`, make: replayView },
    data.served && { name: "usage", title: t`Usage`, make: usageView },
  ].filter(Boolean);
const views = new Map();
const [top, banner, main] = ["top", "banner", "view"].map((id) => document.getElementById(id));
const dark = matchMedia("(prefers-color-scheme: dark)");
let current;

function route() {
  const { name, make } = offered().find((each) => each.name === place.view) ?? offered()[0];
  const id = `${name} ${pageLocale()} ${locale()}`;
  if (!views.has(id)) views.set(id, make());
  current = views.get(id);
  document.documentElement.lang = pageLocale();
  drawTop(name);
  if (!current.element.isConnected) main.replaceChildren(current.element);
  current.show();
}

function drawTop(shown) {
  const link = ({ name, title }) =>
    h(
      "a",
      {
        href: `#${name}`,
        "data-focus": name,
        "aria-current": name === shown ? "page" : null,
        // A view notes its place without the links being drawn again.
        onclick: ({ currentTarget }) => (currentTarget.href = addressOf({ view: name })),
      },
      title,
    );
  fill(
    top,
    h("h1", icon("logo"), h("span.wordy", h("b", "turnchart "), "studio")),
    h("nav.views", { "aria-label": t`Views` }, offered().map(link)),
    h("span.source", data.served ? data.database && t`${data.database} · read-only` : t`Exported copy`),
    data.served && h("div.tools.edits", editsBar()),
    languageControls(),
    iconButton("theme", t`Switch between light and dark`, switchTheme, { "data-focus": "theme" }),
  );
}

/** A button for each language of the page, and a menu for the charts if they have any other. */
function languageControls() {
  const choose = (changed) => {
    keepPreferences(changed);
    route();
  };
  const button = (tag) => {
    const attributes = { lang: tag, "data-focus": tag, "aria-pressed": tag === pageLocale() };
    return h("button", { onclick: () => choose({ locale: tag, chartLocale: null }), ...attributes }, languageName(tag));
  };
  const option = (value) => h("option", { value, selected: value === locale() }, languageName(value));
  const onchange = ({ target }) => choose({ chartLocale: target.value });
  const menu = h("select", { onchange, "data-focus": "chart-language" }, data.locales.map(option));
  return [
    data.locales.length > pageLocales().length && h("label.field.inline", h("span", t`Chart in`), menu),
    pageLocales().length > 1 &&
      h("div.segments", { role: "group", "aria-label": t`Language of the page` }, pageLocales().map(button)),
  ];
}

function applyTheme() {
  document.documentElement.dataset.theme = preferences.theme ?? (dark.matches ? "dark" : "light");
}

function switchTheme() {
  keepPreferences({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
  applyTheme();
}

/** The page must never pass for up to date when it is not. */
async function lookForChanges() {
  try {
    const { version, error } = await call("version");
    if (version !== data.version) await enqueue(catchUpWithFiles);
    fill(banner, error && t`The files do not load, so this is the version from before: ${translated(error)}`);
  } catch (problem) {
    fill(banner, problem.message);
  }
  setTimeout(lookForChanges, LOOK_EVERY);
}

dark.addEventListener("change", applyTheme);
applyTheme();
follow(route);
if (data.served) addEventListener("beforeunload", warnOfUnsavedWork);
addEventListener("keydown", (event) => {
  if (event.defaultPrevented) return;
  if (data.served && event.key === "z" && (event.ctrlKey || event.metaKey) && !typing(event)) undo();
  else current?.key?.(event);
});
if (data.served && Object.keys(work.edits).length) {
  // The page came with the files' values. If the edits no longer fit them, the banner will say so.
  await enqueue(() => applyChange({})).catch(() => (data.version = null));
}
if (!current) route();
if (data.served && Object.keys(work.typed).length) submitTyped(...Object.keys(work.typed));
if (data.served) setTimeout(lookForChanges, data.version ? LOOK_EVERY : 0);
