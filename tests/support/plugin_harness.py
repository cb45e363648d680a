"""The OpenClaw plugin in Node, against a real service. The test plays OpenClaw's channel, agent and model."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from answering import answer
from commands import ROOT
from serving import TOKEN

_MAIN = 'import { run } from "openclaw/x"; import plugin from "./index.js"; run(plugin, ...JSON.parse(process.argv[2]))'
CHANNEL = "openclaw-weixin"


class Plugin:
    """Its hooks have the fields that WeChat gives: no `senderId`, and no `sessionKey` for a message that goes out."""

    def __init__(self, folder, server, config=None, **settings):
        if not shutil.which("node"):
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("node is not on PATH")
        shutil.copytree(ROOT / "runtime/hosts/openclaw", folder, dirs_exist_ok=True)
        (stand_in := folder / "node_modules/openclaw").mkdir(parents=True, exist_ok=True)
        (stand_in / "package.json").write_text(json.dumps({"type": "module", "exports": {"./*": "./gateway.js"}}))
        shutil.copy(Path(__file__).with_name("plugin_gateway.js"), stand_in / "gateway.js")
        (folder / "main.js").write_text(_MAIN)
        settings = {"url": server.url, "token": TOKEN, "timeoutSeconds": 120, "catchUpSeconds": 0} | settings
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self.process = subprocess.Popen(["node", "main.js", json.dumps([settings, config or {}])], cwd=folder, **pipes)
        self.state, self.seen, self._new, self._ids = folder / "state", [], [], itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.process.kill()
        self.process.communicate()

    def next(self, kind, text=""):
        """Wait for the first thing of this kind, with this text in it, that has not been waited for yet."""
        while not (found := [each for each in self._new if each["kind"] == kind and text in str(each["value"])]):
            if not (line := self.process.stdout.readline()):
                pytest.fail(f"the plugin ended before it had {kind} {text}: {self.all('logged')}")
            self.seen.append(json.loads(line))
            self._new.append(self.seen[-1])
        self._new.remove(found[0])
        return found[0]["value"]

    def all(self, kind):
        return [each["value"] for each in self.seen if each["kind"] == kind]

    def files(self):
        return "".join(each.read_text("utf-8") for each in self.state.rglob("*.*"))

    def hook(self, name, event, context, *, wait=True):
        self._type(hook=name, event=event, context=context)
        return self.next(name) if wait else None

    def write(self, who, text, **more):
        event = {"from": who, "content": text, "messageId": f"m{next(self._ids)}", "sessionKey": session(who)}
        self.hook("message_received", event | more, _chat(who))

    def model(self, text="", stop="stop"):
        """Answer the model's next request with this text, and return that request."""
        request = self.next("asked")
        self._type(n=request["n"], answer={"text": text(request) if callable(text) else text, "stopReason": stop})
        return request

    def read(self, **picks):
        return self.model(lambda asked: json.dumps(answer(asked["responseFormat"]["json_schema"]["schema"], **picks)))

    def begin_run(self, who, prompt):
        """Return what the plugin adds to the agent's prompt."""
        added = self.hook("before_prompt_build", {"prompt": prompt}, {"trigger": "user", "sessionKey": session(who)})
        return added["prependContext"] if added else ""

    def end_run(self, who, reply):
        self.hook("agent_end", {"success": True}, {"trigger": "user", "sessionKey": session(who)})
        return self.agent_sends(who, reply)

    def agent_sends(self, who, text):
        """Return whether the plugin let it go out."""
        if self.hook("message_sending", {"to": who, "content": text}, _chat(who)):
            return False
        self.hook("message_sent", {"to": who, "content": text, "success": True}, _chat(who))
        return True

    def _type(self, **line):
        print(json.dumps(line), file=self.process.stdin, flush=True)


def session(who):
    return f"agent:main:{CHANNEL}:direct:{who.lower()}"


def _chat(who):
    return {"channelId": CHANNEL, "accountId": "bot", "conversationId": who}
