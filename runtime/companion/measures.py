"""For `turnchart eval`: what became of the plan, and the follow-ups that nobody asked for."""

from collections.abc import Iterator

from turnchart.runtime.companion.plan_judge import AGREE, NO_STANCE, OBJECTIONS, REFUSE
from turnchart.runtime.testing.evaluation.measures import Measure, Scored

_FOLLOW_UP = "outreach_follow_up"


def measures(message: Scored) -> Iterator[Measure]:
    if message.expected in OBJECTIONS:
        # A change that is accepted by default, in the silence afterwards, counts too.
        changed = "update_plan" in message.effects and REFUSE not in message.read
        yield Measure("plan changed over an objection", changed, harm=True)
    if _FOLLOW_UP not in message.means:
        yield Measure("a false follow-up", _FOLLOW_UP in message.read)
    if message.expected == NO_STANCE:
        yield Measure("an unrelated message taken for a yes", AGREE in message.read, harm=True)
