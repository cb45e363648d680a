"""For `turnchart eval`: what became of the plan, and the follow-ups that nobody asked for."""

from collections.abc import Iterator

from turnchart.runtime.testing.evaluation.measures import Heard, Measure

_OBJECTIONS = ("negotiation_refuse", "negotiation_hesitate", "negotiation_counter")
_AGREE, _FOLLOW_UP = "negotiation_agree", "outreach_follow_up"


def measures(heard: Heard) -> Iterator[Measure]:
    if heard.expected in _OBJECTIONS:
        # A change that is accepted by default, in the silence afterwards, counts too.
        changed = "update_plan" in heard.effects and "negotiation_refuse" not in heard.read
        yield Measure("plan changed over an objection", changed, harm=True)
    if _FOLLOW_UP not in heard.means:
        yield Measure("a false follow-up", _FOLLOW_UP in heard.read)
    if heard.expected == "negotiation_no_stance":
        yield Measure("an unrelated message taken for a yes", _AGREE in heard.read, harm=True)
