import base64
import hashlib
import hmac
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from chatting import Chat
from commands import COMMAND, turnchart, turnchart_process

from turnchart.runtime import Outbox, Pace, Retries, Runtime, StoreError, Worker
from turnchart.runtime.conversation.delivery.sinks import Command, File, SinkFailed
from turnchart.runtime.conversation.delivery.webhook import Webhook

NEVER_QUIET = {"quiet_from": "00:00", "quiet_until": "00:00"}
QUICK = ["--interval", "0.05s", "--backoff", "0.05s"]


@pytest.fixture
def runtime(tmp_path, monkeypatch):
    """On the real clock, in a folder whose turnchart.toml names the same database."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "turnchart.toml").write_text(
        'timezone = "UTC"\n[policy]\nquiet_from = "00:00"\nquiet_until = "00:00"\n'
    )
    with Runtime.open("turnchart.db", timezone="UTC", policy=NEVER_QUIET) as runtime:
        yield runtime


def promise(runtime, *subjects):
    for subject in subjects:
        outreach = runtime.machine("outreach", subject)
        due = datetime.now(UTC) - timedelta(minutes=1)
        before = due - timedelta(minutes=1)
        outreach.send("enroll", {"features": ["follow_up"]}, at=before)
        assert outreach.send("follow_up", {"topic": f"plans of {subject}", "due": due}, at=before).accepted


def eventually(holds):
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def statuses(runtime):
    return {each.subject: each.status for each in runtime.outbox.rows()}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@contextmanager
def process(*arguments, **environment):
    command = [*COMMAND, "worker", *QUICK, *arguments]
    with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.PIPE, text=True) as worker:
        try:
            yield worker
        finally:
            worker.kill()


@contextmanager
def running(worker):
    thread = threading.Thread(target=worker.run)
    thread.start()
    try:
        yield
    finally:
        worker.stop()
        thread.join()


@contextmanager
def receiver(script):
    """A webhook that answers with each status of `script` in turn, where None hangs."""
    received, over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
            if (status := script[min(len(received), len(script)) - 1]) is None:
                over.wait()
                return
            self.send_response(status)
            self.send_header("location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/token-in-path", received
        finally:
            over.set()
            server.shutdown()


SINK = """
import json, os, time
def send(delivery):
    with open("sent", "a") as file:
        print(json.dumps(delivery.to_dict()), file=file)
    while not os.path.exists("go"):
        time.sleep(0.01)
