"""What an instance has asked the user, and whether it reached them. An event with `answers=` is judged by this."""

import hashlib
from datetime import datetime
from functools import total_ordering
from typing import Literal

import attrs

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.events import about, host_event

Status = Literal["queued", "said", "handed_over", "arrived", "failed", "void"]


@total_ordering
@attrs.frozen
class Moment:
    """A time, and the log entry that settles a tie between equal times."""

    at: datetime
    seq: int

    def __lt__(self, other: "Moment") -> bool:
        # attrs' own ordering takes several times as long, and each probe of an answer compares moments.
        return (self.at, self.seq) < (other.at, other.seq)


@attrs.define
class Question:
    terms: str
    """A digest of what an answer would agree to."""
    asked: Moment
    status: Status
    """Of its latest saying: `queued` in the outbox, or `said` in a result that the host holds."""
    edition: int = 1
    """Goes up with each change of terms, so that a receipt cannot confirm words that it is not about."""
    arrived: Moment | None = None
    after_others: bool = False
    """Whether the user may have seen other terms, which a yes could be meant for."""
    answered: Moment | None = None
    """When the latest answer that was taken had been written."""

    @property
    def awaits_receipt(self) -> bool:
        return self.status not in ("arrived", "void")

    def obstacle(self, written: Moment, *, stand_in: bool = False) -> str | None:
        """Why a message cannot be an answer to it. With `stand_in`, an answer may make up for a missing receipt."""
        if written < (self.arrived or self.asked):
            return "the question reached the user only after this message was written"
        if self.arrived or (self.status == "handed_over" and not self.after_others):
            return None
        if self.status in ("failed", "void"):
            return "the question has not reached the user as it now stands: ask it again"
        if stand_in and self.status == "said" and not self.after_others:
            return None
        return "nothing confirms that the question reached the user"

    def is_overruled(self, written: Moment) -> bool:
        return self.answered is not None and written < self.answered

    def confirm(self, moment: Moment) -> None:
        self.status, self.arrived = "arrived", self.arrived or moment

    def void(self) -> None:
        """Nothing that was said so far can be answered, or confirmed."""
        self.status, self.arrived = "void", None


def digest(terms: object) -> str:
    return hashlib.sha256(ascii(to_full(terms)).encode()).hexdigest()[:16]


def asked_again(earlier: Question | None, terms: str, now: Moment, *, queued: bool) -> Question:
    """The question once it has been said, with these terms."""
    fresh = Question(terms, now, "queued" if queued else "said")
    if earlier is None:
        return fresh
    changed = terms != earlier.terms
    # A row of the outbox can go out and never be acknowledged, so only a failure shows that nothing was seen.
    shown = earlier.arrived is not None or earlier.status != "failed"
    fresh.edition, fresh.answered = earlier.edition + changed, earlier.answered
    fresh.after_others = earlier.after_others or (changed and shown)
    return fresh


@attrs.frozen(kw_only=True)
class Report:
    """What a host says of a message that asked something. Left empty, it is about whatever awaits a receipt."""

    intent: str = about("The intent that the receipt names.", default="", model="never")
    edition: int = about("The edition that the receipt names.", default=0, model="never")


@host_event("say_delivered")
class SayDelivered(Report):
    """A question has reached the user."""


@host_event("say_handed_over")
class SayHandedOver(Report):
    """A question went to a channel that gives no receipt. It can be answered, but is not known to have arrived."""


@host_event("say_failed")
class SayFailed(Report):
    """A question could not be sent."""


REPORTS = (SayDelivered, SayHandedOver, SayFailed)


@host_event("unread")
class Unread:
    """The user wrote, or may have, and nobody has said what they meant. Each turn begins by telling this."""
