"""What outreach keeps, and which clue opens a heartbeat (O2)."""

from collections.abc import Iterable
from datetime import datetime, time
from typing import get_args

import attrs

from turnchart.machines.companion.queries import ClueKind, Mention
from turnchart.machines.core.wording import one_line
from turnchart.machines.outreach.events import Feature

MOST_CLUES = 50
MOST_FOLLOW_UPS = 50


@attrs.define
class Lead:
    """A clue. Those that come from review material stay with the review until one is used."""

    kind: ClueKind
    text: str
    at: datetime = attrs.field(metadata={"given": True})
    """When it was said or, if it is `dated`, when its day is over."""
    piece: int | None = None
    used: bool = False
    dated: bool = False
    painful: bool = False
    noted: bool = False
    """Whether the words are the agent's own note, and not the user's."""


@attrs.define
class Promise:
    topic: str
    due: datetime = attrs.field(metadata={"given": True})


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

    def best_clue(self, mentions: Iterable[Mention], oldest: datetime, now: datetime) -> Lead | None:
        """The newest unused clue whose date has passed: an event before a mood before a person."""
        leads = [*self.clues, *(Lead(m.kind, m.text, m.at, m.piece, painful=m.painful) for m in mentions)]
        used = [each for each in self.clues if each.used]
        to_come = {each.text for each in self.clues if each.at > now}
        fresh = [
            lead
            for lead in leads
            if lead.at >= oldest and lead.text not in to_come and not any(_same(lead, each) for each in used)
        ]
        order = get_args(ClueKind)
        best = max(reversed(fresh), key=lambda lead: (-order.index(lead.kind), lead.at), default=None)
        if best is None:
            return None
        # The same words may have come as a clue, as a share and as its line in MEMORY.md.
        same = [each for each in leads if each.text == best.text]
        return attrs.evolve(best, painful=any(each.painful for each in same), noted=all(each.noted for each in same))

    def use(self, lead: Lead, now: datetime, oldest: datetime) -> None:
        own = [each for each in self.clues if attrs.evolve(each, painful=lead.painful, noted=lead.noted) == lead]
        self.clues = [each for each in self.clues if not own or each is not own[-1]]
        self.keep(Lead(lead.kind, lead.text, now, lead.piece, used=True), oldest)

    def promises_about(self, topic: str) -> list[Promise]:
        """The follow-up with that topic, or else the only one whose topic holds those words."""
        words = one_line(topic).casefold()
        same = [each for each in self.follow_ups if each.topic.casefold() == words]
        near = [each for each in self.follow_ups if words in each.topic.casefold()]
        return same or (near if len(near) == 1 else [])


def _same(lead: Lead, used: Lead) -> bool:
    """An event is asked about once, though a share and its line in MEMORY.md both bring it."""
    if lead.piece is not None and lead.piece == used.piece:
        return True
    return (lead.kind, lead.text) == (used.kind, used.text) and (lead.kind == "event" or lead.at <= used.at)
