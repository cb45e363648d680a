"""Scheduled recall runs on the timer index and the outbox, and keeps out of the deliveries' way."""

import json
import shutil
import threading
import time
from contextlib import suppress
from datetime import timedelta

import pytest
from archives import SAMPLE
from statemachine import State

from turnchart.machines import Chart, action, host_event
from turnchart.runtime import Runtime
from turnchart.runtime.conversation.delivery import Outbox, Retries
from turnchart.runtime.conversation.delivery.worker import Pace, Worker, due_work
from turnchart.runtime.notes import run_schedules, worker
from turnchart.runtime.operations import forget
from turnchart.store.sql import Transaction
from turnchart.store.workspace.folder import Folder

TWO_AT_SIX = {"cron": "0 18 * * *", "max_items": 2, "max_total_per_day": 0, "dedupe_by": "title"}


class Killed(BaseException):
    """Nothing in the product catches it, and an open transaction is undone as it is by a kill."""


def survives(writes, runtime, now):
    def dying(write):
        def counted(*arguments, **options):
            nonlocal writes
            if (writes := writes - 1) < 0:
                raise Killed
            return write(*arguments, **options)

        return counted

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for owner, name in ((Transaction, "write"), (Transaction, "update_queued"), (Folder, "save")):
            patch.setattr(owner, name, dying(getattr(owner, name)))
        run_schedules(runtime, now)
    return writes >= 0


def enrolled(home, time="03-02T17:00"):
    home.at(time).runtime.machine("outreach", "mei").send("enroll", {"features": []})
    home.schedules(TWO_AT_SIX)
    run_schedules(home.runtime)
    return home


def recalls(runtime):
    return sorted((row.subject, row.key) for row in runtime.outbox.rows() if row.payload.get("intent") == "recall")


def test_the_next_round_is_a_timer_at_the_schedules_time_or_at_midnight(home):
    for time_now, due in (("03-02T17:00", "03-02T18:00"), ("03-02T18:00", "03-03T00:00")):
        run_schedules(enrolled(home, time_now).runtime)
        with home.runtime.view("mei") as view:
            assert view.instance("recall_schedule").timers == {"round_due": home.at(due).now}
    assert not (home.cold / "schedule-state.json").exists()


def test_a_timer_that_a_send_fired_still_gets_its_round_and_the_host_never_sees_it(home):
    enrolled(home).at("03-02T18:00").runtime.machine("note", "mei", "old-router").send("seen")
    assert home.runtime.outbox.lease() == []
    assert [result.event for result in due_work(home.runtime)] == ["offer"]
    assert [row.channel for row in home.runtime.outbox.rows(statuses=["pending"])] == ["message"]


def test_an_edited_schedule_is_followed_within_a_minute(home):
    enrolled(home).schedules({"cron": "5 17 * * *"})
    assert [len(run_schedules(home.at(f"03-02T17:0{minute}").runtime)) for minute in (4, 5, 6)] == [0, 1, 0]


def test_an_empty_archive_adds_no_subject(home):
    for note in home.cold.glob("*.md"):
        note.unlink()
    assert run_schedules(home.runtime) == list(home.runtime.store.subjects()) == []


def test_a_refused_time_is_not_tried_again_by_a_new_process(home):
    enrolled(home).at("03-02T17:45").runtime.machine("outreach", "mei").send("message")
    for time_now in ("03-02T18:00", "03-02T18:30"):
        home.restart()
        assert not any(result.accepted for result in run_schedules(home.at(time_now).runtime))
    assert home.events().count("offer") == 1


@pytest.mark.parametrize("mode", ["message", "file"])
def test_a_kill_at_any_write_neither_repeats_nor_loses_an_offer(home, tmp_path, mode):
    home.add("second")
    home.bridge(mode, maxCandidates=2, maxDeliveriesPerDay=0)
    enrolled(home).at("03-02T18:00").runtime.close()
    copy, kills = tmp_path.with_name(f"{tmp_path.name}-killed"), 0
    while True:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(tmp_path, copy)
        db, root = copy / "agent.db", copy / "workspace"
        with Runtime.open(db, timezone="Asia/Shanghai", workspace=root) as runtime:
            survived = survives(kills, runtime, home.now)
        with Runtime.open(db, timezone="Asia/Shanghai", workspace=root) as runtime:
            run_schedules(runtime, home.now + timedelta(minutes=1))
            offered = [key for _, key in recalls(runtime)]
            assert len(runtime.machine("recall_schedule", "mei").data.offers) == 2
        if mode == "file":
            lines = (root / "memory/deliveries.log").read_text("utf-8").splitlines()
            offered = sorted(json.loads(line)["path"].removesuffix(".md") for line in lines)
        assert offered == ["second", "visa-renewal"], kills
        if survived:
            break
        kills += 1
    assert kills > 8
    home.open()


