"""Values are merged only where the code was not seen to tell them apart."""

import operator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random

import pytest
from commands import turnchart
from variant_charts import ROOT, variant

from turnchart.runtime.testing.verification.uses import Clock, Use
from turnchart.runtime.testing.verification.watched import watched

DESK = ROOT / "tests" / "data" / "charts" / "desk.py"
NOW = datetime(2026, 3, 4, 10, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
ORDERINGS = (operator.lt, operator.le, operator.gt, operator.ge)
ABOUT_A_TIME = {
    "age": lambda at, op: op(NOW - at, 4 * HOUR),
    "age, backwards": lambda at, op: op(at - NOW, -4 * HOUR),
    "end": lambda at, op: op(NOW, at + 4 * HOUR),
    "window": lambda at, op: op(at, NOW - 4 * HOUR),
    "seconds": lambda at, op: op((NOW - at).total_seconds(), 7200),
    "whole days": lambda at, op: op((NOW - at).days, 1),
}
ABOUT_A_DAY = {
    "age": lambda day, op: op((NOW.date() - day).days, 3),
    "end": lambda day, op: op(day + 3 * DAY, NOW.date()),
    "window": lambda day, op: op(NOW.date() - 3 * DAY, day),
}


def new_use():
    clock = Clock(UTC)
    clock.set(NOW)
    return Use(clock)


def flips(ask, values):
    """The ages, or counts, at which the answer differs from that for the one before."""
    answers = [(measure, ask(value)) for measure, value in values]
    return {measure for (_, before), (measure, answer) in pairwise(answers) if answer != before}


@pytest.mark.parametrize("op", ORDERINGS)
@pytest.mark.parametrize("form", ABOUT_A_TIME)
def test_a_time_learns_exactly_the_age_at_which_the_answer_changes(form, op):
    use, ask = new_use(), lambda at: ABOUT_A_TIME[form](at, op)
    assert ask(watched(NOW - HOUR, use)) == ask(NOW - HOUR)
    assert use.ages == flips(ask, [(60 * each, NOW - timedelta(minutes=each)) for each in range(3000)])
    assert not use.other


@pytest.mark.parametrize("op", [*ORDERINGS, operator.eq, operator.ne])
@pytest.mark.parametrize("form", ABOUT_A_DAY)
def test_a_day_learns_exactly_the_age_at_which_the_answer_changes(form, op):
    use, ask = new_use(), lambda day: ABOUT_A_DAY[form](day, op)
    assert ask(watched(NOW.date(), use)) == ask(NOW.date())
    assert {days for days, _ in use.days} == flips(ask, [(each, NOW.date() - each * DAY) for each in range(9)])


def test_a_counter_learns_the_value_from_which_every_answer_is_the_same():
    random = Random(0)
    for _ in range(200):
        op, limit, step = random.choice([*ORDERINGS, operator.eq]), random.randint(8, 30), random.randint(-3, 3)
        use = new_use()
        op(watched(0, use) + step, limit)
        assert use.top == max(flips(lambda n: op(n + step, limit), [(n, n) for n in range(50)]))  # noqa: B023


@pytest.mark.parametrize("use_it", [lambda n: n % 2, lambda n: 2 * n, lambda n: 10 - n, lambda n: {1: 0}.get(n)])
def test_a_counter_that_is_calculated_with_is_never_merged(use_it):
    use = new_use()
    assert use_it(watched(1, use)) == use_it(1)
    assert use.other


def test_a_copy_passes_on_what_is_asked_of_it():
    first = new_use()
    second = Use(first.clock)
    second.copied_from(first, HOUR.total_seconds())
    assert not NOW - watched(NOW, second) >= 2 * HOUR
    assert first.ages == {3 * HOUR.total_seconds()}


REST = [
    ("silences: int = 0", "silences: int = 0\n    calls: int = 0\n    called_at: datetime | None = None"),
    ("import timedelta", "import datetime, timedelta"),
    ('self.say("hello")', 'self.say("hello")\n        self.data.called_at = self.now\n        self.data.calls += 1'),
]
RULES = """
class Rules(tc.Properties):
    machine = "desk"
    searches = (tc.Search("calls", ["call", "answer"], calendar=None, ignore=["silences"], %s),)
    called_at = None

    @tc.always("D3", "three hours between calls", on="call")
    def rests(self, seen):
        return self.called_at is None or seen.at - self.called_at >= timedelta(hours=3)

    def learn(self, seen):
        self.called_at = seen.at if seen.name == "call" else self.called_at
"""


def verify(tmp_path, guard, search="", code=0):
    change = ("self.data.silences < self.settings.most_silences", guard)
    chart = variant(tmp_path, DESK, *REST, change, append=RULES % search)
    return turnchart("verify", *chart, "--packs", "none", "--out", tmp_path, "--json", code=code).json


def test_a_search_ends_though_counters_grow_and_finds_a_wait_that_nobody_declared(tmp_path):
    assert verify(tmp_path, "self.elapsed(self.data.called_at, timedelta(minutes=180))")["complete"]
    (found,) = verify(tmp_path, "self.elapsed(self.data.called_at, timedelta(minutes=179))", code=1)["violations"]
    assert found["trace"][-1]["at"] == "2026-03-02T12:59"


def test_a_fault_at_a_high_count_is_not_merged_away(tmp_path):
    guard = "self.data.calls == 12 or self.elapsed(self.data.called_at, timedelta(hours=3))"
    (found,) = verify(tmp_path, guard, code=1)["violations"]
    assert [step.get("event") for step in found["trace"]].count("call") == 13


def test_a_search_that_cannot_end_says_so_until_its_counter_is_capped(tmp_path):
    guard = "self.data.calls * 2 >= 0 and self.elapsed(self.data.called_at, timedelta(hours=3))"
    assert not verify(tmp_path, guard, "steps=600")["complete"]
    assert verify(tmp_path, guard, "steps=600, caps={'calls': 2}")["complete"]


def test_a_chart_may_store_the_time_between_two_others(tmp_path):
    stores = ("self.data.called_at = self.now", "self.data.gap = self.now - (self.data.called_at or self.now)")
    changes = (
        ("calls: int = 0", "calls: int = 0\n    gap: timedelta | None = None"),
        (stores[0], "; ".join(stores[::-1])),
    )
    turnchart("verify", *variant(tmp_path, DESK, *REST, *changes), "--packs", "none", "--effort", "0.02")


def test_the_report_does_not_depend_on_how_many_processes_share_the_work(tmp_path):
    arguments = ("verify", *variant(tmp_path, DESK), "--packs", "manners", "--effort", "0.05", "--walks", "2")
    reports = [turnchart(*arguments, "--jobs", jobs, "--out", tmp_path, "--json", code=1).json for jobs in (1, 2)]
    assert reports[0] == reports[1]
    assert reports[0]["violations"]
