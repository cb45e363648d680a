// Having the model read each message, and reporting its answer. A message that it cannot read stays unread.

import { Lines } from "./lines.js";
import { pathOf, Refused } from "./service.js";

export class Reader {
  #backlog;
  #model;
  #log;
  #lines = new Lines();
  #inHand = new Set();

  constructor(backlog, model, log) {
    this.#backlog = backlog;
    this.#model = model;
    this.#log = log;
  }

  /** The subjects who have a message left from a time when the service, or the gateway, was away. */
  get behind() {
    return this.#missed().map(([, call]) => call.subject);
  }

  /** Resolves to whether a new message was understood. If the service is away it throws, and `catchUp` reads it. */
  read(name, call) {
    this.#inHand.add(name);
    const job = async () => {
      await this.#readMissed(call.subject);
      await this.#backlog.flush(call.subject);
      return Boolean(call.text) && this.#read(name, call);
    };
    return this.#lines.run(call.subject, () => job().finally(() => this.#inHand.delete(name)));
  }

  /** Make the subject's calls, and read what was missed. It does not wait for a new message that is being read. */
  async catchUp(subject) {
    await this.#backlog.flush(subject);
    if (this.behind.includes(subject)) await this.#lines.run(subject, () => this.#readMissed(subject));
  }

  /** Resolves once the subject's messages so far have been read, or given up on. */
  settled(subject) {
    return this.#lines.run(subject, () => {});
  }

  #missed() {
    return this.#backlog.unread.filter(([name]) => !this.#inHand.has(name));
  }

  /** What the user meant still counts. The agent has replied long since, so what the charts answer is not sent. */
  async #readMissed(subject) {
    for (const [name, call] of this.#missed().filter(([, each]) => each.subject === subject)) {
      await this.#read(name, call);
      this.#backlog.add({ subject, path: pathOf("subjects", subject, "turns", call.body.id, "failed"), body: {} });
    }
  }

  async #read(name, { subject, path, body, text }) {
    let understood = false;
    try {
      const { reading } = await this.#backlog.post(subject, path, { ...body, text });
      // No answer is reported too, since the words alone may show danger or a stop.
      const answer = (await this.#ask(reading)) || "";
      const report = pathOf("subjects", subject, "turns", body.id, "report");
      // As of the same moment, or a timer could change the questions before they are answered.
      const { results } = await this.#backlog.post(subject, report, { answer, text, at: body.at });
      const unread = results.find((each) => each.error && each.event === "unread");
      if (unread && answer) this.#log.warn("a message stays unread, since the model's answer was malformed or unsure");
      understood = !unread;
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      this.#log.warn(`a message stays unread: ${error.message}`);
    }
    this.#backlog.remove(name);
    return understood;
  }

  async #ask(reading) {
    try {
      return await this.#model.read(reading);
    } catch (error) {
      this.#log.warn(`a message stays unread, since the model failed: ${error.message}`);
    }
  }
}
