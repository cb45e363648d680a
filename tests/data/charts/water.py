"""A chart with no declarations and nothing wrong. Tests put faults into copies of it."""

from datetime import timedelta
from typing import Literal

import attrs

from turnchart import machines as tc


@tc.host_event("ask")
class Ask:
    """Ask whether the user has had some water."""

    tone: Literal["plain", "cheerful"] = "plain"


@tc.user_event("drank")
class Drank:
    """The user answered."""

    enough: bool
    drink: str = "water"


@tc.timer_event("gave_up")
class GaveUp:
    """No answer."""


@attrs.define
class Tally:
    misses: int = 0


class Water(tc.Chart[Tally]):
    machine = "water"
    accepts = (Ask, Drank, GaveUp, tc.Crisis, tc.Interrupted)
    conversation = ("waiting",)
    wording = {"en": {"ask.text": "Had some water?"}}

    idle = tc.State(initial=True)
    waiting = tc.State()
    thirsty = tc.State()

    ask = waiting.from_(idle, thirsty, cond=["no_crisis", "floor_is_free"], on="put_question")
    drank = waiting.to(idle, cond="had_enough") | waiting.to(thirsty, on="count_miss")
    gave_up = waiting.to(idle)
    interrupted = waiting.to(idle)
    crisis = waiting.to(idle, on="hold_subject") | tc.stay(idle, thirsty, on="hold_subject")

    @tc.guard("enough", rule="H1")
    def had_enough(self, drank):
        return drank.enough

    @tc.action("say:ask", rule="H1", timers=[GaveUp])
    def put_question(self):
        self.say("ask")
        self.start_timer(GaveUp, timedelta(hours=2))

    @tc.action(rule="H2")
    def count_miss(self):
        self.data.misses = min(self.data.misses + 1, 2)
