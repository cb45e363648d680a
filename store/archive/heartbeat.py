"""heartbeat-state.json, and the daily notes that await cooling."""

from datetime import date
from typing import Any

import attrs

from turnchart.store.archive.jsonfile import read_json, with_member
from turnchart.store.archive.typed_json import read_as
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.markdown import parse_date
from turnchart.store.workspace.textfile import TextFile

HEARTBEAT = "heartbeat-state.json"
_BLANK: dict[str, Any] = {
    **dict.fromkeys(("lastScan", "lastArchive", "lastIndexRefresh", "lastSummary", "lastReviewSweep")),
    "reviewDueCount": 0,
    "stateCounts": {},
}


@attrs.frozen
class _Totals:
    totalCoolings: int = 0
    totalNotesArchived: int = 0
    totalNotesMerged: int = 0


@attrs.frozen
class _Heartbeat:
    coldMemory: _Totals = _Totals()


def read_state(file: TextFile) -> dict[str, Any]:
    """Return the `coldMemory` part, with defaults for what it lacks."""
    totals = attrs.asdict(read_as(_Heartbeat, file).coldMemory)
    state: dict[str, Any] = _BLANK | (read_json(file).get("coldMemory") or {}) | totals
    if state["lastArchive"] and parse_date(str(state["lastArchive"])) is None:
        raise file.error("coldMemory.lastArchive must be a date such as 2026-03-02, or an ISO time")
    return state


def has_state(file: TextFile) -> bool:
    """Say whether the file has a `coldMemory` part. Raises `FileError` if it is malformed."""
    return bool(read_state(file)) and "coldMemory" in read_json(file)


def update(memory: Folder, values: dict[str, Any], **added: int) -> None:
    """Set some keys of `coldMemory`, and add to its totals."""

    def edit(file: TextFile) -> TextFile:
        state = read_state(file)
        return with_member(file, "coldMemory", state | values | {key: state[key] + n for key, n in added.items()})

    memory.edit(HEARTBEAT, edit)


def awaiting(memory: Folder, state: dict[str, Any]) -> list[str]:
    """List the daily notes that are dated after the last cooling, oldest first."""
    names = (path.name for path in memory.root.glob("????-??-??*.md") if path.is_file())
    return sorted(
        name for name in names if (parse_date(name) or date.min) > (parse_date(str(state["lastArchive"])) or date.min)
    )
