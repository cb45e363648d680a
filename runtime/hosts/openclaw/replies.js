// Fitting what the charts say around the agent's own reply.
//
// A bubble with a text is sent from here, as it is. One without is for the agent's model to word, so the agent's reply
// stands in its place. With none of those, the agent's reply goes first.

import { Lines } from "./lines.js";
import { pathOf } from "./service.js";

export class Replies {
  #backlog;
  #reader;
  #chats;
  #log;
  #waits;
  #sessions = new Map();
  #lines = new Lines();

  constructor(backlog, reader, chats, timeout, log) {
    this.#backlog = backlog;
    this.#reader = reader;
    this.#chats = chats;
    this.#log = log;
    // A message may get no run of its own, a run may hang, and not every channel reports a send.
    this.#waits = { forRun: 3 * timeout, forEnd: 20 * timeout, forSend: timeout / 2 };
  }

  /** `read` resolves to whether the message was understood, or to undefined if the service is away. */
  expect(subject, id, address, read) {
    const key = address.sessionKey;
    if (!this.#sessions.has(key)) {
      this.#sessions.set(key, { key, turns: [] });
      this.#wait(this.#sessions.get(key), this.#waits.forRun);
    }
    this.#sessions.get(key).turns.push({ subject, id, address, read, prompted: false, worded: [] });
  }

  /** The agent is about to run. Returns what to add to its prompt. */
  async prompt(sessionKey) {
    const session = this.#sessions.get(sessionKey);
    if (!session) return "";
    session.run = undefined;
    this.#wait(session, this.#waits.forEnd);
    const turns = [...session.turns];
    for (const turn of turns) turn.prompted = true;
    const briefs = [];
    for (const turn of turns) briefs.push(await this.#step(turn, (finished) => this.#lead(turn, finished)));
    const said = this.#chats.said(turns.at(-1).subject);
    const history = said.length ? `You also sent these, which the history leaves out: ${JSON.stringify(said)}` : "";
    // Messages that came together get one reply, and their briefs have most lines in common.
    return [...new Set([history, ...briefs].join("\n").split("\n"))].filter(Boolean).join("\n");
  }

  runEnded(sessionKey, succeeded) {
    const session = this.#sessions.get(sessionKey);
    if (!session) return;
    session.run = { succeeded };
    this.#wait(session, this.#waits.forSend);
  }

  messageSent(sessionKey, succeeded) {
    const session = this.#sessions.get(sessionKey);
    if (!session?.run) return;
    const outcome = succeeded && session.run.succeeded ? "delivered" : "failed";
    this.#close(session, session.turns.filter((turn) => turn.prompted), outcome);
  }

  stop() {
    for (const session of this.#sessions.values()) clearTimeout(session.timer);
  }

  #wait(session, ms) {
    clearTimeout(session.timer);
    session.timer = setTimeout(() => this.#close(session, session.turns), ms);
  }

  /** `outcome` is that of the agent's reply, if the channel reported it. */
  #close(session, turns, outcome) {
    session.run = undefined;
    session.turns = session.turns.filter((turn) => !turns.includes(turn));
    clearTimeout(session.timer);
    if (session.turns.length) this.#wait(session, this.#waits.forRun);
    else this.#sessions.delete(session.key);
    for (const turn of turns) {
      if (outcome && turn.worded.length) this.#report(turn, outcome, turn.worded);
      this.#step(turn, ({ outgoing }) => this.#send(turn, outgoing));
    }
  }

  /** Each step asks afresh what is left to send, since a later message may have overtaken it. */
  #step(turn, take) {
    const job = async () => {
      const understood = await turn.read;
      if (understood === undefined) return;
      await this.#reader.settled(turn.subject);
      const body = { bring_up: understood && turn.prompted };
      return take(await this.#backlog.post(turn.subject, this.#path(turn, "finish"), body));
    };
    const complain = (error) => this.#log.warn(`a reply is left to the agent: ${error.message}`);
    return this.#lines.run(turn.subject, job).catch(complain);
  }

  async #lead(turn, { outgoing, brief }) {
    turn.worded = outgoing.filter((bubble) => !bubble.text);
    if (turn.worded.length) await this.#send(turn, outgoing.slice(0, outgoing.indexOf(turn.worded[0])));
    return brief;
  }

  /** Nothing is sent past a bubble that failed. */
  async #send(turn, outgoing) {
    const bubbles = outgoing.filter((bubble) => bubble.text);
    for (const [index, bubble] of bubbles.entries()) {
      try {
        if (turn.jammed) throw new Error("an earlier one failed");
        await this.#chats.send(turn.subject, bubble.text, turn.address);
      } catch (error) {
        turn.jammed = true;
        this.#log.warn(`a bubble was not sent: ${error.message}`);
        return this.#report(turn, "failed", bubbles.slice(index));
      }
      const reported = this.#report(turn, "delivered", [bubble]);
      this.#chats.remember(turn.subject, bubble.text);
      await reported;
    }
  }

  async #report(turn, outcome, bubbles) {
    const body = { ids: bubbles.map((bubble) => bubble.id), at: new Date().toISOString() };
    this.#backlog.add({ subject: turn.subject, path: this.#path(turn, outcome), body });
    await this.#backlog.flush(turn.subject).catch((error) => this.#log.warn(`a receipt has to wait: ${error.message}`));
  }

  #path(turn, step) {
    return pathOf("subjects", turn.subject, "turns", turn.id, step);
  }
}
