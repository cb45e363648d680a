import { data } from "studio/data.js";
import { preferences } from "studio/storage.js";

const language = (tag) => tag.split("-")[0];
const closest = (tags, wanted) =>
  tags.find((each) => each === wanted) ?? tags.find((each) => language(each) === language(wanted));

/** The languages that the page itself is translated into. A chart may have others. */
export const pageLocales = () => data.locales.filter((tag) => tag === "en" || data.words[tag].page);

/** The page's language: the one that was chosen, else the browser's, else English. */
export const pageLocale = () => closest(pageLocales(), preferences.locale ?? navigator.language) ?? "en";

/** The language that charts are shown in, which is the page's unless another was chosen. */
export const locale = () =>
  closest(data.locales, preferences.chartLocale ?? preferences.locale ?? navigator.language) ?? "en";

/** From words by locale. */
export const local = (text = {}) =>
  text[closest(Object.keys(text), locale())] || text.en || Object.values(text)[0] || "";

export function languageName(tag) {
  const name = new Intl.DisplayNames([tag], { type: "language" }).of(tag);
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** A tag for the page's own words, which words/LOCALE.toml translates. With elements among the values it gives a list. */
export function t(parts, ...values) {
  const key = parts.join("{}");
  const { page = {}, one = {} } = data.words[pageLocale()];
  const singular = values[0] === 1 && (one[key] ?? (key in page ? null : data.words.en.one[key]));
  let next = 0;
  const pieces = (singular || page[key] || key).split(/(\{\d*\})/).map((piece, index) => {
    const value = index % 2 ? values[piece === "{}" ? next++ : piece.slice(1, -1)] : piece;
    return typeof value === "number" ? value.toLocaleString(pageLocale()) : value;
  });
  return pieces.every((piece) => typeof piece === "string") ? pieces.join("") : pieces;
}

const patterns = new WeakMap();
const SLOT = /\{[\w.]+\}/g;

function patternsOf(sentences) {
  if (!patterns.has(sentences)) {
    const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const compiled = Object.entries(sentences)
      .filter(([original]) => original.match(SLOT))
      .sort(([one], [other]) => other.length - one.length)
      .map(([original, translation]) => ({
        pattern: new RegExp(`^${original.split(SLOT).map(escaped).join("(.+?)")}$`, "s"),
        slots: original.match(SLOT),
        translation,
      }));
    patterns.set(sentences, compiled);
  }
  return patterns.get(sentences);
}

/** A name or a keyword, such as a field's or an option's, in the reader's language. Any other text stays as it is. */
export function term(name) {
  const { sentences } = data.words[locale()];
  return /^[\w-]+$/.test(name) && Object.hasOwn(sentences, name) ? sentences[name] : name;
}

/** A sentence from a chart's code or from the server, translated if it still reads as it did. Values in it carry over. */
export function translated(text) {
  const { sentences } = data.words[locale()];
  if (!text || Object.hasOwn(sentences, text)) return text && sentences[text];
  // An error quotes a setting or a field by its name.
  const [, name] = /^'(\w+)'$/.exec(text) ?? [];
  const label = name && (local(data.charts.find((each) => name in each.policy)?.policy[name].label) || term(name));
  if (locale() !== "en" && label && label !== name) return `“${label}”`;
  // Sentences nest, so several patterns may fit. The best leaves the least of the original's words standing.
  const tries = patternsOf(sentences).flatMap(({ pattern, slots, translation }) => {
    const match = pattern.exec(text);
    return match ? [translation.replace(SLOT, (slot) => translated(match[slots.indexOf(slot) + 1] ?? slot))] : [];
  });
  const words = new Set(text.match(/\p{L}+/gu));
  const standing = (result) => (result.match(/[a-z]+/gi) ?? []).filter((word) => words.has(word)).length;
  return tries.sort((one, other) => standing(one) - standing(other))[0] ?? text;
}
