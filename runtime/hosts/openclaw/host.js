// What runs while the gateway does: it takes in messages, keeps the clock, and sends what the agent says first.
//
// The service fires no timer of its own accord. It is told to from here, for the subjects whose every message
// it has heard of.

import { hash, randomUUID } from "node:crypto";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Backlog } from "./backlog.js";
import { Chats } from "./chats.js";
import { Model } from "./model.js";
import { Reader } from "./reading.js";
import { Replies } from "./replies.js";
import { pathOf, Service } from "./service.js";

const INTERVAL_MS = 2_000;
const MOST_IN_FLIGHT = 32;
// The key is all that tells every channel's direct chats from its groups, as in agent:main:telegram:direct:42.
const DIRECT = /^agent:[^:]+:(?:(?!group:|channel:)[^:]+:){0,2}direct:/;

export class Host {
  #settings;
  #log;
  #service;
  #backlog;
  #chats;
  #model;
  #reader;
  #ticking = false;
  #heldBack = new Set();
  #catchingUp = new Set();
  #complaints = new Map();
  #inFlight = new Set();
  #stopping = new AbortController();

  constructor(api, folder) {
    const named = (level) => (text) => api.logger[level](`turnchart: ${text}`);
    const log = { warn: named("warn"), error: named("error") };
    const timeout = api.pluginConfig.timeoutSeconds * 1000;
    this.#settings = api.pluginConfig;
    this.#log = log;
    this.#service = new Service(this.#settings, timeout, log);
    this.#backlog = new Backlog(path.join(folder, "backlog"), this.#service, log);
    this.#chats = new Chats(path.join(folder, "chats"), () => api.runtime.config.current());
    this.#model = new Model(api.runtime.llm, timeout);
    this.#reader = new Reader(this.#backlog, this.#model, log);
    this.replies = new Replies(this.#backlog, this.#reader, this.#chats, timeout, log);
    this.#service.start();
    this.#work();
  }

  get isStopped() {
    return this.#stopping.signal.aborted;
  }

  async stop() {
    this.#stopping.abort();
    this.replies.stop();
    await this.#service.stop();
  }

  /** All is on disk before this returns: OpenClaw does not wait for the hook. */
  receive(event, { channelId: channel, accountId, conversationId: to }) {
    const { sessionKey, senderId, threadId } = event;
    if (!senderId || !DIRECT.test(sessionKey)) return this.#passOver(sessionKey);
    const subject = this.#settings.subjects?.[`${channel}:${senderId}`] ?? `${channel}-${senderId}`;
    // A message's id is unique only within its chat, and some chats' names are too long for a turn's id.
    const id = hash("sha256", JSON.stringify([channel, accountId, to, event.messageId ?? randomUUID()])).slice(0, 32);
    const at = new Date(Math.min(event.timestamp || Infinity, Date.now())).toISOString();
    // A turn fires the timers that were due before it, and a deadline may have passed while they stood still.
    if (this.#standsStill(subject)) {
      this.#backlog.add({ subject, path: pathOf("subjects", subject, "unread"), body: { at } });
    }
    if (!this.#chats.addressOf(subject)) this.#welcome(subject, at);

    const isCommand = /^\/\w+(\s|@|$)/.test(event.content);
    const media = event.media ?? event.originalMedia ?? [];
    const isSpoken = media.some((each) => /^(audio|video)/.test(each.kind ?? each.contentType));
    const text = isCommand || isSpoken ? "" : event.content.trim();
    const call = { subject, path: pathOf("subjects", subject, "turns"), body: { id, at, tools: "none" }, text };
    const read = this.#reader.read(this.#backlog.add(call), call).catch((error) => {
      this.#log.warn(`a message has to wait, and the agent replies alone: ${error.message}`);
    });
    const address = { channel, accountId, to, threadId, sessionKey };
    if (!isCommand) this.replies.expect(subject, id, address, read);
    this.#chats.setAddress(subject, address);
  }