@pytest.fixture
def many(home, tmp_path):
    """Six subjects, each with a workspace."""
    home.at("03-02T17:00")
    options = {"timezone": "Asia/Shanghai", "workspace": tmp_path / "{subject}", "clock": lambda: home.now}
    with Runtime.open(tmp_path / "many.db", **options) as runtime:
        for subject in "abcdef":
            (tmp_path / subject).mkdir()
            runtime.machine("outreach", subject).send("enroll", {"features": []})
        yield runtime


def test_an_idle_worker_visits_a_few_workspaces_a_minute_and_misses_no_timer(home, many, tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "CHECKED_A_MINUTE", 2)
    list(due_work(many))
    for subject in "abcdef":
        shutil.copytree(SAMPLE / "memory", tmp_path / subject / "memory")
    read, visits = Folder.read, []
    monkeypatch.setattr(
        Folder, "read", lambda f, n: visits[-1].add(f.root.relative_to(tmp_path).parts[0]) or read(f, n)
    )
    for time_now in ("17:00:30", "17:01", "17:02", "17:03", "17:04", "20:59", "21:00"):
        visits.append(set())
        home.at(f"03-02T{time_now}")
        list(due_work(many))
    assert visits[:5] == [set(), set("ab"), set("cd"), set("ef"), set("ab")]
    assert recalls(many) == [(subject, "visa-renewal") for subject in "abcdef"]


def test_upkeep_that_waits_for_one_archive_delays_no_delivery(home, many, tmp_path):
    shutil.copytree(SAMPLE / "memory", tmp_path / "a/memory")
    many.machine("note", "b", "visa").send("create", {"title": "Visa"})
    sent = []
    working = Worker(Outbox(many, Retries(lease="2s")), sent.append, Pace(interval="0.02s", timeout="1s"))
    with Folder(tmp_path / "a").locked():
        (thread := threading.Thread(target=working.run)).start()
        try:
            time.sleep(0.1)
            many.machine("note", "b", "visa").send("offer")
            deadline = time.monotonic() + 30
            while not many.outbox.rows(subject="b", statuses=["done"]) and time.monotonic() < deadline:
                time.sleep(0.01)
            assert [each.subject for each in sent] == ["b"] and not many.machine("note", "a", "visa-renewal").data.title
        finally:
            working.stop()
    thread.join(30)
    assert len(sent) == 1 and not thread.is_alive()


@host_event("nudge", proactive=True)
class Nudge: ...


@host_event("heard")
class Heard: ...


class Nudger(Chart):
    machine = "nudger"
    accepts = (Nudge, Heard)
    wording = {"zh": {"hello": {"text": "你好"}}, "en": {"hello": {"text": "Hello"}}}
    idle = State(initial=True)
    asked = State()
    nudge = idle.to(asked, on="greet")
    heard = asked.to(idle)

    @action("say:hello")
    def greet(self):
        self.say("hello", receipt=Heard)


def test_a_receipt_that_waits_past_its_lease_causes_no_resend(home, tmp_path):
    def until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    options = {"timezone": "Asia/Shanghai", "workspace": home.root, "clock": lambda: home.now, "machines": [Nudger]}
    with Runtime.open(tmp_path / "other.db", **options) as runtime:
        (nudger := runtime.machine("nudger", "mei")).send("nudge")
        working = Worker(runtime.outbox, (sent := []).append, Pace(interval="0.02s"))
        try:
            with Folder(home.root).locked():
                (thread := threading.Thread(target=working.run)).start()
                until(lambda: working._acking)
                home.now += timedelta(minutes=2)
                until(lambda: runtime.outbox.rows()[0].attempt == 2)
            until(lambda: nudger.state == "idle")
        finally:
            working.stop()
            thread.join(30)
        assert (len(sent), runtime.outbox.rows()[0].status) == (1, "done")


def test_after_forget_the_workspace_brings_no_recall_back(home):
    forget(enrolled(home).runtime, "mei")
    for time_now in ("03-02T18:00", "03-03T18:00"):
        home.restart()
        assert list(due_work(home.at(time_now).runtime)) == []
    assert list(home.runtime.store.subjects()) == []


def test_a_forgotten_subject_who_writes_again_is_offered_nothing_but_others_are(home, many, tmp_path):
    for subject in "ab":
        shutil.copytree(SAMPLE / "memory", tmp_path / subject / "memory")
    list(due_work(many))
    forget(many, "a")
    many.machine("outreach", "a").send("message")
    home.at("03-02T21:00")
    list(due_work(many))
    assert recalls(many) == [("b", "visa-renewal")]
