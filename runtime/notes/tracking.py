"""Keeps a note's file and its chart in step.

The chart remembers what the file last said. A value that differs from that in the file is an edit by hand, and
enters the chart; one that differs in the chart is still to be written. So a kill between the two loses nothing.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import attrs

from turnchart.machines.core.codec import MAX_NAME
from turnchart.machines.core.instance import Instance
from turnchart.machines.note import Adopt, Edited, Saved
from turnchart.machines.note.events import FileValues
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.subject import log
from turnchart.runtime.notes.archive import Archive, workspace_layout
from turnchart.runtime.notes.caches import digest
from turnchart.runtime.notes.listings import write_listings
from turnchart.runtime.notes.results import Changed
from turnchart.store.archive.layout import is_note
from turnchart.store.archive.reader import StoredNote, read_note
from turnchart.store.archive.writer import with_values
from turnchart.store.workspace.errors import FileError, FileUnavailable
from turnchart.store.workspace.textfile import TextFile

_GROUNDS = {
    "state": ("importance", "last_seen", "last_reviewed", "next_review"),
    "confidence": ("last_verified",),
}
"""What each value that decays was worked out from."""


def key_of(name: str) -> str:
    """Return a note's key in the chart: its slug, where that can be one."""
    slug = name.removesuffix(".md")
    return slug if len(slug) <= MAX_NAME and slug.strip() else f"{slug[:200]}~{digest(name)[:16]}"


def name_of(archive: Archive, key: str) -> str | None:
    """Return the name of the file that has this key, if any has."""
    names = archive.layout.scan()[0] if "~" in key or is_note(key) else [f"{key}.md"]
    return next((name for name in names if key_of(name) == key and is_note(name) and archive.layout.stamp(name)), None)


def chart_of(archive: Archive, name: str) -> Instance | None:
    """Return a note's instance of the chart, unless the note has not been adopted yet."""
    with archive.runtime.view(archive.subject, archive.now) as view:
        return view.stored("note", key_of(name))


def hand_edits(chart: Instance | None, note: StoredNote) -> dict[str, Any]:
    """Return the values of the file that the chart has yet to take."""
    if chart is None:
        return note.record.values()
    known, filed = chart.data.record(chart.state), note.record
    edits, differing = filed.changes_from(chart.data.on_file or known), filed.changes_from(known)
    # Decay that has not reached the file yet, and rested on a value since edited, is taken back.
    undone = (name for name, grounds in _GROUNDS.items() if edits.keys() & differing.keys() & set(grounds))
    return edits | {name: differing[name] for name in undone if name in differing}


def unsaved(chart: Instance | None) -> dict[str, Any]:
    """Return the values of the chart that the file has yet to take."""
    return chart.data.record(chart.state).changes_from(chart.data.on_file) if chart and chart.data.on_file else {}


def tell_chart(archive: Archive, name: str, kind: type[FileValues], values: Mapping[str, Any]) -> Result:
    """Tell a note's chart what its file says. No timer fires first, as timers are judged by these values."""
    event = kind(**values, cleared=[field for field, value in values.items() if value is None])  # type: ignore[misc]
    return archive.send(key_of(name), event, before_timers=True)


def track(archive: Archive, note: StoredNote) -> None:
    """Adopt a note that the chart has not met, or tell it what was edited by hand."""
    edits = hand_edits(chart := chart_of(archive, note.name), note)
    if chart is None or edits or chart.data.on_file is None:
        tell_chart(archive, note.name, Adopt if chart is None else Edited if edits else Saved, edits)


def save(archive: Archive, note: StoredNote) -> Changed:
    """Track a note, and write what its chart has changed. A file that cannot be written now is written later."""
    track(archive, note)
    if not (changes := unsaved(chart_of(archive, note.name))):
        return Changed(note, {}, problems=archive.problems)

    def edit(file: TextFile) -> TextFile:
        for edited_meanwhile in read_note(file).record.changes_from(note.record):
            changes.pop(edited_meanwhile, None)
        return with_values(file, changes)

    try:
        after = read_note(archive.layout.cold.edit(note.name, edit))
    except FileError as error:
        cause = f"{error.cause}; the change is in the database, and is written once it can be"
        archive.problems.append(FileUnavailable(error.name, cause, error.line))
        return Changed(note, {}, problems=archive.problems)
    tell_chart(archive, note.name, Saved, changes)
    archive.cache.check([note.name])
    return Changed(after, before_and_after(note, changes), problems=archive.problems)


def before_and_after(note: StoredNote, changes: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Pair each new value with the note's old one."""
    return {name: (getattr(note.record, name), value) for name, value in changes.items()}


def apply(archive: Archive, note: StoredNote, event: Any, **options: Any) -> Changed:
    """Send a note an event, with its file read before and written after."""
    track(archive, note)
    result = archive.send(key_of(note.name), event, **options)
    return attrs.evolve(_save_and_list(archive, note), result=result)


@contextmanager
def following_file(runtime: BaseRuntime, request: Request) -> Iterator[None]:
    """Surround a send straight to a note's chart: edits by hand enter before it, and the file is written after it."""
    layout, note = workspace_layout(runtime, request.subject), None
    with Archive.open(runtime, request.subject, layout, request.at).locked() as archive:
        if not isinstance(request.event, Adopt) and (name := name_of(archive, request.key)):
            with archive.collecting_problems(name):
                track(archive, note := read_note(layout.cold.read(name)))
        yield
        if note and unsaved(chart_of(archive, note.name)):
            _save_and_list(archive, note)
    for problem in archive.problems:
        log.warning("%s", problem)


def _save_and_list(archive: Archive, note: StoredNote) -> Changed:
    changed = save(archive, note)
    if changed.changes and not (archive.in_turn and archive.cache.is_large()):
        write_listings(archive, changed=[note.name])
    return changed
