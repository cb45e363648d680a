// What runs while the gateway does. It puts the plugin's parts together, and takes in the users' messages.

import { hash, randomUUID } from "node:crypto";
import path from "node:path";
import { Backlog } from "./backlog.js";
import { Bubbles } from "./bubbles.js";
import { Chats, DIRECT } from "./chats.js";
import { Clock } from "./clock.js";
import { Model } from "./model.js";
import { Reader } from "./reading.js";
import { Records } from "./records.js";
import { Replies } from "./replies.js";
import { pathOf, Service } from "./service.js";

const GROUP = /^agent:[^:]+:(?:[^:]+:){1,2}(?:group|channel):/;
const WHATSAPP_FIX = "run `openclaw config set channels.whatsapp.pluginHooks.messageReceived true`";

export class Host {
  #log;
  #service;
  #backlog;
  #chats;
  #reader;
  #clock;
  #stopping = new AbortController();

  constructor(api, folder) {
    const named = (level) => (text) => api.logger[level](`turnchart: ${text}`);
    const log = (this.#log = { warn: named("warn"), error: named("error") });
    const settings = api.pluginConfig;
    const timeout = settings.timeoutSeconds * 1000;
    this.#service = new Service(settings, timeout, log);
    this.#backlog = new Backlog(path.join(folder, "backlog"), this.#service, log);
    this.#chats = new Chats(settings.subjects, () => api.runtime.config.current());
    const model = new Model(api.runtime.llm, timeout);
    const bubbles = new Bubbles(this.#backlog, this.#chats, log);
    this.#reader = new Reader(this.#backlog, model, bubbles, settings.firstEvents, log);
    this.replies = new Replies(bubbles, this.#reader, this.#chats, timeout, log);
    this.#clock = new Clock(this.#service, this.#backlog, this.#reader, this.#chats, model, log);
    this.#handOver(new Records(path.join(folder, "chats")));
    const whatsapp = api.runtime.config.current().channels?.whatsapp;
    if (whatsapp && !whatsapp.pluginHooks?.messageReceived) log.warn(`to get WhatsApp's messages, ${WHATSAPP_FIX}`);
    this.#service.start();
    this.#clock.run(this.#stopping.signal, settings.catchUpSeconds);
  }

  get isStopped() {
    return this.#stopping.signal.aborted;
  }

  async stop() {
    this.#stopping.abort();
    this.replies.stop();
    await this.#service.stop();
  }

  /** Takes in a message. That it came is on disk before this returns, since OpenClaw does not wait for the hook. */
  receive(event, { channelId: channel, accountId, conversationId: to }) {
    // WeChat gives no senderId.
    const { sessionKey, senderId, from, threadId } = event;
    const sender = senderId || from?.replace(`${channel}:`, "");
    if (!sender || !to || !DIRECT.test(sessionKey)) return this.#passOver(channel, sessionKey);
    const subject = this.#chats.subjectOf(channel, sender);
    // A message's id is unique only within its chat, and some chats' names are too long for a turn's id.
    // An edit has the id of the message that it changes.
    const id = hash("sha256", JSON.stringify([channel, accountId, to, event.messageId ?? randomUUID()])).slice(0, 32);
    const written = event.providerUpdate?.editedTimestamp || event.timestamp || Infinity;
    const at = new Date(Math.min(written, Date.now())).toISOString();
    // A turn fires the timers that were due before it, and a deadline may have passed while they stood still.
    if (this.#clock.standsStill(subject)) {
      this.#backlog.add({ subject, path: pathOf("subjects", subject, "unread"), body: { at } });
    }

    const isCommand = /^\/\w+(\s|@|$)/.test(event.content);
    const text = isCommand ? "" : wordsOf(event);
    const address = { channel, accountId, to, threadId };
    const body = { id, at, burst: true, tools: "none", reading: "none" };
    const call = { subject, path: pathOf("subjects", subject, "turns"), body, unread: true, unsaved: { text }, address };
    const name = this.#backlog.add(call);
    // It is stored at once, even while an earlier message is being read. If that fails, so does its reading.
    this.#backlog.flush(subject).catch(() => {});
    const read = this.#reader.read(name, call).catch((error) => {
      this.#log.warn(`a message has to wait, and the agent replies alone: ${error.message}`);
    });
    this.#chats.see(subject, address, sessionKey);
    this.replies.expect(sessionKey, { subject, id, address, text, isCommand, read });
  }

  /** The agent is about to answer a user. Returns what to add to its prompt. */
  prompt(sessionKey, prompt) {
    if (DIRECT.test(sessionKey) && !this.#chats.hasSeen(sessionKey)) {
      const fix = sessionKey.includes(":whatsapp:") ? `: ${WHATSAPP_FIX}` : "";
      this.#log.warn(`a direct message in ${sessionKey} is passed over, since no hook told of it${fix}`);
    }
    return this.replies.prompt(sessionKey, prompt);
  }

  #passOver(channel, sessionKey) {
    if (GROUP.test(sessionKey)) return;
    const cause = DIRECT.test(sessionKey)
      ? "its channel names no sender or chat"
      : `its session (${sessionKey}) is not the sender's own. Is session.dmScope "per-channel-peer"?`;
    this.#log.warn(`a direct message on ${channel} is passed over, since ${cause}`);
  }

  /** Gives the service the addresses that an earlier version of the plugin kept in files, and deletes those. */
  #handOver(chats) {
    for (const [name, { subject, address: { channel, accountId, to, threadId } }] of chats.read()) {
      this.#backlog.addAddress(subject, JSON.stringify({ channel, accountId, to, threadId }), () => chats.delete(name));
    }
  }
}

/** Returns what the user typed, without what a channel puts in place of a photo. A recording has words that we cannot see. */
function wordsOf({ content, media, originalMedia }) {
  const isSpoken = (media ?? originalMedia ?? []).some((each) => /^(audio|video)/.test(each.kind ?? each.contentType));
  return isSpoken ? "" : content.replace(/^<media:\w+>(?: \(\d+ \w+\))?/, "").trim();
}
