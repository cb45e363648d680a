"""The outbox as a host uses it: lease a delivery, send it, then acknowledge it or report the failure."""

import zlib
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any, get_args

import attrs

from turnchart.machines.core.effects import Channel, Effect, label_of, read_effect
from turnchart.machines.core.times import check_moment, from_micros, read_duration, show_duration, to_micros
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import InvalidSetting, SnapshotError, TurnchartError, unknown
from turnchart.runtime.conversation.delivery.receipts import entries_after, report
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.forgotten import FORGOTTEN, is_forgotten
from turnchart.store.records import Line, Queued, Status
from turnchart.store.sql import SPOKEN, Transaction

FORMAT = 1
UNCONFIRMED = "handed over, and not confirmed"


class NoSuchDelivery(TurnchartError):
    """The outbox has no such row, or none in a state that allows what was asked."""


class Undeliverable(TurnchartError):
    """Raised by a sink when trying again cannot help, so that the delivery is a dead letter at once."""


def _duration(value: Any, field: Any) -> timedelta:
    try:
        duration = value if isinstance(value, timedelta) else read_duration(str(value))
        if duration <= timedelta(0):
            raise ValueError("expected more than 0")
    except ValueError as error:
        raise InvalidSetting(f"{field.name}: {error}") from None
    return duration


def duration_field(default: str) -> Any:
    return attrs.field(default=default, converter=attrs.Converter(_duration, takes_field=True))


def at_least_one(_owner: object, field: "attrs.Attribute[int]", value: object) -> None:
    if type(value) is not int or value < 1:
        raise InvalidSetting(f"{field.name}: expected a whole number, 1 or more, got {value!r}")


@attrs.frozen(kw_only=True)
class Retries:
    """Durations may be given as text: "30s", "6h"."""

    lease: timedelta = duration_field("60s")
    """How long a delivery is its holder's alone."""
    backoff: timedelta = duration_field("5s")
    """The wait after a first failure. It doubles each time."""
    max_backoff: timedelta = duration_field("10m")
    attempts: int = attrs.field(default=12, validator=at_least_one)
    expiry: timedelta = duration_field("6h")
    """An unprompted message older than this is dropped. Nothing else expires."""

    def wait(self, delivery: "Delivery") -> timedelta:
        seconds = self.backoff.total_seconds() * 2 ** min(delivery.attempt - 1, 40)
        # Up to a fifth less, by id, so that an outage's failures do not all come back at once.
        spread = 1 - zlib.crc32(delivery.id.encode()) % 200 / 1000
        return timedelta(seconds=min(seconds, self.max_backoff.total_seconds()) * spread)


@attrs.frozen
class Delivery:
    id: str
    """The same on every attempt: a receiver drops repeats by it."""
    subject: str
    machine: str
    key: str | None
    channel: Channel
    payload: dict[str, Any]
    """The effect, as `to_dict` gives it."""
    queued_at: datetime
    attempt: int
    status: Status
    next_at: datetime
    note: str | None
    """The last error, or why it was dropped."""

    @classmethod
    def of(cls, row: Queued) -> "Delivery":
        return cls(
            id=row.id,
            subject=row.subject,
            machine=row.machine,
            key=row.key or None,
            channel="message" if row.channel == "reply" else row.channel,
            payload=row.effect,
            queued_at=from_micros(row.queued_at),
            attempt=row.attempts,
            status=row.status,
            next_at=from_micros(row.available_at),
            note=row.note,
        )

    @property
    def effect(self) -> Effect:
        return read_effect(self.payload)

    @property
    def text(self) -> str:
        """What to send the user; empty for anything but a message."""
        return str(self.payload.get("text", "")) if self.channel == "message" else ""

    def to_dict(self) -> dict[str, Any]:
        """What a sink sends."""
        return {
            "version": FORMAT,
            "id": self.id,
            "subject": self.subject,
            "machine": self.machine,
            "key": self.key,
            "channel": self.channel,
            "attempt": self.attempt,
            "text": self.text,
            "queued_at": self.queued_at.isoformat(),
            "effect": self.payload,
        }


