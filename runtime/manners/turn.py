"""What a crisis does to a turn (G2)."""

from collections.abc import Iterator
from typing import cast

from turnchart.machines.core.effects import Handoff, Say
from turnchart.machines.manners.conduct import CRISIS
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.signals import Crisis
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.turns.journal import Journal
from turnchart.runtime.turns.part import Spoken, TurnPart


def in_crisis(subject: Subject) -> bool:
    return cast(MannersProfile, subject.profile).crisis


class CrisisPart(TurnPart):
    shared_events = (Crisis,)

    def situation(self, subject: Subject) -> Iterator[str]:
        if in_crisis(subject):
            yield "A crisis holds every protocol. Stay with the user, and start or bring up nothing."

    def edit_reply(self, journal: Journal, spoken: Spoken) -> Spoken:
        """What a crisis has overtaken is no longer said."""
        held_at = max((each.seq for each in journal.since if CRISIS in each.effects), default=0)
        return [
            (result, [each for each in effects if result.seq >= held_at or not isinstance(each, Say | Handoff)])
            for result, effects in spoken
        ]
