import sqlite3

import pytest
from commands import ROOT, turnchart


@pytest.fixture(autouse=True)
def mei(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for event, data in [("start", "{}"), ("mood", '{"word": "\\u001b[31m累"}'), ("start", "{}")]:
        at = "2026-03-02T10:00+08:00"
        turnchart(
            "send", "checkin", event, "--subject", "mei", "--data", data, "--at", at, "--timezone", "Asia/Shanghai"
        )


def test_it_shows_states_timers_and_why_an_event_was_refused_in_the_subjects_zone():
    shown = turnchart("show", "mei", "--timezone", "UTC").out
    assert "following" in shown
    assert "Mon 2026-03-02 22:00  checkin  no_reply" in shown
    assert "refused: C1 a check-in is already under way" in shown
    assert "\x1b" not in shown


def test_limit_keeps_the_latest_events():
    events = turnchart("show", "mei", "--limit", 2, "--json").json["events"]
    assert [(each["event"], each["accepted"]) for each in events] == [("mood", True), ("start", False)]


def test_an_unknown_subject_or_database_is_named():
    assert "Did you mean 'mei'?" in turnchart("show", "mie", code=2).err
    assert "other.db: no such file" in turnchart("show", "mei", "--db", "other.db", code=2).err


def test_a_damaged_instance_or_an_unloaded_chart_hides_no_other():
    laundry = ("--machines", ROOT / "examples/laundry.py")
    turnchart("send", "laundry", "load", "--subject", "mei", "--at", "2026-03-02T12:00Z", "--timezone", "UTC", *laundry)
    with sqlite3.connect("turnchart.db") as db:
        db.execute("UPDATE instances SET body = '{' WHERE machine = 'checkin'")
    db.close()
    shown = turnchart("show", "mei").out
    assert "cannot restore checkin" in shown
    assert "washing (load its chart with --machines" in shown
    assert "idle, weekly" in shown
