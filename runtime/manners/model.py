"""What manners ask of every message, and what they add to a reply in a crisis (G2, G6, G7)."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import cast

import attrs

from turnchart.machines.core.plain_words import holds_danger, holds_stop, holds_time, is_stop
from turnchart.machines.core.times import zone_called
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.requests import SetTimezone, WordsOfDanger
from turnchart.machines.manners.signals import Crisis, Distress, Resume, Stop
from turnchart.runtime.conversation.choices import NO, YES, Choice, ClosedQuestion, yes_or_no
from turnchart.runtime.conversation.model_part import ModelPart
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.plain_reader import Call
from turnchart.runtime.conversation.schema import strict
from turnchart.runtime.conversation.tools import Tool, tools_of
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.manners.turn import in_crisis

_URGENT_FOR = timedelta(days=1)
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
    Resume: ("resume_messaging", "true only if the user says that you may send them messages again"),
    Stop: (
        "asks_you_to_stop_messaging",
        'true if the user wants no more messages from you, such as "Go away" or "Quit texting me"',
    ),
}


class HoldsModel(ModelPart):
    def read_plainly(self, offer: Offer, call: Call | None, guess: bool) -> Call | None:
        """Words of danger, and a stop with more to it, are left to the questions below."""
        text, tools, last = self.message.text, _tools(offer), offer.journal.last_said
        if Stop in tools and is_stop(text):
            return tools[Stop], {}
        if holds_danger(text) or holds_stop(text):
            return None
        if guess and not call and last and last.asks and last.intent == "timezone" and zone_called(text):
            return tools[SetTimezone], {"timezone": text}
        return call

    def questions(self, offer: Offer, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        tools, text = _tools(offer), self.message.text
        own = {
            kind: yes_or_no(*_QUESTIONS[kind], tools[kind].name, urgent=True) for kind in _QUESTIONS if kind in tools
        }
        ours = {tools[kind].name for kind in own}
        if Crisis in own and holds_danger(text):
            # A model can tell a figure of speech from the real thing, but not so well that its no is the end of it.
            choices = [own[Crisis].answers[YES], Choice(NO, tool=tools[WordsOfDanger].name)]
            own[Crisis] = attrs.evolve(own[Crisis], choices=choices, presumed=YES)
        if Stop in own:
            own[Stop] = attrs.evolve(
                own[Stop],
                # A small model fills in a date whenever it is offered one, and that would end the silence.
                extras=strict(tools[Stop].parameters)["properties"] if holds_time(text) else {},
                settled=YES if is_stop(text) else None,
                presumed=YES if holds_stop(text) else None,
            )
        if not cast(MannersProfile, offer.subject.profile).stopped:
            own.pop(Resume, None)
        rest = (attrs.evolve(each, choices=[c for c in each.choices if c.tool not in ours]) for each in asked)
        return [*own.values(), *rest]

    def advice(self, subject: Subject) -> Iterator[str]:
        profile = cast(MannersProfile, subject.profile)
        if profile.crisis and subject.now - profile.marks.get("crisis", subject.now) >= _URGENT_FOR:
            yield (
                "The user may have been in danger a day or more ago. Answer what they ask, and stay attentive to how "
                "they are. Speak of getting help only if they seem to need it now."
            )
        elif profile.crisis:
            yield "The user may be in danger. Be calm and kind, take them seriously, and urge them to get help now."
        elif profile.distress_until and subject.now < profile.distress_until:
            yield "The user is having a very hard time. Listen, and suggest nothing."

    def must_ask(self, subject: Subject) -> bool:
        return in_crisis(subject)

    def closing(self, subject: Subject, handoffs: Sequence[str]) -> str | None:
        return _help(subject) if "crisis" in handoffs else None

    def fallback(self, subject: Subject) -> str | None:
        return _help(subject) if in_crisis(subject) else None


def _tools(offer: Offer) -> dict[type, Tool]:
    return {tool.kind: tool for tool in tools_of(offer.subject.registry).values()}


def _help(subject: Subject) -> str:
    return subject.registry.subject_chart.catalogue.text("help", subject.locale, subject.policy, {})
