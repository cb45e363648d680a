"""heartbeat-state.json, and the daily notes that await cooling."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from turnchart.store.archive import jsonfile
from turnchart.store.archive.timing.fields import Fields
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.markdown import DATE, parse_date
from turnchart.store.workspace.textfile import TextFile

HEARTBEAT = "heartbeat-state.json"
_TOTALS = ("totalCoolings", "totalNotesArchived", "totalNotesMerged")
_BLANK: dict[str, Any] = {
    **dict.fromkeys(("lastScan", "lastArchive", "lastIndexRefresh", "lastSummary")),
    **dict.fromkeys(_TOTALS, 0),
    "lastReviewSweep": None,
    "reviewDueCount": 0,
    "stateCounts": {},
}


def read_state(file: TextFile) -> dict[str, Any]:
    """The `coldMemory` part, with defaults for what it lacks."""
    own = jsonfile.read_object(file).get("coldMemory") or {}
    if not isinstance(own, dict):
        raise file.error("coldMemory must be an object, in { }")
    state = own | {key: value for key, value in _BLANK.items() if own.get(key) is None}
    for key in _TOTALS:
        state[key] = Fields(file, state, "coldMemory.").count(key)
    if state["lastArchive"] and last_archive(state) is None:
        raise file.error("coldMemory.lastArchive must be a date such as 2026-03-02, or an ISO time")
    return state


def update(memory: Folder, change: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
    """Set the keys that `change` returns, and keep all others."""

    def edit(file: TextFile) -> TextFile:
        state = read_state(file)
        return jsonfile.with_member(file, "coldMemory", state | change(state))

    return read_state(memory.edit(HEARTBEAT, edit))


def last_archive(state: dict[str, Any]) -> date | None:
    found = DATE.match(str(state["lastArchive"]))
    return parse_date(found.group()) if found else None


def awaiting(memory: Folder, after: date | None) -> list[str]:
    """The daily notes that are dated later than `after`, oldest first."""
    days = {path.name: parse_date(path.name[:10]) for path in memory.root.glob("*.md") if path.is_file()}
    dated = (name for name, day in days.items() if day and (after is None or day > after))
    return sorted(name for name in dated if re.match(r"\d{4}-\d\d-\d\d", name))
