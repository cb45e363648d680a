import json

import pytest

from turnchart.runtime import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.studio import frames
from turnchart.runtime.studio.rehearsal import Move
from turnchart.runtime.studio.simulator import Simulation, simulate
from turnchart.runtime.testing.traces.format import parse_trace
from turnchart.runtime.testing.traces.replay import TraceRunner

REGISTRY = Registry()
ENROLL = Move("outreach", event="enroll")
OPEN = Move("negotiation", "a", "open", {"kind": "plan-change", "changes": {"bedtime": "23:00"}})
START = Move("checkin", event="start")
HELLO = Move(text="Morning!")


def engine(**policy):
    return Engine(REGISTRY, Settings("UTC", REGISTRY.fit(policy)))


def play(*moves, start="2026-03-02T10:00", timezone="Asia/Shanghai", locale="en", samples=None, **policy):
    return simulate(
        Simulation(start, timezone, locale, list(moves[:-1]), moves[-1] if moves else None, samples), engine(**policy)
    )


def happenings(answer):
    return [each for frame in answer["frames"] for each in frame["happenings"]]


def noted(answer, name):
    return [each for step in answer["steps"] for each in step.get(name, ())]


def read_as(answer):
    return [each["event"] for each in happenings(answer) if each["same_message"]]


def bedtime(answer):
    return answer["samples"]["Sample plan"]["bedtime"]


@pytest.mark.parametrize("evening", ["21:30", "19:00"])
def test_a_message_sent_during_a_jump_is_confirmed_when_it_goes_out_under_the_numbers_in_force(evening):
    answer = play(ENROLL, OPEN, Move(clock="+23h"), evening_at=evening)
    (receipt,) = [each for each in happenings(answer) if each["event"] == "delivered"]
    assert receipt["accepted"] and receipt["at"] == f"2026-03-02T{evening}:00+08:00"


def test_the_sample_plan_changes_and_changes_back():
    agreed = OPEN, HELLO, Move("negotiation", "a", "agree")
    assert (bedtime(play(OPEN, HELLO)), bedtime(play(*agreed))) == ("23:30", "23:00")
    assert bedtime(play(*agreed, Move("negotiation", "a", "refuse"))) == "23:30"
    assert bedtime(play(Move(performs=False), *agreed)) == "23:30"


def test_a_change_to_a_field_that_the_sample_plan_lacks_fails():
    opened = Move("negotiation", "a", "open", {"kind": "plan-change", "changes": {"nap": "no"}})
    assert "plan_failed" in [
        each["event"] for each in happenings(play(opened, HELLO, Move("negotiation", "a", "agree")))
    ]


def test_what_never_reached_the_user_is_marked_and_never_accepted_by_default():
    answer = play(Move(delivers=False), OPEN, HELLO, Move(clock="+9d"))
    says = [effect for each in happenings(answer) for effect in each["effects"] if effect["fields"]["type"] == "say"]
    assert len(says) == len(noted(answer, "unsent")) > 0 and bedtime(answer) == "23:30"


def test_the_real_outbox_holds_a_message_and_then_drops_it():
    def fate(*moves):
        return next(iter(noted(play(*moves), "unsent")), None)

    down = ENROLL, Move(delivers=False), Move(clock="2026-03-02T21:40")
    assert fate(*down)["status"] == "pending" and fate(*down, Move(delivers=True)) is None
    assert "quiet hours" in fate(*down, Move(clock="+1h"), Move(delivers=True))["note"]


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_every_scenario_runs_with_nothing_refused_and_its_trace_replays(locale):
    scenarios = play(locale=locale)["scenarios"]
    assert len(scenarios) > 3
    for scenario in scenarios:
        answer = play(*(Move(**move) for move in scenario["moves"]), locale=locale)
        seen = happenings(answer)
        assert [each["event"] for each in seen if not each["accepted"] and each["source"] != "timer"] == []
        assert any(effect["fields"]["type"] == "say" for each in seen for effect in each["effects"])
        lines = map(json.dumps, [answer["header"] | {"trace": 1}, *answer["steps"]])
        assert not any(each.mismatches for each in TraceRunner(engine(), "saved").run(parse_trace(lines, "saved")))