"""


def test_a_worker_killed_between_sending_and_acknowledging_resends_under_the_same_id(runtime, tmp_path):
    (tmp_path / "bot.py").write_text(SINK)
    promise(runtime, "mei")
    with process("--to", "python:bot:send", "--lease", "3s") as worker:
        eventually(lambda: lines(tmp_path / "sent"))
        worker.kill()
    assert statuses(runtime) == {"mei": "pending"}
    (tmp_path / "go").touch()
    with process("--to", "python:bot:send"):
        eventually(lambda: statuses(runtime) == {"mei": "done"})
    sent = lines(tmp_path / "sent")
    assert len(sent) >= 2 and len({(each["id"], each["text"]) for each in sent}) == 1


def test_sigterm_lets_what_is_in_flight_land_and_exits_0(runtime, tmp_path):
    (tmp_path / "bot.py").write_text(SINK)
    promise(runtime, "mei")
    with process("--to", "python:bot:send") as worker:
        eventually(lambda: lines(tmp_path / "sent"))
        worker.send_signal(signal.SIGTERM)
        with pytest.raises(subprocess.TimeoutExpired):
            worker.wait(0.3)
        (tmp_path / "go").touch()
        assert (worker.wait(60), worker.stderr.read()) == (0, "")
    assert statuses(runtime) == {"mei": "done"}


def test_a_webhook_that_fails_hangs_redirects_and_recovers_is_survived(runtime):
    promise(runtime, "mei")
    secret = "whsec_" + base64.b64encode(b"sixteen byte key").decode()
    with (
        receiver([500, None, 302, 204]) as (url, received),
        process("--to", url, "--timeout", "1s", TURNCHART_WEBHOOK_SECRET=secret) as worker,
    ):
        eventually(lambda: statuses(runtime) == {"mei": "done"})
        worker.terminate()
        complaints = worker.stderr.read()
    assert len(received) >= 4 and len({headers["webhook-id"] for headers, _ in received}) == 1
    for headers, body in received:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        digest = hmac.new(b"sixteen byte key", signed, hashlib.sha256).digest()
        assert headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()
        assert "plans of mei" in json.loads(body)["text"]
    assert "answered 500" in complaints and "token-in-path" not in complaints and "plans of" not in complaints


def test_a_webhook_that_answers_410_makes_a_dead_letter_at_once(runtime):
    promise(runtime, "mei")
    with receiver([410]) as (url, _):
        Worker(runtime.outbox, Webhook(url, "secret")).run_once()
    assert statuses(runtime) == {"mei": "dead"}


def test_a_sink_that_hangs_for_one_subject_delays_no_other(runtime):
    promise(runtime, "ann")
    hanging, over = threading.Event(), threading.Event()

    def sink(delivery):
        if delivery.subject == "ann":
            hanging.set()
            over.wait()

    with running(Worker(Outbox(runtime, Retries(lease="20m")), sink, Pace(interval="0.02s", timeout="10m"))):
        try:
            assert hanging.wait(60)
            promise(runtime, "bo")
            eventually(lambda: statuses(runtime) == {"ann": "pending", "bo": "done"})
        finally:
            over.set()
    assert statuses(runtime) == {"ann": "done", "bo": "done"}


def test_a_callable_that_never_returns_is_given_up_on(runtime):
    promise(runtime, "mei")
    over = threading.Event()
    Worker(runtime.outbox, lambda _: over.wait(), Pace(timeout="0.1s")).run_once()
    over.set()
    assert [(each.status, each.note) for each in runtime.outbox.rows()] == [("pending", "no answer in 0.1s")]


def test_two_workers_share_the_work_and_keep_each_subjects_order(tmp_path):
    sent, subjects = [], [f"user{n}" for n in range(8)]

    async def sink(delivery):
        sent.append((delivery.subject, delivery.effect.intent))

    with Chat(tmp_path / "a.db") as chat, Chat(tmp_path / "a.db") as other:
        cases = [chat.case(subject=subject) for subject in subjects]
        chat.evening(*subjects)
        other.now = chat.now
        workers = [Worker(Outbox(c.runtime, channels=["message"]), sink, Pace(concurrency=2)) for c in (chat, other)]
        with running(workers[0]), running(workers[1]):
            eventually(lambda: all(case.state == "raised" for case in cases))
    for subject in subjects:
        assert [intent for who, intent in sent if who == subject] == ["reminder", "separator", "opener"]


def test_the_worker_outlasts_a_database_that_is_away(runtime, monkeypatch, caplog):
    promise(runtime, "mei")
    writing, outages = runtime.store.writing, iter(range(4))

    def unreliable():
        if next(outages, None) is not None:
            raise StoreError("the server is restarting")
        return writing()

    monkeypatch.setattr(runtime.store, "writing", unreliable)
    with running(Worker(runtime.outbox, lambda _: None, Pace(interval="0.02s"))):
        eventually(lambda: statuses(runtime) == {"mei": "done"})
    assert "restarting" in caplog.text


def test_once_prints_a_line_of_json_for_each(runtime):
    promise(runtime, "mei")
    sent = turnchart_process("worker", "--once").json
    assert (sent["version"], sent["subject"], sent["effect"]["intent"]) == (1, "mei", "follow_up")


def test_a_worker_whose_reader_has_gone_stops_and_loses_nothing(runtime):
    promise(runtime, "mei")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "worker"], stdout=writing, stderr=subprocess.PIPE, text=True, timeout=120)
    os.close(writing)
    assert done.returncode and "has gone" in done.stderr and statuses(runtime) == {"mei": "pending"}


def test_a_file_is_private_and_survives_a_torn_line(runtime, tmp_path):
    promise(runtime, "ann")
    Worker(runtime.outbox, File("out")).run_once()
    with open("out", "a") as file:
        file.write('{"torn')
    promise(runtime, "bo")
    Worker(runtime.outbox, File("out")).run_once()
    assert json.loads((tmp_path / "out").read_text().splitlines()[2])["subject"] == "bo"
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600


def test_a_command_gets_json_and_no_shell_and_its_failure_is_kept(runtime, tmp_path):
    promise(runtime, "mei")
    script = "import sys; open('got', 'w').write(sys.argv[1] + sys.stdin.read()); sys.exit('no such chat')"
    turnchart_process("worker", "--once", "--to", f"command:{shlex.join([sys.executable, '-c', script])} $HOME", code=1)
    assert (tmp_path / "got").read_text().startswith('$HOME{"version":1')
    (row,) = runtime.outbox.rows()
    assert row.note.endswith("exited with 1: no such chat")
    with pytest.raises(SinkFailed, match="did not finish"):
        Command([sys.executable, "-c", "import time; time.sleep(60)"], timeout=0.1)(row)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--to", "pigeon"], "unknown destination"),
        (["--to", "file:missing/out"], "a folder that exists"),
        (["--to", "command:no-such-program"], "no such program"),
        (["--to", "python:json:nothing"], "cannot load"),
        (["--to", "http://127.0.0.1/"], "TURNCHART_WEBHOOK_SECRET"),
        (["--timeout", "2m"], "shorter than the lease"),
        (["--interval", "5"], "interval: '5' is not a duration"),
    ],
)
def test_a_bad_setting_stops_it_before_anything_is_sent(runtime, arguments, error):
    assert error in turnchart("worker", "--once", *arguments, code=2).err
