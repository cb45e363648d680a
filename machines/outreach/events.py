"""What outreach hears of. A model chooses by these docstrings."""

from datetime import date, datetime, time
from typing import Literal

from turnchart.machines.companion.queries import ClueKind as ClueKind
from turnchart.machines.core.events import (
    about,
    host_event,
    known_locale,
    known_zone,
    not_blank,
    timer_event,
    user_event,
)
from turnchart.machines.manners.signals import CrisisCleared as CrisisCleared

Feature = Literal["heartbeat", "evening", "sunday", "follow_up"]


@host_event("enroll")
class Enroll:
    """Start the schedule, or update it. A field that is left out stays as it was."""

    timezone: str | None = about("An IANA name.", default=None, validator=known_zone)
    locale: str | None = about("The language of what is said, as a BCP 47 tag.", default=None, validator=known_locale)
    widgets: bool | None = about("Whether the channel can show options as buttons.", default=None)
    features: list[Feature] | None = about("Which openings to make. At first, all.", default=None)
    evening_at: time | None = about("Their own time for the evening check-in, such as 20:30.", default=None)


@host_event("prefer")
class Prefer:
    """The user's own settings, which enrolling does not undo. A field that is left out stays as it was."""

    without: list[Feature] | None = about("Every kind of opening that they do not want.", default=None)
    evening_at: time | None = about("Their own time for the evening check-in, such as 20:30.", default=None)


@host_event("clue", rule="O2", model=True)
class Clue:
    """The user mentioned something that a friend would ask about in a few days."""

    kind: ClueKind = about("event: something coming or unfinished; mood: how they felt; person: a name.")
    text: str = about("A few of their own words, fit to be quoted back.", validator=not_blank)
    day: date | None = about("When it was said, if not today.", default=None, model="never")
    when: date | None = about(
        "The day on which it happens, if they said. It is asked about only after that.", default=None
    )
    painful: bool = about("True for a loss, an illness or anything else that would hurt as small talk.", default=False)
    noted: bool = about("True if `text` is the agent's own note, and not their words.", default=False, model="never")


@host_event("follow_up", rule="O4", model=True)
class FollowUp:
    """Come back to a topic at a set time, such as a decision that the user is sleeping on."""

    topic: str = about("A few of their own words, fit to be quoted back.", validator=not_blank)
    due: datetime = about("When to ask, as an ISO time with an offset.")


@host_event("drop_follow_up", rule="O4", model=True)
class DropFollowUp:
    """A topic that you were to come back to is settled, or the user wants it left alone."""

    topic: str = about("As it is listed among the follow-ups.", validator=not_blank)


@user_event("message", model=False)
class Message:
    """The user wrote something that is no other chart's event."""


@timer_event("follow_up_due", rule="O4", proactive=True)
class FollowUpDue:
    """A follow-up's time."""


@timer_event("sunday", rule="O5", proactive=True, sendable=True)
class Sunday:
    """{review_day} at {review_at}."""


@timer_event("heartbeat", rule="O1", proactive=True, sendable=True)
class Heartbeat:
    """{heartbeat_silence} without a message."""


@timer_event("evening", rule="O3", proactive=True, sendable=True)
class Evening:
    """Each day at {evening_at}."""


@timer_event("hold_over", rule="G6")
class HoldOver:
    """The hold after distress, or after a crisis, has run out."""
