"""Work on the whole archive: set-up and repair, checking, rebuilding and decay.

These jobs are long, so they hold the workspace one note at a time: turns and timers wait for that lock.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import attrs

from turnchart.machines.note import Decay, Doubt, cadence
from turnchart.machines.note.data import Record
from turnchart.runtime.notes import backlog, tracking
from turnchart.runtime.notes.archive import Archive, collecting_problems
from turnchart.runtime.notes.listing import rebuild_listing
from turnchart.runtime.notes.recall import is_due
from turnchart.runtime.notes.results import Serializable
from turnchart.store.archive import heartbeat, listings, retrievals, writer
from turnchart.store.archive.jsonfile import read_object
from turnchart.store.archive.layout import INDEX, LOG, SCHEDULE, TAGS, TEMPLATE
from turnchart.store.archive.reader import TEMPLATE_HINTS, StoredNote
from turnchart.store.archive.timing.schedules import read_schedules
from turnchart.store.workspace.errors import FileError

_LONG_OVERDUE = 90


@attrs.frozen
class Repaired(Serializable):
    notes: int
    written: list[str]
    """The files that were created or changed."""
    problems: list[FileError]


@attrs.frozen
class Checked(Serializable):
    ok: bool
    notes: int
    problems: list[FileError]
    warnings: list[FileError]
    """Listings that a rebuild would change, and notes that work but need attention."""


@attrs.frozen
class Cooled(Serializable):
    slug: str
    title: str
    changes: dict[str, tuple[Any, Any]]


@attrs.frozen
class Decayed(Serializable):
    dry_run: bool
    changed: list[Cooled]
    problems: list[FileError]


def create_missing(archive: Archive) -> list[str]:
    """The folder, the template, the log and the heartbeat state. What is there is left as it is."""
    layout, written = archive.layout, []
    template = writer.new_note(Record("Title: the lesson in one line"), TEMPLATE_HINTS | {"type": ["experience"]})
    if not layout.stamp(TEMPLATE):
        with collecting_problems(archive):
            layout.cold.edit(TEMPLATE, lambda file: file.rewrite(file.text or template))
            written.append(TEMPLATE)
    if not layout.stamp(LOG):
        with collecting_problems(archive):
            layout.generated.edit(LOG, lambda file: retrievals.with_rows(file, []))
            written.append(LOG)
    with collecting_problems(archive):
        if "coldMemory" not in read_object(layout.memory.read(heartbeat.HEARTBEAT)):
            heartbeat.update(layout.memory, lambda _: {})
            written.append(heartbeat.HEARTBEAT)
    return written


def init(archive: Archive) -> Repaired:
    """Like `rebuild`, but a listing that is sound is left alone."""
    adopt_all(archive, _notes(archive))
    with archive.exclusively():
        written = create_missing(archive)
        for name in (INDEX, TAGS):
            if any(_listing_faults(archive, name)) and rebuild_listing(archive, name):
                written.append(name)
        return Repaired(archive.opened.cache.size(), written, archive.all_problems())


def rebuild(archive: Archive) -> Repaired:
    adopt_all(archive, _notes(archive, everything=True))
    with archive.opened.lock:
        archive.finder(by_meaning=True)
    with archive.exclusively():
        written = create_missing(archive) + [name for name in (INDEX, TAGS) if rebuild_listing(archive, name)]
        with collecting_problems(archive):
            heartbeat.update(archive.layout.memory, lambda _: {"lastIndexRefresh": archive.stamp()})
        return Repaired(archive.opened.cache.size(), written, archive.all_problems())


def adopt_all(archive: Archive, notes: Sequence[StoredNote]) -> None:
    untracked = []
    for note in notes:
        with collecting_problems(archive, note.name):
            untracked += [] if tracking.is_tracked(archive, note) else [note]
    _for_each(archive, "Adopting notes", untracked, partial(tracking.track, archive))
    # Here, so that it does not fall to the next turn.
    with archive.exclusively():
        backlog.take_stock(archive)


def keep_up(archive: Archive) -> None:
    """Adopt what is new or edited, and write what has cooled."""
    adopt_all(archive, _notes(archive))
    archive.fire_timers()
    backlog.write_back(archive)


def validate(archive: Archive, *, strict: bool) -> Checked:
    cache, layout = archive.fresh(everything=True), archive.layout
    archive.problems += [FileError(note.name, cause, line) for note in cache.notes() for line, cause in note.flaws]
    warnings = [FileError(note.name, cause) for note in cache.notes() for cause in _weaknesses(archive, note)]
    if not layout.cold.root.is_dir():
        archive.problems.append(FileError(layout.cold.root, "there is no such folder; `notes init` makes it"))
    for name in (INDEX, TAGS):
        wrong, behind = _listing_faults(archive, name)
        archive.problems += wrong
        warnings += behind
    with collecting_problems(archive):
        read_schedules(layout.cold.read(SCHEDULE))
    with collecting_problems(archive):
        heartbeat.read_state(layout.memory.read(heartbeat.HEARTBEAT))
    problems = archive.all_problems()
    return Checked(not (problems or (strict and warnings)), cache.size(), problems, warnings)


def decay(archive: Archive, *, dry_run: bool, listings: bool) -> Decayed:
    notes, changed = _notes(archive), list[Cooled]()
    if not dry_run:
        adopt_all(archive, notes)
        archive.fire_timers()

    def cool(note: StoredNote) -> None:
        if not dry_run:
            tracking.track(archive, note)
        data = tracking.as_tracked(archive, note)
        due = cadence.decayed(data, archive.today, archive.runtime.policy)
        if dry_run:
            changes = {name: (getattr(note.record, name), new) for name, new in due.changes_from(note.record).items()}
        else:
            # These are the deadlines that had passed before the note was adopted.
            if due.confidence != data.confidence:
                archive.send(tracking.key_of(note.name), Doubt())
            if due.state != data.state:
                archive.send(tracking.key_of(note.name), Decay())
            changes = tracking.save(archive, note, listings=False).changes
        if changes:
            changed.append(Cooled(note.slug, note.title, changes))

    _for_each(archive, "Cooling notes", notes, cool)
    with archive.exclusively():
        for name in (INDEX, TAGS) if listings and not dry_run else ():
            rebuild_listing(archive, name)
        return Decayed(dry_run, changed, archive.all_problems())


def _notes(archive: Archive, *, everything: bool = False) -> list[StoredNote]:
    with archive.opened.lock:
        return archive.fresh(everything=everything).notes()


def _for_each(archive: Archive, doing: str, notes: Sequence[StoredNote], work: Callable[[StoredNote], None]) -> None:
    """`work` gets each note as it is by then: a stale copy would pass for an edit by hand."""
    cache = archive.opened.cache
    for done, listed in enumerate(notes, 1):
        with archive.briefly(), collecting_problems(archive, listed.name):
            cache.check([listed.name])
            for note, _ in cache.named([listed.name]):
                work(note)
        if archive.progress and (done % 100 == 0 or done == len(notes)):
            archive.progress(doing, done, len(notes))


def _weaknesses(archive: Archive, note: StoredNote) -> Iterator[str]:
    if not note.tldr:
        yield "its TL;DR is empty"
    if (review := cadence.review_day(note.record)) is None:
        yield "it has no date to count a review from, so it is never due"
    elif is_due(archive, note) and (days := (archive.today - review).days) > _LONG_OVERDUE:
        yield f"its review is {days} days overdue"


def _listing_faults(archive: Archive, name: str) -> tuple[list[FileError], list[FileError]]:
    """What is wrong with index.md or tags.json, and where it is merely behind."""
    layout, cure = archive.layout, "`notes rebuild` repairs it"
    try:
        file = layout.generated.read(name)
        if not file.exists:
            return [], [FileError(name, f"it is missing; {cure}")]
        listed: dict[str, int | None] = (
            {each: index + 1 for each, index in listings.names_in_index(file).items()}
            if name == INDEX
            else {listings.name_of(entry, layout.prefix): None for entry in listings.entries_in_tags(file)}
        )
    except FileError as error:
        return [FileError(name, f"{error.cause}; {cure}", error.line)], []
    cache = archive.opened.cache
    present = set(cache.names())
    dangling = [
        FileError(name, f"it lists {each}, which is not there; {cure}", line)
        for each, line in listed.items()
        if each not in present
    ]
    unlisted = sorted(present - listed.keys() - {problem.name for problem in cache.problems()})
    shown = ", ".join(unlisted[:3]) + (f" and {len(unlisted) - 3} more" if len(unlisted) > 3 else "")
    return dangling, [FileError(name, f"it does not list {shown}; {cure}")] if unlisted else []
