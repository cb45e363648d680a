import json
from datetime import datetime, timedelta

import pytest

from turnchart import machines as tc
from turnchart.machines.core.callbacks import Refusal
from turnchart.runtime import Runtime
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.studio.usage import usage_of

MONDAY = datetime.fromisoformat("2026-03-02T10:00+08:00")


@tc.user_event("speak")
class Speak:
    text: str


@tc.user_event("flip")
class Flip:
    pass


class Echo(tc.Chart):
    machine = "echo"
    accepts = (Speak, Flip)
    conversation, without_manners = ("awake",), ("all",)

    class awake(tc.Compound, initial=True):
        first = tc.State(initial=True)
        second = tc.State()
        as_before = tc.HistoryState()

    asleep = tc.State()
    speak = awake.first.to(awake.second, cond="polite")
    flip = awake.to(asleep) | asleep.to(awake.as_before)

    @tc.guard("polite", rule="E1")
    def polite(self, speak):
        return speak.text == "please" or Refusal("E1", f"they said {speak.text}")


@pytest.fixture
def runtime():
    with Runtime.open(":memory:", timezone="Asia/Shanghai", machines=[Echo], clock=lambda: MONDAY) as runtime:
        yield runtime


def test_it_tells_in_which_round_people_went_silent(runtime):
    for subject, events in {"a": 1, "b": 1, "c": 2, "d": 3}.items():
        for event, data in [("start", None), ("mood", {"word": "累"}), ("decline", None)][:events]:
            runtime.machine("checkin", subject).send(event, data)
    runtime.tick(MONDAY + timedelta(hours=13))

    usage = usage_of(runtime.store, runtime.registry)

    checkin = usage["charts"]["checkin"]
    assert (usage["subjects"], usage["events"], checkin["subjects"]) == (4, 10, 4)
    assert checkin["edges"]["idle>start>asking"] == 4
    assert checkin["edges"]["talking>no_reply>idle"] == 3
    assert checkin["dropouts"] == {"asking": 2, "following": 1}
    assert checkin["exits"] == {"asking": {"mood": 2, "no_reply": 2}, "following": {"no_reply": 1, "decline": 1}}
    assert usage["charts"]["weekly_review"]["subjects"] == 2, "events that a chart was told count too"


def test_refusals_are_counted_by_rule_with_the_declared_reason(runtime):
    for subject in "ab":
        runtime.machine("checkin", subject).send("start", at=MONDAY + timedelta(hours=13))
    refusals = usage_of(runtime.store, runtime.registry)["charts"]["checkin"]["refusals"]
    assert refusals == [{"rule": "C1", "event": "start", "reason": "it is quiet hours (22:00 to 06:00)", "count": 2}]


def test_nothing_that_a_user_wrote_or_is_called_gets_out(runtime):
    assert "PRIVATE" in runtime.machine("echo", "PRIVATE-name").send("speak", {"text": "PRIVATE"}).reason
    runtime.machine("negotiation", "a", "PRIVATE-key").send("open", {"kind": "checkin", "summary": "PRIVATE"})
    usage = usage_of(runtime.store, runtime.registry)
    assert usage["charts"]["echo"]["refusals"] == [{"rule": "E1", "event": "speak", "reason": "", "count": 1}]
    assert "PRIVATE" not in json.dumps(usage)


def test_a_history_state_is_a_visit_to_the_leaf_that_it_resumes(runtime):
    for event, data in [("speak", {"text": "please"}), ("flip", None), ("flip", None), ("flip", None)]:
        runtime.machine("echo", "a").send(event, data)
    assert usage_of(runtime.store, runtime.registry)["charts"]["echo"]["exits"] == {
        "first": {"speak": 1},
        "second": {"flip": 2},
    }


def test_charts_and_transitions_that_are_gone_do_no_harm(runtime):
    class Smaller(tc.Chart):
        machine = "echo"
        accepts = (Flip,)
        only = tc.State(initial=True)
        flip = only.to(only)

    runtime.machine("echo", "a").send("flip")
    assert "echo" not in usage_of(runtime.store, Registry())["charts"]
    echo = usage_of(runtime.store, Registry([Smaller]))["charts"]["echo"]
    assert (echo["edges"], echo["retired"]) == ({}, 1)
