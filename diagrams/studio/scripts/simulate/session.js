import { call } from "studio/api.js";
import { data } from "studio/data.js";
import { toast } from "studio/dom.js";
import { undoHistory } from "studio/editing.js";
import { keepWork, work } from "studio/storage.js";
import { locale, t } from "studio/words.js";

/** The designer's moves, and what the server makes of them. Nothing changes until the server has run it. */
export class Session {
  #ran;

  /** A language that the designer has `chosen` for the chat comes before any other. */
  get settings() {
    const { moves, chosen, locale: begunIn, sample_locale } = work.simulation;
    return {
      start: mondayMorning(),
      timezone: data.timezone ?? browserZone(),
      ...work.simulation,
      locale: chosen ?? (moves.length && !data.names_locale ? begunIn : firstLocale()),
      sample_locale: moves.length ? sample_locale : null,
    };
  }

  get current() {
    return this.#ran === this.#state();
  }

  /** Run the moves again, after an edit, an undo or a reload. */
  async catchUp() {
    try {
      if (!this.current) await this.#run(this.settings, work.past);
    } catch (error) {
      // Only the server's own refusal is a reason to give the moves up.
      if (!work.simulation.moves.length || !error.cause) throw error;
      await this.begin();
      toast(t`The last simulation no longer runs, so this is a new one: ${error.message}`);
    }
  }

  /** Start again, with the moves of the scenario that has this title if one is given. */
  async begin(title) {
    const [past, fresh] = [undoHistory(), { ...this.settings, moves: [], sample_locale: null }];
    fresh.locale = fresh.chosen ?? firstLocale();
    await this.#run(fresh, past);
    const scenario = this.timeline.scenarios.find((each) => each.title === title);
    if (scenario) await this.#run({ ...fresh, moves: scenario.moves }, past);
  }

  /** What a model could have reported of a typed message, as {tools, zone}. `position` is among such messages. */
  readings(position) {
    const [{ moves }, number] = [this.settings, this.timeline.messages.at(position)];
    return this.#simulate({ ...this.settings, moves: moves.slice(0, number) }, { ...moves[number], tool: "" });
  }

  /** Have a typed message read as {tool, data}, and run the later moves again. */
  async reread(position, { tool, data }) {
    const [{ moves }, number] = [this.settings, this.timeline.messages.at(position)];
    const move = { ...moves[number], tool, data };
    await this.#simulate({ ...this.settings, moves: moves.slice(0, number) }, move);
    await this.change({ moves: moves.with(number, move) });
  }

  move(move) {
    return this.#run(this.settings, undoHistory(), move);
  }

  /** The same moves run again under other settings, unless they are among what is changed. */
  change(changed) {
    return this.#run({ ...this.settings, ...changed }, undoHistory());
  }

  /** The text of a trace file. It holds the policy too, so that it replays with no flags. */
  trace(title) {
    const [opening, first, ...rest] = this.timeline.steps;
    const steps = !first || first.at ? this.timeline.steps : [{ ...opening, ...first }, ...rest];
    return [{ trace: 1, title, ...this.timeline.header }, ...steps].map((line) => `${JSON.stringify(line)}\n`).join("");
  }

  #state() {
    return JSON.stringify([data.revision, this.settings]);
  }

  #simulate({ chosen, ...settings }, move) {
    return call("simulate", { simulation: { ...settings, locale: chosen ?? settings.locale, move } });
  }

  async #run(settings, past, move) {
    this.timeline = await this.#simulate(settings, move);
    // The moves name fields of the samples, so those stay in the language that the simulation began in.
    const sample_locale = settings.sample_locale ?? settings.chosen ?? settings.locale ?? this.timeline.locale;
    keepWork({ past, simulation: { ...settings, sample_locale, moves: [...settings.moves, move].filter(Boolean) } });
    this.#ran = this.#state();
  }
}

/** A new chat is in the reader's language if a chart speaks it, unless the policy names one. Null leaves it to that. */
function firstLocale() {
  return !data.names_locale && data.charts.some((chart) => locale() in chart.written) ? locale() : null;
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
