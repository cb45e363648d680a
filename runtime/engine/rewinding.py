"""Bringing back a subject that a wrong clock has taken into the future. What happened there stays done."""

import copy
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

import attrs

from turnchart.machines.core.instance import Instance
from turnchart.machines.core.subject_chart import MOST_AHEAD, Rewind
from turnchart.machines.core.times import from_micros, to_micros
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.subject import Subject
from turnchart.store.sql import Transaction

_PAGE = 500


class SubjectAhead(TurnchartError):
    """An event on the real clock met such a subject. The runtime rewinds it, and sends the event again."""

    def __init__(self, subject: str) -> None:
        super().__init__(f"the subject {subject!r} is more than {MOST_AHEAD.days} days ahead of the clock")
        self.subject = subject


def plan_rewind(transaction: Transaction, subject: str, now: datetime) -> Rewind | None:
    """Return the event that sets a subject back, or None if they are not that far ahead."""
    row, limit = transaction.subject_row(subject), to_micros(now + MOST_AHEAD)
    if row is None or row.last_at <= limit:
        return None
    touched: dict[str, set[str]] = {}
    for before in range(row.seq, 0, -_PAGE):
        page = transaction.entries(subject, after=max(before - _PAGE, 0), limit=min(before, _PAGE))
        for entry in reversed(page):
            if entry.at <= to_micros(now):
                return Rewind(now, {machine: sorted(keys) for machine, keys in sorted(touched.items())})
            for machine, key, *_ in entry.path:
                touched.setdefault(machine, set()).add(key)
    return Rewind(now)


def rewind_messages(transaction: Transaction, subject: str, now: datetime) -> None:
    """Mend the dates of messages and outbox rows. One that waits under a wrong date would hold back all after it."""
    micros = to_micros(now)
    transaction.execute("UPDATE conversation SET at = ? WHERE subject = ? AND at > ?", (micros, subject, micros))
    for row in transaction.queued(subject=subject, statuses=["pending"], limit=1_000_000):
        if row.queued_at > micros and row.channel == "message":
            transaction.update_queued(attrs.evolve(row, status="dropped", note="it was queued by a wrong clock"))
        elif row.available_at > to_micros(now + MOST_AHEAD) or row.queued_at > micros:
            transaction.update_queued(attrs.evolve(row, queued_at=min(row.queued_at, micros), available_at=micros))


def rewind(subject: Subject, event: Rewind) -> Iterator[Instance]:
    """Set the subject's clock back, with its profile. Yields each instance that it has changed."""
    wrong = from_micros(subject.row.last_at) if subject.row else event.to
    shift = _Shift(event.to, wrong, event.to.astimezone(subject.zone).date(), wrong.astimezone(subject.zone).date())
    subject.now, subject.micros = event.to, to_micros(event.to)
    subject.profile = shift.value(subject.profile)
    for outline in subject.registry:
        for instance in subject.peers(outline.name, list(outline.nodes)):
            if event.instances is None or instance.key in event.instances.get(outline.name, ()):
                instance.data, instance.questions = shift.value(instance.data), shift.value(instance.questions)
                instance.timers = {name: shift.deadline(due) for name, due in instance.timers.items()}
                yield instance


@attrs.frozen
class _Shift:
    """What had happened by the wrong time happened just now. What was still to come is as far off as it was."""

    now: datetime
    wrong: datetime
    today: date
    wrong_day: date

    def deadline(self, due: datetime) -> datetime:
        return min(due, self.now + max(due - self.wrong, timedelta(0)))

    def value(self, value: Any) -> Any:
        if isinstance(value, datetime):
            # Further off than a pause or a reply window, it is a date that somebody named.
            return self.deadline(value) if value.tzinfo and value <= self.wrong + MOST_AHEAD else value
        if isinstance(value, date):
            return self.today if self.today < value <= self.wrong_day else value
        if type(value) in (list, tuple):
            return type(value)(map(self.value, value))
        if isinstance(value, dict):
            return {key: self.value(each) for key, each in value.items()}
        if attrs.has(type(value)):
            value = copy.copy(value)
            for field in attrs.fields(type(value)):
                if not field.metadata.get("given"):
                    object.__setattr__(value, field.name, self.value(getattr(value, field.name)))
        return value
