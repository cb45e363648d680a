"""The real OpenClaw, with a scratch home, in a network namespace that has only loopback."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

CHANNEL = Path(__file__).with_name("openclaw_channel")
MODEL = Path(__file__).with_name("streaming_model.py")
PATIENCE = 900
MODEL_PORT = 8081

# With process ids of its own too, so that nothing outlives it.
_SEALED = [
    "setpriv",
    "--pdeathsig",
    "KILL",
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
_QUIET = ["DO_NOT_TRACK", "OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR", "OPENCLAW_NO_RESPAWN"]
_SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def installation():
    folder = os.environ.get("TURNCHART_OPENCLAW")
    lacking = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if not folder or not Path(folder, "bin/openclaw").exists():
        lacking(
            "OpenClaw is not installed: run tests/support/install-openclaw FOLDER, and set TURNCHART_OPENCLAW to it"
        )
    trial = [*_SEALED, "ip", "link", "set", "lo", "up"]
    if not shutil.which("unshare") or subprocess.run(trial, env={"PATH": _SYSTEM_PATH}, capture_output=True).returncode:
        lacking("OpenClaw runs only in a network namespace, and unshare and ip cannot make one here")
    return Path(folder).resolve()


class Gateway:
    def __init__(self, installed, folder):
        self.folder, self.chat, self.log = folder, folder / "chat", folder / "gateway.log"
        self.config = folder / "home/.openclaw/openclaw.json"
        for each in (self.chat / "inbox", self.config.parent, folder / "tmp"):
            each.mkdir(parents=True)
        self.config.write_text(json.dumps(self._settings()))
        self._environment = dict.fromkeys(_QUIET, "1") | {
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{Path(sys.executable).parent}:{installed / 'bin'}:{_SYSTEM_PATH}",
        }
        self._readings, self._ids, self._process = {}, itertools.count(1), None

    def shell(self, script, cwd):
        command = [*_SEALED, "sh", "-ec", f"ip link set lo up\n{script}"]
        done = subprocess.run(command, cwd=cwd, env=self._environment, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        # On a busy machine OpenClaw can miss a five-second limit of its own, and give up starting.
        tries = "for try in $(seq 8); do openclaw gateway run || true; done"
        script = f'ip link set lo up; "$0" "$1" "$2" {MODEL_PORT} & {tries}'
        with self.log.open("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            command = [*_SEALED, "sh", "-ec", script, sys.executable, MODEL, self.chat]
            self._process = subprocess.Popen(command, cwd=self.folder, env=self._environment, **streams)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def write(self, sender, text, reading=None, **more):
        """`reading` is what the model will make of it: answers by question, or the very text of its reply."""
        self._readings[text] = reading or {}
        self._save(self.chat / "readings.json", self._readings)
        id = f"{next(self._ids):03}"
        message = {"id": id, "sender": sender, "text": text, "timestamp": time.time() * 1000, **more}
        self._save(self.chat / "inbox" / id, message)

    def say(self, sender, text, reading=None, *, bubbles, **more):
        """Write, and return that many new bubbles."""
        before = len(self.sent(sender))
        self.write(sender, text, reading, **more)
        self.wait_for(lambda: len(self.sent(sender)) >= before + bubbles)
        return self.sent(sender)[before:]

    def jam(self, to, words):
        """Fail every send that has these words, or with None, no more."""
        if words is None:
            (self.chat / f"jam-{to}").unlink()
        else:
            (self.chat / f"jam-{to}").write_text(words)

    def hold_model(self, held):
        """Keep the agent's model from answering, or let it again."""
        (self.chat / "hold").touch() if held else (self.chat / "hold").unlink()

    def sent(self, to):
        return [each["text"] for each in self._lines("sent") if each["to"] == to]

    def failed(self, to):
        return [each["text"] for each in self._lines("failed") if each["to"] == to]

    def prompt_for(self, text):
        """The user's turn, as the agent's model got it."""
        replies = (each for each in self._lines("requests") if "response_format" not in each)
        turns = (str(m["content"]) for each in replies for m in each["messages"][1:] if m["role"] == "user")
        return next((each for each in turns if text in each), "")

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self._process.poll() is None and time.monotonic() < deadline, self.log.read_text()[-6000:]
            time.sleep(0.25)

    def _lines(self, name):
        path = self.chat / f"{name}.jsonl"
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []

    def _save(self, path, value):
        (draft := self.chat / "draft").write_text(json.dumps(value))
        draft.replace(path)

    def _settings(self):
        model = {"id": "model", "name": "model", "contextWindow": 200_000}
        provider = {"baseUrl": f"http://127.0.0.1:{MODEL_PORT}/v1", "apiKey": "none", "api": "openai-completions"}
        return {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "cron": {"enabled": False},
            "logging": {"file": str(self.folder / "openclaw.jsonl")},
            "gateway": {"mode": "local", "bind": "loopback", "controlUi": {"enabled": False}},
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {"scripted": provider | {"models": [model]}},
            },
            "agents": {
                "defaults": {
                    "model": "scripted/model",
                    "skipBootstrap": True,
                    "heartbeat": {"every": "0m"},
                    "skills": [],
                }
            },
            "tools": {"deny": ["*"]},
            "plugins": {"allow": [], "slots": {"memory": "none"}},
        }

    def add_channel(self):
        settings = json.loads(self.config.read_text())
        settings["channels"] = {"testchat": {"folder": str(self.chat)}}
        settings["plugins"]["allow"].append("testchat")
        settings["plugins"]["load"] = {"paths": [str(CHANNEL)]}
        self.config.write_text(json.dumps(settings))
