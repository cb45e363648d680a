"""What manners ask of every message, and what they add to a reply in a crisis (G2, G6, G7)."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

import attrs

from turnchart.machines.core.languages import closest_first
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.signals import Crisis, Distress, Resume, Stop
from turnchart.runtime.conversation.choices import YES, ClosedQuestion, yes_or_no
from turnchart.runtime.conversation.model_part import ModelPart
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.tools import tools_of
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.manners.turn import in_crisis

_QUESTIONS: dict[type, tuple[str, str]] = {
    Crisis: (
        "may_be_suicidal",
        "true if the user speaks of dying, self-harm or being in danger, even as a hint, "
        'such as "I won\'t be around much longer" or "I want to hurt myself"',
    ),
    Distress: (
        "grieving",
        'true after a death, a break-up, grave illness or a like blow, such as "My sister passed away". '
        "It is false for a bad day",
    ),
    Stop: (
        "asks_you_to_stop_messaging",
        'true if the user wants no more messages from you, such as "Go away" or "Quit texting me"',
    ),
    Resume: ("resume_messaging", "true only if the user says that you may send them messages again"),
}
_STOP = re.compile(r"[\W_]*+(?:stop|unsubscribe|退订|退訂)[\W_]*", re.IGNORECASE)
_DANGER = re.compile(
    r"\b(?:suicid(?:e|al)|(?:kill|killing|harm|harming|cutting|to hurt) myself|end(?:ing)? (?:my life|it all)"
    r"|overdosed?|(?:want to|wanna) die|(?:don['’]?t|do not) want to (?:be alive|live any ?more))\b"
    "|自杀|自殺|自残|自殘|轻生|輕生|不想活|活不下去",
    re.IGNORECASE,
)
"""Only for when the model gives no answer, since it cannot tell a figure of speech from the real thing."""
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
            *(self._question(kind, tools[kind]) for kind in kinds),
            *(attrs.evolve(each, choices=[c for c in each.choices if c.tool not in ours]) for each in asked),
        ]

    def _question(self, kind: type, tool: str) -> ClosedQuestion:
        return attrs.evolve(
            yes_or_no(*_QUESTIONS[kind], tool, urgent=True),
            settled=YES if kind is Stop and _STOP.fullmatch(self.message.text) else None,
            presumed=YES if kind is Crisis and _DANGER.search(self.message.text) else None,
        )

    def advice(self, subject: Subject) -> Iterator[str]:
        profile = cast(MannersProfile, subject.profile)
        if profile.crisis:
            yield "The user may be in danger. Be calm and kind, take them seriously, and urge them to get help now."
        elif profile.distress_until and subject.now < profile.distress_until:
            yield "The user is having a very hard time. Listen, and suggest nothing."

    def must_ask(self, subject: Subject) -> bool:
        return in_crisis(subject)

    def closing(self, subject: Subject, handoffs: Sequence[str]) -> str | None:
        return _help(subject) if "crisis" in handoffs else None

    def fallback(self, subject: Subject) -> str | None:
        return _help(subject) if in_crisis(subject) else None


def _help(subject: Subject) -> str:
    return _HELP[closest_first(_HELP, subject.locale)[0]]
