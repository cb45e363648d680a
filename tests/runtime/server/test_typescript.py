"""examples/typescript: typed from the OpenAPI document, compiled, and run against the service and a scripted model."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from answering import answer
from chatting import SEPARATOR
from commands import ROOT
from serving import TOKEN, file_a_change

EXAMPLE = ROOT / "examples/typescript"


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        words, content = asked["messages"][-1]["content"].splitlines()[-1], "Looks tasty."
        if form := asked.get("response_format"):
            picks = {"negotiation": "agree"} if "Fine by me" in words else {}
            content = "?" if "mumble" in words else json.dumps(answer(form["json_schema"]["schema"], **picks))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    def log_message(self, *_arguments):
        pass


def test_a_typed_client_speaks_first_and_negotiates(server, folder, tmp_path):
    if not (shutil.which("npm") and (EXAMPLE / "node_modules").is_dir()):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("run `npm install` in examples/typescript")
    for name in ("package.json", "agent.ts"):
        shutil.copy(EXAMPLE / name, tmp_path)
    (tmp_path / "node_modules").symlink_to(EXAMPLE / "node_modules")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*command, input="", **more):
        options = {"cwd": tmp_path, "env": environment | more, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run(command, input=input, timeout=600, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("npm", "run", "build", npm_config_update_notifier="false")
    subject = "ts/小美"
    server.send(subject, "outreach", "enroll")
    server.clock("2026-03-03T21:30+08:00")
    file_a_change(folder / "agents/ts%2F小美")
    with HTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        places = {"TURNCHART_URL": server.url, "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}"}
        secrets = {"TURNCHART_TOKEN": TOKEN, "OPENAI_API_KEY": "unused"}
        out = run("node", "agent.js", "scripted", subject, input="mumble\nMy supper\nFine by me\n", **places, **secrets)
        model.shutdown()
    opener, unread, reply, separator, proposal, *_ = (line.removeprefix("agent: ") for line in out.splitlines())
    assert "?" in opener and (unread, reply, separator) == ("Looks tasty.", "Looks tasty.", SEPARATOR)
    assert "8,000" in proposal and "8,000" in (folder / "agents/ts%2F小美/PLAN.md").read_text()
