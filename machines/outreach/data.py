"""What outreach keeps, and which clue opens a heartbeat (O2)."""

import re
from collections.abc import Iterable
from datetime import datetime, time
from typing import Any, get_args

import attrs

from turnchart.machines.checkin.events import Prompt
from turnchart.machines.companion.emotions import is_painful
from turnchart.machines.companion.queries import ClueKind, Mention
from turnchart.machines.core.retention import expires
from turnchart.machines.core.wording import one_line
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.outreach.events import Feature

MOST_CLUES = 50
MOST_FOLLOW_UPS = 50
_ABOUT_THEM = re.compile(r"\b(?:users?|s?he|her|his|him)\b|用户|用戶|[他她](?!人)", re.IGNORECASE)


@attrs.define
class KeptClue:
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

    def prompt(self, profile: MannersProfile) -> Prompt:
        """Return the opening of a check-in that asks about it, or that leaves it unnamed if it may hurt."""
        in_a_hold = any(until and self.at < until for until in (profile.distress_until, profile.recovering_until))
        if self.painful or is_painful(self.text) or in_a_hold:
            return Prompt("gentle")
        if self.noted:
            # A note in the third person cannot be said as it stands. A model can still word it from the clue.
            return Prompt("unworded" if _ABOUT_THEM.search(self.text) else "noted", self.text)
        return Prompt("outcome" if self.kind == "event" and self.dated else self.kind, self.text)


@attrs.define
class KeptFollowUp:
    """A topic that the agent has promised to ask about."""

    topic: str
    due: datetime = attrs.field(metadata={"given": True})


@attrs.define
class OutreachData:
    features: list[Feature] = attrs.Factory(lambda: list(get_args(Feature)))
    unwanted: list[Feature] = attrs.Factory(list)
    """Those that the user has ruled out, whatever the host enrols them for."""
    heartbeat_at: datetime | None = None
    asked_at: datetime | None = None
    """The last proactive check-in, or the reminder that took its place."""
    unanswered: int = 0
    clues: list[KeptClue] = expires("at", factory=list)
    follow_ups: list[KeptFollowUp] = expires("due", factory=list)
    evening_at: time | None = None
    """The subject's own, in place of the policy's."""

    def wants(self, event: str) -> bool:
        """Whether the feature that an event or a timer belongs to is on."""
        feature = event.removesuffix("_due")
        return feature in self.features and feature not in self.unwanted

    def keep(self, clue: KeptClue, oldest: datetime) -> None:
        """Keep a clue, and drop those from before `oldest`."""
        kept = sorted((each for each in [*self.clues, clue] if each.at >= oldest), key=lambda each: each.at)
        # A used clue is never crowded out: forgetting it would let it be asked about again.
        self.clues = [each for each in kept if each.used] + [each for each in kept if not each.used][-MOST_CLUES:]

    def best_clue(self, mentions: Iterable[Mention], oldest: datetime, now: datetime) -> KeptClue | None:
        """Return the newest unused clue whose date has passed: an event before a mood before a person."""
        clues = [*self.clues, *(KeptClue(m.kind, m.text, m.at, m.piece, painful=m.painful) for m in mentions)]
        used = [each for each in self.clues if each.used]
        to_come = {each.text for each in self.clues if each.at > now}
        fresh = [
            clue
            for clue in clues
            if clue.at >= oldest and clue.text not in to_come and not any(_same(clue, each) for each in used)
        ]
        order = get_args(ClueKind)
        best = max(reversed(fresh), key=lambda clue: (-order.index(clue.kind), clue.at), default=None)
        if best is None:
            return None
        # The same words may have come as a clue, as a share and as its line in MEMORY.md.
        same = [each for each in clues if each.text == best.text]
        return attrs.evolve(best, painful=any(each.painful for each in same), noted=all(each.noted for each in same))

    def use(self, clue: KeptClue, now: datetime, oldest: datetime) -> None:
        """Note that a clue has been asked about."""
        own = [each for each in self.clues if attrs.evolve(each, painful=clue.painful, noted=clue.noted) == clue]
        self.clues = [each for each in self.clues if not own or each is not own[-1]]
        self.keep(KeptClue(clue.kind, clue.text, now, clue.piece, used=True), oldest)

    def promises_about(self, topic: str) -> list[KeptFollowUp]:
        """Return the follow-up with that topic, or else the only one whose topic holds those words."""
        words = one_line(topic).casefold()
        same = [each for each in self.follow_ups if each.topic.casefold() == words]
        near = [each for each in self.follow_ups if words in each.topic.casefold()]
        return same or (near if len(near) == 1 else [])


def _same(clue: KeptClue, used: KeptClue) -> bool:
    """Whether `used` has already asked about a clue. An event counts once, however often its words come back."""
    same_words = (clue.kind, clue.text) == (used.kind, used.text) and (clue.kind == "event" or clue.at <= used.at)
    return same_words or (clue.piece is not None and clue.piece == used.piece)


def _add_holds(snapshot: dict[str, Any]) -> None:
    snapshot["states"] += ["comfort", "at_ease", "permission", "allowed"]


MIGRATIONS = {1: _add_holds, 2: lambda snapshot: snapshot["data"].pop("enrolled_at", None)}
