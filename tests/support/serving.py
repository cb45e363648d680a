"""A real `turnchart serve` on loopback, and a small client of it. For tests and benchmarks."""

import http.client
import json
import os
import subprocess
import sys
from urllib.parse import quote

TOKEN = "a-token-for-tests"


def path(*names):
    return "/v1/" + "/".join(quote(each, safe="") for each in names)


class Client:
    """One kept connection, so give each thread its own."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=240)

    def raw(self, method, target, body=None, headers=None):
        headers = {"authorization": f"Bearer {TOKEN}"} if headers is None else headers
        self.connection.request(method, target, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = self.connection.getresponse()
        data = response.read()
        is_json = response.getheader("content-type") == "application/json"
        return response.status, json.loads(data) if is_json else data.decode()

    def ask(self, method, *names, status=200, **body):
        got, answer = self.raw(method, path(*names), body or None)
        assert got == status, answer
        assert status == 200 or list(answer) == ["error"]
        return answer if status == 200 else answer["error"]

    def get(self, *names, **more):
        return self.ask("GET", *names, **more)

    def post(self, *names, **more):
        return self.ask("POST", *names, **more)

    def send(self, subject, machine, event, **more):
        return self.post("subjects", subject, "machines", machine, "events", event=event, **more)

    def start(self, subject, id, **more):
        return self.post("subjects", subject, "turns", id=id, **more)

    def step(self, subject, id, step, **more):
        return self.post("subjects", subject, "turns", id, step, **more)

    def clock(self, at):
        return self.ask("PUT", "clock", at=at)


class Server(Client):
    def __init__(self, folder, *flags):
        command = [sys.executable, "-m", "turnchart.runtime", "serve", "--port", "0", "--watch-stdin", *map(str, flags)]
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"TURNCHART_TOKEN": TOKEN},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        address = json.loads(self.process.stdout.readline())
        self.url, self.port = address["url"], address["port"]
        super().__init__(self.port)

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.communicate()
        self.connection.close()


def file_a_change(workspace):
    workspace.mkdir(parents=True)
    (workspace / "PLAN.md").write_text("- Daily steps: 7,000\n")
    marker = "<!-- intervention kind=plan-change at=2026-03-03T09:00+08:00 -->\n"
    (workspace / "STEPS-INTERVENTION.md").write_text(
        marker + "## Summary\nEasy now.\n## Changes\n- Daily steps: 7,000 -> 8,000\n"
    )
