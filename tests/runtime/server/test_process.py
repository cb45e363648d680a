"""The service as an operator runs it: on the real clock, stopped, killed, stuck, and several on one database."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from commands import turnchart, turnchart_process
from databases import postgres_fixture  # noqa: F401
from serving import Client, Server, file_a_change

MORNING = "2026-03-03T10:00+08:00"
SETTINGS = ("--timezone", "Asia/Shanghai", "--workspace", "{subject}", "--testing")


def eventually(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_it_fires_timers_refuses_the_future_and_stops_cleanly(tmp_path):
    never_quiet = '[policy]\nquiet_from = "00:00"\nquiet_until = "00:00"\n[worker]\ninterval = "0.05s"\n'
    (tmp_path / "turnchart.toml").write_text('timezone = "UTC"\n' + never_quiet)
    with Server(tmp_path) as server:
        assert server.url.startswith("http://127.0.0.1:") and server.get("health")["testing"] is False
        tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
        assert "in the future" in server.start("mei", "1", at=tomorrow, status=400)
        assert "in the future" in server.send("mei", "checkin", "start", at=tomorrow, status=400)
        assert "in the future" in server.post("outbox", "lease", at=tomorrow, status=400)
        assert "--testing" in server.ask("PUT", "clock", at=tomorrow, status=403)
        server.send("mei", "outreach", "enroll", data={"features": ["follow_up"]})
        server.send("mei", "outreach", "follow_up", data={"topic": "exam", "due": datetime.now(UTC).isoformat()})
        assert "exam" in eventually(lambda: server.post("outbox", "lease"))[0]["text"]

        environment = os.environ | {"TURNCHART_TOKEN": "x"}
        taken = turnchart_process("serve", "--port", server.port, code=2, cwd=tmp_path, env=environment)
        assert "cannot listen" in taken.err
        server.process.terminate()
        assert server.process.wait(120) == 0


def test_it_needs_a_token_even_on_loopback(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for token in ("", " ", "two words"):
        monkeypatch.setenv("TURNCHART_TOKEN", token)
        assert "TURNCHART_TOKEN" in turnchart("serve", "--port", "0", code=2).err
    assert list(tmp_path.iterdir()) == []


def test_its_document_names_nothing_of_a_pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    document = turnchart("serve", "--openapi", "--packs", "none").out
    assert "/v1/subjects/{subject}/turns" in json.loads(document)["paths"]
    assert not re.search(r"(?i)negotiat|check-?in|crisis|quiet|outreach|expert|\bzh\b", document)
    assert list(tmp_path.iterdir()) == []


FRAGILE = '''
from statemachine import State
from turnchart.machines import Chart, action, host_event, stay

print("noise, ahead of the address")

@host_event("drop")
class Drop:
    """Drop it."""

class Vase(Chart):
    machine = "vase"
    accepts = (Drop,)
    whole = State(initial=True)
    drop = stay(whole, on="shatter")

    @action()
    def shatter(self):
        raise KeyError("shards")
'''


def test_a_chart_that_fails_gets_500_as_json_and_the_service_ends_with_its_parent(tmp_path):
    (tmp_path / "vase.py").write_text(FRAGILE)
    with Server(tmp_path, "--packs", "none", "--machines", "vase.py") as server:
        assert "shards" in server.send("mei", "vase", "drop", status=500)
        assert server.get("health")["machines"] == ["vase"]
        assert set(server.start("mei", "1", text="hi")) == {"id", "subject", "duplicate", "prompt", "tools", "reading"}
        server.process.stdin.close()
        assert server.process.wait(120) == 0
        server.process.stdin = None


def test_a_subject_whose_files_are_locked_delays_no_other(server, folder):
    fcntl = pytest.importorskip("fcntl")
    file_a_change(folder / "agents/slow")
    held = os.open(folder / "agents/slow", os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    clients = [Client(server.port) for _ in range(60)]
    with ThreadPoolExecutor(len(clients)) as threads:
        try:
            waiting = [threads.submit(each.start, "slow", "1") for each in clients]
            eventually(lambda: all(each.connection.sock for each in clients))
            server.start("quick", "1")
            assert server.step("quick", "1", "calls", tool="checkin_start")["accepted"]
            assert not any(each.done() for each in waiting)
        finally:
            os.close(held)
    assert [each.result()["duplicate"] for each in waiting].count(False) == 1


def conversation(subject):
    """Each call of a proposal, a yes and an evening's opener. It is sent each call's answer."""
    yield lambda server: server.send(subject, "outreach", "enroll", id="enrol")
    yield lambda server: server.start(subject, "1", text="Here is my breakfast")
    bubbles = (yield lambda server: server.step(subject, "1", "finish"))["outgoing"]
    assert [each["intent"] for each in bubbles] == ["separator", "opener"]
    yield lambda server: server.step(subject, "1", "delivered", ids=[bubbles[0]["id"]])
    yield lambda server: server.step(subject, "1", "delivered", ids=[bubbles[1]["id"]])
    yield lambda server: server.start(subject, "2", text="Fine by me")
    agreed = yield lambda server: server.step(subject, "2", "calls", tool="negotiation_agree")
    assert agreed["accepted"], agreed["reason"]
    bubbles = (yield lambda server: server.step(subject, "2", "finish"))["outgoing"]
    assert [each["intent"] for each in bubbles] == ["acknowledge"]
    yield lambda server: server.step(subject, "2", "delivered")


def play(folder, subject):
    """Yields each call, and must be sent its answer."""
    file_a_change(folder / subject)
    yield from conversation(subject)
    assert (folder / subject / "PLAN.md").read_text() == "- Daily steps: 8,000\n"


def history(server, subject):
    events = (each for each in server.get("subjects", subject, "export") if each["record"] == "event")
    return [(e["machine"], e["event"], e["accepted"], e["state"], [x["type"] for x in e["effects"]]) for e in events]


def run(calls, make):
    answer = None
    while True:
        try:
            call = calls.send(answer)
        except StopIteration:
            return
        answer = make(call)


def test_a_kill_between_any_two_calls_changes_nothing(tmp_path):
    """Each call is made, the server is killed, and the call is made again as if its answer had been lost."""
    servers = []

    def restart():
        servers.append(Server(tmp_path, *SETTINGS))
        servers[-1].clock(f"2026-03-03T10:{len(servers):02}+08:00")

    def with_a_kill(call):
        call(servers[-1])
        servers[-1].kill()
        restart()
        return call(servers[-1])

    restart()
    try:
        run(play(tmp_path, "calm"), lambda call: call(servers[0]))
        run(play(tmp_path, "mei"), with_a_kill)
        assert history(servers[-1], "mei") == history(servers[-1], "calm")
        with_a_kill(lambda server: server.clock("2026-03-03T21:30+08:00"))
        (lost,) = servers[-1].post("outbox", "lease", subject="mei")
        with_a_kill(lambda server: server.clock("2026-03-03T21:32+08:00"))
        assert [each["id"] for each in servers[-1].post("outbox", "lease", subject="mei")] == [lost["id"]]
        assert with_a_kill(lambda server: server.post("outbox", lost["id"], "ack"))["status"] == "done"
    finally:
        servers[-1].kill()


def test_servers_that_share_postgresql_count_each_call_once(tmp_path, postgres):
    flags = ("--db", postgres.new_database(), *SETTINGS)
    subjects, minutes = [f"user{n}" for n in range(3)], iter(range(1, 60))
    with Server(tmp_path, *flags) as first, Server(tmp_path, *flags) as second, ThreadPoolExecutor(2) as threads:

        def on_both(call):
            return list(threads.map(call, (first, second)))

        def a_minute_later(call):
            # The two clocks differ by as long as it took to set them, and no user replies faster than that.
            now = f"2026-03-03T10:{next(minutes):02}+08:00"
            on_both(lambda server: server.clock(now))
            return on_both(call)[1]

        on_both(lambda server: server.clock(MORNING))
        run(play(tmp_path, "calm"), lambda call: call(first))
        for subject in subjects:
            run(play(tmp_path, subject), a_minute_later)
            assert history(second, subject) == history(first, "calm")
        on_both(lambda server: server.clock("2026-03-03T21:30+08:00"))
        leased = [each["subject"] for some in on_both(lambda server: server.post("outbox", "lease")) for each in some]
        assert sorted(leased) == ["calm", *subjects]
