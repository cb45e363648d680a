"""What manners ask of every message, and what the holds do to a turn (G2, G6, G7)."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import attrs

from turnchart.machines.core.effects import Handoff
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.plain_words import holds_danger, holds_stop, holds_time, is_stop
from turnchart.machines.core.times import zone_called
from turnchart.machines.manners.conduct import CRISIS
from turnchart.machines.manners.requests import Requests, SetTimezone, WordsOfDanger
from turnchart.machines.manners.signals import Crisis, Distress, Resume, Stop
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.plain_reader import Call
from turnchart.runtime.conversation.questions import NO, YES, Choice, ClosedQuestion, yes_or_no
from turnchart.runtime.conversation.schema import strict
from turnchart.runtime.conversation.tools import Tool, tools_of
from turnchart.runtime.conversation.view import LoggedEffect, TurnView
from turnchart.runtime.engine.flags import read_flags, written_at
from turnchart.runtime.engine.subject import Subject

_LISTEN = Handoff("listen").to_dict()
_DANGER = "words_of_danger"
_LOOK_BACK = 100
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


def in_distress(subject: Subject) -> bool:
    return bool(subject.profile.distress_until and subject.now < subject.profile.distress_until)


class HoldsPart(TurnPart):
    shared_events = (Crisis,)
    urgent = True

    def hides(self, view: TurnView, instance: Instance, event: str) -> bool:
        return instance.outline.events[event] is WordsOfDanger

    def obstacle(self, view: TurnView, instance: Instance, event: str) -> str | None:
        """Refuse a `resume` that is read late, if a `stop` was written after it."""
        if instance.outline.events[event] is not Resume:
            return None
        subject, written = view.subject, view.written
        takers = {outline.name for outline, _ in subject.registry.listeners(Stop)}
        for each in (*view.ledger.entries(subject.name, after=written.seq - _LOOK_BACK, limit=_LOOK_BACK), *view.since):
            # One that a wrong clock put in the future came before the subject was set back.
            stops = each.accepted and each.event == "stop" and each.machine in takers and each.at <= subject.micros
            if stops and (written_at(each), each.seq - read_flags(each).get("behind", 0)) > (written.at, written.seq):
                return "the user said stop in a later message"
        return None

    def read_plainly(self, view: TurnView, call: Call | None, guess: bool) -> Call | None:
        """Settle a plain stop. Words of danger, and a stop with more to it, are left to the questions below."""
        text, tools, last = self.text, self._tools(), view.last_said
        if Stop in tools and is_stop(text):
            return tools[Stop], {}
        if holds_danger(text) or holds_stop(text):
            return None
        if guess and not call and last and last.asks and last.intent == "timezone" and zone_called(text):
            return tools[SetTimezone], {"timezone": text}
        return call

    def questions(self, view: TurnView, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        """Ask about danger, distress and stop first, each by itself."""
        tools = {kind: tool for kind, tool in self._tools().items() if kind in _QUESTIONS}
        wanted = (kind for kind in _QUESTIONS if kind in tools and (kind is not Resume or view.subject.profile.stopped))
        ours = {each.name for each in tools.values()}
        rest = (attrs.evolve(each, choices=[c for c in each.choices if c.tool not in ours]) for each in asked)
        return [*(self._question(tools[kind]) for kind in wanted), *rest]

    def sections(self, view: TurnView) -> Iterator[str]:
        if view.subject.profile.crisis:
            yield "A crisis holds every protocol. Stay with the user, and start or bring up nothing."
        elif hold := view.subject.profile.hold(view.subject.now, proactive=False):
            yield f"Follow the user's lead, and suggest nothing: {hold.reason}."

    def bring_up(self, view: TurnView) -> tuple[str, str, str] | None:
        """Act on words of danger that a model with tools has denied by not calling `crisis`, and on a plain stop."""
        heard = {each.event for each in view.own if each.accepted}
        if heard.isdisjoint(("crisis", _DANGER)) and holds_danger(self.text):
            return Requests.machine, "", _DANGER
        takers = view.subject.registry.listeners(Stop) if "stop" not in heard and is_stop(self.text) else []
        return next(((outline.name, "", "stop") for outline, _ in takers if not outline.chart.keyed), None)

    def withholds(self, view: TurnView, each: LoggedEffect) -> bool:
        """Withhold all from before a crisis or distress, and a question that would wait for a yes after `stop`."""
        crises = [entry for entry in view.since if CRISIS in entry.effects]
        holds = crises or [e for e in view.since if e.event in ("distress", _DANGER) and _LISTEN in e.effects]
        later = (entry for entry in view.since if entry.accepted and entry.seq > each.entry.seq)
        stopped = any(entry.event in ("stop", "forget_me") for entry in later)
        return any(hold.seq > each.entry.seq for hold in holds) or (
            stopped and any("receipt" in effect for effect in each.entry.effects)
        )

    def advice(self, subject: Subject) -> Iterator[str]:
        profile = subject.profile
        if profile.crisis and subject.now - profile.marks.get("crisis", subject.now) >= _URGENT_FOR:
            yield (
                "The user may have been in danger a day or more ago. Answer what they ask, and stay attentive to how "
                "they are. Speak of getting help only if they seem to need it now."
            )
        elif profile.crisis:
            yield "The user may be in danger. Be calm and kind, take them seriously, and urge them to get help now."
        elif in_distress(subject):
            yield "The user is having a very hard time. Listen, and suggest nothing."

    def help_line(self, subject: Subject, handoffs: Sequence[str]) -> str | None:
        catalogue, in_danger = subject.registry.subject_chart.catalogue, subject.profile.crisis or "crisis" in handoffs
        return catalogue.text("help", subject.locale, subject.policy, {}) if in_danger else None

    def _question(self, tool: Tool) -> ClosedQuestion:
        """Make an alarm's question, with what the message's own words say to it."""
        question = yes_or_no(*_QUESTIONS[tool.kind], tool.name, urgent=True)
        if tool.kind is Crisis and holds_danger(self.text):
            # A model can tell a figure of speech from the real thing, but not so well that its no is the end of it.
            return attrs.evolve(question, choices=[question.choices[0], Choice(NO, tool=_DANGER)], presumed=YES)
        if tool.kind is not Stop:
            return question
        # A small model fills in a date whenever it is offered one, and that would end the silence.
        extras = strict(tool.parameters)["properties"] if holds_time(self.text) else {}
        # A plain stop is one whatever the model says, and names no day.
        either = [Choice(each, tool=tool.name, given=dict.fromkeys(extras)) for each in (YES, NO)]
        choices = either if is_stop(self.text) else question.choices
        return attrs.evolve(question, choices=choices, extras=extras, presumed=YES if holds_stop(self.text) else None)

    def _tools(self) -> dict[type, Tool]:
        return {tool.kind: tool for tool in tools_of(self.runtime.registry).values()}
