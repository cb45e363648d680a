"""index.md and tags.json: the two lists of all notes that other tools read."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import attrs

from turnchart.machines.note.cadence import review_day
from turnchart.machines.note.data import COUNTERS, DATES
from turnchart.store.archive.jsonfile import read_json, with_json
from turnchart.store.archive.layout import INDEX, note_name
from turnchart.store.archive.reader import StoredNote
from turnchart.store.workspace.markdown import escape_line, fold, heading
from turnchart.store.workspace.textfile import TextFile

_INDEX_TITLE = "Cold Memory Index"
_TAGS_VERSION = 4
_INDEX_ENTRY = re.compile(r"^(?:[-*•]|\d+\.)?[ \t]*`([^`\n]+\.md)`.*(?:\n[ \t].*)*", re.IGNORECASE | re.MULTILINE)


def entries_in(file: TextFile, prefix: str) -> dict[str, Any]:
    """Return a listing's entry for each note, by the note's name. Raises `FileError` if it is malformed."""
    if not file.text:
        return {}
    if file.name == INDEX:
        first = next((heading(line) for line in file.lines if line.strip()), None)
        if not first or not fold(first[1]).startswith(fold(_INDEX_TITLE)):
            raise file.error(f"it does not begin with '# {_INDEX_TITLE}'", 0)
        return {found[1]: found[0] for found in _INDEX_ENTRY.finditer("\n".join(file.lines))}
    entries = whole.get("notes") if isinstance(whole := file.parsed(read_json), dict) else whole
    if not isinstance(entries, list) or not all(isinstance(e, dict) and type(e.get("path")) is str for e in entries):
        raise file.error('expected {"notes": [...]}, where each note has a "path"')
    return {note_name(entry["path"], prefix): entry for entry in entries}


def with_notes(
    file: TextFile, notes: Sequence[StoredNote], entries: dict[str, Any], prefix: str, today: date
) -> TextFile:
    """Return a listing with these notes, the newest first, and then the other `entries`. What others added stays."""
    notes = sorted(notes, key=lambda note: _updated(note) or date.min, reverse=True)
    names = {note.name for note in notes}
    kept = [entry for name, entry in entries.items() if name not in names]
    if file.name == INDEX:
        lead, *remarks = _INDEX_ENTRY.split("\n".join(file.lines) or f"# {_INDEX_TITLE}")[::2]
        parts = (lead, "\n".join([*map(_index_entry, notes), *kept]), *remarks)
        return file.rewrite("\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n")
    listed = [_tags_entry(note, prefix, entries.get(note.name, {})) for note in notes] + kept
    whole = _object(file.text and file.parsed(read_json))
    if whole.get("notes") == listed and _object(whole.get("_meta")).get("version") == _TAGS_VERSION:
        return file
    meta = _object(whole.get("_meta")) | {"version": _TAGS_VERSION, "updated": today.isoformat()}
    return with_json(file, {"_meta": meta} | whole | {"_meta": meta, "notes": listed})


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _updated(note: StoredNote) -> date | None:
    record = note.record
    return max(filter(None, (record.last_verified, record.last_reviewed, record.last_seen)), default=None)


def _index_entry(note: StoredNote) -> str:
    details = {
        "type": note.type,
        "importance": note.record.importance,
        "state": note.record.state,
        "tags": ", ".join(note.tags),
        "triggers": "; ".join(note.triggers),
        "read when": "; ".join(note.scenarios),
        "confidence": note.record.confidence,
        "updated": _updated(note),
        "next review": review_day(note.record),
    }
    lines = (f"\n  - {label}: {escape_line(str(value or 'none'))}" for label, value in details.items())
    return f"- `{note.name}` — {escape_line(note.summary)}{''.join(lines)}"


def _tags_entry(note: StoredNote, prefix: str, old: dict[str, Any]) -> dict[str, Any]:
    record = attrs.evolve(note.record, next_review=review_day(note.record))
    days: dict[Any, date | None] = {**{name: getattr(record, name) for name in DATES}, "updated": _updated(note)}
    return old | {
        "title": note.title,
        "path": prefix + note.name,
        "type": note.type,
        "importance": record.importance,
        "state": record.state,
        "summary": note.summary,
        "semantic_context": note.semantic_context,
        "tags": note.tags,
        "triggers": note.triggers,
        "scenarios": note.scenarios,
        "confidence": record.confidence,
        **{name: day and day.isoformat() for name, day in days.items()},
        "review": _object(old.get("review")) | {name: getattr(record, name) for name in COUNTERS},
    }
