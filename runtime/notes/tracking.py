"""Keeps a note's file and its chart in step.

The chart remembers what the file last said. A value that differs from that in the file is an edit by hand, and
enters the chart; one that differs in the chart is still to be written. So a kill between the two loses nothing.
"""

import hashlib
from collections.abc import Mapping
from typing import Any, TypeVar

import attrs

from turnchart.machines.core.codec import MAX_NAME
from turnchart.machines.note import Adopt, Edited, NoteData, Saved
from turnchart.machines.note.data import Record
from turnchart.machines.note.events import FileValues
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.listing import update_listings
from turnchart.runtime.notes.results import Changed
from turnchart.store.archive.layout import is_note
from turnchart.store.archive.reader import StoredNote, read_note
from turnchart.store.archive.writer import with_values
from turnchart.store.workspace.errors import FileError, FileUnavailable
from turnchart.store.workspace.textfile import TextFile

E = TypeVar("E", bound=FileValues)

_GROUNDS = {
    "state": ("importance", "last_seen", "last_reviewed", "next_review"),
    "confidence": ("last_verified",),
}
"""What each value that decays was worked out from."""


def key_of(name: str) -> str:
    """A note's key in the chart: its slug, where that can be one."""
    slug = name.removesuffix(".md")
    if len(slug) <= MAX_NAME and slug.strip():
        return slug
    return f"{slug[:200]}~{hashlib.sha256(name.encode()).hexdigest()[:16]}"


def name_of(archive: Archive, key: str) -> str | None:
    """The file that has this key, if any has."""
    if is_plain_name(f"{key}.md") and archive.layout.stamp(f"{key}.md"):
        return f"{key}.md"
    if "~" in key or is_note(key):
        return next((name for name in archive.layout.scan() if key_of(name) == key), None)
    return None


def is_plain_name(name: str) -> bool:
    return is_note(name) and all(part and part[0] != "." for part in name.split("/"))


def file_event(kind: type[E], values: Mapping[str, Any]) -> E:
    return kind(**values, cleared=[name for name, value in values.items() if value is None])  # type: ignore[misc]


def charted(archive: Archive, name: str) -> NoteData | None:
    with archive.runtime.view(archive.subject, archive.now) as view:
        instance = view.stored("note", key_of(name))
    return instance.data if instance else None


def hand_edits(data: NoteData, filed: Record) -> dict[str, Any]:
    edits = filed.changes_from(data.on_file or data)
    for name, grounds in _GROUNDS.items():
        # Decay that has not reached the file yet, and rested on a value since edited, is taken back.
        if getattr(filed, name) != getattr(data, name) and any(
            each in edits and edits[each] != getattr(data, each) for each in grounds
        ):
            edits[name] = getattr(filed, name)
    return edits


def as_tracked(archive: Archive, note: StoredNote) -> NoteData:
    """What the chart would hold after `track`, without sending it anything."""
    data = charted(archive, note.name)
    if data is None:
        return NoteData(**note.record.values(), first_met=archive.today)
    edits = hand_edits(data, note.record)
    moved = edits.get("state", data.state) != data.state
    return attrs.evolve(data, **edits, state_since=archive.today if moved else data.state_since)


def is_tracked(archive: Archive, note: StoredNote) -> bool:
    data = charted(archive, note.name)
    return data is not None and data.on_file is not None and not hand_edits(data, note.record)


def track(archive: Archive, note: StoredNote) -> None:
    """Adopt a note that the chart has not met, or tell it what was edited by hand."""
    data, key = charted(archive, note.name), key_of(note.name)
    if data is None:
        archive.send(key, file_event(Adopt, note.record.values()), before_timers=True)
    elif edits := hand_edits(data, note.record):
        archive.send(key, file_event(Edited, edits), before_timers=True)
    elif data.on_file is None:
        archive.send(key, Saved(), before_timers=True)


def save(archive: Archive, note: StoredNote, *, listings: bool = True) -> Changed:
    """Write what the chart has changed since `track`. A file that cannot be written now is written later."""
    data = charted(archive, note.name)
    unsaved = data.changes_from(data.on_file) if data and data.on_file else {}
    written: dict[str, Any] = {}

    def edit(file: TextFile) -> TextFile:
        edited_meanwhile = read_note(file).record.changes_from(note.record)
        written.clear()
        written.update({name: value for name, value in unsaved.items() if name not in edited_meanwhile})
        return with_values(file, written)

    if not unsaved:
        return Changed(note, {}, archive.problems)
    try:
        after = read_note(archive.layout.cold.edit(note.name, edit))
    except FileError as error:
        cause = f"{error.cause}; the change is in the database, and is written once it can be"
        archive.problems.append(FileUnavailable(error.name, cause, error.line))
        return Changed(note, {}, archive.problems)
    archive.send(key_of(note.name), file_event(Saved, written), before_timers=True)
    archive.opened.cache.reread(note.name)
    if listings:
        update_listings(archive, [after])
    changes = {name: (getattr(note.record, name), value) for name, value in written.items()}
    return Changed(after, changes, archive.problems)


def apply(archive: Archive, note: StoredNote, event: Any, *, id: str | None = None, **flags: bool) -> Changed:
    """Send a note an event, with its file read before and written after."""
    track(archive, note)
    result = archive.send(key_of(note.name), event, id=id, **flags)
    return attrs.evolve(save(archive, note), result=result)
