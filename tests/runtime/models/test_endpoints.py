"""`OpenAIModel` against the ways in which real endpoints differ, played by a server on loopback."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openai
import pytest
from commands import turnchart

from turnchart.runtime import OpenAIModel, TurnchartError
from turnchart.runtime.conversation.model_output import json_object_in

HELLO = [{"role": "user", "content": "My PIN is OTTER"}]
SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


def completion(content, ending="stop", **more):
    return 200, {"choices": [{"finish_reason": ending, "message": {"content": content}, **more}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.asked.append(request := json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.server.headers = self.headers
        status, body = self.server.answer(request)
        with suppress(OSError):
            self.send_response(status)
            self.send_header("x-should-retry", "false")
            self.end_headers()
            while body is None:
                self.wfile.write(b"\n")
                time.sleep(0.02)
            self.wfile.write(json.dumps(body).encode())
        self.server.hung_up.set()

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.hung_up = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.model = lambda **options: OpenAIModel("mock", base_url=server.url, **options)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def format_of(request):
    return request.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    ("taken", "tried"),
    [
        ("json_schema", ["json_schema"]),
        ("json_object", ["json_schema", "json_object"]),
        (None, ["json_schema", "json_object", None]),
    ],
)
def test_the_strictest_format_is_found_once(server, taken, tried):
    server.answer = lambda request: completion("{}") if format_of(request) == taken else (400, {})
    model = server.model()
    assert [model.read(HELLO, SCHEMA), model.read(HELLO, SCHEMA)] == ["{}", "{}"]
    assert [format_of(each) for each in server.asked] == [*tried, taken]


@pytest.mark.parametrize("status", [400, 401, 429, 503])
def test_a_refused_message_does_not_loosen_the_format_or_reach_the_error(server, status):
    model = server.model()
    server.answer = lambda request: (status, {"error": {"message": str(request), "code": "OTTER"}})
    with pytest.raises(TurnchartError, match=str(status)) as caught:
        model.read(HELLO, SCHEMA)
    assert "OTTER" not in f"{caught.value!r}" and caught.value.__cause__ is None
    server.answer = lambda request: completion("{}")
    model.read(HELLO, SCHEMA)
    assert format_of(server.asked[-1]) == "json_schema"


@pytest.mark.parametrize(
    "answer",
    [
        *(completion("You should", ending) for ending in ("length", "error", "sensitive", "network_error")),
        completion("You should", None, error={"message": "upstream closed"}),
        completion(None),
        (200, {"error": "OTTER"}),
        (200, []),
    ],
)
def test_an_answer_that_is_not_whole_is_a_failure(server, answer):
    server.answer = lambda request: answer
    with pytest.raises(TurnchartError) as caught:
        server.model().write(HELLO)
    assert "OTTER" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "reply"),
    [
        ("<think>Be brief.</think>\n\nHi.", "Hi."),
        ("Be brief.\n</think>Hi.", "Hi."),
        ("<think>Be brief, and", ""),
        ([{"type": "thinking", "thinking": "Be brief."}, {"type": "text", "text": "Hi."}], "Hi."),
    ],
)
def test_thoughts_are_no_part_of_a_reply(server, content, reply):
    server.answer = lambda request: completion(content)
    assert server.model().write(HELLO) == reply


@pytest.mark.parametrize("own_client", [False, True])
def test_an_endless_answer_times_out_and_is_hung_up_on(server, own_client):
    server.answer = lambda request: (200, None)
    client = openai.OpenAI(base_url=server.url, api_key="none", timeout=0.5)
    with pytest.raises(TurnchartError, match=r"within 0\.5 seconds"):
        (OpenAIModel("mock", client=client) if own_client else server.model(timeout=0.5)).read(HELLO, SCHEMA)
    assert server.hung_up.wait(30)


def test_options_reach_the_provider(server):
    server.answer = lambda request: completion("Hi.")
    server.model(temperature=0, top_k=3, extra_body={"thinking": {}}, extra_headers={"x-team": "a"}).write(HELLO)
    assert server.asked == [{"model": "mock", "messages": HELLO, "temperature": 0, "top_k": 3, "thinking": {}}]
    assert server.headers["x-team"] == "a"


@pytest.mark.parametrize(
    "form", ["%s", "```json\n%s\n```", "Here it is:\n```\n%s\n```\nAnything else?", '<think>{"a": 2}?</think>%s']
)
def test_a_reading_is_found_inside_its_wrapping(form):
    assert json_object_in(form % '{"a": {"b": "}"}}') == {"a": {"b": "}"}}


def test_a_reading_may_quote_a_thinking_tag():
    assert json_object_in('{"text": "</think>"}') == {"text": "</think>"}


@pytest.mark.parametrize("answer", [None, "", "OTTER", "[]", '{"a": 1} or {"a": 2}', '<think>{"a": 1}', '{"OTTER": '])
def test_anything_else_is_no_reading(answer):
    assert json_object_in(answer) is None


def test_doctor_says_what_works(server):
    def answer(request):
        return (400, {"error": "no schemas"}) if format_of(request) == "json_schema" else completion("Hello.")

    server.answer = answer
    report = turnchart("doctor", "--model", "mock", "--base-url", server.url, "--json", code=1).json
    assert report["format"] == "json_object"
    assert [each["ok"] for each in report["checks"]] == [True, False, False, False]


def test_doctor_shows_why_an_endpoint_refuses(server):
    server.answer = lambda request: (401, {"error": {"message": "The key has expired"}})
    assert "The key has expired" in turnchart("doctor", "--model", "mock", "--base-url", server.url, code=1).out
