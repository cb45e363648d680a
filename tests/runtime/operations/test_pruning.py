"""`prune` changes no state, and what it leaves still replays."""

from datetime import timedelta

from commands import turnchart
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, check_in, enroll, execute, opened

from turnchart.runtime.operations import doctor, export, prune


def day(number):
    return MONDAY + timedelta(days=number)


def seqs(runtime, subject):
    return [entry.seq for entry in runtime.store.log(subject)]


def records(runtime, subject, *kinds):
    return [each for each in export(runtime, subject) if each["record"] in kinds]


def test_old_history_goes_and_the_state_stays(db):
    with opened(db) as runtime:
        check_in(runtime, "idle")
        for number in range(3):
            check_in(runtime, "mei", number)
        state = records(runtime, "mei", "subject", "instance")
        assert (prune(runtime, day(1), dry_run=True).entries, len(seqs(runtime, "mei"))) == (6, 9)
        assert prune(runtime, day(1)).entries == 6
        assert (seqs(runtime, "idle"), seqs(runtime, "mei")) == ([], [4, 5, 6, 7, 8, 9])
        assert prune(runtime, day(2)).entries == 3
        assert prune(runtime, day(2)).entries == 0
        assert records(runtime, "mei", "subject", "instance") == state
        assert len(records(runtime, "mei", "checkpoint")) == 1
        check_in(runtime, "idle", 3)
        assert seqs(runtime, "idle") == [4, 5, 6]
        assert doctor(runtime, replay=True).ok


def test_an_undelivered_message_keeps_its_entry(db):
    with opened(db) as runtime:
        enroll(runtime, "mei")
        runtime.tick(EVENING)
        prune(runtime, day(9))
        assert (seqs(runtime, "mei"), len(records(runtime, "mei", "outbox"))) == ([2], 1)
        execute(runtime, "UPDATE outbox SET status = 'done'")
        prune(runtime, day(9))
        assert records(runtime, "mei", "event", "outbox") == []


def test_a_log_that_no_longer_replays_is_cut_only_at_a_state_that_was_stored(db):
    with opened(db) as runtime:
        check_in(runtime, "mei", 0)
        check_in(runtime, "mei", 1)
        execute(runtime, "UPDATE log SET machine = 'since_renamed' WHERE seq = 2")
        first = prune(runtime, day(1))
        assert (first.entries, list(first.deferred)) == (0, ["mei"])
        check_in(runtime, "mei", 2)
        assert prune(runtime, day(2)).entries == 6
        assert doctor(runtime, replay=True).ok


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
