// A chat kept in files, which reach across a network namespace. Like a real one, it holds messages while the gateway is away.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defineChannelPluginEntry } from "openclaw/plugin-sdk/channel-core";

const id = "testchat";
let runtime;

function send(folder, to, text) {
  const jam = path.join(folder, `jam-${to}`);
  const failed = fs.existsSync(jam) && text.includes(fs.readFileSync(jam, "utf8"));
  fs.appendFileSync(path.join(folder, failed ? "failed.jsonl" : "sent.jsonl"), `${JSON.stringify({ to, text })}\n`);
  if (failed) throw new Error("the chat is jammed");
  return crypto.randomUUID();
}

async function receive(cfg, folder, message) {
  const to = message.group ?? message.sender;
  const kind = message.group ? "group" : "direct";
  const route = runtime.channel.routing.resolveAgentRoute({ cfg, channel: id, accountId: "default", peer: { kind, id: to } });
  const ctxPayload = runtime.channel.reply.finalizeInboundContext({
    Body: message.text,
    RawBody: message.text,
    CommandBody: message.text,
    CommandAuthorized: true,
    From: message.likeWeChat ? message.sender : `${id}:${message.sender}`,
    To: to,
    SessionKey: route.sessionKey,
    AccountId: "default",
    ChatType: kind,
    WasMentioned: true,
    SenderId: message.likeWeChat ? undefined : message.sender,
    Provider: id,
    Surface: id,
    MessageSid: message.id,
    Timestamp: message.timestamp,
    OriginatingChannel: id,
    OriginatingTo: to,
  });
  const deliver = async ({ text }) => ({ messageIds: [send(folder, to, text)], visibleReplySent: true });
  await runtime.channel.inbound.dispatch({
    cfg,
    channel: id,
    accountId: "default",
    route,
    ctxPayload,
    delivery: { deliver, observeMessageSent: true },
  });
}

async function startAccount({ cfg, account: { folder }, abortSignal, log }) {
  const inbox = path.join(folder, "inbox");
  while (!abortSignal.aborted) {
    for (const name of fs.readdirSync(inbox).sort()) {
      const message = JSON.parse(fs.readFileSync(path.join(inbox, name), "utf8"));
      fs.rmSync(path.join(inbox, name));
      receive(cfg, folder, message).catch((error) => log.error(error.stack));
    }
    await sleep(100);
  }
}

export default defineChannelPluginEntry({
  id,
  name: "Test chat",
  description: "A chat kept in files.",
  setRuntime: (given) => (runtime = given),
  plugin: {
    id,
    meta: { id, label: "Test chat", selectionLabel: "Test chat", docsPath: "/", blurb: "A chat kept in files." },
    capabilities: { chatTypes: ["direct", "group"] },
    config: { listAccountIds: () => ["default"], resolveAccount: (cfg) => ({ accountId: "default", ...cfg.channels[id] }) },
    gateway: { startAccount },
    outbound: {
      deliveryMode: "direct",
      sendText: async ({ cfg, to, text }) => ({ channel: id, messageId: send(cfg.channels[id].folder, to, text) }),
    },
  },
});
