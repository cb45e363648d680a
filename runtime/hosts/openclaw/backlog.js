// Calls that the service must get, however long it is away: that a user wrote, and what became of a message.
// Each is on disk before it is tried, without anyone's words or address. A subject's calls are made in order.

import { Lines } from "./lines.js";
import { Records } from "./records.js";
import { pathOf, Refused } from "./service.js";

export class Backlog {
  #service;
  #log;
  #saved;
  #calls;
  #lines = new Lines();
  #made = new Set();
  #number;

  constructor(folder, service, log) {
    this.#service = service;
    this.#log = log;
    this.#saved = new Records(folder);
    // An earlier version of the plugin saved an unread message's text.
    const restored = ({ text, ...call }) => (text ? { ...call, unread: true, unsaved: { text } } : call);
    this.#calls = new Map(this.#saved.read().map(([name, call]) => [name, restored(call)]));
    this.#number = Number([...this.#calls.keys()].at(-1) ?? 0);
  }

  /**
   * Adds a call, and returns its name. The fields in `unsaved` join its `body`, but are kept only in memory.
   * One that is `unread` stays after it is made, until `remove`.
   */
  add(call) {
    const { subject, path, body, unread } = call;
    const name = this.#keep(call);
    try {
      this.#saved.write(name, { subject, path, body, unread });
    } catch (error) {
      this.#log.error(`a call cannot be saved, and would not survive a restart: ${error.message}`);
    }
    return name;
  }

  /** Adds a call and tries to make it. It never throws. */
  tell(call) {
    this.add(call);
    return this.flush(call.subject).catch((error) => this.#log.warn(`a report has to wait: ${error.message}`));
  }

  /** Has the service keep a subject's address, and then calls `done`. */
  addAddress(subject, address, done) {
    this.#keep({ subject, method: "PUT", path: pathOf("subjects", subject, "address"), body: { address }, done });
  }

  remove(name) {
    this.#made.delete(name);
    this.#calls.delete(name);
    this.#saved.delete(name);
  }

  get unread() {
    return [...this.#calls].filter(([, call]) => call.unread);
  }

  /** The subjects that have a call yet to be made. */
  get waiting() {
    return [...new Set(this.#unmade().map(([, call]) => call.subject))];
  }

  /** Makes the subject's calls. It throws if one is left. */
  flush(subject) {
    return this.#lines.run(subject, async () => {
      for (let next; (next = this.#unmade().find(([, call]) => call.subject === subject)); ) await this.#make(...next);
    });
  }

  /** Any other call about a subject may fire their timers, so it goes behind these. */
  async post(subject, path, body) {
    await this.flush(subject);
    return this.#service.call(path, body);
  }

  #keep(call) {
    this.#number = Math.max(this.#number + 1, Date.now());
    this.#calls.set(String(this.#number), call);
    return String(this.#number);
  }

  #unmade() {
    return [...this.#calls].filter(([name]) => !this.#made.has(name));
  }

  async #make(name, call) {
    try {
      await this.#service.call(call.path, { ...call.body, ...call.unsaved }, call.method);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      // A 404 means that the subject has been forgotten, or never wrote.
      if (error.status !== 404) this.#log.error(`${call.path}: ${error.message}`);
    }
    if (call.unread) this.#made.add(name);
    else this.remove(name);
    call.done?.();
  }
}
