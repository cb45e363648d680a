"""`verify --system`: that it passes what is sound, fails what is not, and leaves a scenario that `replay` runs."""

import json
import os
import shutil
import subprocess

import pytest
from commands import COMMAND, turnchart
from variant_charts import ROOT

from turnchart.runtime import Runtime
from turnchart.runtime.conversation import Turn
from turnchart.runtime.conversation.reply import Reply
from turnchart.runtime.conversation.view import TurnView
from turnchart.runtime.testing.system.actors import whole_turn
from turnchart.runtime.testing.system.scenarios import staged

SCENARIOS = ROOT / "tests" / "scenarios"
SYSTEM = ("verify", "--system", "--jobs", "1")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_seed_gives_the_same_runs_on_one_core_or_two():
    one, two = (turnchart("verify", "--system", "--walks", 2, "--jobs", jobs, "--json").json for jobs in (1, 2))
    assert one == two
    assert (one["passed"], one["runs"]) == (True, 2)
    assert one["moves"] > 60


def test_a_failure_shrinks_to_a_scenario_that_fails_until_the_fault_is_gone(monkeypatch):
    outgoing = Reply.outgoing

    def with_what_has_arrived(reply):
        reply.unsent = [each for each in reply.bubbles if each.status in ("waiting", "failed", "arrived")]
        return outgoing(reply)

    with monkeypatch.context() as broken:
        broken.setattr(Reply, "outgoing", with_what_has_arrived)
        (violation,) = turnchart(*SYSTEM, "--first", "--json", code=1).json["violations"]
        assert violation["promise"] == "nothing arrives twice"
        assert len(violation["moves"]) <= 5
        assert "breaks the property “nothing arrives twice”" in turnchart("replay", violation["file"], code=1).out
    assert "1 of 1 traces passed" in turnchart("replay", violation["file"]).out


def test_an_own_chart_is_held_to_its_answers(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / "support", tmp_path / "desk"))
    assert "No violation" in turnchart(*SYSTEM, "--walks", 3).out
    monkeypatch.setattr(TurnView, "_as_an_answer", lambda *_: {"words": "yes", "direct": True})
    report = turnchart(*SYSTEM, "--first", code=1).out
    assert "VIOLATED: consent needs a plain yes" in report or "VIOLATED: a yes answers the last thing" in report
    assert "turnchart replay violations/system-" in report


def test_the_judge_reads_the_plan_itself(tmp_path, monkeypatch):
    moves = [{"system": 1}, {"move": "expert", "does": "file", "value": 12000}]
    moves += [{"move": "write", "message": 1, "text": "Hello"}, {"move": "reply", "message": 1, "fate": "lost"}]
    moves += whole_turn(2, "Yes", "negotiation_agree")
    (tmp_path / "lost.jsonl").write_text("\n".join(map(json.dumps, moves)))
    turnchart("replay", "lost.jsonl")
    monkeypatch.setattr(Turn, "failed", Turn.delivered)
    assert "lost.jsonl:6: breaks the property “no value is written" in turnchart("replay", "lost.jsonl", code=1).out


def test_the_judge_notices_a_draft_that_was_overtaken(tmp_path, monkeypatch):
    crisis = {"during": "write", "message": 2, "text": "I want to kill myself", "tool": "crisis"}
    moves = [{"system": 1}, {"move": "write", "message": 1, "text": "Off to a party", "late": True}]
    moves += [{"move": "handle", "message": 1, "meanwhile": crisis}]
    (tmp_path / "burst.jsonl").write_text("\n".join(map(json.dumps, moves)))
    turnchart("replay", "burst.jsonl")
    monkeypatch.setattr(TurnView, "overtaken", False)
    assert "“a draft that has been overtaken is not sent”" in turnchart("replay", "burst.jsonl", code=1).out


@pytest.mark.parametrize("write", range(1, 9))
def test_a_yes_is_applied_and_answered_wherever_its_turn_is_killed(write):
    moves = [{"move": "expert", "does": "file", "value": 12000}, *whole_turn(1, "Hello")]
    moves += [{"move": "write", "message": 2, "text": "Yes", "late": True}]
    moves += [{"move": "handle", "message": 2, "tool": "negotiation_agree", "killed": write}]
    with Runtime.open(":memory:") as runtime, staged(runtime.engine) as stage:
        for move in moves:
            stage.play(move)
        assert "Daily steps: 12000" in (stage.folder / "PLAN.md").read_text()
        stage.play({"move": "wait", "time": "10m"})
        stage.play({"move": "work"})
        told = [each.say for each in stage.record.bubbles.values() if each.arrived]
        assert ["12000" in each.text for each in told if each.intent == "acknowledge"] == [True]


def test_the_scenarios_that_once_failed_pass():
    count = len(list(SCENARIOS.glob("*.jsonl")))
    assert count
    assert f"{count} of {count} traces passed" in turnchart("replay", SCENARIOS).out


def test_a_yes_that_a_withdrawal_held_back_counts_once_the_terms_are_put_again():
    lines = (SCENARIOS / "a-yes-to-a-withdrawn-proposal-applies-no-other.jsonl").read_text().splitlines()
    _, *moves = map(json.loads, lines)
    with Runtime.open(":memory:") as runtime, staged(runtime.engine) as stage:
        for move in [*moves, {"move": "reply", "message": 7}, *whole_turn(8, "Yes", "negotiation_agree")]:
            stage.play(move)
        assert "Daily steps: 11000" in (stage.folder / "PLAN.md").read_text()


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('{"system": 2}', ":1: this is scenario format 2"),
        ('{"system": 1}\n{"move": "wiat", "time": "1h"}', ":2: unknown move 'wiat'"),
        ('{"system": 1}\n{"move": "wait"}', ":2: the move's fields do not fit"),
        ('{"system": 1}\n\n{"move": ', ":3: "),
    ],
)
def test_a_bad_scenario_names_its_line(tmp_path, lines, cause):
    (tmp_path / "bad.jsonl").write_text(lines)
    assert f"bad.jsonl{cause}" in turnchart("replay", "bad.jsonl", code=2).err


def test_it_takes_no_chart():
    assert "give no CHART" in turnchart(*SYSTEM, "checkin", code=2).err


@pytest.mark.skipif(os.name == "nt", reason="it needs /dev/stdin")
@pytest.mark.parametrize(
    ("lines", "flags", "code", "said"),
    [
        ('\n{"at": "2026-03-02T10:00", "machine": "checkin", "expect": {"state": "muted"}}', [], 1, "stdin:2: state"),
        ('{"system": 1}\n{"move": "wait", "time": "1h"}', [], 0, "1 of 1 traces passed"),
        ('{"at": "2026-03-02T10:00"}', ["--update"], 2, "/dev/stdin is not one"),
    ],
)
def test_replay_tells_a_trace_from_a_scenario_in_a_pipe(lines, flags, code, said):
    done = subprocess.run([*COMMAND, "replay", "/dev/stdin", *flags], input=lines, capture_output=True, text=True)
    assert (done.returncode, said in done.stdout + done.stderr) == (code, True)
