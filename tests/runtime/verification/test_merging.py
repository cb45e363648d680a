"""Values are merged only where the code does not tell them apart."""

import pytest
from commands import turnchart
from variant_charts import ROOT, variant

DESK = ROOT / "tests" / "data" / "charts" / "desk.py"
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


@pytest.mark.parametrize(
    "guard",
    [
        "self.now - self.data.called_at >= timedelta(minutes=179)",
        "self.now > self.data.called_at + timedelta(minutes=178)",
        "self.data.called_at <= self.now - timedelta(hours=2, minutes=59)",
        "(self.now - self.data.called_at).total_seconds() >= 10740",
    ],
)
def test_a_wait_that_is_a_minute_short_is_found_however_it_is_written(tmp_path, guard):
    (found,) = verify(tmp_path, f"self.data.called_at is None or {guard}", code=1)["violations"]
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
    chart = variant(tmp_path, DESK, ("self.start_timer(Silence,", "self.data.silences or self.start_timer(Silence,"))
    arguments = ("verify", *chart, "--packs", "none", "--effort", "0.05", "--walks", "2")
    reports = [turnchart(*arguments, "--jobs", jobs, "--out", tmp_path, "--json", code=1).json for jobs in (1, 2)]
    assert reports[0] == reports[1]
    assert reports[0]["violations"]
