"""Bringing notes back, and learning whether that helped."""

from datetime import date

import attrs

from turnchart.machines.errors import InvalidEvent
from turnchart.machines.note import Feedback, cadence
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.results import Changed, Found, Serializable
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.finder import Finder, Match
from turnchart.store.workspace.errors import FileError

OFFERED, MISSED, REVIEWED = "offered", "no match", "feedback"
"""The Action column of the retrieval log."""


@attrs.frozen
class ReviewSession(Serializable):
    reviewed: list[Changed]
    skipped: list[str]
    left: int
    problems: list[FileError]


def is_due(archive: Archive, note: StoredNote) -> bool:
    """A dormant note is left in peace, unless it graduated and its yearly review has come."""
    record = note.record
    awake = record.state != "dormant" or cadence.graduated(record, archive.runtime.policy)
    return awake and (cadence.review_day(record) or date.max) <= archive.today


def due(archive: Archive) -> Found:
    finder = archive.finder()
    matches = [finder.unprompted(note) for note in finder.cache.notes() if is_due(archive, note)]
    return Found(sorted(matches, key=lambda match: -match.priority.total), archive.all_problems())


def allowed(finder: Finder, text: str, limit: int | None) -> list[Match]:
    """One note by default, and three at most (M8)."""
    policy = finder.policy
    limit = min(policy.recall_default if limit is None else check_limit(limit), policy.recall_most)
    return finder.worth_offering(text)[:limit]


def resurface(archive: Archive, text: str, limit: int | None) -> Found:
    matches = allowed(archive.finder(by_meaning=True), text, limit)
    if text.strip():
        archive.log(text, [match.note.name for match in matches], OFFERED if matches else MISSED)
    return Found(matches, archive.all_problems())


def feedback(
    archive: Archive, note: StoredNote, event: Feedback, query: str, *, id: str | None, same_message: bool = False
) -> Changed:
    changed = tracking.apply(archive, note, event, id=id, same_message=same_message)
    if changed.result and not changed.result.duplicate:
        archive.log(query, [note.name], REVIEWED, event.helpful)
    return changed


def check_limit(limit: int) -> int:
    if type(limit) is not int or limit < 1:
        raise InvalidEvent(f"the limit must be a whole number from 1 up, not {limit!r}")
    return limit
