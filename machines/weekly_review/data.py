"""What the weekly review keeps."""

from datetime import date, datetime, timedelta
from typing import Any, Literal

import attrs

from turnchart.machines.companion.emotions import Valence, family_of, is_painful, valence_of
from turnchart.machines.companion.queries import Mention
from turnchart.machines.core.retention import expires
from turnchart.machines.core.wording import one_line, short_list
from turnchart.machines.weekly_review.events import CheckedIn, Material

MOST_PIECES = 500
"""The most material that is kept. It keeps a snapshot from growing with its history."""


@attrs.define
class Piece:
    """One piece of material."""

    number: int
    kind: Literal["checkin", "snippet", "anchor", "clue"]
    at: datetime
    day: date
    text: str = ""
    emotions: list[str] = attrs.Factory(list)
    valence: Valence | None = None
    people: list[str] = attrs.Factory(list)
    triggers: list[str] = attrs.Factory(list)
    growth: str = ""
    important: bool = False
    remembered: bool = False

    def describe(self, told: Material | CheckedIn) -> None:
        """Take what happened, and to whom, in place of anything told before."""
        self.text, self.important = one_line(told.text), told.important
        self.people, self.triggers = short_list(told.people), short_list(told.triggers)

    def is_painful(self) -> bool:
        feelings = [self.valence] if self.valence else [valence_of(family_of(word, {})) for word in self.emotions]
        return is_painful(self.text) or (self.important and "negative" in feelings)

    def mention(self) -> Mention | None:
        """Return the one clue that it gives: its text, or else its first feeling, or else its first person (O2)."""
        if self.text:
            return Mention("event", self.text, self.at, self.number, self.is_painful())
        if self.emotions:
            return Mention("mood", self.emotions[0], self.at, self.number)
        return Mention("person", self.people[0], self.at, self.number) if self.people else None


@attrs.define
class Finding:
    kind: Literal["person", "emotion", "trigger", "growth", "none"] = "none"
    identity: str = ""
    """What makes two findings the same: the name, the family or the trigger."""
    name: str = ""
    """What the user called it."""
    count: int = 0
    since: date | None = None
    """The first day of the week in which it was found."""


@attrs.define
class ReviewData:
    material: list[Piece] = expires("at", factory=list)
    pieces_seen: int = 0
    first_day: date | None = None
    """Of any material ever, which outlasts the material itself."""
    memory_has_history: bool = False
    memory_failed: bool = False

    opened_at: datetime | None = None
    brief: bool = False
    """Whether the last opening was a light summary or a plain question."""
    due_week: date | None = None
    """The first day of the last week in which `due` spoke."""
    finding: Finding | None = expires("since", default=None)
    previous_finding: Finding | None = expires("since", default=None)
    """From the last review of an earlier week."""
    growth_week: date | None = None

    refusals: int = 0
    slow_down_owed: bool = False
    declined_at: datetime | None = None
    """When the user last chose not to talk, for as long as that refusal stands."""

    def add(self, piece: Piece, window: timedelta) -> None:
        """Keep a piece, with this week's material and what is recent enough to be a clue (O2)."""
        oldest = piece.at - max(window, timedelta(days=8))
        self.material = [each for each in (*self.material, piece) if each.at >= oldest][-MOST_PIECES:]
        self.pieces_seen = piece.number
        self.first_day = min(self.first_day or piece.day, piece.day)

    def material_since(self, first_day: date) -> list[Piece]:
        return [piece for piece in self.material if piece.day >= first_day]


def from_version_1(snapshot: dict[str, Any]) -> None:
    """Date each finding by its own week. The one before the last is at least as recent as the first material."""
    data = snapshot["data"]
    for name, since in (("finding", data.pop("week", None)), ("previous_finding", data.get("first_day"))):
        if data.get(name) is not None:
            data[name]["since"] = since
