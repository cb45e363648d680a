"""The YAML examples, and the chart that `turnchart new` writes, get every tool."""

from datetime import UTC, datetime, timedelta

import pytest
from commands import ROOT, turnchart

from turnchart.runtime import Runtime

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("name", ["cooling", "habits"])
def test_an_example_draws_replays_and_is_verified(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ("--machines", EXAMPLES / f"{name}.yaml", "--packs", "manners")
    turnchart("replay", EXAMPLES / f"{name}_traces", "--properties", "--fail-under", "100", *flags)
    turnchart("diagram", name, "--format", "dot", "--out", tmp_path, *flags)
    assert "after 2h" in (tmp_path / f"{name}.dot").read_text("utf-8")
    report = turnchart("verify", name, "--jobs", "1", "--json", *flags).json
    assert report["passed"] and any(each["asked"] for each in report["properties"] if each["chart"] == name)


def test_a_new_chart_works_and_its_promise_can_fail(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    turnchart("new", "on")
    flags = ("--machines", "on.yaml", "--packs", "manners")
    turnchart("replay", "on_traces", "--properties", *flags)
    chart = tmp_path / "on.yaml"
    broken = chart.read_text().replace(", say: ask, rule", ", rule")
    chart.write_text(broken)
    assert "a user who agreed is asked" in turnchart("verify", "on", "--first", "--jobs", "1", *flags, code=1).out
    assert "exists" in turnchart("new", "on", code=2).err and chart.read_text() == broken


def chat(*lines):
    flags = [word for name in ("cooling", "habits") for word in ("--machines", EXAMPLES / f"{name}.yaml")]
    return turnchart("chat", "--locale", "en", *flags, stdin="\n".join(lines)).out


def test_cooling_off_is_held_in_a_chat_with_no_model():
    said = chat("I'm going to quit my job right now", "ok", "/wait", "no")
    assert "you wanted to “quit my job”" in said and "nothing to undo" in said


def test_a_habit_is_rethought_in_a_chat_and_an_answer_makes_up_for_ignored_evenings():
    ignored_twice_then_missed = ("/wait", "/wait", "/wait", "no")
    said = chat("new habit", "stretch", "after lunch", *ignored_twice_then_missed * 3, "before bed")
    assert said.count("Did you get to it") == 9 and "That's the plan: stretch, before bed." in said


def test_both_run_beside_the_built_in_charts_and_a_promise_keeps_the_day():
    now, said = datetime(2026, 3, 2, 15, tzinfo=UTC), []
    machines = [EXAMPLES / "cooling.yaml", EXAMPLES / "habits.yaml"]
    with Runtime.open(":memory:", timezone="UTC", machines=machines) as runtime:
        for machine, event, data in [
            ("outreach", "enroll", {}),
            ("habits", "begin", {}),
            ("habits", "plan", {"habit": "stretch", "cue": "after lunch"}),
            ("cooling", "urge", {"step": "resign"}),
            ("cooling", "say_delivered", {}),
            ("cooling", "agree", {}),
        ]:
            assert runtime.machine(machine, "sam").send(event, data, at=now).accepted
        while (now := now + timedelta(minutes=30)).day < 4:
            effects = [each for fired in runtime.tick(now) for each in fired.effects]
            said += [each.intent for each in effects if each.type == "say" and now.day == 3]
    assert said == ["revisit", "ask"]
