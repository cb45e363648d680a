"""What the traces under tests/traces/note cannot show."""

from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnchart.machines.companion.policy import Policy
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.note import cadence
from turnchart.machines.note.data import LEVELS, STATES, Record
from turnchart.machines.note.priority import priority_of
from turnchart.runtime import Runtime

START = datetime(2026, 3, 2, 10, tzinfo=UTC)
TODAY = START.date()


@pytest.mark.parametrize(
    ("interval", "importance", "expected"),
    [(0, "low", 1), (2, "low", 3), (29, "high", 30), (30, "high", 60), (35, "low", 56), (31, "medium", 50)],
)
def test_a_helpful_review_lengthens(interval, importance, expected):
    assert cadence.lengthened(Record(interval_days=interval, importance=importance), Policy()) == expected


@pytest.mark.parametrize(
    ("interval", "failures", "expected"), [(10, 0, 7), (90, 0, 63), (1, 0, 1), (7, 1, 4), (0, 5, 1)]
)
def test_an_unhelpful_review_shortens(interval, failures, expected):
    assert cadence.shortened(Record(interval_days=interval, review_fail=failures), Policy()) == expected


@pytest.mark.parametrize(("overdue", "risk"), [(None, 0), (-5, 0.2), (0, 0.2), (15, 0.6), (30, 1), (31, 1)])
def test_risk_rises_evenly(overdue, risk):
    review = None if overdue is None else TODAY - timedelta(days=overdue)
    assert priority_of(Record(next_review=review), 0, TODAY, Policy()).parts["risk"] == pytest.approx(risk)


def test_priority_weighs_five_parts():
    note = Record(state="cold", importance="low", review_success=4, next_review=date(2026, 2, 15))
    expected = 0.35 * 0.5 + 0.25 * 0.6 + 0.20 / 3 + 0.10 * 1 + 0.10 * 0.7
    assert priority_of(note, 0.5, TODAY, Policy()).total == pytest.approx(expected)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(STATES), st.sampled_from(LEVELS), st.lists(st.integers(0, 400), min_size=1, max_size=5))
def test_decay_gives_one_result_however_often_it_runs(state, importance, days):
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        often, once = (runtime.machine("note", subject, "visa") for subject in ("often", "once"))
        for note in (often, once):
            note.send("create", {"title": "Visa", "state": state, "importance": importance}, at=START)
        last = START + timedelta(days=max(days))
        foreseen = cadence.decayed(once.data, once.state, last.date(), runtime.policy)
        for day in sorted(days):
            often.send("decay", at=START + timedelta(days=day))
        runtime.tick(last)
        assert (often.state, often.data) == (once.state, once.data)
        assert once.data.record(once.state) == foreseen


def test_a_deadline_follows_a_new_policy(tmp_path):
    with Runtime.open(tmp_path / "a.db", timezone="UTC") as runtime:
        runtime.machine("note", "mei", "visa").send("create", {"title": "Visa", "state": "hot"}, at=START)
    with Runtime.open(tmp_path / "a.db", timezone="UTC", policy=Policy(hot_days=10)) as runtime:
        runtime.tick(START + timedelta(days=9))
        assert runtime.machine("note", "mei", "visa").state == "hot"
        runtime.tick(START + timedelta(days=10))
        assert runtime.machine("note", "mei", "visa").state == "warm"


def test_a_recall_is_a_question_with_the_summary():
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        note = runtime.machine("note", "mei", "visa")
        note.send("create", {"title": "签证 {title}"}, at=START)
        [say] = note.send("offer", {"summary": "提前两个月。"}, at=START).effects
    assert say.proactive
    assert say.text == "你之前提过「签证 {title}」：提前两个月。想再聊聊吗？"


def test_a_secret_in_a_title_is_neither_logged_nor_echoed():
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        with pytest.raises(InvalidEvent, match="M9") as refused:
            runtime.machine("note", "mei", "wifi").send("create", {"title": "wifi password: hunter2x"})
        assert "hunter2x" not in str(refused.value)
        assert not list(runtime.store.log("mei"))
