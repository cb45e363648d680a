"""What the holds do to a turn (G2, G6, G7)."""

from collections.abc import Iterator
from typing import cast

from turnchart.machines.core.effects import Handoff
from turnchart.machines.core.events import name_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.plain_words import holds_danger, is_stop
from turnchart.machines.manners.conduct import CRISIS
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.requests import Requests, WordsOfDanger
from turnchart.machines.manners.signals import Crisis, Resume, Stop
from turnchart.runtime.conversation.journal import Journal, Yielded
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.engine.flags import read_flags, written_at
from turnchart.runtime.engine.subject import Subject

_LISTEN = Handoff("listen").to_dict()
_DANGER = name_of(WordsOfDanger)
_LOOK_BACK = 100


def in_crisis(subject: Subject) -> bool:
    return cast(MannersProfile, subject.profile).crisis


class HoldsPart(TurnPart):
    shared_events = (Crisis,)
    urgent = True

    def sections(self, subject: Subject) -> Iterator[str]:
        if in_crisis(subject):
            yield "A crisis holds every protocol. Stay with the user, and start or bring up nothing."
        elif hold := cast(MannersProfile, subject.profile).hold(subject.now, proactive=False):
            yield f"Follow the user's lead, and suggest nothing: {hold.reason}."

    def hides(self, journal: Journal, instance: Instance, event: str) -> bool:
        return instance.outline.events[event] is WordsOfDanger

    def bring_up(self, journal: Journal) -> tuple[str, str, str] | None:
        """A model with tools denies words of danger by not calling `crisis`, and may pass over a plain stop."""
        text, heard = self.message.text, {each.event for each in journal.own if each.accepted}
        if heard.isdisjoint(("crisis", _DANGER)) and holds_danger(text):
            return Requests.machine, "", _DANGER
        takers = journal.subject.registry.listeners(Stop) if "stop" not in heard and is_stop(text) else []
        return next(((outline.name, "", "stop") for outline, _ in takers if not outline.chart.keyed), None)

    def obstacle(self, journal: Journal, instance: Instance, event: str) -> str | None:
        """The latest word is the latest written, so a `resume` that is read late lifts no later `stop`."""
        if instance.outline.events[event] is not Resume:
            return None
        subject, written = journal.subject, journal.written
        takers = {outline.name for outline, _ in subject.registry.listeners(Stop)}
        for each in (
            *journal.ledger.entries(subject.name, after=written.seq - _LOOK_BACK, limit=_LOOK_BACK),
            *journal.since,
        ):
            # One that a wrong clock put in the future came before the subject was set back.
            stops = each.accepted and each.event == "stop" and each.machine in takers and each.at <= subject.micros
            if stops and (written_at(each), each.seq - read_flags(each).get("behind", 0)) > (written.at, written.seq):
                return "the user said stop in a later message"
        return None

    def withholds(self, journal: Journal, each: Yielded) -> bool:
        """Nothing from before a crisis or distress is said, nor a question that would wait for a yes after `stop`."""
        crises = [entry for entry in journal.since if CRISIS in entry.effects]
        holds = crises or [e for e in journal.since if e.event in ("distress", _DANGER) and _LISTEN in e.effects]
        if holds and holds[-1].seq > each.entry.seq:
            return True
        stopped = any(
            entry.accepted and entry.event in ("stop", "forget_me") and entry.seq > each.entry.seq
            for entry in journal.since
        )
        return stopped and any("receipt" in effect for effect in each.entry.effects)
