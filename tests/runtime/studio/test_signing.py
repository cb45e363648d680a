"""Signing a chart off, and the edits and traces that are listed afterwards."""

import inspect
import json
from datetime import date

import pytest
from commands import turnchart
from histories import write
from pictures import kettle

from turnchart.diagrams.model.description import Comment
from turnchart.runtime import TurnchartError
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.studio.studio import Studio

NEVER = ("return True", "return False")
HARMLESS = ('self.say("ready")', 'intent = "ready"\n        self.say(intent)')


@pytest.fixture(autouse=True)
def traces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "traces").mkdir()
    fill = {"at": "2026-03-02T10:00", "machine": "kettle", "event": "fill"}
    heat = {"machine": "kettle", "event": "switch_on", "expect": {"state": "heating"}}
    lift = {"machine": "kettle", "event": "lift", "expect": {"state": "empty"}}
    return [
        write(tmp_path / "traces/heat.jsonl", fill, heat),
        write(tmp_path / "traces/lift.jsonl", fill, heat, lift),
        write(tmp_path / "traces/cold.jsonl", fill, lift),
    ]


def studio(chart, traces=()):
    registry = Registry([chart])
    return Studio(registry, registry.policy_type(), traces)


def flags(chart):
    return "--machines", inspect.getfile(chart)


def test_a_sign_off_holds_the_name_the_date_and_the_comments_and_is_checked(tmp_path):
    chart = kettle(tmp_path)
    studio(chart).sign({}, "kettle", " QA ", [Comment("hot", "Too hot?")])

    signed = json.loads((tmp_path / "signed-off/kettle.json").read_text("utf-8"))["sign_off"]
    assert (signed["by"], signed["date"], signed["comments"][0]["text"]) == ("QA", str(date.today()), "Too hot?")
    assert "open comment on hot: Too hot?" in turnchart("diagram", "--check", "signed-off", *flags(chart)).out
    assert studio(chart).content({})["signatures"]["kettle"]["current"]

    edited = kettle(tmp_path, NEVER)
    ran = turnchart("diagram", "--check", "signed-off", "--trace", "traces", *flags(edited), code=1)
    assert "changed guard has_rested" in ran.out and "+    return False" in ran.out
    assert "now fails: traces/heat.jsonl" in ran.out and "cold.jsonl" not in ran.out
    assert not studio(edited).content({})["signatures"]["kettle"]["current"]
    assert not (tmp_path / "turnchart-diagrams").exists()


@pytest.mark.parametrize(("edits", "by", "cause"), [({"pause": "1h"}, "QA", "save or discard"), ({}, " ", "name")])
def test_unsaved_edits_and_a_blank_name_cannot_be_signed(tmp_path, edits, by, cause):
    with pytest.raises(TurnchartError, match=cause):
        studio(kettle(tmp_path)).sign(edits, "kettle", by, [])
    assert not (tmp_path / "signed-off").exists()


def test_a_failing_trace_goes_under_the_edit_that_it_ran_into(tmp_path, traces):
    studio(kettle(tmp_path)).sign({}, "kettle", "QA", [])
    same_outcome = ("return True", "return not False")
    stays = ("lift = filled.to(empty)", "lift = tc.stay(filled)")

    def failing(*edits):
        changes = studio(kettle(tmp_path, *edits), traces).changes({"pause": "1h"})
        assert changes["failing"] == []
        return {each["change"]["name"]: each["failing"] for each in changes["edits"] if each["failing"]}

    assert failing(NEVER, HARMLESS) == {"has_rested": ["heat.jsonl", "lift.jsonl"]}
    assert set(failing(same_outcome, stays)) == {"filled>lift>", "filled>lift>empty"}


def test_a_failure_that_no_edit_explains_is_still_listed(tmp_path, traces):
    changes = studio(kettle(tmp_path, NEVER), traces).changes({})
    assert (changes["edits"], changes["failing"]) == ([], ["heat.jsonl", "lift.jsonl"])


def test_check_fails_for_an_own_chart_with_no_description_and_for_one_that_is_gone(tmp_path):
    chart = kettle(tmp_path)
    turnchart("diagram", "checkin", "--format", "json", "--out", "saved")
    assert turnchart("diagram", "--check", "saved").out == "no changes in checkin\n"
    assert "added   chart kettle" in turnchart("diagram", "--check", "saved", *flags(chart), code=1).out
    turnchart("diagram", "kettle", "--format", "json", "--out", "saved", *flags(chart))
    assert "removed chart kettle" in turnchart("diagram", "--check", "saved", code=1).out
    turnchart("diagram", "checkin", "--check", "saved")


def test_check_does_not_pass_what_it_cannot_compare(tmp_path):
    (tmp_path / "saved").mkdir()
    assert "holds no *.json" in turnchart("diagram", "--check", "saved", code=2).err
    plain = turnchart("diagram", "checkin", "--format", "json", "--out", "-").json
    del plain["code"], plain["fingerprint"]
    (tmp_path / "saved/checkin.json").write_text(json.dumps(plain))
    assert "no fingerprint" in turnchart("diagram", "--check", "saved", code=2).err
