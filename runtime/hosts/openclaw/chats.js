// Sends to a chat, and works out whose chat a hook is about.

import { AsyncLocalStorage } from "node:async_hooks";
import { sendDurableMessageBatch } from "openclaw/plugin-sdk/channel-outbound";

// Only the session key tells every channel's direct chats from its groups, as in agent:main:telegram:direct:42.
export const DIRECT = /^agent:[^:]+:(?:(?!group:|channel:)[^:]+:){0,2}direct:/;
const HOOKS_FOLLOW_MS = 1_000;

export class Chats {
  #names;
  #config;
  #seen = new Map();
  #sending = new AsyncLocalStorage();

  constructor(names, config) {
    this.#names = names ?? {};
    this.#config = config;
  }

  subjectOf(channel, sender) {
    return this.#names[`${channel}:${sender}`] ?? `${channel}-${sender}`;
  }

  /** Notes whose chat this is, for as long as the gateway runs. */
  see(subject, { channel, accountId, to }, sessionKey) {
    for (const key of [sessionKey, placeOf(channel, accountId, to)]) this.#seen.set(key, { subject, sessionKey });
  }

  hasSeen(sessionKey) {
    return this.#seen.has(sessionKey);
  }

  /** Returns the subject and session that an outgoing message is for. It returns nothing for the plugin's own. */
  find({ to, sessionKey: ofEvent }, { channelId: channel, accountId, sessionKey = ofEvent }) {
    if (this.#sending.getStore()?.isUnderWay) return;
    // WeChat names no session here.
    const seen = this.#seen.get(placeOf(channel, accountId, to)) ?? this.#seen.get(sessionKey);
    if (seen || (sessionKey && !DIRECT.test(sessionKey))) return seen;
    // They have not written since the gateway started. On most channels, a direct chat is named after its sender.
    return { subject: this.subjectOf(channel, to.replace(`${channel}:`, "").replace(/^user:/, "")) };
  }

  /** Sends one bubble, with its options as lines under it. Throws unless the channel took it. */
  async send(address, { text, options = [] }) {
    if (!address) throw new Error("the subject has never written, so no chat is known");
    const message = {
      ...address,
      cfg: this.#config(),
      payloads: [{ text: withoutDirectives([text, ...options].join("\n")) }],
      // OpenClaw's queue would send a failed bubble at some later hour, when it may be stale, and tell nobody.
      skipQueue: true,
    };
    const own = { isUnderWay: true };
    const result = await this.#sending
      .run(own, () => sendDurableMessageBatch(message))
      .finally(() => setTimeout(() => (own.isUnderWay = false), HOOKS_FOLLOW_MS).unref());
    if (result.status !== "sent" && result.reason !== "adapter_returned_no_identity") {
      throw new Error(`the channel did not take it: ${result.error?.message ?? result.reason}`);
    }
  }
}

function placeOf(channel, accountId, to) {
  return JSON.stringify([channel, accountId, to]);
}

/** A bubble may quote someone. OpenClaw would take `MEDIA:`, `[[` or `![` in it as an order, as to attach a file. */
function withoutDirectives(text) {
  return text.replace(/MEDIA(?=:)|[[!](?=\[)/gi, "$&\u2060");
}
