"""Webhooks against the library that receivers use, and commands as people type them."""

import base64
import json
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import standardwebhooks

from turnchart.runtime import Runtime
from turnchart.runtime.conversation.delivery.sinks import Command, SinkFailed, sink_named
from turnchart.runtime.conversation.delivery.webhook import Webhook

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture
def runtime():
    with Runtime.open(":memory:", timezone="UTC", clock=lambda: NOON) as runtime:
        outreach = runtime.machine("outreach", "小美")
        outreach.send("enroll", {"features": ["follow_up"]}, at=NOON - timedelta(hours=1))
        outreach.send("follow_up", {"topic": "考试", "due": NOON}, at=NOON - timedelta(hours=1))
        runtime.tick()
        yield runtime


@contextmanager
def receiver(status, **headers):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()

        def log_message(self, *_arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", received
        finally:
            server.shutdown()


PREFIXED = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(PREFIXED, PREFIXED), (PREFIXED.rstrip("=") + "\n", PREFIXED), ("any 文字", "any 文字".encode())],
)
def test_the_standard_library_verifies_a_delivery(runtime, ours, theirs):
    with receiver(204) as (url, received):
        assert runtime.outbox.drain(Webhook(url, ours))
    ((body, headers),) = received
    assert "考试" in standardwebhooks.Webhook(theirs).verify(body, headers)["text"]
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(b"another").verify(body, headers)


def test_retry_after_is_read_as_seconds_or_a_date_and_is_capped(runtime):
    (delivery,) = runtime.outbox.lease()

    def asked(header):
        with receiver(429, retry_after=header) as (url, _), pytest.raises(SinkFailed, match="answered 429") as failure:
            Webhook(url, "secret")(delivery)
        return failure.value.retry_after

    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert asked("120") == timedelta(minutes=2)
    assert timedelta(minutes=55) < asked(in_an_hour) <= timedelta(hours=1)
    assert asked("9" * 40) == timedelta(days=1)
    assert [asked(each) for each in ("soon", "-5", "")] == [None] * 3


@pytest.mark.parametrize(("header", "least", "most"), [("3600", 3600, 3600), ("0", 4, 5)])
def test_a_delivery_waits_for_retry_after_and_never_less_than_its_back_off(runtime, header, least, most):
    with receiver(503, retry_after=header) as (url, _):
        assert runtime.outbox.drain(Webhook(url, "secret")) == []
    assert runtime.outbox.lease(at=NOON + timedelta(seconds=least - 1)) == []
    assert runtime.outbox.lease(at=NOON + timedelta(seconds=most))


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        (r"C:\bots\new\send.py \\nas\share", [r"C:\bots\new\send.py", r"\\nas\share"]),
        (r'"C:\Program Files\bot\" --log=D:\a#1', ["C:\\Program Files\\bot\\", r"--log=D:\a#1"]),
        pytest.param(
            r"my\ file 'a b' #c",
            ["my file", "a b", "#c"],
            marks=pytest.mark.skipif(sys.platform == "win32", reason="a POSIX shell's escapes"),
        ),
    ],
)
def test_a_command_keeps_a_windows_path(runtime, tmp_path, typed, arguments):
    script = tmp_path / "send.py"
    script.write_text("import json, sys\njson.dump(sys.argv[1:], open(__file__ + '.json', 'w'))")
    sink = sink_named(f'command:"{sys.executable}" "{script}" {typed}')
    assert isinstance(sink, Command) and runtime.outbox.drain(sink)
    assert json.loads((tmp_path / "send.py.json").read_text()) == arguments
