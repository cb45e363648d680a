import json

import pytest

from turnchart.runtime import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.studio import frames
from turnchart.runtime.studio.simulator import Move, Sketch, simulate
from turnchart.runtime.traces.format import parse_trace

ENGINE = Engine(Registry(), Settings())
OPEN = Move("negotiation", "a", "open", {"kind": "plan-change", "changes": {"bedtime": "23:00"}})


def play(*moves, start="2026-03-02T10:00", timezone="Asia/Shanghai", **options):
    answer = {"steps": [{"at": start}]}
    for move in moves or [None]:
        answer = simulate(Sketch({"timezone": timezone}, answer["steps"], move, **options), ENGINE)
    return answer


def test_a_message_sent_during_a_jump_is_confirmed_when_it_went_out():
    steps = play(Move("outreach", event="enroll"), OPEN, Move(clock="+2d"))["steps"]
    assert [step.get("event") or step["at"] for step in steps[3:]] == [
        "2026-03-02T21:30",
        "delivered",
        "2026-03-04T10:00",
    ]
    assert "update_plan" in steps[-1]["expect"]["effects"]


def test_unconfirmed_it_is_never_accepted_by_default():
    answer = play(
        OPEN, Move("negotiation", "a", "bring_up"), Move(clock="+9d"), confirm=False, keys={"negotiation": "a"}
    )
    assert answer["steps"][-1] == {"at": "2026-03-11T10:00"}
    assert answer["offers"]["negotiation"]["delivered"] is None


def test_offers_say_why_an_event_would_be_refused_and_leave_out_what_cannot_be_sent():
    offers = play(start="2026-03-02T23:00")["offers"]["checkin"]
    assert offers["start"] == {"rule": "C1", "reason": "it is quiet hours (22:00 to 06:00)"}
    assert offers["crisis"] is None
    assert not {"no_reply", "prompt"} & offers.keys()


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


def test_a_long_trace_keeps_its_latest_frames_and_what_came_before_them(monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAMES", 2)
    first = {"at": "2026-03-02T10:00", "machine": "checkin", "event": "start", "expect": {"state": "idle"}}
    lines = map(json.dumps, [first, {"at": "+1m"}, {"at": "+1m"}])
    reel = frames.recording(parse_trace(lines, "long"), ENGINE, "long")
    assert ([frame["line"] for frame in reel["frames"]], reel["skipped"], reel["failed"]) == ([2, 3], 1, 1)
    assert [each["states"] for each in reel["base"]] == [("talking", "asking")]
