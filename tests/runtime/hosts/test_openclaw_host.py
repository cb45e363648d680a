"""The plugin's clock and outbox, in Node against a real service. OpenClaw's channel and model are stand-ins."""

import json
import os
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from commands import ROOT
from serving import TOKEN, Server

from turnchart.runtime import Runtime

CHART = """
from datetime import timedelta
from pathlib import Path
from turnchart import machines as tc

@tc.host_event("set")
class Set: ...
@tc.host_event("greet")
class Greet: ...
@tc.timer_event("ring", proactive=True)
class Ring: ...

class Alarm(tc.Chart):
    machine, accepts = "alarm", (Set, Greet, Ring)
    wording = {"en": {"ring.text": "", "ring.brief": "Wake them."}}
    idle = tc.State(initial=True)
    armed = tc.State()

    set = idle.to(armed, on="arm")
    greet = tc.stay(idle, on="check") | tc.stay(armed, on="check")
    ring = armed.to(idle, on="wake")

    @tc.action("timer:ring")
    def arm(self):
        self.start_timer(Ring, self.now + timedelta(seconds=30))

    @tc.action()
    def check(self):
        if Path("broken").exists():
            raise RuntimeError("out of order")

    @tc.action("say:ring")
    def wake(self):
        self.say("ring")
"""
CHANNEL = """
export async function sendDurableMessageBatch({ to }) {
  console.log(JSON.stringify({ sent: to }));
  return { status: "sent" };
}
"""
# Each line of its input is someone who writes, or else lets the model word a message.
GATEWAY = """
import { createInterface } from "node:readline";
import { Chats } from "./chats.js";
import { Host } from "./host.js";

const tell = (kind) => (text) => console.log(JSON.stringify({ [kind]: text }));
const pluginConfig = { ...JSON.parse(process.argv[2]), timeoutSeconds: 120, catchUpSeconds: 0 };
new Chats("state/chats").setAddress("test-ann", { to: "ann" });
setTimeout(process.exit, 180_000); // So that a test cannot wait for ever.
let answer;
const complete = () => new Promise((resolve) => ((answer = resolve), tell("asked")(true)));
const runtime = { config: { current() {} }, llm: { complete } };
const host = new Host({ pluginConfig, runtime, logger: { warn: tell("logged"), error: tell("logged") } }, "state");
for await (const name of createInterface(process.stdin)) {
  if (!name) answer({ text: "Wake up." });
  else {
    const message = { sessionKey: `agent:main:direct:${name}`, senderId: name, content: "/hello" };
    host.receive(message, { channelId: "test", conversationId: name });
  }
}
"""


class Plugin:
    def __init__(self, process):
        self.process, self.sent = process, []

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def wait_for(self, kind, text=""):
        for line in map(json.loads, self.process.stdout):
            self.sent += [line["sent"]] if "sent" in line else []
            if kind in line and text in str(line[kind]):
                return
        pytest.fail(f"the plugin ended before it had {kind} {text}")


@pytest.fixture
def server(tmp_path):
    (tmp_path / "alarm.py").write_text(CHART)
    with Server(tmp_path, "--no-timers", "--timezone", "UTC", "--packs", "none", "--machines", "alarm.py") as server:
        yield server


@pytest.fixture
def plugin(tmp_path, server):
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("node is not on PATH")
    folder = shutil.copytree(ROOT / "runtime/hosts/openclaw", tmp_path / "plugin")
    (stand_in := folder / "node_modules/openclaw").mkdir(parents=True)
    (stand_in / "package.json").write_text(json.dumps({"type": "module", "exports": {"./*": "./channel.js"}}))
    (stand_in / "channel.js").write_text(CHANNEL)
    (folder / "gateway.js").write_text(GATEWAY)
    settings = {"url": server.url, "token": TOKEN, "firstEvents": [{"machine": "alarm", "event": "greet"}]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", "gateway.js", json.dumps(settings)], cwd=folder, **pipes) as process:
        yield Plugin(process)
        process.kill()


def set_overdue_alarm(server, name):
    server.send(f"test-{name}", "alarm", "set", at=(datetime.now(UTC) - timedelta(seconds=31)).isoformat())


def events_of(server, name):
    return [each["event"] for each in server.get("subjects", f"test-{name}")["events"]]


def test_a_subject_whose_call_fails_holds_up_only_their_own_timers(tmp_path, server, plugin):
    (tmp_path / "broken").touch()
    plugin.type("bob")
    plugin.wait_for("logged", 'the timers of "test-bob" are on hold')
    for name in ("bob", "ann"):
        set_overdue_alarm(server, name)
    plugin.wait_for("asked")
    plugin.type("")
    plugin.wait_for("sent")
    assert (plugin.sent, "ring" in events_of(server, "bob")) == (["ann"], False)

    (tmp_path / "broken").unlink()
    plugin.wait_for("asked")
    plugin.type("")
    plugin.wait_for("sent")
    assert plugin.sent == ["ann", "bob"]


def test_a_message_that_is_withdrawn_while_the_model_words_it_is_not_sent(tmp_path, server, plugin):
    set_overdue_alarm(server, "ann")
    plugin.wait_for("asked")
    with Runtime.open(tmp_path / "turnchart.db", packs=[]) as runtime:
        runtime.outbox.drop(*runtime.outbox.rows())
    plugin.type("")
    plugin.type("bob")
    set_overdue_alarm(server, "bob")
    plugin.wait_for("asked")
    plugin.type("")
    plugin.wait_for("sent")
    assert plugin.sent == ["bob"]
