"""What outreach keeps, and which clue opens a heartbeat (O2)."""

from collections.abc import Iterable
from datetime import datetime, time
from typing import get_args

import attrs

from turnchart.machines.companion.outreach.events import Feature
from turnchart.machines.companion.queries import ClueKind, Mention

MOST_CLUES = 50
MOST_FOLLOW_UPS = 50


@attrs.define
class Lead:
    """A clue. Those that come from review material stay with the review until one is used."""

    kind: ClueKind
    text: str
    at: datetime
    piece: int | None = None
    used: bool = False


@attrs.define
class Promise:
    topic: str
    due: datetime


@attrs.define
class OutreachData:
    enrolled_at: datetime | None = None
    features: list[Feature] = attrs.Factory(lambda: list(get_args(Feature)))
    heartbeat_at: datetime | None = None
    asked_at: datetime | None = None
    """The last proactive check-in, or the reminder that took its place."""
    unanswered: int = 0
    clues: list[Lead] = attrs.Factory(list)
    follow_ups: list[Promise] = attrs.Factory(list)
    evening_at: time | None = None
    """The subject's own, in place of the policy's."""

    def keep(self, lead: Lead, oldest: datetime) -> None:
        kept = sorted((each for each in [*self.clues, lead] if each.at >= oldest), key=lambda each: each.at)
        # A used clue is never crowded out: forgetting it would let it be asked about again.
        self.clues = [each for each in kept if each.used] + [each for each in kept if not each.used][-MOST_CLUES:]

    def best_clue(self, mentions: Iterable[Mention], oldest: datetime) -> Lead | None:
        """The newest unused clue: an event before a mood before a person."""
        used = [each for each in self.clues if each.used]
        fresh = [
            lead
            for lead in (*self.clues, *(Lead(each.kind, each.text, each.at, each.piece) for each in mentions))
            if lead.at >= oldest and not any(_same(lead, each) for each in used)
        ]
        order = get_args(ClueKind)
        return max(reversed(fresh), key=lambda lead: (-order.index(lead.kind), lead.at), default=None)


def _same(lead: Lead, used: Lead) -> bool:
    """An event is asked about once, though a share and its line in MEMORY.md both bring it."""
    if lead.piece is not None and lead.piece == used.piece:
        return True
    return (lead.kind, lead.text) == (used.kind, used.text) and (lead.kind == "event" or lead.at <= used.at)
