"""Log lines and metrics."""

import logging
from datetime import timedelta

import pytest
from operating import EVENING, check_in, enroll, execute, opened

from turnchart.runtime import InvalidEvent


def test_the_hook_hears_of_events_lateness_and_errors():
    heard = []
    with opened(":memory:", metrics=lambda *metric: heard.append(metric)) as runtime:
        machine = runtime.machine("checkin", "mei")
        machine.send("decline", id="1")
        machine.send("decline", id="1")
        with pytest.raises(InvalidEvent):
            machine.send("start", id="1")
        enroll(runtime, "lin")
        runtime.tick(EVENING + timedelta(seconds=90))
    refusal = {"machine": "checkin", "event": "decline", "source": "user", "outcome": "refused", "rule": "C3"}
    assert heard.count(("events", 1, refusal)) == 1
    assert ("duplicates", 1, {"machine": "checkin"}) in heard
    assert ("errors", 1, {"kind": "send", "error": "InvalidEvent"}) in heard
    assert ("timer_lateness_seconds", 90, {"machine": "outreach", "event": "evening"}) in heard
    kinds = [labels["kind"] for name, _, labels in heard if name == "transaction_seconds"]
    assert kinds == ["send", "send", "send_many", "tick"]


def test_a_broken_hook_fails_no_send_and_is_logged_once(caplog):
    with opened(":memory:", metrics=lambda *_: 1 / 0) as runtime:
        check_in(runtime, "mei")
    assert [record.message for record in caplog.records] == ["the metrics hook failed"]


def test_the_log_names_events_and_never_their_data(caplog):
    caplog.set_level(logging.DEBUG)
    with opened(":memory:") as runtime:
        check_in(runtime, "mei", text="my secret")
    assert "'mei' #2: checkin mood accepted, now following" in caplog.text
    assert "有点累" not in caplog.text
    assert "my secret" not in caplog.text


def test_a_damaged_snapshot_is_logged_without_what_it_holds(caplog):
    with opened(":memory:") as runtime:
        check_in(runtime, "mei")
        execute(runtime, "UPDATE instances SET body = replace(body, '2026', 'my secret') WHERE machine <> 'checkin'")
        check_in(runtime, "mei", 1)
    assert "cannot restore weekly_review of subject 'mei'" in caplog.text
    assert "my secret" not in caplog.text
