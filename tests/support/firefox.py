"""A system's own Firefox, which Playwright cannot drive, over WebDriver BiDi."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

OFFLINE = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False}
FOUND = """new Promise(function look(resolve) {{
  const found = document.querySelector({});
  found?.textContent ? resolve(found) : setTimeout(look, 50, resolve);
}})"""


@contextmanager
def firefox(profile, url):
    from websockets.sync.client import connect

    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("firefox-esr is not on PATH")
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in OFFLINE.items()))
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"HOME": str(profile)}
    ) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening on" in line)
            with connect(f"{address}/session", proxy=None, max_size=None, open_timeout=120) as socket:
                tab = Tab(socket, url)
                yield tab
                assert not tab.errors
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket, url):
        self.socket, self.ids, self.errors = socket, itertools.count(), []
        self.ask("session.new", capabilities={})
        self.ask("session.subscribe", events=["log.entryAdded"])
        self.context = self.ask("browsingContext.create", type="tab")["context"]
        self.ask("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def ask(self, method, **params):
        id = next(self.ids)
        self.socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv(120))).get("id") != id:
            if answer["params"].get("level") == "error":
                self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def run(self, expression):
        done = self.ask("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        assert done["type"] == "success", done
        return done["result"].get("value")

    def text(self, selector):
        return self.run(f"{FOUND.format(json.dumps(selector))}.then(found => found.textContent)")

    def click(self, selector):
        click = "new MouseEvent('click', {bubbles: true, cancelable: true})"
        self.run(f"{FOUND.format(json.dumps(selector))}.then(found => found.dispatchEvent({click}))")
