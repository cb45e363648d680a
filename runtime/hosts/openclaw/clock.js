// Keeps the clock, and sends what the agent says first.
//
// The service fires no timer of its own accord. It is told to from here, for the subjects whose every message
// it has heard of.

import { setTimeout as sleep } from "node:timers/promises";
import { pathOf } from "./service.js";

const INTERVAL_MS = 2_000;
const MOST_IN_FLIGHT = 32;

export class Clock {
  #service;
  #backlog;
  #reader;
  #chats;
  #model;
  #log;
  #ticking = false;
  #heldBack = new Set();
  #catchingUp = new Set();
  #complaints = new Map();
  #inFlight = new Set();

  constructor(service, backlog, reader, chats, model, log) {
    this.#service = service;
    this.#backlog = backlog;
    this.#reader = reader;
    this.#chats = chats;
    this.#model = model;
    this.#log = log;
  }

  /** Whether the subject's timers are being kept from firing. */
  standsStill(subject) {
    return !this.#ticking || this.#heldBack.has(subject);
  }

  get #behind() {
    return new Set([...this.#backlog.waiting, ...this.#reader.behind]);
  }

  /** Runs until the `signal`. No timer fires in the first `catchUpSeconds`. */
  async run(signal, catchUpSeconds) {
    const caughtUp = performance.now() + catchUpSeconds * 1000;
    const pause = () => sleep(INTERVAL_MS, false, { signal }).catch(() => true);
    while (!(await pause())) {
      const subjects = [...this.#behind].filter((subject) => !this.#catchingUp.has(subject));
      await Promise.race([Promise.all(subjects.map((subject) => this.#catchUp(subject))), pause()]);
      try {
        if (performance.now() >= caughtUp && !signal.aborted) await this.#tick();
        this.#complaints.delete(this);
      } catch (error) {
        this.#ticking = false;
        this.#complain(this, `timers and the outbox are on hold: ${error.message}`);
      }
    }
  }

  async #catchUp(subject) {
    this.#catchingUp.add(subject);
    try {
      await this.#reader.catchUp(subject);
      this.#complaints.delete(subject);
    } catch (error) {
      this.#heldBack.add(subject);
      this.#complain(subject, `the timers of ${JSON.stringify(subject)} are on hold: ${error.message}`);
    }
    this.#catchingUp.delete(subject);
  }

  #complain(about, text) {
    if (this.#complaints.get(about) !== text) this.#log.warn(text);
    this.#complaints.set(about, text);
  }

  async #tick() {
    // Timers that have stood still also wait for the messages that are being read: many may be overdue.
    const reading = this.#backlog.unread.map(([, call]) => call.subject).filter((each) => this.standsStill(each));
    const skip = [...new Set([...this.#behind, ...reading])];
    // It names the time, or a service that hung would act on it when it woke, ahead of the messages since.
    await this.#service.call(pathOf("tick"), { at: new Date().toISOString(), skip });
    this.#heldBack = new Set(skip.filter((each) => this.standsStill(each) || this.#catchingUp.has(each)));
    this.#ticking = true;
    const limit = MOST_IN_FLIGHT - this.#inFlight.size;
    const leased = limit ? await this.#service.call(pathOf("outbox", "lease"), { channels: ["message"], limit }) : [];
    for (const delivery of leased.filter(({ id }) => !this.#inFlight.has(id))) {
      this.#inFlight.add(delivery.id);
      this.#deliver(delivery)
        .catch((error) => this.#log.error(error.message))
        .finally(() => this.#inFlight.delete(delivery.id));
    }
  }

  async #deliver({ id, subject, text, effect, attempt, address }) {
    const report = (outcome, fields, unsaved) => {
      const body = { ...fields, at: new Date().toISOString() };
      return this.#backlog.tell({ subject, path: pathOf("outbox", id, outcome), body, unsaved });
    };
    try {
      const draft = text ? "" : await this.#model.write(effect.brief);
      // Night may have fallen meanwhile, or the user written.
      const checked = await this.#backlog.post(subject, pathOf("outbox", id, "recheck"), { attempt, draft });
      if (!checked.send) return;
      if (!checked.text) throw new Error("the model's draft was of no use");
      await this.#chats.send(JSON.parse(address), { text: checked.text, options: effect.options });
    } catch (error) {
      this.#log.warn(`delivery ${id} failed: ${error.message}`);
      return report("fail", { attempt, error: "it was not sent" }, { error: error.message });
    }
    await report("ack");
  }
}
