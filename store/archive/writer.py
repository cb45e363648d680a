"""Writes a new note, and changes single values of an old one without touching any other byte."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from turnchart.machines.note.data import COUNTERS, DATES, Record
from turnchart.store.archive.layout import is_note
from turnchart.store.archive.reader import COUNTER_KEYS, read_note
from turnchart.store.archive.sections import SECTIONS, Section, Spot, after_label, sections_of
from turnchart.store.workspace.markdown import DATE, content, fold, heading, one_line
from turnchart.store.workspace.textfile import TextFile

_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_WORD = re.compile(r"[^\W_]{3,}")
_DIGITS = re.compile(r"\d+(?:\.0+)?")


def slug_for(title: str) -> str:
    """A file name that every system accepts, and that is none of the archive's own."""
    slug = re.sub(r"[\W_]+", "-", unicodedata.normalize("NFKC", title).lower()).strip("-")[:60].strip("-")
    if not slug:
        return "note"
    return slug if is_note(f"{slug}.md") and not _DEVICES.fullmatch(slug) else f"{slug}-note"


def new_note(record: Record, texts: Mapping[str, Sequence[str]], body: str = "") -> str:
    """The text of a note. `texts` has the items of each section that is words, not state."""
    lines = [f"# {one_line(record.title)}"]
    values = record.values()
    for field, title in SECTIONS.items():
        if field == "state" and body.strip():
            lines += ["", "## Details", *_contained(body)]
        if field == "cadence":
            items = [f"{name}: {values[name]}" for name in COUNTERS]
        else:
            items = [str(values[field] or "")] if field in values else list(texts.get(field, ()))
        lines += ["", f"## {title}", *(f"- {one_line(item)}".rstrip() for item in items or [""])]
    return "\n".join(lines) + "\n"


def _contained(body: str) -> list[str]:
    """Markdown that cannot end its section: headings go deeper, and an open fence or comment is quoted."""
    lines = re.split(r"\r\n|\r|\n", re.sub("[\0\ud800-\udfff]", "", body).strip("\r\n"))
    visible = dict(content([*lines, "end"]))
    if len(lines) not in visible:
        return _quoted(lines)
    deeper = {i: found for i, line in visible.items() if (found := heading(line)) and found[0] <= 2}
    return [f"### {deeper[i][1]}" if i in deeper else line for i, line in enumerate(lines)]


def _quoted(lines: Sequence[str]) -> list[str]:
    return [f"> {line}" if line else ">" for line in lines]


def with_values(file: TextFile, changes: Mapping[str, Any]) -> TextFile:
    """The file with these values of its record. Only a change of title is left to people."""
    if missing_cadence := any(name in changes for name in COUNTERS) and not sections_of(file).named("cadence"):
        values = read_note(file).record.values() | dict(changes)
        file = _add_items(file, "cadence", [f"{name}: {values[name]}" for name in COUNTERS])
    for name, value in changes.items():
        if name in COUNTERS and not missing_cadence:
            file = _set_counter(file, name, value)
        elif name in SECTIONS:
            file = _set_value(file, name, str(value or ""))
    return file


def merged(target: TextFile, source: TextFile) -> TextFile:
    """`target` with the summary, triggers and tags that only `source` has, and all of its text as a quotation."""
    ours, theirs = read_note(target), read_note(source)
    for field in ("tldr", "triggers", "scenarios", "tags"):
        have = {fold(item) for item in getattr(ours, field)}
        if new := [item for item in getattr(theirs, field) if fold(item) not in have]:
            target = _add_items(target, field, new)
    quotation = _quoted(source.lines)
    if "\n".join(quotation) in "\n".join(target.lines):
        return target
    return target.append(["", f"{_marks(target)} Merged from {one_line(source.name)}", *quotation])


def _set_value(file: TextFile, field: str, value: str) -> TextFile:
    spot = next((spot for section in sections_of(file).named(field) for spot in section.filled), None)
    if spot is None:
        return _add_items(file, field, [value]) if value else file
    return _replace(file, spot, DATE if field in DATES else _WORD, value)


def _set_counter(file: TextFile, name: str, value: int) -> TextFile:
    for spot in sections_of(file).named("cadence")[0].filled:
        if (pair := after_label(spot)) and COUNTER_KEYS.get(pair[0]) == name:
            return _replace(file, pair[1], _DIGITS, str(value))
    return _add_items(file, "cadence", [f"{name}: {value}"])


def _replace(file: TextFile, spot: Spot, old: re.Pattern[str], value: str) -> TextFile:
    """Replace the value alone, so that a remark after it and emphasis around it stay."""
    line = file.lines[spot.index]
    found = old.search(line, spot.column) if value else None
    if found and fold(spot.text) not in ("n/a", "yyyy-mm-dd"):
        start, stop = found.span()
    else:
        start, stop = spot.column, len(line)
    gap = " " if not spot.text and not line[:start].endswith(" ") else ""
    return file.splice(spot.index, spot.index + 1, [line[:start] + gap + value + line[stop:]])


def _add_items(file: TextFile, field: str, items: Sequence[str]) -> TextFile:
    outline = sections_of(file)
    spots = [spot for section in outline.sections for spot in section.spots if spot.index != section.index]
    marks = (file.lines[spot.index][: spot.column].strip() for spot in spots)
    mark = next((mark for mark in marks if mark in ("-", "*", "•")), "-")
    lines = [f"{mark} {one_line(item)}" for item in items]
    if sections := outline.named(field):
        section = sections[0]
        if section.spots and not section.filled:
            return file.splice(section.spots[0].index, section.spots[0].index + 1, lines)
        end = (section.filled[-1].index if section.filled else section.index) + 1
        return file.splice(end, end, lines)
    order = list(SECTIONS)
    earlier = [each for name in order[: order.index(field)] for each in outline.named(name)]
    end = _end_of(file, earlier[-1]) if earlier else _before_sections(file, outline.sections)
    return file.splice(end, end, ["", f"{_marks(file)} {SECTIONS[field]}", *lines])


def _end_of(file: TextFile, section: Section) -> int:
    return _last_text_before(file, section.stop)


def _before_sections(file: TextFile, sections: Sequence[Section]) -> int:
    return _last_text_before(file, sections[0].index if sections else len(file.lines))


def _last_text_before(file: TextFile, stop: int) -> int:
    while stop and not file.lines[stop - 1].strip():
        stop -= 1
    return stop


def _marks(file: TextFile) -> str:
    """The `#`s of the file's own sections."""
    known = (heading(file.lines[each.index]) for each in sections_of(file).sections if each.field)
    return "#" * next((found[0] for found in known if found), 2)
