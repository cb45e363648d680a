// Where each subject last wrote from, and sending there.

import { hash } from "node:crypto";
import { sendDurableMessageBatch } from "openclaw/plugin-sdk/channel-outbound";
import { Records } from "./records.js";

const MOST_REMEMBERED = 6;
const REMEMBERED_MS = 24 * 3600_000;

export class Chats {
  #chats;
  #config;

  constructor(folder, config) {
    this.#chats = new Records(folder);
    this.#config = config;
  }

  addressOf(subject) {
    return this.#chats.get(nameOf(subject))?.address;
  }

  setAddress(subject, address) {
    if (JSON.stringify(address) !== JSON.stringify(this.addressOf(subject))) this.#change(subject, { address });
  }

  /** What was sent lately. OpenClaw's `mirror` would not show it to the model, and breaks a run that is under way. */
  said(subject) {
    const said = this.#chats.get(nameOf(subject))?.said ?? [];
    return said.filter((each) => Date.now() - Date.parse(each.at) < REMEMBERED_MS);
  }

  /** Send one bubble, and throw unless the channel took it. */
  async send(subject, text, address = this.addressOf(subject)) {
    if (!address) throw new Error("the subject has never written, so no chat is known");
    const { channel, accountId, to, threadId } = address;
    const result = await sendDurableMessageBatch({
      channel,
      accountId,
      to,
      threadId,
      cfg: this.#config(),
      payloads: [{ text: withoutDirectives(text) }],
      // OpenClaw's queue would send a failed bubble at some later hour, when it may be stale, and tell nobody.
      skipQueue: true,
    });
    if (result.status !== "sent" && result.reason !== "adapter_returned_no_identity") {
      throw new Error(`the channel did not take it: ${result.error?.message ?? result.reason}`);
    }
  }

  remember(subject, text) {
    const said = [...this.said(subject), { at: new Date().toISOString(), text }];
    this.#change(subject, { said: said.slice(-MOST_REMEMBERED) });
  }

  #change(subject, fields) {
    this.#chats.set(nameOf(subject), { subject, ...this.#chats.get(nameOf(subject)), ...fields });
  }
}

function nameOf(subject) {
  return hash("sha256", subject);
}

/** A bubble may quote someone. OpenClaw would take `MEDIA:`, `[[` or `![` in it as an order, as to attach a file. */
function withoutDirectives(text) {
  return text.replace(/MEDIA(?=:)|[[!](?=\[)/gi, "$&\u2060");
}