  #passOver(sessionKey) {
    if (/^agent:[^:]+:main$/.test(sessionKey)) {
      this.#log.warn('a message in the main session is left alone: set session.dmScope to "per-channel-peer"');
    }
  }

  #welcome(subject, at) {
    for (const [index, { machine, ...event }] of (this.#settings.firstEvents ?? []).entries()) {
      const body = { ...event, id: `openclaw/first/${index}`, at };
      this.#backlog.add({ subject, path: pathOf("subjects", subject, "machines", machine, "events"), body });
    }
  }

  /** Whether the subject's timers are being kept from firing. */
  #standsStill(subject) {
    return !this.#ticking || this.#heldBack.has(subject);
  }

  get #behind() {
    return new Set([...this.#backlog.waiting, ...this.#reader.behind]);
  }

  async #work() {
    const { signal } = this.#stopping;
    const caughtUp = performance.now() + this.#settings.catchUpSeconds * 1000;
    const pause = () => sleep(INTERVAL_MS, false, { signal }).catch(() => true);
    while (!(await pause())) {
      const subjects = [...this.#behind].filter((subject) => !this.#catchingUp.has(subject));
      await Promise.race([Promise.all(subjects.map((subject) => this.#catchUp(subject))), pause()]);
      try {
        if (performance.now() >= caughtUp && !this.isStopped) await this.#tick();
        this.#complaints.delete(this);
      } catch (error) {
        this.#ticking = false;
        this.#complain(this, `timers and the outbox are on hold: ${error.message}`);
      }
    }
  }

  async #catchUp(subject) {
    this.#catchingUp.add(subject);
    try {
      await this.#reader.catchUp(subject);
      this.#complaints.delete(subject);
    } catch (error) {
      this.#heldBack.add(subject);
      this.#complain(subject, `the timers of ${JSON.stringify(subject)} are on hold: ${error.message}`);
    }
    this.#catchingUp.delete(subject);
  }

  #complain(about, text) {
    if (this.#complaints.get(about) !== text) this.#log.warn(text);
    this.#complaints.set(about, text);
  }

  async #tick() {
    // Timers that have stood still also wait for the messages that are being read: many may be overdue.
    const reading = this.#backlog.unread.map(([, call]) => call.subject).filter((each) => this.#standsStill(each));
    const skip = [...new Set([...this.#behind, ...reading])];
    // It names the time, or a service that hung would act on it when it woke, ahead of the messages since.
    await this.#service.post(pathOf("tick"), { at: new Date().toISOString(), skip });
    this.#heldBack = new Set(skip.filter((each) => this.#standsStill(each) || this.#catchingUp.has(each)));
    this.#ticking = true;
    const limit = MOST_IN_FLIGHT - this.#inFlight.size;
    const leased = limit ? await this.#service.post(pathOf("outbox", "lease"), { channels: ["message"], limit }) : [];
    for (const delivery of leased.filter(({ id }) => !this.#inFlight.has(id))) {
      this.#inFlight.add(delivery.id);
      this.#deliver(delivery)
        .catch((error) => this.#log.error(error.message))
        .finally(() => this.#inFlight.delete(delivery.id));
    }
  }

  async #deliver({ id, subject, text, effect, attempt }) {
    const report = (outcome, fields) => {
      const body = { ...fields, at: new Date().toISOString() };
      this.#backlog.add({ subject, path: pathOf("outbox", id, outcome), body });
    };
    try {
      text ||= await this.#model.word(effect.brief);
      // Night may have fallen meanwhile, or the user written.
      const { send } = await this.#backlog.post(subject, pathOf("outbox", id, "recheck"), { attempt });
      if (!send) return;
      await this.#chats.send(subject, text);
    } catch (error) {
      this.#log.warn(`delivery ${id} failed: ${error.message}`);
      return report("fail", { attempt, error: error.message });
    }
    report("ack");
    this.#chats.remember(subject, text);
  }
}
