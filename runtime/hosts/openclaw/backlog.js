// Calls that the service must get, however long it is away: that a user wrote, and what became of a message.
// Each is on disk before it is tried, and a subject's calls are made in order.

import { Lines } from "./lines.js";
import { Records } from "./records.js";
import { Refused } from "./service.js";

export class Backlog {
  #service;
  #log;
  #calls;
  #lines = new Lines();
  #made = new Set();
  #number;

  constructor(folder, service, log) {
    this.#service = service;
    this.#log = log;
    this.#calls = new Records(folder);
    this.#number = Number(this.#calls.entries().at(-1)?.[0] ?? 0);
  }

  /** A call that has a `text` stays after it is made, until `remove`: its message has yet to be read. */
  add(call) {
    this.#number = Math.max(this.#number + 1, Date.now());
    const name = String(this.#number);
    try {
      this.#calls.set(name, call);
    } catch (error) {
      this.#log.error(`a call cannot be saved, and would not survive a restart: ${error.message}`);
    }
    return name;
  }

  remove(name) {
    this.#made.delete(name);
    this.#calls.delete(name);
  }

  get unread() {
    return this.#calls.entries().filter(([, call]) => call.text);
  }

  /** The subjects that have a call yet to be made. */
  get waiting() {
    return [...new Set(this.#unmade().map(([, call]) => call.subject))];
  }

  /** Make the subject's calls. It throws if one is left. */
  flush(subject) {
    return this.#lines.run(subject, async () => {
      for (let next; (next = this.#unmade().find(([, call]) => call.subject === subject)); ) await this.#make(...next);
    });
  }

  /** Any other call about a subject may fire their timers, so it goes behind these. */
  async post(subject, path, body) {
    await this.flush(subject);
    return this.#service.post(path, body);
  }

  #unmade() {
    return this.#calls.entries().filter(([name]) => !this.#made.has(name));
  }

  async #make(name, call) {
    try {
      await this.#service.post(call.path, call.body);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      this.#log.error(`${call.path}: ${error.message}`);
    }
    if (call.text) this.#made.add(name);
    else this.remove(name);
  }
}
