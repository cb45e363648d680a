"""The bookkeeping for turning daily notes into archived ones. What to keep is for a model or a person to judge."""

from collections import Counter
from datetime import date
from typing import Any

import attrs

from turnchart.machines.errors import InvalidEvent
from turnchart.machines.note.data import STATES
from turnchart.machines.note.secrets import refuse_secret
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.recall import is_due
from turnchart.runtime.notes.results import Serializable
from turnchart.store.archive import heartbeat
from turnchart.store.workspace.errors import FileError


@attrs.frozen
class Cooling(Serializable):
    pending: list[str]
    """The daily notes that await cooling."""
    state: dict[str, Any]
    """`coldMemory` of heartbeat-state.json, with the counts as they are now."""
    problems: list[FileError]


def status(archive: Archive) -> Cooling:
    return _cooling(archive, heartbeat.read_state(archive.layout.memory.read(heartbeat.HEARTBEAT)) | _counts(archive))


def scan(archive: Archive) -> Cooling:
    return _updated(archive, {"lastScan": archive.stamp()})


def note_sweep(archive: Archive) -> None:
    _updated(archive, {"lastReviewSweep": archive.stamp()})


def done(archive: Archive, archived: int, merged: int, summary: str, through: date | None) -> Cooling:
    refuse_secret(summary, "the summary")
    if min(archived, merged) < 0:
        raise InvalidEvent("the numbers of notes archived and merged cannot be negative")
    if through and through > archive.today:
        raise InvalidEvent(f"{through} is in the future, and its daily note cannot have been cooled")
    values = {
        "lastArchive": (through or archive.today).isoformat(),
        "lastSummary": summary or f"{archived} archived, {merged} merged",
    }
    return _updated(archive, values, totalCoolings=1, totalNotesArchived=archived, totalNotesMerged=merged)


def _updated(archive: Archive, values: dict[str, Any], **added: int) -> Cooling:
    values |= _counts(archive)
    memory = archive.layout.memory
    return _cooling(archive, heartbeat.update(memory, lambda old: values | {k: old[k] + n for k, n in added.items()}))


def _cooling(archive: Archive, state: dict[str, Any]) -> Cooling:
    pending = heartbeat.awaiting(archive.layout.memory, heartbeat.last_archive(state))
    return Cooling(pending, state, archive.all_problems())


def _counts(archive: Archive) -> dict[str, Any]:
    notes = archive.fresh().notes()
    states = Counter(note.record.state for note in notes)
    due = sum(is_due(archive, note) for note in notes)
    return {"reviewDueCount": due, "stateCounts": {state: states[state] for state in STATES}}
