// Stands in for OpenClaw around the plugin. Each line of input fires a hook or answers for the model, and each line
// of output is something that the plugin did. It is also the module that the plugin imports from OpenClaw.

import { createInterface } from "node:readline";

const hooks = {};
const tell = (kind, value) => console.log(JSON.stringify({ kind, value }));

export const definePluginEntry = (entry) => entry;

/** Like OpenClaw's, it runs the hooks for the plugin's own messages too. */
export async function sendDurableMessageBatch({ channel: channelId, accountId, to, payloads: [{ text }] }) {
  if ((await hooks.message_sending({ to, content: text }, { channelId, accountId }))?.cancel) return { reason: "hook" };
  tell("sent", { to, text });
  setImmediate(() => hooks.message_sent({ to, content: text, success: true }, { channelId, accountId }));
  return { status: "sent" };
}

export async function run(plugin, pluginConfig, config) {
  const asked = [];
  const complete = (request) => new Promise((resolve) => tell("asked", { ...request, n: asked.push(resolve) - 1 }));
  plugin.register({
    pluginConfig,
    logger: { warn: (text) => tell("logged", text), error: (text) => tell("logged", text) },
    runtime: { config: { current: () => config }, llm: { complete }, state: { resolveStateDir: () => "state" } },
    registerService: (service) => service.start(),
    on: (name, hook) => (hooks[name] = hook),
  });
  setTimeout(process.exit, 180_000); // So that a test cannot wait for ever.
  for await (const line of createInterface(process.stdin)) {
    const { hook, event, context, n, answer } = JSON.parse(line);
    if (hook) Promise.resolve(hooks[hook](event, context)).then((result) => tell(hook, result ?? null));
    else asked[n](answer);
  }
}
