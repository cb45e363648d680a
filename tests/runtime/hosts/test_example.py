"""examples/agent.py, with the real OpenAI client and a scripted server."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import openai
import pytest
from chatting import HEADING, SEPARATOR, Chat
from commands import ROOT
from workspaces import ASK, NEW_PLAN, SAMPLE

EXAMPLE = ROOT / "examples/agent.py"


class Model(BaseHTTPRequestHandler):
    """Plays the server's script: text is a reply, a pair is a tool call, and None is an outage."""

    def do_POST(self):
        self.server.asked.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        step = self.server.script.pop(0)
        message = {"role": "assistant", "content": step}
        if isinstance(step, tuple):
            call = {"id": "c", "type": "function", "function": {"name": step[0], "arguments": json.dumps(step[1])}}
            message = {"role": "assistant", "tool_calls": [call]}
        self.send_response(500 if step is None else 200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}).encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
        assert server.script == []


def agent_of(chat, model, sent):
    client = openai.OpenAI(base_url=model.url, api_key="unused", max_retries=0)
    return runpy.run_path(str(EXAMPLE))["Agent"](chat.runtime, client, "scripted", lambda _, text: sent.append(text))


def test_the_model_corrects_a_bad_call_and_a_bad_draft_and_an_outage_counts_nothing_twice(model):
    mood = {"word": "累", "valence": "negative"}
    model.script = [
        *[("checkin_start", {}), "今天怎么样？"],
        *[("checkin_mood", {"word": "累"}), ("checkin_mood", mood), None],
        *[("checkin_mood", mood | {"word": "很累"}), "我帮你记录了。", "嗯，累。想说说吗？"],
    ]
    sent = []
    with Chat() as chat:
        agent = agent_of(chat, model, sent)
        agent.handle("mei", "hi", "1")
        with pytest.raises(openai.InternalServerError):
            agent.handle("mei", "累", "2")
        agent.handle("mei", "累", "2")
        assert (chat.messages(), chat.machine("checkin").data.word) == (2, "累")
    assert sent == ["今天怎么样？", "嗯，累。想说说吗？"]
    assert "'valence' is required" in model.asked[3]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("draft", "kept"), [("步数加到 8000 好吗？", True), ("多走一点好吗？", False), ("对了，8000？", False)]
)
def test_an_opener_that_loses_a_figure_or_breaks_a_rule_gives_way_to_the_charts_own(model, draft, kept):
    model.script, sent = ["看着不错。", draft], []
    with Chat() as chat:
        case = chat.case()
        agent_of(chat, model, sent).handle("mei", "[photo]")
        assert case.state == "raised"
    assert sent[:2] == ["看着不错。", SEPARATOR] and "8000" in sent[2] and (sent[2] == draft) == kept


def test_it_negotiates_in_a_terminal(model, tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "workspace", ignore=shutil.ignore_patterns(ASK))
    model.script = ["Hello.", "", ("negotiation_agree", {}), "Good."]
    done = subprocess.run(
        [sys.executable, EXAMPLE, "scripted"],
        input="hi\nfine by me\n",
        cwd=tmp_path,
        env=os.environ | {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "unused"},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"agent: Hello.\nagent: {SEPARATOR}\n") and done.stdout.endswith("agent: Good.\n")
    assert HEADING in model.asked[0]["messages"][0]["content"]
    assert (tmp_path / "workspace/PLAN.md").read_text() == NEW_PLAN
