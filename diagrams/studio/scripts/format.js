// The server gives times in the subject's zone. They are shown as written, never moved into the browser's.

import { pageLocale, t, term, translated } from "studio/words.js";

export const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

const formats = new Map();

export function day(iso) {
  const tag = pageLocale() === "en" ? "en-GB" : pageLocale();
  const parts = { weekday: "short", day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
  if (!formats.has(tag)) formats.set(tag, new Intl.DateTimeFormat(tag, parts));
  return formats
    .get(tag)
    .format(new Date(`${iso.slice(0, 10)}T00:00Z`))
    .replace(",", "");
}

export const time = (iso) => iso.slice(11, 16);
export const moment = (iso) => `${day(iso)} ${time(iso)}`;
export const number = (count) => count.toLocaleString(pageLocale());
export const percent = (part, whole) => `${Math.round((100 * part) / whole)}%`;
export const address = ({ machine, key }) => (key ? `${translated(machine)} · ${key}` : translated(machine));
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const listed = (items) => items.join(t`, `);

/** The two largest units of the time between two moments: "1d 4h". */
export function span(from, to) {
  const total = Math.max(0, Math.round((new Date(to) - new Date(from)) / 60000));
  const [days, hours, minutes] = [Math.floor(total / 1440), Math.floor(total / 60) % 24, total % 60];
  const parts = [days && t`${days}d`, hours && t`${hours}h`, (minutes || !total) && t`${minutes}m`];
  return parts.filter(Boolean).slice(0, 2).join(" ");
}

export const isEmpty = (value) =>
  value == null || value === "" || (typeof value === "object" && !Object.keys(value).length);
export const given = (record) => Object.fromEntries(Object.entries(record).filter(([, value]) => !isEmpty(value)));

/** A JSON value for a reader who is not a programmer. */
export function plain(value) {
  if (isEmpty(value)) return t`none`;
  if (Array.isArray(value))
    return value.map((item) => (item?.constructor === Object ? `(${plain(given(item))})` : plain(item))).join(", ");
  if (typeof value === "object")
    return Object.entries(value)
      .map(([name, item]) => `${term(name)}: ${plain(item)}`)
      .join(", ");
  return /^\d{4}-\d\d-\d\dT\d\d:\d\d/.test(value) && !Number.isNaN(Date.parse(value))
    ? moment(value)
    : term(String(value));
}
