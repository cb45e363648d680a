"""index.md and tags.json: the two lists of all notes that other tools read."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import attrs

from turnchart.machines.note.cadence import review_day
from turnchart.machines.note.data import COUNTERS, DATES
from turnchart.store.archive import jsonfile
from turnchart.store.archive.reader import StoredNote
from turnchart.store.workspace.markdown import fold, heading, one_line
from turnchart.store.workspace.textfile import TextFile

INDEX_TITLE = "Cold Memory Index"
TAGS_VERSION = 4
_LISTED = re.compile(r"(?:[-*•]|\d+\.)?\s*`([^`]+\.md)`", re.IGNORECASE)


def updated(note: StoredNote) -> date | None:
    record = note.record
    return max(filter(None, (record.last_verified, record.last_reviewed, record.last_seen)), default=None)


def newest_first(notes: Sequence[StoredNote]) -> list[StoredNote]:
    return sorted(sorted(notes, key=lambda note: note.name), key=lambda n: updated(n) or date.min, reverse=True)


# index.md


def names_in_index(file: TextFile) -> dict[str, int]:
    """The line of each note that it lists. Raises FileError if it is no index."""
    first = next((heading(line) for line in file.lines if line.strip()), None)
    if not first or not fold(first[1]).startswith(fold(INDEX_TITLE)):
        raise file.error(f"it does not begin with '# {INDEX_TITLE}'", 0)
    return {found[1]: index for index, line in enumerate(file.lines) if "`" in line and (found := _LISTED.match(line))}


def whole_index(file: TextFile, notes: Sequence[StoredNote], unreadable: Sequence[str]) -> TextFile:
    """Every note. Words above the list stay, and so do the entries of notes that cannot be read just now."""
    listed = names_in_index(file) if file.text else {}
    lead = list(file.lines[: min(listed.values(), default=len(file.lines))]) or [f"# {INDEX_TITLE}"]
    while not lead[-1].strip():
        lead.pop()
    entries = [line for note in newest_first(notes) for line in _index_entry(note)]
    for start in (listed[name] for name in unreadable if name in listed):
        entries += file.lines[start : _entry_end(file, start)]
    ends = {index for start in listed.values() for index in range(start, _entry_end(file, start))}
    remarks = [line for i, line in enumerate(file.lines) if i >= len(lead) and i not in ends and line.strip()]
    return file.rewrite("\n\n".join("\n".join(part) for part in (lead, entries, remarks) if part) + "\n")


def index_with(file: TextFile, note: StoredNote) -> TextFile:
    """One note's entry brought up to date where it stands, or added at the top."""
    listed = names_in_index(file)
    if note.name in listed:
        return file.splice(listed[note.name], _entry_end(file, listed[note.name]), _index_entry(note))
    if not listed:
        return file.append(["", *_index_entry(note)])
    return file.splice(min(listed.values()), min(listed.values()), _index_entry(note))


def _entry_end(file: TextFile, start: int) -> int:
    stop = start + 1
    while stop < len(file.lines) and file.lines[stop][:1] in (" ", "\t"):
        stop += 1
    return stop


def _index_entry(note: StoredNote) -> list[str]:
    record = note.record
    details = {
        "type": note.type,
        "importance": record.importance,
        "state": record.state,
        "tags": ", ".join(note.tags),
        "triggers": "; ".join(note.triggers),
        "read when": "; ".join(note.scenarios),
        "confidence": record.confidence,
        "updated": updated(note),
        "next review": review_day(record),
    }
    lines = [f"  - {label}: {one_line(str(value or 'none'))}" for label, value in details.items()]
    return [f"- `{note.name}` — {one_line(note.summary)}", *lines]


# tags.json


def entries_in_tags(file: TextFile) -> list[dict[str, Any]]:
    """Raises FileError if it is malformed."""
    whole = jsonfile.read_json(file)
    entries = whole.get("notes") if isinstance(whole, dict) else whole
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and isinstance(entry.get("path"), str) for entry in entries
    ):
        raise file.error('expected {"notes": [...]}, where each note has a "path"')
    return entries


def name_of(entry: dict[str, Any], prefix: str) -> str:
    path: str = entry["path"].replace("\\", "/").removeprefix("./")
    return path.removeprefix(prefix) if path.startswith(prefix) else path.rpartition("memory/cold/")[2]


def whole_tags(
    file: TextFile, notes: Sequence[StoredNote], unreadable: Sequence[str], prefix: str, today: date
) -> TextFile:
    """Every note. Keys that other tools added stay, and so do the entries of notes that cannot be read."""
    old = {name_of(entry, prefix): entry for entry in entries_in_tags(file)} if file.text else {}
    entries = [_tags_entry(note, prefix, old.get(note.name, {})) for note in newest_first(notes)]
    entries += [old[name] for name in unreadable if name in old]
    whole = jsonfile.read_json(file) if file.text else {}
    whole = whole if isinstance(whole, dict) else {}
    meta = whole["_meta"] if isinstance(whole.get("_meta"), dict) else {}
    if whole.get("notes") == entries and meta.get("version") == TAGS_VERSION:
        return file
    meta = meta | {"version": TAGS_VERSION, "updated": today.isoformat()}
    plain = file if old else attrs.evolve(file, text="")
    return file.rewrite(jsonfile.styled(plain, {"_meta": meta} | whole | {"_meta": meta, "notes": entries}) + "\n")


def tags_with(file: TextFile, note: StoredNote, prefix: str, today: date) -> TextFile | None:
    """One note's entry brought up to date where it stands, or added at the top. None if neither can be done."""
    entries = entries_in_tags(file)
    old = next((entry for entry in entries if name_of(entry, prefix) == note.name), None)
    span = _span_of(file, old or entries[0]) if entries else None
    if span is None:
        return None
    start, stop = span
    if old is None:
        line = file.text[file.text.rfind("\n", 0, start) + 1 : start]
        gap = " " if line.strip() else file.newline + line
        file, stop = attrs.evolve(file, text=f"{file.text[:start]},{gap}{file.text[start:]}"), start
    file = jsonfile.with_span(file, start, stop, _tags_entry(note, prefix, old or {}))
    dated = re.sub(r'("_meta"\s*:\s*\{[^{}]*"updated"\s*:\s*")[^"]*', rf"\g<1>{today}", file.text, count=1)
    return attrs.evolve(file, text=dated)


def _span_of(file: TextFile, entry: dict[str, Any]) -> tuple[int, int] | None:
    start = max(file.text.find(json.dumps(entry["path"], ensure_ascii=plain)) for plain in (True, False))
    for _ in range(20):
        if (start := file.text.rfind("{", 0, max(start, 0))) < 0:
            break
        with suppress(ValueError):
            value, stop = json.JSONDecoder().raw_decode(file.text, start)
            if value == entry:
                return start, stop
    return None


def _tags_entry(note: StoredNote, prefix: str, old: dict[str, Any]) -> dict[str, Any]:
    record, day = attrs.evolve(note.record, next_review=review_day(note.record)), updated(note)
    review = old["review"] if isinstance(old.get("review"), dict) else {}
    fresh: dict[str, Any] = {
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
        **{str(name): value.isoformat() if (value := getattr(record, name)) else None for name in DATES},
        "review": review | {name: getattr(record, name) for name in COUNTERS},
        "updated": day.isoformat() if day else None,
    }
    return old | fresh
