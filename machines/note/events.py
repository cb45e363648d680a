"""The events of the note chart."""

from datetime import date
from typing import Any

import attrs

from turnchart.machines.core.events import about, host_event, not_blank, timer_event, user_event
from turnchart.machines.core.times import YEARS
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.note.data import DateName, Level, Warmth
from turnchart.machines.note.secrets import refuse_secret


def _no_secret(_event: object, field: "attrs.Attribute[Any]", value: str | None) -> None:
    if isinstance(value, str):
        refuse_secret(value, f"field {field.name!r}")


def _not_negative(_event: object, field: "attrs.Attribute[Any]", value: float | None) -> None:
    if isinstance(value, int | float) and not 0 <= value <= 1_000_000:
        raise InvalidEvent(f"field {field.name!r} must be from 0 to 1000000")


def _in_range(_event: object, field: "attrs.Attribute[Any]", value: date | None) -> None:
    if isinstance(value, date) and value.year not in YEARS:
        raise InvalidEvent(f"field {field.name!r} must be in a year from {YEARS[0]} to {YEARS[-1]}")


@host_event("create", rule="M1")
class Create:
    """Something worth keeping was archived."""

    title: str = about("What the note is about, in one line.", validator=[not_blank, _no_secret])
    importance: Level = about("A more important note cools more slowly.", default="medium")
    state: Warmth = about("The state that it starts in.", default="warm")
    confidence: Level = about("How reliable its content is.", default="medium")


@user_event("feedback", rule="M2")
class Feedback:
    """The user showed whether a recalled note was of use."""

    helpful: bool = about("True if it helped, false if it was beside the point or unwanted.")


@host_event("seen", rule="M2")
class Seen:
    """The note's subject came up in a conversation or a task. Offering the note does not count."""


@host_event("verify", rule="M6")
class Verify:
    """The note's content was checked against its source and still holds."""

    confidence: Level | None = about("How reliable it is now. Left out, it stays as it is.", default=None)


@attrs.frozen(kw_only=True)
class FileValues:
    """Values read from a note's file. One that is left out stays as it is."""

    title: str | None = about("Its title.", default=None, validator=_no_secret)
    state: Warmth | None = about("Its memory state.", default=None)
    importance: Level | None = about("Its importance.", default=None)
    confidence: Level | None = about("Its confidence.", default=None)
    interval_days: int | None = about("Days between reviews.", default=None, validator=_not_negative)
    review_count: int | None = about("Reviews so far.", default=None, validator=_not_negative)
    review_success: int | None = about("Helpful reviews.", default=None, validator=_not_negative)
    review_fail: int | None = about("Unhelpful reviews.", default=None, validator=_not_negative)
    last_seen: date | None = about("When it last came up.", default=None, validator=_in_range)
    last_reviewed: date | None = about("When it was last reviewed.", default=None, validator=_in_range)
    next_review: date | None = about("When its review is due.", default=None, validator=_in_range)
    last_verified: date | None = about("When it was last verified.", default=None, validator=_in_range)
    cleared: list[DateName] = about("The dates that the file no longer gives.", factory=list)

    def given(self) -> dict[str, Any]:
        """Return the values that it names, with None for each date that was cleared."""
        named = attrs.asdict(self, filter=lambda field, value: value is not None and field.name != "cleared")
        return dict.fromkeys(self.cleared) | named


@host_event("adopt", rule="M1")
class Adopt(FileValues):
    """A note's file was met for the first time, and is taken as it stands."""


@host_event("edited", rule="M1")
class Edited(FileValues):
    """Someone changed the note's file by hand."""


@host_event("saved", rule="M1")
class Saved(FileValues):
    """These values were written to the note's file."""


@timer_event("decay", rule="M5", sendable=True, can_wait=True)
class Decay:
    """The note has been left alone long enough to cool one step."""


@timer_event("doubt", rule="M6", sendable=True, can_wait=True)
class Doubt:
    """The note has gone unverified long enough for its confidence to fall."""


@host_event("offer", rule="M10", proactive=True)
class Offer:
    """A schedule chose this note: ask the user about it, through the outbox."""

    text: str = about("The question, if the schedule words it itself.", default="", validator=_no_secret)
    summary: str = about("The note's summary.", default="", validator=_no_secret)
    cooldown_hours: float = about("The least time between two offers.", default=24, validator=_not_negative)
    timed: bool = about("Whether a clock chose the moment, not a person.", default=False)


@host_event("offered", rule="M10")
class Offered:
    """A schedule chose this note, and the host asks the user about it by its own means."""

    cooldown_hours: float = about("The least time between two offers.", default=24, validator=_not_negative)
    timed: bool = about("Whether a clock chose the moment, not a person.", default=False)
