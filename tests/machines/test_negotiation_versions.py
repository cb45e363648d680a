"""Snapshots that the released chart wrote: one for each state and mix of its flags, with the trace that led there."""

import json
from itertools import islice

import pytest
from scenes import ROOT

from turnchart.machines.core.codec import to_plain
from turnchart.machines.core.instance import restore
from turnchart.machines.core.outline import outline_of
from turnchart.machines.negotiation import Negotiation
from turnchart.runtime import Runtime
from turnchart.runtime.testing.traces.replay import replay_file

LINES = (ROOT / "tests/data/negotiation-version-1.jsonl").read_text("utf-8").splitlines()
OLD = [json.loads(line) for line in LINES]
OUTLINE = outline_of(Negotiation)


def migrated(snapshot):
    return restore(OUTLINE, "mei", "a", json.dumps(snapshot))


def test_there_is_one_for_every_state_that_a_case_rests_in():
    leaves = {name for name, node in OUTLINE.nodes.items() if not node.children and "talk" in OUTLINE.lineage(name)}
    assert {each["snapshot"]["states"][-1] for each in OLD} == leaves - {"reverted"}


@pytest.mark.parametrize("old", OLD, ids=lambda old: f"{old['trace']}:{old['steps']}")
def test_it_migrates_to_where_the_same_events_lead_today(old):
    case = migrated(old["snapshot"])
    assert case.state == old["snapshot"]["states"][-1]
    assert old["snapshot"]["data"].items() <= to_plain(case.data).items()
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        *_, last = islice(replay_file(ROOT / "tests/traces" / old["trace"], runtime.engine), old["steps"])
        today = last.host.view("trace").instance("negotiation", old["key"])
    assert (case.states, case.data, case.timers) == (today.states, today.data, today.timers)


def test_a_clock_that_a_wrong_year_had_set_runs_out_without_accepting():
    old = next(each["snapshot"] for each in OLD if each["snapshot"]["states"][-1] == "raised")
    case = migrated(old | {"data": old["data"] | {"at": "2062-03-02T10:00:00+08:00"}, "timers": {"deadline": 2**61}})
    assert case.timers["deadline"].year == 2026 and case.data.unread
