"""The worker's part: the rounds that wait in the outbox, and a look for files that no timer knows of yet."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

import attrs

from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import TurnchartError
from turnchart.machines.note import Note
from turnchart.machines.note.recall_schedule import RecallSchedule
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log
from turnchart.runtime.notes.archive import lone_owner
from turnchart.runtime.notes.rounds import make_round

CHECKED_A_MINUTE = 100
"""Workspaces. A new schedule among 10,000 is found in 100 minutes, so it is not too late to run (G5)."""
_LEASE = timedelta(minutes=5)
_ALL = 2**31 - 1
_checked: WeakKeyDictionary[BaseRuntime, tuple[int, str]] = WeakKeyDictionary()
"""The minute in which a runtime last looked for new files, and the subject at which it stopped."""


def run_schedules(runtime: BaseRuntime, now: datetime | None = None) -> list[Result]:
    """Offer what the due schedules choose, and bring their archives' files up to date."""
    if runtime.workspace is None or not runtime.registry.has(Note):
        return []
    micros = to_micros(at := runtime.now() if now is None else check_moment(now, "now"))
    with runtime.store.reading() as transaction:
        due = transaction.due_subjects(micros, after=(-1, ""), limit=_ALL)
        charts = {subject: transaction.snapshot(subject, "recall_schedule", "") for _, subject in due}
    for subject in (name for name, chart in charts.items() if chart and chart.due and chart.due <= micros):
        with _logging_errors(subject):
            runtime.tick_subject(subject, at)
    return list(make_rounds(runtime, now and at))


def make_rounds(runtime: BaseRuntime, now: datetime | None = None, skip: Collection[str] = ()) -> Iterator[Result]:
    """Do what `run_schedules` does, for a caller that fires the timers itself."""
    if not runtime.registry.has(RecallSchedule):
        return
    began = now or runtime.now()
    while True:
        with runtime.store.writing() as transaction:
            rows = transaction.lease(to_micros(began), to_micros((now or runtime.now()) + _LEASE), ["upkeep"], limit=1)
        if not rows:
            break
        if rows[0].subject not in skip:
            with _logging_errors(rows[0].subject):
                results = make_round(runtime, rows[0].subject, now or runtime.now())
                with runtime.store.writing() as transaction:
                    transaction.update_queued(attrs.evolve(rows[0], status="done"))
                yield from results
    for subject in (each for each in _subjects_to_check(runtime, began) if each not in skip):
        with _logging_errors(subject):
            yield from make_round(runtime, subject, now or runtime.now())


@contextmanager
def _logging_errors(subject: str) -> Iterator[None]:
    try:
        yield
    except TurnchartError as error:
        log.warning("notes of %r: %s", subject, error)


def _subjects_to_check(runtime: BaseRuntime, now: datetime) -> list[str]:
    """Choose whose files to look at: everyone's when a process starts, and then a few each minute, in turn."""
    minute, (last_minute, after) = int(now.timestamp()) // 60, _checked.get(runtime, (0, ""))
    if minute == last_minute:
        return []
    most = min(CHECKED_A_MINUTE * abs(minute - last_minute), _ALL)
    with runtime.store.reading() as transaction:
        later = transaction.subjects(after=after, limit=most)
        subjects = [*later, *transaction.subjects(after="", limit=most - len(later))] if after else later
    _checked[runtime] = minute, subjects[-1] if subjects else ""
    return [owner] if (owner := lone_owner(runtime)) else list(dict.fromkeys(subjects))