class Outbox:
    """At least once, and in order for each subject. Threads and processes may share the work.

    It holds messages, handoffs and tasks, and the file effects that no connector performs.
    """

    def __init__(
        self, runtime: BaseRuntime, retries: Retries | None = None, *, channels: Sequence[Channel] | None = None
    ) -> None:
        self.runtime, self.retries = runtime, retries or Retries()
        self.channels: Sequence[Channel] = channels or ["message", "file", "task", "handoff"]
        self._lanes: list[Channel] = [*self.channels, "reply"] if "message" in self.channels else [*self.channels]
        self._claimed = [name for each in runtime.connectors for name in each.claims if not channels]

    def lease(self, limit: int = 100, *, subject: str | None = None, at: datetime | None = None) -> list[Delivery]:
        """Take up to `limit` deliveries. A subject's next task, or next other one, waits until this one is settled."""
        now, leased = self._now(at), list[Delivery]()
        span = to_micros(now), to_micros(now + self.retries.lease)
        while len(leased) < limit:
            wanted = min(limit - len(leased), 200)
            with self.runtime.store.writing() as transaction:
                rows = transaction.lease(*span, self._lanes, limit=wanted, subject=subject, claimed=self._claimed)
            if not rows:
                break
            # Apart from the lease: reading a subject after locking its outbox rows could deadlock with a send.
            with self.runtime.store.reading() as transaction:
                vetted = [self._vetted(transaction, row, self._now(at)) for row in rows]
            for row in (unfit := [each for each in vetted if each.status != "pending"]):
                self._update(row, if_attempts=row.attempts + 1)
            leased += [Delivery.of(row) for row in vetted if row.status == "pending"]
            if len(rows) < wanted and not unfit:
                break
        return leased

    def recheck(self, delivery: Delivery, *, at: datetime | None = None) -> bool:
        """Whether a leased delivery may still go out. Ask just before sending. A message gone stale is dropped."""
        with self.runtime.store.reading() as transaction:
            rows = transaction.queued(id=delivery.id)
            if not rows or (rows[0].status, rows[0].attempts) != ("pending", delivery.attempt):
                return False
            if not (why := self._stale(transaction, rows[0], now := self._now(at))):
                return to_micros(now) < rows[0].available_at
        self._update(attrs.evolve(rows[0], status="dropped", note=why, attempts=delivery.attempt - 1), delivery.attempt)
        return False

    def reword(self, delivery: Delivery, text: str) -> None:
        """Store the words that a message goes out in, so that the conversation shows what the user saw."""
        with self.runtime.store.writing() as transaction:
            transaction.update_lines(transaction.lines_with_id(delivery.subject, "assistant", delivery.id), text=text)

    def ack(self, delivery: Delivery | str, *, at: datetime | None = None, confirmed: bool = True) -> None:
        """It has gone out. Its chart is told, if it asked to be and every message before it went out too.

        Unless `confirmed`, it was only handed to something that may yet fail to send it. A later `ack` confirms it.
        """
        # Whoever holds a delivery cannot know that its subject has just been forgotten. A bare id may be mistyped.
        if not (row := self._row(delivery) if isinstance(delivery, str) else self._find(delivery.id)):
            return
        if row.attempts == 0:
            raise NoSuchDelivery(f"delivery {row.id} was never leased, so it cannot have gone out")
        if row.status == "done" and not (confirmed and row.note == UNCONFIRMED):
            return
        with self.runtime.store.reading() as transaction:
            bubbles = _bubbles(transaction, row)
        if row.channel in SPOKEN and all(each.id != row.id for each in bubbles):
            # It was queued before the database had a conversation.
            with self.runtime.store.writing() as transaction:
                transaction.subject_row(row.subject)
                transaction.add_line(Line.of_queued(row))
                bubbles = _bubbles(transaction, row)
        note = None if confirmed or "receipt" not in row.effect else UNCONFIRMED

        def settle(transaction: Transaction) -> None:
            for each in transaction.queued(id=row.id):
                transaction.update_queued(attrs.evolve(each, status="done", note=note))

        report(self.runtime, bubbles, [row.id], "arrived" if confirmed else "handed_over", at, settle)
        if row.status != "done":
            self._count(attrs.evolve(row, status="done"))

    def fail(self, delivery: Delivery, error: object, *, final: bool = False, at: datetime | None = None) -> Delivery:
        """It did not go out. It comes back after a back-off, or is a dead letter if that was its last attempt."""
        dead = final or isinstance(error, Undeliverable) or delivery.attempt >= self.retries.attempts
        asked = getattr(error, "retry_after", None)
        wait = max(self.retries.wait(delivery), asked if isinstance(asked, timedelta) else timedelta(0))
        again = to_micros(self._now(at) + wait)
        if not (row := self._find(delivery.id)):
            return attrs.evolve(delivery, status="dropped", note="it was erased")
        failed = attrs.evolve(row, status="dead" if dead else "pending", note=_describe(error), available_at=again)
        return Delivery.of(failed if self._update(failed, delivery.attempt) else row)

    def drain(
        self, sink: Callable[[Delivery], object], *, subject: str | None = None, at: datetime | None = None
    ) -> list[Delivery]:
        """Pass all that is ready to `sink`, one at a time, and return what went out. If it raises, that one fails."""
        sent, at = [], at and self._now(at)
        while leased := self.lease(1, subject=subject, at=at):
            try:
                sink(leased[0])
            except Exception as error:
                self.fail(leased[0], error, at=at)
            else:
                self.ack(leased[0], at=at, confirmed=getattr(sink, "confirms", True))
                sent += leased
        return sent

    def rows(self, *, subject: str | None = None, statuses: Sequence[Status] = (), limit: int = 1000) -> list[Delivery]:
        for status in statuses:
            if status not in get_args(Status):
                raise InvalidSetting(unknown("status", status, get_args(Status)))
        with self.runtime.store.reading() as transaction:
            return [Delivery.of(row) for row in transaction.queued(subject=subject, statuses=statuses, limit=limit)]

    def get(self, id: str) -> Delivery:
        """Return the delivery with this id, or raise `NoSuchDelivery`."""
        return Delivery.of(self._row(id))

    def unsettled(self, id: str) -> Delivery:
        """Return the pending or dead delivery with this id, or raise `NoSuchDelivery`."""
        return Delivery.of(_unsettled(self._row(id)))

    def retry(self, delivery: Delivery | str, *, at: datetime | None = None) -> Delivery:
        """Make a dead letter, or one that is backing off, ready now. A message that has gone stale is dropped."""
        now, row = self._now(at), _unsettled(self._row(delivery))
        with self.runtime.store.reading() as transaction:
            why = self._stale(transaction, row, now)
        fate = {"status": "dropped", "note": why} if why else {"status": "pending"}
        attempts = 0 if row.status == "dead" else row.attempts
        return self._overrule(row, available_at=to_micros(now), attempts=attempts, **fate)

    def drop(self, delivery: Delivery | str) -> Delivery:
        """Give up on it, which frees whatever it holds back."""
        return self._overrule(self._row(delivery), status="dropped", note="dropped by hand")

    def _overrule(self, row: Queued, **changes: Any) -> Delivery:
        """Change a row by hand, unless a worker has settled it meanwhile."""
        with self.runtime.store.writing() as transaction:
            row = attrs.evolve(_unsettled((transaction.queued(id=row.id) or [row])[0]), **changes)
            transaction.update_queued(row)
        return Delivery.of(row)

    def _update(self, row: Queued, if_attempts: int) -> bool:
        """Store and count the outcome of an attempt, unless the row has been settled or leased again."""
        with self.runtime.store.writing() as transaction:
            stored = transaction.update_queued(row, if_attempts=if_attempts)
        if stored:
            self._count(row)
        return stored

    def _count(self, row: Queued) -> None:
        outcome = "retry" if row.status == "pending" else row.status
        self.runtime.monitor.measure("deliveries", 1, outcome=outcome, channel=Delivery.of(row).channel)

    def _now(self, at: datetime | None) -> datetime:
        return self.runtime.now() if at is None else check_moment(at)

    def _find(self, id: str) -> Queued | None:
        with self.runtime.store.reading() as transaction:
            return next(iter(transaction.queued(id=id)), None)

    def _row(self, delivery: Delivery | str) -> Queued:
        if not (row := self._find(id := delivery if isinstance(delivery, str) else delivery.id)):
            raise NoSuchDelivery(f"the outbox has no delivery with the id {id!r:.60}")
        return row

    def _vetted(self, transaction: Transaction, row: Queued, now: datetime) -> Queued:
        """A leased row as it is, or else as it is to be settled unsent, so that it holds up nothing."""
        unsent = attrs.evolve(row, attempts=row.attempts - 1)
        try:
            if why := self._stale(transaction, row, now):
                return attrs.evolve(unsent, status="dropped", note=why)
        except SnapshotError as error:
            return attrs.evolve(unsent, status="dead", note=_describe(error))
        if row.attempts > self.retries.attempts:
            return attrs.evolve(unsent, status="dead", note="its last lease ran out unacknowledged")
        return row

    def _stale(self, transaction: Transaction, row: Queued, now: datetime) -> str | None:
        if row.channel == "reply" and _is_replaced(transaction, row):
            return "a later reply has taken its place"
        if row.channel != "message":
            return None
        queued_at, subject = from_micros(row.queued_at), self.runtime.engine.session(transaction, row.subject, now)
        if is_forgotten(subject):
            return FORGOTTEN
        for conduct in self.runtime.registry.conducts:
            if why := conduct.reason_not_to_send(
                subject, queued_at, now, entries_after(transaction, row.subject, row.seq)
            ):
                return why
        if now - queued_at > self.retries.expiry:
            return f"it expired after {show_duration(self.retries.expiry)}"
        return None


def _unsettled(row: Queued) -> Queued:
    if row.status not in ("pending", "dead"):
        raise NoSuchDelivery(f"delivery {row.id} is already {row.status}" + (f" ({row.note})" if row.note else ""))
    return row


def _is_replaced(transaction: Transaction, row: Queued) -> bool:
    """Whether its instance has since said the same kind of thing in a turn, as when a change has been undone."""
    later = (
        e for e in entries_after(transaction, row.subject, row.seq) if (e.machine, e.key) == (row.machine, row.key)
    )
    return any(each.turn and label_of(row.effect) in map(label_of, each.effects) for each in later)


def _bubbles(transaction: Transaction, row: Queued) -> list[Line]:
    """Return the conversation's rows for a message and for those that were queued with it."""
    together = transaction.queued(subject=row.subject, seq=row.seq) if row.channel in SPOKEN else ()
    return [line for each in together for line in transaction.lines_with_id(row.subject, "assistant", each.id)]


def _describe(error: object) -> str:
    own = isinstance(error, TurnchartError) or not isinstance(error, BaseException)
    text = one_line(str(error) if own else f"{type(error).__name__}: {error}", 300)
    return text.replace("\0", "").encode(errors="replace").decode()
