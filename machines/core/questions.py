"""What an instance has asked the user, whether it reached them, and what they have said since.

This follows from the log alone and holds none of the user's text. It is all that `consent.authorise` reads.
"""

import hashlib
from datetime import datetime, timedelta
from functools import total_ordering
from typing import Any, Literal

import attrs

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.events import about, chart_event, host_event

Status = Literal["queued", "said", "handed_over", "arrived", "failed", "void"]
Words = Literal["yes", "no", "undo", "doubt", "other", "blank", "withheld"]
"""What a message's words plainly are. `blank` has none, or was read only in part. `withheld` was not given to us."""

UNKNOWN_MESSAGE = 0
"""Among the unread messages, one that can never be read."""
_MOST_UNREAD = 10
_BETWEEN_RECHECKS = timedelta(hours=12)


@total_ordering
@attrs.frozen
class Moment:
    """A time, and the log entry that settles a tie between equal times."""

    at: datetime
    seq: int

    def __lt__(self, other: "Moment") -> bool:
        # attrs' own ordering takes several times as long, and each probe of an answer compares moments.
        return (self.at, self.seq) < (other.at, other.seq)


@attrs.frozen
class UserMessage:
    """The message that an event reports on."""

    written: Moment
    words: Words | None = None
    """None if the event is the host's own word, and not a model's reading."""
    direct: bool = False
    """Whether the agent's last words were the question. For anything but a yes, any words of the same instance do."""
    burst: int = 0
    """How many log entries later the last message is, if several were read together."""

    @property
    def last(self) -> int:
        return self.written.seq + self.burst

    @property
    def may_object(self) -> bool:
        return self.words in ("no", "undo", "doubt")


@attrs.frozen
class Stance:
    """The user's latest word on one field."""

    written: Moment
    objects: bool


@attrs.define
class Replies:
    """What the user has written since a question was put, as far as a default depends on it."""

    stances: dict[str, Stance] = attrs.Factory(dict)
    unread: list[int] = attrs.Factory(list)
    """The log entries of the messages that are not known to be about something else."""
    silences: list[datetime] = attrs.Factory(list)
    """When each message about something else was written. A burst counts once."""
    waiting_since: datetime | None = None
    """When the user's time to object began."""
    heard_until: int = 0
    """How many messages the user had written when the question's owner stopped listening."""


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
    seen_before: bool = False
    """Whether an earlier saying of these terms may have reached the user."""
    after_others: bool = False
    """Whether the user may have seen other terms, which a yes could be meant for."""
    answered: Moment | None = None
    """When the latest answer that was taken had been written."""
    fields: dict[str, str] = attrs.Factory(dict)
    """The terms themselves."""
    replies: Replies = attrs.Factory(Replies)

    first_asked: Moment | None = None
    repeats: list[datetime] = attrs.Factory(list)
    """When it was last put again without the user having returned to it."""
    not_before: datetime | None = None
    """When it may next be brought up."""
    rechecked: datetime | None = None
    """When the user was last asked what an unclear answer meant."""
    say: dict[str, Any] = attrs.Factory(dict)
    """Its `say`, where the framework may have to ask it again."""

    @property
    def awaits_receipt(self) -> bool:
        return self.status not in ("arrived", "void")

    @property
    def may_be_seen(self) -> bool:
        return self.seen_before or self.arrived is not None or self.status in ("said", "handed_over")

    def obstacle(self, written: Moment, *, stand_in: bool = False) -> str | None:
        """Why a message cannot be an answer to it. With `stand_in`, an answer may make up for a missing receipt."""
        if written < (self.arrived or self.asked):
            return "the question reached the user only after this message was written"
        may_have_arrived = self.status == "handed_over" or (stand_in and self.status == "said")
        if self.arrived or (may_have_arrived and not self.after_others):
            return None
        if self.status in ("failed", "void"):
            return "the question has not reached the user as it now stands: ask it again"
        return "nothing confirms that the question reached the user"

    def is_overruled(self, written: Moment) -> bool:
        """Whether the user has answered in a later message than this."""
        return self.answered is not None and written < self.answered

    def may_recheck(self, now: datetime) -> bool:
        return self.rechecked is None or now - self.rechecked >= _BETWEEN_RECHECKS

    def confirm(self, moment: Moment) -> None:
        self.status, self.arrived = "arrived", self.arrived or moment

    def void(self) -> None:
        """Nothing that was said so far can be answered, or confirmed."""
        self.seen_before, self.status, self.arrived = self.may_be_seen, "void", None

    def take_stance(self, written: Moment, *, objects: bool) -> None:
        """Note a yes or an objection on each field, unless the user has spoken on that field since."""
        stances = self.replies.stances
        for field in self.fields:
            if field not in stances or stances[field].written <= written:
                stances[field] = Stance(written, objects)

    def take_unread(self, message: UserMessage) -> None:
        """Note a message of which nobody has yet said what it means."""
        unread = self.replies.unread
        if message.may_object:
            self.take_stance(message.written, objects=True)
        if self.may_be_seen and {UNKNOWN_MESSAGE, message.written.seq}.isdisjoint(unread):
            self.replies.unread = [*unread, message.written.seq] if len(unread) < _MOST_UNREAD else [UNKNOWN_MESSAGE]

    def take_aside(self, message: UserMessage, gap: timedelta) -> bool:
        """Note a message that was reported as being about something else. Returns whether it is a new silence."""
        replies, written = self.replies, message.written
        if message.words in (None, "other", "yes"):
            replies.unread = [seq for seq in replies.unread if not written.seq <= seq <= message.last]
        else:
            self.take_unread(message)
        if replies.silences:
            is_new = self.asked < written and written.at - replies.silences[-1] >= gap
        else:
            is_new = self.arrived is None or self.arrived < written
        is_new = is_new and (self.answered is None or self.answered < written)
        replies.silences = [*replies.silences, written.at] if is_new else replies.silences
        return is_new


