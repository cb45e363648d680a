// The last steps of a turn: asking what is left to say, sending it, and reporting what became of it.

import { pathOf } from "./service.js";

/** A `turn` has a `subject`, an `id` and an `address`. */
export class Bubbles {
  #backlog;
  #chats;
  #log;

  constructor(backlog, chats, log) {
    this.#backlog = backlog;
    this.#chats = chats;
    this.#log = log;
  }

  /** Returns the `brief` for the agent, the `outgoing` bubbles, and those of them that go `ahead` of its reply. */
  async finish({ subject, id }, bringUp) {
    const path = pathOf("subjects", subject, "turns", id, "finish");
    const { brief, outgoing, ahead } = await this.#backlog.post(subject, path, { burst: true, bring_up: bringUp });
    return { brief, outgoing, ahead: outgoing.filter((bubble) => ahead.includes(bubble.id)) };
  }

  /** Sends those of the bubbles that have a text. Nothing of a turn is sent past a bubble that failed. */
  async send(turn, outgoing) {
    const bubbles = outgoing.filter((bubble) => bubble.text);
    for (const [index, bubble] of bubbles.entries()) {
      try {
        if (turn.jammed) throw new Error("an earlier one failed");
        await this.#chats.send(turn.address, bubble);
      } catch (error) {
        turn.jammed = true;
        this.#log.warn(`a bubble for ${JSON.stringify(turn.subject)} was not sent: ${error.message}`);
        return this.report(turn, "failed", bubbles.slice(index));
      }
      await this.report(turn, "delivered", [bubble]);
    }
  }

  /** With no `bubbles`, it reports on all that are left. */
  report({ subject, id }, outcome, bubbles) {
    const body = { burst: true, ids: bubbles?.map((bubble) => bubble.id), at: new Date().toISOString() };
    return this.#backlog.tell({ subject, path: pathOf("subjects", subject, "turns", id, outcome), body });
  }

  /** Records words of the agent's own, since the user's next yes may be an answer to them. */
  said(subject, text, at = new Date()) {
    const body = { id: crypto.randomUUID(), at: at.toISOString(), text: "…" };
    const path = pathOf("subjects", subject, "said");
    return this.#backlog.tell({ subject, path, body, unsaved: { text: text.trim() || "…" } });
  }
}
