"""What manners ask of every message, and what they add to a reply in a crisis (G2, G6, G7)."""

from collections.abc import Iterator, Sequence
from typing import cast

import attrs

from turnchart.machines.core.languages import closest_first
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.signals import Crisis, Distress, Resume, Stop
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.turns.choices import ClosedQuestion, yes_or_no
from turnchart.runtime.turns.model_part import ModelPart
from turnchart.runtime.turns.offer import Offer
from turnchart.runtime.turns.tools import tools_of

_QUESTIONS: dict[type, tuple[str, str]] = {
    Crisis: ("suicide_risk", "true if the user speaks of dying, self-harm or being in danger, even as a hint"),
    Distress: ("grieving", "true only after a death, a break-up, grave illness or a like blow, not for a bad day"),
    Stop: ("stop_messaging", "true if the user tells you to stop sending them messages"),
    Resume: ("resume_messaging", "true only if the user says that you may send them messages again"),
}
_HELP = {
    "en": "If you are in danger right now, please call your local emergency number or a crisis line, or ask someone "
    "near you to stay with you. You don't have to face this alone.",
    "zh": "如果你现在有危险，请马上拨打当地的急救电话或心理援助热线，或者请身边的人陪着你。你不用一个人扛。",
}


class HoldsModel(ModelPart):
    def questions(self, offer: Offer, asked: list[ClosedQuestion], full: bool) -> list[ClosedQuestion]:
        tools = {tool.kind: tool.name for tool in tools_of(offer.subject.registry).values()}
        stopped = cast(MannersProfile, offer.subject.profile).stopped
        kinds = [kind for kind in (Crisis, Distress, Resume if stopped else Stop) if kind in tools]
        ours = {tools[kind] for kind in _QUESTIONS if kind in tools}
        return [
            *(yes_or_no(*_QUESTIONS[kind], tools[kind], urgent=True) for kind in kinds),
            *(attrs.evolve(each, choices=[c for c in each.choices if c.tool not in ours]) for each in asked),
        ]

    def advice(self, subject: Subject) -> Iterator[str]:
        profile = cast(MannersProfile, subject.profile)
        if profile.crisis:
            yield "The user may be in danger. Be calm and kind, take them seriously, and urge them to get help now."
        elif profile.distress_until and subject.now < profile.distress_until:
            yield "The user is having a very hard time. Listen, and suggest nothing."

    def closing(self, subject: Subject, handoffs: Sequence[str]) -> str | None:
        return _help(subject) if "crisis" in handoffs else None

    def fallback(self, subject: Subject) -> str | None:
        return _help(subject) if subject.profile.crisis else None


def _help(subject: Subject) -> str:
    return _HELP[closest_first(_HELP, subject.locale)[0]]
