"""The worker's part: the rounds that wait in the outbox, and a patrol for files that no timer knows of yet."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

import attrs

from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import TurnchartError
from turnchart.machines.note import Note
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log
from turnchart.runtime.notes.archive import ARCHIVE_KEY
from turnchart.runtime.notes.rounds import lone_owner, make_round

PATROLLED = 100
"""Workspaces a minute. A new schedule among 10,000 is found in 100 minutes, so it is not too late to run (G5)."""
_LEASE = timedelta(minutes=5)
_PAGE = 200


@attrs.define
class _Patrol:
    minute: int
    after: str = ""


_patrols: WeakKeyDictionary[BaseRuntime, _Patrol] = WeakKeyDictionary()


def run_schedules(runtime: BaseRuntime, now: datetime | None = None) -> list[Result]:
    """Offer what the due schedules choose, and bring their archives' files up to date."""
    if runtime.workspace is None or not runtime.registry.has(Note):
        return []
    now = None if now is None else check_moment(now, "now")
    at = now or runtime.now()
    for subject in _with_timer_due(runtime, to_micros(at)):
        try:
            runtime.tick_subject(subject, at)
        except TurnchartError as error:
            log.warning("notes of %r: %s", subject, error)
    return list(make_rounds(runtime, now))


def make_rounds(runtime: BaseRuntime, now: datetime | None = None, skip: Collection[str] = ()) -> Iterator[Result]:
    """`run_schedules`, for a caller that fires the timers itself."""
    began = now or runtime.now()
    while True:
        with runtime.store.writing() as transaction:
            lease = to_micros(began), to_micros((now or runtime.now()) + _LEASE)
            rows = transaction.lease(*lease, ["upkeep"], limit=1)
        if not rows:
            break
        if rows[0].subject not in skip and (results := _tried(runtime, rows[0].subject, now)) is not None:
            with runtime.store.writing() as transaction:
                transaction.update_queued(attrs.evolve(rows[0], status="done"))
            yield from results
    for subject in _patrol(runtime, began):
        if subject not in skip:
            yield from _tried(runtime, subject, now) or ()


def _tried(runtime: BaseRuntime, subject: str, now: datetime | None) -> list[Result] | None:
    try:
        return make_round(runtime, subject, now or runtime.now())
    except TurnchartError as error:
        log.warning("notes of %r: %s", subject, error)
        return None


def _patrol(runtime: BaseRuntime, now: datetime) -> Iterator[str]:
    """Nothing announces a file written by hand. A process looks at every workspace once, then at a few a minute."""
    minute, patrol = int(now.timestamp()) // 60, _patrols.get(runtime)
    if patrol and patrol.minute == minute:
        return
    _patrols[runtime] = onward = _Patrol(minute, patrol.after if patrol else "")
    if owner := lone_owner(runtime):
        yield owner
    elif patrol is None:
        yield from runtime.store.subjects()
    else:
        most = PATROLLED * abs(minute - patrol.minute)
        with runtime.store.reading() as transaction:
            later = transaction.subjects(after=patrol.after, limit=most)
            earlier = transaction.subjects(after="", limit=most - len(later))
        for subject in dict.fromkeys([*later, *earlier]):
            onward.after = subject
            yield subject


def _with_timer_due(runtime: BaseRuntime, now: int) -> Iterator[str]:
    after = (-1, "")
    while True:
        with runtime.store.reading() as transaction:
            page = transaction.due_subjects(now, after=after, limit=_PAGE)
            archives = [(subject, transaction.snapshot(subject, "note", ARCHIVE_KEY)) for _, subject in page]
        if not page:
            return
        yield from (subject for subject, each in archives if each and each.due is not None and each.due <= now)
        after = page[-1]
