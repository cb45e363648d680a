"""Work on the whole archive: set-up and repair, checking, rebuilding and decay.

These jobs are long, so they hold the workspace one note at a time: turns and timers wait for that lock.
"""

import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

import attrs

from turnchart.machines.note import Decay, Doubt, NoteData, cadence
from turnchart.machines.note.data import Record
from turnchart.runtime.notes import tracking
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.listings import LISTINGS, listing_faults, write_listings
from turnchart.runtime.notes.results import Outcome, Serializable
from turnchart.store.archive import heartbeat, retrievals, writer
from turnchart.store.archive.bridge import Bridge, find_bridge
from turnchart.store.archive.layout import LOG, TEMPLATE
from turnchart.store.archive.reader import TEMPLATE_HINTS, StoredNote
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.textfile import TextFile

_LONG_OVERDUE = timedelta(days=91)
_PAUSE = 0.0005
"""Seconds between two notes of a long job, so that a turn or a timer that waits for the lock gets it."""


@attrs.frozen
class Repaired(Outcome):
    notes: int
    written: list[str]
    """The files that were created or changed."""


@attrs.frozen
class Checked(Outcome):
    ok: bool
    notes: int
    warnings: list[FileError]
    """Listings that a rebuild would change, and notes that work but need attention."""


@attrs.frozen
class Cooled(Serializable):
    slug: str
    title: str
    changes: dict[str, tuple[Any, Any]]


@attrs.frozen
class Decayed(Outcome):
    dry_run: bool
    changed: list[Cooled]


def create_missing(archive: Archive) -> list[str]:
    """Make the folder, the template, the log and the heartbeat state, where missing. Return the files made."""
    layout, written = archive.layout, []
    template = writer.new_note(Record("Title: the lesson in one line"), TEMPLATE_HINTS | {"type": ["experience"]})
    for name, text in {TEMPLATE: template, LOG: retrievals.EMPTY_LOG}.items():
        with archive.collecting_problems():
            written += [] if layout.stamp(name) else [layout.cold.save(TextFile(name).rewrite(text)).name]
    with archive.collecting_problems():
        if not heartbeat.has_state(layout.memory.read(heartbeat.HEARTBEAT)):
            heartbeat.update(layout.memory, {})
            written.append(heartbeat.HEARTBEAT)
    return written


def init(archive: Archive) -> Repaired:
    """Make what is missing, repair what is malformed, and adopt every note as it stands."""
    _for_each(archive, "Adopting notes", tracking.track)
    with archive.locked():
        faulty = tuple(name for name in LISTINGS if any(listing_faults(archive, name)))
        written = create_missing(archive) + write_listings(archive, faulty)
        return Repaired(archive.cache.size(), written, problems=archive.all_problems())


def rebuild(archive: Archive) -> Repaired:
    """Read every note again, and write index.md, tags.json and the search cache from them."""
    _for_each(archive, "Adopting notes", tracking.track, everything=True)
    archive.finder(by_meaning=True)
    with archive.locked():
        written = create_missing(archive) + write_listings(archive)
        with archive.collecting_problems():
            heartbeat.update(archive.layout.memory, {"lastIndexRefresh": archive.timestamp()})
        return Repaired(archive.cache.size(), written, problems=archive.all_problems())


def daily_upkeep(archive: Archive) -> None:
    """Adopt what is new or edited, and write what has cooled. Turns leave a large archive's listings to this."""
    archive.fire_timers()
    saved = _for_each(archive, "Updating notes", tracking.save)
    archive.problems[:] = archive.all_problems()
    if archive.cache.is_large() or any(each.changes for each in saved):
        write_listings(archive)


