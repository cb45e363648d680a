// Has each stored message read, and reports the answer. A message that cannot be read stays unread.

import { Lines } from "./lines.js";
import { pathOf, Refused } from "./service.js";

export class Reader {
  #backlog;
  #model;
  #bubbles;
  #firstEvents;
  #log;
  #lines = new Lines();
  #inHand = new Set();

  constructor(backlog, model, bubbles, firstEvents, log) {
    this.#backlog = backlog;
    this.#model = model;
    this.#bubbles = bubbles;
    this.#firstEvents = firstEvents ?? [];
    this.#log = log;
  }

  /** The subjects who have a message left from a time when the service, or the gateway, was away. */
  get behind() {
    return this.#missed().map(([, call]) => call.subject);
  }

  /** Resolves to what was made of a new message. If the service is away it throws, and `catchUp` reads it later. */
  read(name, call) {
    this.#inHand.add(name);
    const job = async () => {
      await this.#readMissed(call.subject);
      return this.#read(name, call);
    };
    return this.#lines.run(call.subject, () => job().finally(() => this.#inHand.delete(name)));
  }

  /** Makes the subject's calls, and reads what was missed. It does not wait for a new message that is being read. */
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
      await this.#bubbles.report({ subject, id: call.body.id }, "failed");
    }
  }

  async #read(name, call) {
    const made = await this.#report(name, call).catch((error) => {
      if (!(error instanceof Refused)) throw error;
      this.#log.warn(`a message of ${JSON.stringify(call.subject)} is passed over: ${error.message}`);
    });
    this.#backlog.remove(name);
    return made;
  }

  async #report(name, { subject, path, body: { id, at }, unsaved, address }) {
    const who = JSON.stringify(subject);
    const started = await this.#backlog.post(subject, path, { id, at, ...unsaved, tools: "none", burst: true });
    if (address) this.#register(subject, at, started.address, JSON.stringify(address));
    if (started.warning) this.#log.warn(`a message of ${who} stays unread: the gateway stopped before it was stored`);
    // With no reading, a later message is read together with this one.
    if (!started.reading) return { understood: false };
    const heard = started.reading.settled ? { answer: null } : await this.#ask(who, started.reading);
    const isEdited = this.#backlog.unread.some(([later, call]) => later > name && call.body.id === id);
    if (isEdited) return { understood: false };

    // It is reported as of the same moment, or a timer could change the questions before they are answered.
    const report = pathOf("subjects", subject, "turns", id, "report");
    const { understood, results } = await this.#backlog.post(subject, report, { ...heard, at, burst: true });
    const handoffs = results.flatMap((each) => each.effects).filter((each) => each.type === "handoff");
    if (handoffs.length) {
      this.#log.warn(`${who} was handed off to ${handoffs.map((each) => each.to).join(" and ")}`);
      // A line of help does not wait for the agent, which may be busy or broken.
      const turn = { subject, id, address: address ?? JSON.parse(started.address) };
      await this.#bubbles.send(turn, (await this.#bubbles.finish(turn, false)).ahead);
    }
    return { understood, handedOff: handoffs.length > 0 };
  }

  /** Tells the service where the subject writes from. If it knew of no address, this is their first message. */
  #register(subject, at, known, address) {
    for (const [index, { machine, ...event }] of known === null ? this.#firstEvents.entries() : []) {
      const body = { ...event, id: `openclaw/first/${index}`, at };
      this.#backlog.add({ subject, path: pathOf("subjects", subject, "machines", machine, "events"), body });
    }
    if (known !== address) this.#backlog.addAddress(subject, address);
  }

  /** A failure is reported too, since the words alone may show danger or a stop. */
  async #ask(who, reading) {
    try {
      return { answer: await this.#model.read(reading) };
    } catch (error) {
      this.#log.warn(`the model did not read a message of ${who}: ${error.message}`);
      return { answer: null, rejected: Boolean(error.rejected) };
    }
  }
}
