"""What the weekly review keeps."""

from datetime import date, datetime, timedelta
from typing import Literal

import attrs

from turnchart.machines.companion.emotions import Valence, family_of, is_painful, valence_of
from turnchart.machines.companion.queries import Mention

MOST_PIECES = 500
"""With the window, this keeps a snapshot from growing with its history."""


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

    def is_painful(self) -> bool:
        feelings = [self.valence] if self.valence else [valence_of(family_of(word, {})) for word in self.emotions]
        return is_painful(self.text) or (self.important and "negative" in feelings)

    def mention(self) -> Mention | None:
        """One remark is one clue: its text, else its first feeling, else its first person (O2)."""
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


@attrs.define
class ReviewData:
    material: list[Piece] = attrs.Factory(list)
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
    week: date | None = None
    finding: Finding | None = None
    previous_finding: Finding | None = None
    """From the last review of an earlier week."""
    growth_week: date | None = None

    refusals: int = 0
    slow_down_owed: bool = False

    def add(self, piece: Piece, window: timedelta) -> None:
        """Keep this week's material, and what is recent enough to be a clue (O2)."""
        oldest = piece.at - max(window, timedelta(days=8))
        self.material = [each for each in (*self.material, piece) if each.at >= oldest][-MOST_PIECES:]
        self.pieces_seen = piece.number
        self.first_day = min(self.first_day or piece.day, piece.day)

    def since(self, first_day: date) -> list[Piece]:
        return [piece for piece in self.material if piece.day >= first_day]
