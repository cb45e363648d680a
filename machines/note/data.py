"""What the chart keeps about a note. The note's text stays in its file."""

from datetime import date, datetime
from typing import Any, Literal

import attrs

Level = Literal["high", "medium", "low"]
Warmth = Literal["hot", "warm", "cold", "dormant"]
DateName = Literal["last_seen", "last_reviewed", "next_review", "last_verified"]

LEVELS: tuple[Level, ...] = ("high", "medium", "low")
STATES: tuple[Warmth, ...] = ("hot", "warm", "cold", "dormant")
COUNTERS = ("interval_days", "review_count", "review_success", "review_fail")
DATES: tuple[DateName, ...] = ("last_seen", "last_reviewed", "next_review", "last_verified")
LONGEST_INTERVAL = 36500
TITLE_LENGTH = 200


@attrs.define
class NoteValues:
    """The values that both a note's file and its chart's data hold."""

    title: str = ""
    importance: Level = "medium"
    confidence: Level = "medium"
    interval_days: int = 1
    review_count: int = 0
    review_success: int = 0
    review_fail: int = 0
    last_seen: date | None = None
    last_reviewed: date | None = None
    next_review: date | None = None
    last_verified: date | None = None

    def record(self, state: Any) -> "Record":
        """Return what the file of a note in this state would say."""
        return Record(state=state, **{name: getattr(self, name) for name in attrs.fields_dict(NoteValues)})


@attrs.define
class Record(NoteValues):
    """What a note's file says of its life: its values and its state."""

    state: Warmth = "warm"

    def values(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)

    def changes_from(self, other: "Record") -> dict[str, Any]:
        """Return the values that differ from those of `other`."""
        return {name: value for name, value in self.values().items() if value != getattr(other, name)}


@attrs.define
class NoteData(NoteValues):
    state_since: date | None = None
    """The day of its last step down, or of a state that was set by hand (M5)."""
    first_met: date | None = None
    as_adopted: bool = False
    """Deadlines that had passed before it was adopted wait until something is asked of it."""
    on_file: Record | None = None
    """What its file was last known to say. This tells an edit by hand from a change not yet written."""
    offered_at: datetime | None = None
    ignored_offers: int = 0
