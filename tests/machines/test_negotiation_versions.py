"""Cases that released versions of the chart stored. Never regenerate the files: they are what users have.

Each was taken part-way through a trace. Today's chart must carry on from it as it would from its own.
"""

import json

import attrs
import pytest
from scenes import ROOT

from turnchart.machines.core.instance import restore
from turnchart.machines.core.outline import outline_of
from turnchart.machines.negotiation import Negotiation
from turnchart.runtime import Runtime
from turnchart.runtime.testing.traces.replay import replay_file
from turnchart.store.records import Changes

OUTLINE = outline_of(Negotiation)


def stored(version):
    lines = (ROOT / f"tests/data/negotiation-version-{version}.jsonl").read_text("utf-8").splitlines()
    return [each | {"cases": each.get("cases") or {each["key"]: each["snapshot"]}} for each in map(json.loads, lines)]


OLD = {version: stored(version) for version in (1, 2)}


def migrated(snapshot):
    return restore(OUTLINE, "mei", "a", json.dumps(snapshot))


def put_in_place(runtime, cases):
    with runtime.store.writing() as transaction:
        own = (transaction.snapshot("trace", "negotiation", key) for key in cases)
        old = [attrs.evolve(each, body=json.dumps(cases[each.key])) for each in own]
        transaction.write(Changes(transaction.subject_row("trace"), old, [], []))


@pytest.mark.parametrize("version", OLD)
def test_there_is_one_for_every_state_that_a_case_rests_in(version):
    states = {migrated(snapshot).state for each in OLD[version] for snapshot in each["cases"].values()}
    assert states | {"new"} == {name for name, node in OUTLINE.nodes.items() if not node.children} - {"deciding"}


@pytest.mark.parametrize("old", [*OLD[1], *OLD[2]], ids=lambda old: f"{old['trace']}:{old['steps']}")
def test_its_trace_carries_on_as_if_todays_chart_had_stored_it(old):
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        for step, played in enumerate(replay_file(ROOT / "tests/traces" / old["trace"], runtime.engine), 1):
            assert played.mismatches == []
            if step == old["steps"]:
                today = [played.host.view("trace").instance("negotiation", key) for key in old["cases"]]
                kept = [(each.state, each.data.previous, each.data.applied, each.data.replies) for each in today]
                cases = map(migrated, old["cases"].values())
                assert [
                    (each.state, each.data.previous, each.data.applied, each.data.replies) for each in cases
                ] == kept
                put_in_place(played.host.runtime, old["cases"])


def test_a_clock_that_a_wrong_year_had_set_runs_out_without_accepting():
    old = next(each["snapshot"] for each in OLD[1] if each["snapshot"]["states"][-1] == "raised")
    case = migrated(old | {"data": old["data"] | {"at": "2062-03-02T10:00:00+08:00"}, "timers": {"deadline": 2**61}})
    assert case.timers["deadline"].year == 2026 and case.questions["opener"].replies.unread
