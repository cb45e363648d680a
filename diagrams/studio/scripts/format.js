// The server gives times in the subject's zone. They are shown as written, never moved into the browser's.

const DAY = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });

export const day = (iso) => DAY.format(new Date(`${iso.slice(0, 10)}T00:00Z`)).replace(",", "");
export const time = (iso) => iso.slice(11, 16);
export const moment = (iso) => `${day(iso)} ${time(iso)}`;
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (part, whole) => `${Math.round((100 * part) / whole)}%`;
export const address = ({ machine, key }) => (key ? `${machine} · ${key}` : machine);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The two largest units of the time between two moments: "1d 4h". */
export function span(from, to) {
  const minutes = Math.max(0, Math.round((new Date(to) - new Date(from)) / 60000));
  const parts = [`${Math.floor(minutes / 1440)}d`, `${Math.floor(minutes / 60) % 24}h`, `${minutes % 60}m`];
  return (
    parts
      .filter((part) => part[0] !== "0")
      .slice(0, 2)
      .join(" ") || "0m"
  );
}

const given = (record) => Object.fromEntries(Object.entries(record).filter(([, value]) => plain(value) !== "none"));

/** A JSON value for a reader who is not a programmer. */
export function plain(value) {
  if (value == null || value === "" || (typeof value === "object" && !Object.keys(value).length)) return "none";
  if (Array.isArray(value))
    return value.map((item) => (item?.constructor === Object ? `(${plain(given(item))})` : plain(item))).join(", ");
  if (typeof value === "object")
    return Object.entries(value)
      .map(([name, item]) => `${name}: ${plain(item)}`)
      .join(", ");
  return /^\d{4}-\d\d-\d\dT\d\d:\d\d/.test(value) && !Number.isNaN(Date.parse(value)) ? moment(value) : String(value);
}