def test_typed_words_go_through_the_agent_and_stay_in_the_trace():
    answer = play(START, Move(text="bit tired"), Move(text="no thanks"), Move(text="the moon is a balloon"))
    assert read_as(answer) == ["mood", "decline"]
    assert [step["text"] for step in answer["steps"] if "text" in step] == [
        "bit tired",
        "no thanks",
        "the moon is a balloon",
    ]
    assert len(noted(answer, "said")) == 1, "only the last is answered in words that are no chart's"


def test_a_message_can_be_read_as_another_event():
    assert "checkin_busy" in [each["name"] for each in play(START, Move(text="bit tired", tool=""))["tools"]]
    assert read_as(play(START, Move(text="bit tired", tool="checkin_busy"))) == ["busy"]
    with pytest.raises(TurnchartError, match="word"):
        play(START, Move(text="bit tired", tool="checkin_mood"))


def test_a_chosen_option_and_an_applied_change_hold_in_another_language():
    chosen = Move("outreach", event="enroll", data={"widgets": True}), Move(clock="next"), Move(option=0)
    assert read_as(play(*chosen)) == read_as(play(*chosen, locale="zh")) == ["mood"]
    moves = OPEN, HELLO, Move(text="Yes")
    assert bedtime(play(*moves)) == bedtime(play(*moves, locale="zh", samples="en")) == "23:00"


def test_a_move_that_an_edit_has_made_impossible_is_passed_over_and_named():
    answer = play(Move("checkin", event="gone"), START)
    assert "unknown event 'gone'" in answer["skipped_moves"][0] and happenings(answer)[0]["accepted"]


def test_offers_are_by_instance_say_why_not_and_leave_out_what_cannot_be_sent():
    offers = play(OPEN, start="2026-03-02T23:00")["offers"]
    assert offers["checkin"][""]["start"] == {"rule": "C1", "reason": "it is quiet hours (22:00 to 06:00)"}
    assert not {"no_reply", "prompt"} & offers["checkin"][""].keys()
    assert offers["negotiation"][""]["open"] is None and offers["negotiation"]["a"]["open"]


def test_a_time_in_a_form_is_read_in_the_zone_of_the_clock():
    enroll = Move("outreach", event="enroll", data={"timezone": "America/New_York"})
    answer = play(enroll, Move("negotiation", "a", "open", {"kind": "checkin", "at": "2026-03-01T09:00"}))
    assert (answer["zone"], happenings(answer)[-1]["data"]["at"]) == ("America/New_York", "2026-03-01T09:00:00-05:00")


def test_the_second_pass_through_a_repeated_hour_keeps_its_offset():
    steps = play(Move(clock="+1h"), Move(clock="+1h"), start="2026-11-01T00:30", timezone="America/New_York")["steps"]
    assert [step["at"] for step in steps[1:]] == ["2026-11-01T01:30", "2026-11-01T01:30:00-05:00"]


@pytest.mark.parametrize(
    ("clock", "cause"),
    [("next", "no timer"), ("2026-03-01T10:00", "forward"), ("+900d", "two years"), ("+soon", "duration"), ("", "ISO")],
)
def test_a_bad_move_of_the_clock_is_explained(clock, cause):
    with pytest.raises(TurnchartError, match=cause):
        play(Move(clock=clock))


def test_an_earlier_move_that_other_numbers_have_overtaken_is_passed_over():
    assert len(play(Move(clock="next"), Move(clock="2026-03-01T10:00"), Move(clock="+1h"))["steps"]) == 2


def test_a_long_trace_keeps_its_latest_frames_and_what_came_before_them(monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAMES", 2)
    first = {"at": "2026-03-02T10:00", "machine": "checkin", "event": "start", "expect": {"state": "idle"}}
    lines = map(json.dumps, [first, {"at": "+1m"}, {"at": "+1m"}])
    timeline = frames.recording(parse_trace(lines, "long"), engine(), "long", {})
    assert ([frame["line"] for frame in timeline["frames"]], timeline["skipped"], timeline["failed"]) == ([2, 3], 1, 1)
    assert [each["states"] for each in timeline["base"]] == [("talking", "asking")]
