import { data } from "studio/data.js";
import { h } from "studio/dom.js";
import { editor } from "studio/editing.js";
import { languageName, t, term, translated } from "studio/words.js";

const isBrief = (name) => /[._]brief$/.test(name);
const localesOf = (chart) => Object.keys(chart.written);
const namesOf = (chart) => [...new Set(Object.values(chart.written).flat())];

/** An entry's languages, in a list for each text. One that is written once serves them all. */
function versionsOf(chart, name) {
  const locales = localesOf(chart);
  const alike = new Set(locales.map((locale) => JSON.stringify(chart.wording[locale][name]))).size === 1;
  const once = isBrief(name) || locales.some((locale) => !chart.written[locale].includes(name));
  return alike && once ? [locales] : locales.map((locale) => [locale]);
}

/** What the chart fills in, such as {clue}, is set apart. */
function worded(entry, lang) {
  if (Array.isArray(entry))
    return h(
      "ul.options",
      { lang },
      entry.map((option) => h("li", option)),
    );
  const parts = String(entry)
    .split(/(\{\w+\})/)
    .map((part, index) => (index % 2 ? h("var", part) : part));
  return entry === "" ? h("p.stand-in", t`Only the model can word this.`) : h("p.worded", { lang }, parts);
}

/** Whether a variant is in force. One that only varies a line gives way once that line alone has been reworded. */
function standing(chart, name, locale) {
  const silenced = chart.silenced[locale];
  if (name in silenced) return h("small.silenced", t`Not in use: your ${h("code", silenced[name])} is said instead.`);
  const intent = name.split(".")[0];
  const isAffected = Object.keys(silenced).some((other) => other.startsWith(`${intent}.`));
  return isAffected && !isBrief(name) && h("small.live", t`In use`);
}

function version(chart, name, locales) {
  const [locale] = locales;
  const entry = chart.wording[locale][name];
  const translation = isBrief(name) && translated(entry) !== entry && h("p.translation", translated(entry));
  if (!data.served) return [translation, worded(entry, locale), standing(chart, name, locale)];
  const names = locales.map((each) => `wording.${each}.${chart.name}.${name}`);
  const options = { label: `${name} ${locales.join(" ")}`, lines: true, lang: locale };
  return [translation, editor(names, entry, options), standing(chart, name, locale)];
}

/** Every variant of one thing that the agent says, in each language, with the model's briefs folded away. */
export function wordingOf(chart, intent) {
  const names = namesOf(chart).filter((name) => name.startsWith(`${intent}.`));
  const variant = (name) => {
    const label = name.slice(intent.length + 1);
    const shown = (entry) => (isBrief(name) ? translated(entry) : entry);
    return h(
      "div.variant",
      !["text", "brief"].includes(label) && h("small", label),
      versionsOf(chart, name).map(([locale]) => [
        worded(shown(chart.wording[locale][name]), locale),
        standing(chart, name, locale),
      ]),
    );
  };
  const [texts, briefs] = [names.filter((name) => !isBrief(name)), names.filter(isBrief)];
  return [
    texts.slice(0, 2).map(variant),
    texts.length > 2 && h("details", h("summary", t`${texts.length - 2} more`), texts.slice(2).map(variant)),
    briefs.length > 0 && h("details", h("summary", t`Brief for the model`), briefs.map(variant)),
  ];
}

export function wordingTable(chart) {
  // What the agent says comes before the pieces that other texts are made of.
  const spoken = (name) => Number(`say:${name.split(".")[0]}` in chart.effects);
  const names = namesOf(chart).sort((one, other) => spoken(other) - spoken(one));
  const groups = Map.groupBy(names, (name) => (name.includes(".") ? name.split(".")[0] : t`pieces`));
  if (!groups.size) return h("div.empty", h("p", t`This chart says nothing itself.`));
  const row = (name) => {
    const cells = versionsOf(chart, name).map((locales) =>
      h("td", { colspan: locales.length }, version(chart, name, locales)),
    );
    return h(isBrief(name) ? "tr.brief" : "tr", h("th", { scope: "row" }, name.slice(name.indexOf(".") + 1)), cells);
  };
  const head = [t`Entry`, ...localesOf(chart).map(languageName)].map((name) => h("th", { scope: "col" }, name));
  const body = ([group, names]) =>
    h(
      "tbody",
      h("tr.group", h("th", { colspan: head.length, scope: "rowgroup", title: group }, term(group))),
      names.map(row),
    );
  return [
    data.served && h("p.key.quiet", t`Click a text to change it. Empty it to go back to what the files have.`),
    h("table.wording", h("thead", h("tr", head)), [...groups].map(body)),
  ];
}