def digest(terms: object) -> str:
    return hashlib.sha256(ascii(to_full(terms)).encode()).hexdigest()[:16]


def asked_again(earlier: Question | None, terms: str, now: Moment, *, queued: bool) -> Question:
    """The question once it has been said, with these terms."""
    status: Status = "queued" if queued else "said"
    if earlier is None:
        return Question(terms, now, status, first_asked=now)
    changed = terms != earlier.terms
    # A row of the outbox can go out and never be acknowledged, so only a failure shows that nothing was seen.
    shown = earlier.arrived is not None or earlier.status != "failed"
    return attrs.evolve(
        earlier,
        terms=terms,
        asked=now,
        status=status,
        arrived=None,
        seen_before=earlier.may_be_seen and not changed,
        edition=earlier.edition + changed,
        after_others=earlier.after_others or (changed and shown),
        rechecked=None if changed else earlier.rechecked,
    )


@attrs.frozen(kw_only=True)
class ReceiptEvent:
    """What a host says of a message that asked something. Left empty, it is about whatever awaits a receipt."""

    intent: str = about("The intent that the receipt names.", default="", model="never")
    edition: int = about("The edition that the receipt names.", default=0, model="never")


@host_event("say_delivered")
class SayDelivered(ReceiptEvent):
    """A question has reached the user."""


@host_event("say_handed_over")
class SayHandedOver(ReceiptEvent):
    """A question went to a channel that gives no receipt. It can be answered, but is not known to have arrived."""


@host_event("say_failed")
class SayFailed(ReceiptEvent):
    """A question could not be sent."""


RECEIPT_EVENTS = (SayDelivered, SayHandedOver, SayFailed)


@host_event("unread")
class Unread:
    """The user wrote, or may have, and nobody has said what they meant. Each turn begins by telling this."""


@chart_event("unclear_yes")
class UnclearYes:
    """A model heard a yes, and the user's words do not plainly give one."""

    intent: str
