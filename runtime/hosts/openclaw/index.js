// turnchart's plugin for OpenClaw. `turnchart init --openclaw` writes this folder, and `--force` renews it.

import path from "node:path";
import { definePluginEntry } from "openclaw/plugin-sdk/plugin-entry";
import { Host } from "./host.js";

// OpenClaw loads a second copy of the plugin for the agent's hooks, and starts only the first.
const shared = (globalThis[Symbol.for("turnchart.openclaw")] ??= {});

export default definePluginEntry({
  id: "turnchart",
  name: "turnchart",
  description: "Runs each direct conversation through turnchart's statecharts.",
  register(api) {
    let own;
    const open = () => {
      own = shared.host = new Host(api, path.join(api.runtime.state.resolveStateDir(process.env), "turnchart"));
    };
    api.registerService({
      id: "turnchart",
      start() {
        if (!own || own.isStopped) open();
      },
      stop: () => own?.stop(),
    });

    api.on("message_received", (event, context) => {
      // Channels start alongside services, and may be first.
      if (!own && api.registrationMode === "full") open();
      shared.host.receive(event, context);
    });
    api.on("message_sending", (event, context) => {
      if (shared.host?.replies.maySend(event, context) === false) return { cancel: true, cancelReason: "overtaken" };
    });
    api.on("message_sent", (event, context) => shared.host?.replies.messageSent(event, context));
    api.on("agent_end", (event, { trigger, sessionKey }) => {
      if (trigger === "user") shared.host?.replies.runEnded(sessionKey, event.success);
    });
    const addBrief = async ({ prompt }, { trigger, sessionKey }) => {
      const brief = trigger === "user" && (await shared.host?.prompt(sessionKey, prompt));
      if (brief) return { prependContext: `How to reply (this is not from the user):\n${brief}` };
    };
    api.on("before_prompt_build", addBrief, { timeoutMs: 3 * api.pluginConfig.timeoutSeconds * 1000 });
  },
});
