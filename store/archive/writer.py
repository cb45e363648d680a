"""Writes a new note, and changes single values of an old one without touching any other byte."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from turnchart.machines.note.data import COUNTERS, DATES, LEVELS, STATES, Record
from turnchart.store.archive.layout import is_note
from turnchart.store.archive.reader import read_note
from turnchart.store.archive.sections import SECTIONS, NoteSections, Spot
from turnchart.store.workspace.markdown import DATE, content, escape, escape_line, fold, heading, section_end
from turnchart.store.workspace.textfile import TextFile


def slug_for(title: str) -> str:
    """Return a file name that every system accepts, and that is none of the archive's own."""
    slug = re.sub(r"[\W_]+", "-", unicodedata.normalize("NFKC", title).lower()).strip("-")[:60].strip("-") or "note"
    return slug if is_note(f"{slug}.md") and not re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", slug) else f"{slug}-note"


def new_note(record: Record, texts: Mapping[str, Sequence[str]], body: str = "") -> str:
    """Return the text of a note. `texts` has the items of each section that is words, not state."""
    lines, values = [f"# {escape_line(record.title)}"], record.values()
    items = {**texts, **{name: [str(value or "")] for name, value in values.items()}, "cadence": _counters(values)}
    for field, title in SECTIONS.items():
        if field == "state" and body.strip():
            lines += ["", "## Details", *_details(body)]
        lines += ["", f"## {title}", *(f"- {escape_line(item)}".rstrip() for item in items.get(field) or [""])]
    return "\n".join(lines) + "\n"


def with_values(file: TextFile, changes: Mapping[str, Any]) -> TextFile:
    """Return the file with these values of its record. Only a change of title is left to people."""
    if changes.keys() & set(COUNTERS) and not file.parsed(NoteSections).starts["cadence"]:
        file = _with_items(file, "cadence", _counters(read_note(file).record.values()))
    for name, value in changes.items():
        text = "" if value is None else str(value)
        if spot := next(
            (spot for spot in file.parsed(NoteSections).spots[name] if spot.text or name in COUNTERS), None
        ):
            file = _with_value(file, spot, name, text)
        elif name in COUNTERS:
            file = _with_items(file, "cadence", [f"{name}: {text}"])
        elif name in SECTIONS and text:
            file = _with_items(file, name, [text])
    return file


def merged(target: TextFile, source: TextFile) -> TextFile:
    """Return `target` with the summary, triggers and tags that only `source` has, and a copy of all its text."""
    ours, theirs, copy = read_note(target), read_note(source), _fenced(source.lines)
    for field in ("tldr", "triggers", "scenarios", "tags"):
        if new := [item for item in getattr(theirs, field) if fold(item) not in map(fold, getattr(ours, field))]:
            target = _with_items(target, field, new)
    # Otherwise merging into a dormant note would put a live one to sleep.
    state = min(ours.record.state, theirs.record.state, key=STATES.index)
    importance = min(ours.record.importance, theirs.record.importance, key=LEVELS.index)
    target = with_values(target, {"state": state, "importance": importance})
    if "\n".join(copy) in "\n".join(target.lines):
        return target
    return target.append(
        ["", f"{'#' * target.parsed(NoteSections).level} Merged from {escape_line(source.name)}", *copy]
    )


def _counters(values: Mapping[str, Any]) -> list[str]:
    return [f"{name}: {values[name]}" for name in COUNTERS]


def _details(body: str) -> list[str]:
    """Keep Markdown inside its section. With a link, an image, a tag or an open fence, it is shown as plain text."""
    lines = re.split(r"\r\n|\r|\n", re.sub("[\0\ud800-\udfff]", "", body).strip("\r\n"))
    visible = dict(content([*lines, "end"]))
    if len(lines) not in visible or escape(body) != " ".join(body.split()):
        return _fenced(lines)
    deeper = {i: f"### {found[1]}" for i, line in visible.items() if (found := heading(line)) and found[0] <= 2}
    return [deeper.get(index, line) for index, line in enumerate(lines)]


def _fenced(lines: Sequence[str]) -> list[str]:
    """Put lines in a code fence that none of them can close."""
    fence = max(["``", *re.findall("`+", "\n".join(lines))], key=len) + "`"
    return [f"{fence}text", *lines, fence]


def _with_value(file: TextFile, spot: Spot, name: str, value: str) -> TextFile:
    """Replace the value alone, so that a remark after it and emphasis around it stay."""
    line = file.lines[spot.index]
    old = DATE if name in DATES else r"\d+(?:\.0+)?" if name in COUNTERS else r"[^\W_]{3,}"
    found = re.compile(old).search(line, spot.column) if value else None
    start, stop = found.span() if found and fold(spot.text) not in ("n/a", "yyyy-mm-dd") else (spot.column, len(line))
    gap = " " if not spot.text and not line[:start].endswith(" ") else ""
    return file.splice(spot.index, spot.index + 1, [line[:start] + gap + value + line[stop:]])


def _with_items(file: TextFile, field: str, items: Sequence[str]) -> TextFile:
    """Add bullets of the file's own kind to a section. A missing one goes after those that come before it."""
    found, order = file.parsed(NoteSections), list(SECTIONS)
    marks = (file.lines[spot.index][: spot.column].strip() for spots in found.spots.values() for spot in spots)
    mark = next((mark for mark in marks if mark in ("-", "*", "•")), "-")
    lines = [f"{mark} {escape_line(item)}" for item in items]
    if found.starts[field]:
        last = (found.spots[field] or [Spot(found.starts[field][0], 0, "its heading")])[-1]
        return file.splice(last.index + bool(last.text), last.index + 1, lines)
    earlier = [found.title_index, *(index for name in order[: order.index(field)] for index in found.starts[name])]
    end = section_end(file.lines, earlier[-1], found.level)
    return file.splice(end, end, ["", f"{'#' * found.level} {SECTIONS[field]}", *lines])
