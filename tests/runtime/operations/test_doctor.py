"""Each thing that `doctor` should find, and that it finds nothing else."""

from datetime import timedelta

import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, Alarm, check_in, enroll, execute, opened

from turnchart.runtime.operations import doctor, export


def failing(health):
    return [check for check, count in health.checks.items() if count]


def test_timers_and_messages_are_overdue_only_after_the_grace(db):
    late = EVENING + timedelta(minutes=11)
    with opened(db) as runtime:
        check_in(runtime, "lin")
        enroll(runtime, "mei")
        before = list(export(runtime, "mei"))
        assert doctor(runtime, now=EVENING + timedelta(minutes=9), replay=True).ok
        assert failing(doctor(runtime, now=late)) == ["timers"]
        assert list(export(runtime, "mei")) == before
        runtime.tick(EVENING)
        assert doctor(runtime, now=EVENING, replay=True).ok
        assert failing(doctor(runtime, now=late)) == ["outbox"]


@pytest.mark.parametrize(
    ("damage", "checks", "words"),
    [
        ("DELETE FROM log WHERE seq = 2", ["integrity", "replay"], "missing from its log"),
        ("DELETE FROM log WHERE seq = 1", ["integrity", "replay"], "missing from its log"),
        ("DELETE FROM log", ["integrity", "replay"], "missing from its log"),
        ("UPDATE instances SET body = replace(body, 'idle', 'lazy')", ["snapshots"], "unknown state 'lazy'"),
        ("UPDATE instances SET body = replace(body, '有点累', '开心')", ["replay"], "checkin"),
        ("UPDATE subjects SET next_due = NULL", ["timers"], "would not fire"),
        ("UPDATE outbox SET status = 'dead', note = 'HTTP 500'", ["outbox"], "HTTP 500"),
    ],
)
def test_damage_is_found_and_named(db, damage, checks, words):
    with opened(db, machines=[Alarm]) as runtime:
        check_in(runtime, "mei")
        for key, seconds in (("rings", 0), ("waits", 60)):
            runtime.machine("alarm", "mei", key).send("wind", {"seconds": seconds})
        assert doctor(runtime, replay=True).ok
        execute(runtime, damage)
        health = doctor(runtime, replay=True)
    assert failing(health) == checks
    assert health.findings[0].subject == "mei"
    assert words in health.findings[0].problem


def test_it_says_why_a_timer_fails_and_which_chart_is_missing(db):
    with opened(db, machines=[Alarm]) as runtime:
        runtime.machine("alarm", "mei", "k").send("wind", {"fault": "the cause"})
        (finding,) = doctor(runtime, now=MONDAY + timedelta(minutes=2)).findings
        assert "KeyError: 'the cause'" in finding.problem
    with opened(db, read_only=True) as runtime:
        (finding,) = doctor(runtime).findings
        assert "'alarm' is not loaded" in finding.problem


def test_the_command_fails_on_a_stuck_case_an_open_file_or_a_torn_page(tmp_path):
    db = tmp_path / "agent.db"
    with opened(db) as runtime:
        check_in(runtime, "mei")
        with runtime.store.reading() as transaction:
            (page,) = transaction.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'conversation'").fetchone()
    turnchart("doctor", "--db", db)

    (tmp_path / "mei").mkdir()
    (tmp_path / "mei/PLAN-CHANGE-INTERVENTION.md").write_bytes(b"\x80\x00\xff")
    db.chmod(0o644)
    report = turnchart("doctor", "--db", db, "--workspace", tmp_path / "{subject}", "--json", code=1).json
    assert {each["check"] for each in report["findings"]} == {"privacy", "cases"}

    with db.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "FAIL  integrity" in turnchart("doctor", "--db", db, code=1).out


def test_cases_are_judged_as_of_the_moment_given():
    with opened(":memory:") as runtime:
        case = runtime.machine("negotiation", "mei", "dinner")
        case.send("open", {"kind": "plan-change", "summary": "less rice", "changes": {"rice": "100g"}})
        case.send("bring_up")
        assert case.send("delivered").state == "raised"
        assert doctor(runtime).checks["cases"] == 0
        assert doctor(runtime, now=MONDAY + timedelta(days=2)).checks["cases"] == 1


@pytest.mark.parametrize(
    ("versions", "warned"),
    [("3.37.0 3.44.5 3.45.1 3.50.6 3.51.2", True), ("3.44.6 3.50.7 3.51.3 3.53.0", False)],
)
def test_a_sqlite_with_the_wal_reset_bug_is_warned_of_and_fails_nothing(tmp_path, monkeypatch, versions, warned):
    opened(tmp_path / "agent.db").close()
    for version in versions.split():
        monkeypatch.setattr("sqlite3.sqlite_version_info", tuple(map(int, version.split("."))))
        assert ("WAL-reset" in turnchart("doctor", "--db", tmp_path / "agent.db").out) == warned
