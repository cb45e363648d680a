import { call } from "studio/api.js";
import { data } from "studio/charts.js";
import { toast } from "studio/dom.js";

const STORED = "turnchart-simulation-1";

/** The trace being made. Nothing changes until the server has run it, and it outlasts a reload of the page. */
export class Session {
  settings = { start: mondayMorning(), timezone: data.timezone ?? browserZone(), policy: {}, confirm: true };
  steps = [];
  past = [];

  get started() {
    return this.steps.length > 0;
  }

  get policy() {
    return { ...data.policy, ...this.settings.policy };
  }

  async resume(keys) {
    const stored = this.reel ? null : JSON.parse(sessionStorage.getItem(STORED));
    try {
      await this.#run(stored ?? {}, keys);
    } catch (error) {
      if (!stored) throw error;
      await this.#run({ past: [stored.steps] }, keys);
      toast(`The last simulation no longer runs, so this is a new one: ${error.message}`);
    }
  }

  refresh(keys) {
    return this.#run({}, keys);
  }

  move(move, keys) {
    return this.#run({ past: this.#withPresent() }, keys, move);
  }

  undo(keys) {
    return this.#run(this.past.length ? { steps: this.past.at(-1), past: this.past.slice(0, -1) } : {}, keys);
  }

  restart(keys) {
    return this.#run({ steps: [], past: this.#withPresent() }, keys);
  }

  /** The same steps run again under the new settings, unless they move the start. */
  configure(changed, keys) {
    const settings = { ...this.settings, ...changed };
    return this.#run(settings.start === this.settings.start ? { settings } : { settings, steps: [], past: [] }, keys);
  }

  /** The text of a trace file. It holds the policy too, so that it replays with no flags. */
  trace(title) {
    const [opening, first, ...rest] = this.reel.steps;
    const steps = first.at ? [opening, first, ...rest] : [{ ...opening, ...first }, ...rest];
    const lines = [{ trace: 1, title, ...header(this.settings) }, ...steps];
    return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  }

  #withPresent() {
    return [...this.past.slice(-99), this.steps];
  }

  async #run({ settings = this.settings, steps = this.steps, past = this.past }, keys, move) {
    const sketch = { header: header(settings), steps: [{ at: settings.start }, ...steps], confirm: settings.confirm };
    this.reel = await call("simulate", { ...sketch, keys, move });
    Object.assign(this, { settings, past, steps: this.reel.steps.slice(1).map(({ expect, ...step }) => step) });
    try {
      sessionStorage.setItem(STORED, JSON.stringify({ settings, steps: this.steps, past: past.slice(-20) }));
    } catch {
      // With storage full or off, only surviving a reload is lost.
    }
  }
}

function header({ timezone, policy }) {
  const all = { ...data.overrides };
  for (const [name, value] of Object.entries(policy)) {
    if (name.startsWith("custom.")) all.custom = { ...all.custom, [name.slice("custom.".length)]: value };
    else all[name] = value;
  }
  return Object.keys(all).length ? { timezone, policy: all } : { timezone };
}

function browserZone() {
  return Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
}

/** Outside quiet hours, with a whole week ahead. */
function mondayMorning() {
  const date = new Date();
  date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7));
  return `${date.toISOString().slice(0, 10)}T10:00`;
}
