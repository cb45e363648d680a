// Fits what the charts say around the agent's own reply, by following OpenClaw's hooks.
//
// A bubble with a text is sent from here, as it is. One without is for the agent's model to word, so the agent's reply
// stands in its place. The service decides what is said, and which bubbles go ahead of that reply.

import { Lines } from "./lines.js";

const NOT_SENT = "Your last reply was not sent, because the user wrote again. Answer all of their messages now.";
const BETWEEN_PARTS_MS = 1_000;

export class Replies {
  #bubbles;
  #reader;
  #chats;
  #log;
  #waits;
  #sessions = new Map();
  #lines = new Lines();

  constructor(bubbles, reader, chats, timeout, log) {
    this.#bubbles = bubbles;
    this.#reader = reader;
    this.#chats = chats;
    this.#log = log;
    // A message may get no run of its own, a run may hang, and not every channel reports a send.
    this.#waits = { forRun: 3 * timeout, forEnd: 20 * timeout, forSend: timeout / 2 };
  }

  /** Takes a new message. Its `read` resolves to what was made of it, or to undefined if the service is away. */
  expect(sessionKey, turn) {
    if (!this.#sessions.has(sessionKey)) {
      if (turn.isCommand) return;
      this.#sessions.set(sessionKey, { key: sessionKey, turns: [], held: [], unconfirmed: [] });
      this.#wait(this.#sessions.get(sessionKey), this.#waits.forRun);
    }
    this.#sessions.get(sessionKey).turns.push(turn);
  }

  /** The agent is about to run on this prompt. Returns what to add to it. */
  async prompt(sessionKey, prompt) {
    const session = this.#sessions.get(sessionKey);
    if (session?.run?.outcome) this.#close(session, false);
    if (!session?.turns.length) return "";
    const withheld = session.held.splice(0).length ? NOT_SENT : "";
    const run = (session.run = { ended: false });
    this.#wait(session, this.#waits.forEnd);
    // A message that came just after the run's own is left to the next run.
    for (const [index, turn] of waiting(session).entries()) turn.prompted = !index || prompt.includes(turn.text);
    const turn = answered(session).at(-1);
    const brief = await this.#step(turn, async ({ brief, ahead, outgoing }) => {
      run.worded = { turn, bubbles: outgoing.filter((bubble) => !bubble.text) };
      await this.#bubbles.send(turn, ahead);
      return brief;
    });
    return [withheld, brief].filter(Boolean).join("\n");
  }

  runEnded(sessionKey, succeeded) {
    const session = this.#sessions.get(sessionKey);
    if (!session?.run) return;
    Object.assign(session.run, { ended: true, succeeded });
    this.#wait(session, this.#waits.forSend);
  }

  /** Returns whether a message of the agent's may go out. Its reply is held back if the user has written again. */
  maySend(event, context) {
    const session = this.#sessions.get(this.#chats.find(event, context)?.sessionKey);
    if (!session?.run?.ended) return true;
    const isOvertaken = session.run.succeeded && !session.run.outcome && waiting(session).length > 0;
    (isOvertaken ? session.held : session.unconfirmed).push({ text: event.content, at: new Date() });
    this.#wait(session, this.#waits.forSend);
    return !isOvertaken;
  }

  messageSent(event, context) {
    const chat = this.#chats.find(event, context);
    if (chat && event.success) this.#bubbles.said(chat.subject, event.content);
    const session = this.#sessions.get(chat?.sessionKey);
    if (!session?.run?.ended) return;
    session.unconfirmed.shift();
    const arrived = event.success && session.run.succeeded && session.run.outcome !== "failed";
    session.run.outcome = arrived ? "delivered" : "failed";
    // A long reply comes in parts, and the charts' question must follow the last.
    this.#wait(session, BETWEEN_PARTS_MS);
  }

  stop() {
    for (const session of this.#sessions.values()) clearTimeout(session.timer);
  }

  #wait(session, ms) {
    clearTimeout(session.timer);
    session.timer = setTimeout(() => this.#close(session, !session.run?.outcome), ms);
  }

  /** Sends what is left of the turns that the agent has answered, or of `all` once nothing more will come of it. */
  #close(session, all) {
    const { outcome, worded } = session.run ?? {};
    const turns = all ? session.turns : answered(session);
    session.run = undefined;
    session.turns = session.turns.slice(turns.length);
    clearTimeout(session.timer);
    if (session.turns.length) this.#wait(session, this.#waits.forRun);
    else this.#sessions.delete(session.key);

    const { subject } = turns[0];
    for (const { text, at } of session.unconfirmed.splice(0)) this.#bubbles.said(subject, text, at);
    if (outcome && worded?.bubbles.length) this.#bubbles.report(worded.turn, outcome, worded.bubbles);
    if (session.held.length) this.#inLine(subject, () => this.#release(session.held.splice(0), turns));
    for (const turn of turns) this.#step(turn, ({ outgoing }) => this.#bubbles.send(turn, outgoing));
  }

  /** The newer message got no run of its own, so the reply that was held back is all that the user will get. */
  async #release(held, turns) {
    const { subject, address, read } = turns.at(-1);
    for (const { text } of (await read)?.handedOff ? [] : held) {
      await this.#chats.send(address, { text });
      await this.#bubbles.said(subject, text);
    }
  }

  /** Each step asks afresh what is left to send, since a later message may have overtaken it. */
  #step(turn, take) {
    return this.#inLine(turn.subject, async () => {
      const made = await turn.read;
      if (!made) return;
      await this.#reader.settled(turn.subject);
      return take(await this.#bubbles.finish(turn, made.understood && Boolean(turn.prompted)));
    });
  }

  #inLine(subject, job) {
    return this.#lines.run(subject, job).catch((error) => this.#log.warn(`a reply is incomplete: ${error.message}`));
  }
}

/** The session's messages that are still to get a run. */
function waiting(session) {
  return session.turns.filter((turn) => !turn.prompted && !turn.isCommand);
}

/** The session's messages before those. */
function answered(session) {
  const [next] = waiting(session);
  return next ? session.turns.slice(0, session.turns.indexOf(next)) : session.turns;
}