def validate(archive: Archive, *, strict: bool = False) -> Checked:
    """Check every file. With `strict`, a warning fails the check too."""
    notes, layout = archive.fresh(everything=True).notes(), archive.layout
    archive.problems += [FileError(note.name, cause, line) for note in notes for line, cause in note.flaws]
    warnings = [FileError(note.name, cause) for note in notes for cause in _weaknesses(archive, note)]
    if not layout.cold.root.is_dir():
        archive.problems.append(FileError(layout.cold.root, "there is no such folder; `notes init` makes it"))
    for is_wrong, fault in (each for name in LISTINGS for each in listing_faults(archive, name)):
        (archive.problems if is_wrong else warnings).append(fault)
    with archive.collecting_problems():
        (find_bridge(layout) or Bridge()).schedules(layout, required=False)
    with archive.collecting_problems():
        heartbeat.read_state(layout.memory.read(heartbeat.HEARTBEAT))
    problems = archive.all_problems()
    return Checked(not (problems or (strict and warnings)), archive.cache.size(), warnings, problems=problems)


def decay(archive: Archive, *, rebuild: bool = False, dry_run: bool = False) -> Decayed:
    """Cool what has been left alone, and lower the confidence of what is long unverified (M5, M6)."""
    if not dry_run:
        _for_each(archive, "Adopting notes", tracking.track)
        archive.fire_timers()
    cooled = _for_each(archive, "Cooling notes", _foresee if dry_run else _cool, lambda *_: True)
    if rebuild and not dry_run:
        write_listings(archive)
    return Decayed(dry_run, [each for each in cooled if each.changes], problems=archive.all_problems())


def _decayed(archive: Archive, note: StoredNote) -> tuple[Record, Record]:
    """Return the note's record once its edits by hand are taken in, and that record as decay would leave it."""
    chart = tracking.chart_of(archive, note.name)
    data, known = (chart.data, chart.state) if chart else (NoteData(first_met=archive.today), note.record.state)
    edits = tracking.hand_edits(chart, note)
    state = edits.pop("state", known)
    data = attrs.evolve(data, **edits, state_since=data.state_since if state == known else archive.today)
    return data.record(state), cadence.decayed(data, state, archive.today, archive.runtime.policy)


def _foresee(archive: Archive, note: StoredNote) -> Cooled:
    changes = _decayed(archive, note)[1].changes_from(note.record)
    return Cooled(note.slug, note.title, tracking.before_and_after(note, changes))


def _cool(archive: Archive, note: StoredNote) -> Cooled:
    """Send the deadlines that had passed before the note was adopted, as no timer was set for them."""
    tracking.track(archive, note)
    now, due = _decayed(archive, note)
    for value, event in (("confidence", Doubt), ("state", Decay)):
        if value in due.changes_from(now):
            archive.send(tracking.key_of(note.name), event())
    return Cooled(note.slug, note.title, tracking.save(archive, note).changes)


def _is_out_of_step(archive: Archive, note: StoredNote) -> bool:
    chart = tracking.chart_of(archive, note.name)
    return bool(not chart or not chart.data.on_file or tracking.hand_edits(chart, note) or tracking.unsaved(chart))


def _for_each(
    archive: Archive,
    doing: str,
    work: Callable[[Archive, StoredNote], Any],
    needs_it: Callable[[Archive, StoredNote], bool] = _is_out_of_step,
    *,
    everything: bool = False,
) -> list[Any]:
    """Do `work` for each note that needs it, as the note is by then: a stale copy would pass for an edit by hand."""
    notes, results = archive.fresh(everything=everything).notes(), []
    for done, listed in enumerate(notes, 1):
        with archive.collecting_problems(listed.name):
            if needs_it(archive, listed):
                with archive.locked():
                    archive.cache.check([listed.name])
                    results += [work(archive, note) for note in archive.cache.notes([listed.name])]
                time.sleep(_PAUSE)
        if archive.progress and (done % 100 == 0 or done == len(notes)):
            archive.progress(doing, done, len(notes))
    return results


def _weaknesses(archive: Archive, note: StoredNote) -> Iterator[str]:
    if not note.tldr:
        yield "its TL;DR is empty"
    if (review := cadence.review_day(note.record)) is None:
        yield "it has no date to count a review from, so it is never due"
    elif cadence.is_due(note.record, archive.today - _LONG_OVERDUE, archive.runtime.policy):
        yield f"its review is {(archive.today - review).days} days overdue"
