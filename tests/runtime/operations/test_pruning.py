"""`prune` leaves old words nowhere, and what it leaves still replays."""

import json
from datetime import timedelta

import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, Alarm, check_in, enroll, execute, on_disk, opened

from turnchart.runtime.operations import doctor, export, prune


def day(number):
    return MONDAY + timedelta(days=number)


def seqs(runtime, subject):
    return [entry.seq for entry in runtime.store.log(subject)]


def records(runtime, subject, *kinds):
    return [each for each in export(runtime, subject) if each["record"] in kinds]


def test_old_history_goes_and_the_rest_replays(db):
    with opened(db) as runtime:
        check_in(runtime, "idle")
        for number in range(3):
            check_in(runtime, "mei", number)
        states = [(each["state"], each["due"]) for each in records(runtime, "mei", "instance")]
        assert (prune(runtime, day(1), dry_run=True).entries, len(seqs(runtime, "mei"))) == (6, 9)
        assert prune(runtime, day(1)).entries == 6
        assert (seqs(runtime, "idle"), seqs(runtime, "mei")) == ([], [4, 5, 6, 7, 8, 9])
        assert prune(runtime, day(2)).entries == 3
        assert prune(runtime, day(2)).entries == 0
        assert [(each["state"], each["due"]) for each in records(runtime, "mei", "instance")] == states
        assert len(records(runtime, "mei", "checkpoint")) == 1
        check_in(runtime, "idle", 3)
        assert seqs(runtime, "idle") == [4, 5, 6]
        assert doctor(runtime, replay=True).ok


@pytest.mark.parametrize("status", ["done", "dead"])
def test_a_message_keeps_its_entry_only_while_it_waits(db, status):
    with opened(db) as runtime:
        enroll(runtime, "mei")
        runtime.tick(EVENING)
        assert "not settled" in prune(runtime, day(9)).deferred["mei"]
        assert (seqs(runtime, "mei"), len(records(runtime, "mei", "outbox"))) == ([2], 1)
        execute(runtime, "UPDATE outbox SET status = ?", status)
        prune(runtime, day(9))
        assert records(runtime, "mei", "event", "outbox") == []


def test_a_log_that_no_longer_replays_is_cut_all_the_same(db):
    with opened(db) as runtime:
        check_in(runtime, "mei", 0)
        check_in(runtime, "mei", 1)
        execute(runtime, "UPDATE log SET machine = 'since_renamed' WHERE seq = 2")
        assert (prune(runtime, day(1)).entries, seqs(runtime, "mei")) == (3, [4, 5, 6])
        check_in(runtime, "mei", 2)
        assert doctor(runtime, replay=True).ok
        assert prune(runtime, day(2)).entries == 3
        assert doctor(runtime, replay=True).ok


@pytest.mark.parametrize("later_day", [1, 100])
def test_old_words_leave_the_snapshots_the_checkpoint_and_the_files(db, later_day):
    with opened(db) as runtime:
        enroll(runtime, "mei")
        runtime.turn("mei", text="QUETZAL in a message")
        check_in(runtime, "mei", text="QUETZAL in a share " * 20)
        runtime.machine("outreach", "mei").send("clue", {"kind": "event", "text": "QUETZAL in a clue"})
        case = runtime.machine("negotiation", "mei", "sleep")
        case.send("open", {"kind": "checkin", "summary": "Sleep", "questions": ["How do you sleep?"]})
        for event, data in (("bring_up", {}), ("delivered", {}), ("answer", {"text": "QUETZAL in an answer"})):
            assert case.send(event, data).accepted
        assert case.state == "collected"
        runtime.tick(day(later_day) - timedelta(hours=8))
        execute(runtime, "UPDATE outbox SET status = 'done'")
        runtime.machine("outreach", "mei").send("clue", {"kind": "event", "text": "ZEBRA"}, at=day(later_day))
        assert on_disk(runtime, "QUETZAL")

        assert prune(runtime, day(later_day) - timedelta(hours=1)).deferred == {}
        assert "QUETZAL" not in json.dumps(list(export(runtime, "mei")))
        assert (on_disk(runtime, "QUETZAL"), on_disk(runtime, "ZEBRA")) == (False, True)
        assert doctor(runtime, now=day(later_day), replay=True).checks["replay"] == 0
        assert runtime.store.replay_start("mei").seq < seqs(runtime, "mei")[-1]


def test_an_open_case_keeps_its_answers(db):
    with opened(db) as runtime:
        case = runtime.machine("negotiation", "mei", "sleep")
        case.send("open", {"kind": "checkin", "summary": "Sleep", "questions": ["When?", "How long?"]})
        for event, data in (("bring_up", {}), ("delivered", {}), ("answer", {"text": "At ten"})):
            case.send(event, data)
        prune(runtime, day(9))
        assert case.data.answers == {"When?": "At ten"}


def test_an_event_that_arrives_during_a_prune_is_kept(db, monkeypatch):
    with opened(db) as runtime, opened(db, now=day(2)) as other:
        check_in(runtime, "mei", 0, text="QUETZAL")
        start = runtime.store.replay_start
        arriving = [lambda: check_in(other, "mei", 2, text="ZEBRA")]
        monkeypatch.setattr(runtime.store, "replay_start", lambda name: (arriving and arriving.pop()()) or start(name))
        prune(runtime, day(1))
        kept = json.dumps(records(runtime, "mei", "instance", "checkpoint"))
        assert ("QUETZAL" in kept, "ZEBRA" in kept, seqs(runtime, "mei")) == (False, True, [4, 5, 6])
        assert doctor(other, replay=True).ok


def test_the_command_fails_if_it_lacks_a_chart_whose_data_may_hold_words(db):
    with opened(db, machines=[Alarm]) as runtime:
        runtime.machine("alarm", "mei", "k").send("wind")
    assert "alarm" in turnchart("prune", "--db", db, "--before", day(1).isoformat(), code=1).out


def test_the_trace_of_a_pruned_subject_replays(tmp_path):
    db, trace = tmp_path / "agent.db", tmp_path / "mei.jsonl"
    with opened(db) as runtime:
        machine = runtime.machine("checkin", "mei")
        machine.send("start")
        machine.send("mood", {"word": "累"}, at=MONDAY + timedelta(minutes=2))
    report = turnchart("prune", "--db", db, "--before", "2026-03-02T10:01+08:00", "--compact", "--json").json
    assert report["entries"] == 1
    trace.write_text(turnchart("trace", "export", "mei", "--db", db).out)
    turnchart("replay", trace)
    turnchart("prune", "--db", db, code=2)
    assert "such as 30m" in turnchart("prune", "--db", db, "--older-than", "90", code=2).err
