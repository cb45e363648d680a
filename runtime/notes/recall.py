"""Finding notes, bringing them back, and learning whether that helped."""

from turnchart.machines.note import Seen, cadence
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.authoring import checked_event
from turnchart.runtime.notes.lookup import checked_text, find_note
from turnchart.runtime.notes.results import Changed, Found
from turnchart.store.archive.retrievals import MISSED, OFFERED, REVIEWED


def search(archive: Archive, query: str, *, full_text: bool = False, limit: int = 20) -> Found:
    """Find the notes with any of the query's words, dormant ones too, the most relevant first."""
    return Found(archive.finder().search(checked_text(query), limit, full_text=full_text), archive.all_problems())


def due(archive: Archive) -> Found:
    """Find the notes whose review has come, by priority."""
    finder = archive.finder()
    notes = (note for note in finder.cache.notes() if cadence.is_due(note.record, archive.today, finder.policy))
    return Found(sorted(map(finder.match, notes), key=lambda match: -match.priority.total), archive.all_problems())


def resurface(archive: Archive, text: str, *, limit: int | None = None) -> Found:
    """Find the notes worth offering for a query or a piece of conversation (M7, M8), and log that."""
    matches = archive.finder(by_meaning=True).worth_offering(text := checked_text(text), limit)
    if text.strip():
        archive.log(text, [match.note.name for match in matches], OFFERED if matches else MISSED)
    return Found(matches, archive.all_problems())


def feedback(archive: Archive, note: str, helpful: bool, *, query: str = "", id: str | None = None) -> Changed:
    """Record whether a recall helped (M2-M4). A repeated `id` counts once."""
    event, query = checked_event(archive, "feedback", helpful=helpful), checked_text(query)
    changed = tracking.apply(archive, find_note(archive, note), event, id=id, same_message=archive.in_turn)
    if changed.result and not changed.result.duplicate:
        archive.log(query, [changed.note.name], REVIEWED, event.helpful)
    return changed


def seen(archive: Archive, note: str) -> Changed:
    """Record that a note's subject came up today, which puts off its cooling."""
    return tracking.apply(archive, find_note(archive, note), Seen())


def verify(archive: Archive, note: str, confidence: str | None = None) -> Changed:
    """Record that a note's content was checked today and still holds (M6)."""
    return tracking.apply(archive, find_note(archive, note), checked_event(archive, "verify", confidence=confidence))
