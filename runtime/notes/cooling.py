"""The bookkeeping for turning daily notes into archived ones. What to keep is for a model or a person to judge."""

from collections import Counter
from datetime import date
from typing import Any

import attrs

from turnchart.machines.errors import InvalidEvent
from turnchart.machines.note.cadence import is_due
from turnchart.machines.note.data import STATES
from turnchart.machines.note.secrets import refuse_secret
from turnchart.runtime.notes.archive import Archive
from turnchart.runtime.notes.results import Outcome
from turnchart.store.archive import heartbeat


@attrs.frozen
class Cooling(Outcome):
    pending: list[str]
    """The daily notes that await cooling."""
    state: dict[str, Any]
    """`coldMemory` of heartbeat-state.json, with the counts as they are now."""


def status(archive: Archive) -> Cooling:
    """Return the counts, and the daily notes that await cooling."""
    state = heartbeat.read_state(archive.layout.memory.read(heartbeat.HEARTBEAT)) | _counts(archive)
    return Cooling(heartbeat.awaiting(archive.layout.memory, state), state, problems=archive.all_problems())


def scan(archive: Archive) -> Cooling:
    """Return the status, and record that it was looked at."""
    return record(archive, {"lastScan": archive.timestamp()})


def done(
    archive: Archive, *, archived: int = 0, merged: int = 0, summary: str = "", through: date | None = None
) -> Cooling:
    """Record that the daily notes up to today, or up to `through`, have been gone through."""
    refuse_secret(summary, "the summary")
    if min(archived, merged) < 0:
        raise InvalidEvent("the numbers of notes archived and merged cannot be negative")
    if (day := through or archive.today) > archive.today:
        raise InvalidEvent(f"{day} is in the future, and its daily note cannot have been cooled")
    values = {"lastArchive": day.isoformat(), "lastSummary": summary or f"{archived} archived, {merged} merged"}
    return record(archive, values, totalCoolings=1, totalNotesArchived=archived, totalNotesMerged=merged)


def record(archive: Archive, values: dict[str, Any], **added: int) -> Cooling:
    """Write some values and the counts to the heartbeat state, add to its totals, and return the status."""
    heartbeat.update(archive.layout.memory, values | _counts(archive), **added)
    return status(archive)


def _counts(archive: Archive) -> dict[str, Any]:
    records = [note.record for note in archive.fresh().notes()]
    states = Counter(each.state for each in records)
    due = sum(is_due(each, archive.today, archive.runtime.policy) for each in records)
    return {"reviewDueCount": due, "stateCounts": {state: states[state] for state in STATES}}
