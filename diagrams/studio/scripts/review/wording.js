import { h } from "studio/dom.js";

const LOCALES = { en: "English", zh: "中文" };
const isBrief = (name) => /[._]brief$/.test(name);
const namesOf = (chart) => [
  ...new Set(Object.keys(LOCALES).flatMap((locale) => Object.keys(chart.wording[locale] ?? {}))),
];

/** An entry in one language. What the chart fills in, such as {clue}, is set apart. */
function worded(chart, name, locale) {
  const entry = chart.wording[locale]?.[name] ?? chart.wording.en?.[name] ?? chart.wording.zh?.[name];
  if (Array.isArray(entry))
    return h(
      "ul.options",
      { lang: locale },
      entry.map((option) => h("li", option)),
    );
  const parts = String(entry)
    .split(/(\{\w+\})/)
    .map((part, index) => (index % 2 ? h("var", part) : part));
  return entry === "" ? h("p.stand-in", "Only the model can word this.") : h("p", { lang: locale }, parts);
}

function localesOf(chart, name) {
  const [en, zh] = ["en", "zh"].map((locale) => JSON.stringify(chart.wording[locale]?.[name]));
  return en && zh && en !== zh ? ["en", "zh"] : [en ? "en" : "zh"];
}

/** Every variant of one thing that the agent says, in both languages, with the model's briefs folded away. */
export function wordingOf(chart, intent) {
  const names = namesOf(chart).filter((name) => name.startsWith(`${intent}.`));
  const variant = (name) => {
    const label = name.slice(intent.length + 1);
    return h(
      "div.variant",
      !["text", "brief"].includes(label) && h("small", label),
      localesOf(chart, name).map((locale) => worded(chart, name, locale)),
    );
  };
  const [texts, briefs] = [names.filter((name) => !isBrief(name)), names.filter(isBrief)];
  return [
    texts.slice(0, 2).map(variant),
    texts.length > 2 && h("details", h("summary", `${texts.length - 2} more`), texts.slice(2).map(variant)),
    briefs.length > 0 && h("details", h("summary", "Brief for the model"), briefs.map(variant)),
  ];
}

export function wordingTable(chart) {
  // What the agent says comes before the pieces that other texts are made of.
  const spoken = (name) => Number(`say:${name.split(".")[0]}` in chart.effects);
  const names = namesOf(chart).sort((one, other) => spoken(other) - spoken(one));
  const groups = Map.groupBy(names, (name) => (name.includes(".") ? name.split(".")[0] : "pieces"));
  if (!groups.size) return h("div.empty", h("p", "This chart says nothing itself."));
  const row = (name) => {
    const locales = localesOf(chart, name);
    const cells = locales.map((locale) => h("td", { colspan: 3 - locales.length }, worded(chart, name, locale)));
    return h(isBrief(name) ? "tr.brief" : "tr", h("th", { scope: "row" }, name.slice(name.indexOf(".") + 1)), cells);
  };
  const body = ([group, names]) =>
    h("tbody", h("tr.group", h("th", { colspan: 3, scope: "rowgroup" }, group)), names.map(row));
  const head = ["Entry", ...Object.values(LOCALES)].map((name) => h("th", { scope: "col" }, name));
  return h("table.wording", h("thead", h("tr", head)), [...groups].map(body));
}
