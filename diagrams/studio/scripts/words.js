import { data } from "studio/data.js";
import { tastes } from "studio/kept.js";

const language = (tag) => tag.split("-")[0];
const closest = (tags, wanted) =>
  tags.find((each) => each === wanted) ?? tags.find((each) => language(each) === language(wanted));

/** The page's language: the one that was chosen, else the browser's, else English. */
export const locale = () => closest(data.locales, tastes.locale ?? navigator.language) ?? "en";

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
  const { page = {}, one = {} } = data.words[locale()];
  const singular = values[0] === 1 && (one[key] ?? (key in page ? null : data.words.en.one[key]));
  let next = 0;
  const pieces = (singular || page[key] || key).split(/(\{\d*\})/).map((piece, index) => {
    const value = index % 2 ? values[piece === "{}" ? next++ : piece.slice(1, -1)] : piece;
    return typeof value === "number" ? value.toLocaleString(locale()) : value;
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
        pattern: new RegExp(`^${original.split(SLOT).map(escaped).join("(.{1,60}?)")}$`),
        slots: original.match(SLOT),
        translation,
      }));
    patterns.set(sentences, compiled);
  }
  return patterns.get(sentences);
}

/** A sentence from a chart's code, translated if it still reads as it did when it was. Numbers in it carry over. */
export function said(text) {
  const { sentences } = data.words[locale()];
  if (!text || Object.hasOwn(sentences, text)) return text && sentences[text];
  for (const { pattern, slots, translation } of patternsOf(sentences)) {
    const match = pattern.exec(text);
    if (match) return translation.replace(SLOT, (slot) => said(match[slots.indexOf(slot) + 1] ?? slot));
  }
  return text;
}
