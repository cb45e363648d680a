"""What the holds do to a turn (G2, G6, G7)."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

from turnchart.machines.core.effects import Effect, Handoff, Say
from turnchart.machines.core.times import to_micros
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.manners.conduct import CRISIS
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.signals import Crisis, Resume, Stop
from turnchart.runtime.conversation.journal import MESSAGE, Journal
from turnchart.runtime.conversation.part import Spoken, TurnPart
from turnchart.runtime.conversation.tools import tool_named
from turnchart.runtime.engine.flags import read_flags, written_at
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject
from turnchart.store.records import Entry

_LISTEN = Handoff("listen").to_dict()
_PAGE = 100


def in_crisis(subject: Subject) -> bool:
    return cast(MannersProfile, subject.profile).crisis


class HoldsPart(TurnPart):
    shared_events = (Crisis,)

    def situation(self, subject: Subject) -> Iterator[str]:
        if in_crisis(subject):
            yield "A crisis holds every protocol. Stay with the user, and start or bring up nothing."
        elif hold := cast(MannersProfile, subject.profile).hold(subject.now, proactive=False):
            yield f"Follow the user's lead, and suggest nothing: {hold.reason}."

    def call(self, name: object, fields: Mapping[str, Any]) -> None:
        """The latest word is the latest written, so a `resume` that is read late lifts no later `stop`."""
        if (tool := tool_named(self.runtime.registry, name)) and tool.kind is Resume and self._stopped_since():
            raise InvalidEvent(f"{tool.name} does not apply: the user said stop in a later message")

    def _stopped_since(self) -> bool:
        subject, (machine, _) = self.message.subject, self.runtime.registry.message()
        takers = {outline.name for outline, _ in self.runtime.registry.listeners(Stop)}
        with self.runtime.store.reading() as transaction:
            message = transaction.entry_with_id(subject, machine, "", self.message.prefix + MESSAGE)
            row = transaction.subject_row(subject)
            if message is None or row is None:
                return False
            written = written_at(message), message.seq
            for end in range(row.seq, 0, -_PAGE):
                page = transaction.entries(subject, after=end - _PAGE, limit=_PAGE)
                stops = (each for each in page if each.accepted and each.event == "stop" and each.machine in takers)
                # One that a wrong clock put in the future came before the subject was set back.
                stops = (each for each in stops if each.at <= row.last_at)
                if any((written_at(each), each.seq - read_flags(each).get("behind", 0)) > written for each in stops):
                    return True
                if not page or page[0].at < to_micros(written[0]):
                    break
        return False

    def edit_reply(self, journal: Journal, spoken: Spoken) -> Spoken:
        """What a crisis or distress has overtaken is no longer said, nor a question that `stop` has."""
        crisis_at = max((each.seq for each in journal.since if CRISIS in each.effects), default=0)
        taken = [each for each in journal.since if each.accepted]
        held_at = crisis_at or max(
            (each.seq for each in taken if each.event == "distress" and _LISTEN in each.effects), default=0
        )
        ended = {address: each.seq for each in taken for address in _hushed(each)}
        stopped_at = max((each.seq for each in taken if each.event == "stop"), default=0)

        def stands(result: Result, effect: Effect) -> bool:
            if result.seq < held_at:
                return not isinstance(effect, Say | Handoff)
            # A question that never went out is in no talk, and a retry would still send it.
            if result.seq < stopped_at and any(isinstance(each, Say) and each.receipt for each in result.effects):
                return not isinstance(effect, Say)
            return not isinstance(effect, Say) or result.seq >= ended.get((result.machine, result.key or ""), 0)

        return [(result, [each for each in effects if stands(result, each)]) for result, effects in spoken]


def _hushed(entry: Entry) -> list[tuple[str, str]]:
    """The instances whose talk a `stop` ended."""
    steps = entry.path if entry.event == "stop" else ()
    return [(machine, key) for machine, key, event, _ in steps if event in ("hushed", "interrupted")]
