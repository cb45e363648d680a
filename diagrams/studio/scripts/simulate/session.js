import { call } from "studio/api.js";
import { data } from "studio/data.js";
import { toast } from "studio/dom.js";
import { withPresent } from "studio/editing.js";
import { keepWork, work } from "studio/kept.js";
import { t } from "studio/words.js";

/** The designer's moves, and what the server makes of them. Nothing changes until the server has run it. */
export class Session {
  #ran;

  get settings() {
    return { start: mondayMorning(), timezone: data.timezone ?? browserZone(), ...work.simulation };
  }

  get current() {
    return this.#ran === JSON.stringify([data.edition, work.simulation]);
  }

  /** Run the moves again, after an edit, an undo or a reload. */
  async catchUp() {
    try {
      if (!this.current) await this.#run(this.settings, work.past);
    } catch (error) {
      if (!work.simulation.moves.length) throw error;
      await this.change({ moves: [] });
      toast(t`The last simulation no longer runs, so this is a new one: ${error.message}`);
    }
  }

  move(move) {
    return this.#run(this.settings, withPresent(), move);
  }

  /** The same moves run again under other settings, unless they are among what is changed. */
  change(changed) {
    return this.#run({ ...this.settings, ...changed }, withPresent());
  }

  /** The text of a trace file. It holds the policy too, so that it replays with no flags. */
  trace(title) {
    const [opening, first, ...rest] = this.reel.steps;
    const steps = !first || first.at ? this.reel.steps : [{ ...opening, ...first }, ...rest];
    return [{ trace: 1, title, ...this.reel.header }, ...steps].map((line) => `${JSON.stringify(line)}\n`).join("");
  }

  async #run(settings, past, move) {
    this.reel = await call("simulate", { ...settings, move });
    keepWork({ past, simulation: move ? { ...settings, moves: [...settings.moves, move] } : settings });
    this.#ran = JSON.stringify([data.edition, work.simulation]);
  }
}

function browserZone() {
  return Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
}

/** By day, with a whole week ahead. */
function mondayMorning() {
  const date = new Date();
  date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7));
  return `${date.toISOString().slice(0, 10)}T10:00`;
}
