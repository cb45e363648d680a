"""Reads a note's file."""

import re
import unicodedata
from datetime import date
from itertools import chain
from typing import Any

import attrs

from turnchart.machines.core.times import YEARS
from turnchart.machines.core.wording import one_line
from turnchart.machines.note.data import COUNTERS, DATES, LEVELS, STATES, TITLE_LENGTH, Record
from turnchart.machines.note.secrets import find_secret
from turnchart.store.archive.sections import SECTIONS, NoteSections, Spot, after_label, sections_of
from turnchart.store.workspace.markdown import DATE, fold, parse_date, plain
from turnchart.store.workspace.textfile import TextFile

TYPES = ("fact", "experience", "background")
CHOICES: dict[str, tuple[str, ...]] = {"importance": LEVELS, "state": STATES, "confidence": LEVELS}
COUNTER_KEYS = {fold(name): name for name in COUNTERS}

TEMPLATE_HINTS = {
    "tldr": ["The conclusion, in a line or two"],
    "semantic_context": ["What it is good for"],
    "triggers": ["A phrase that someone would really say"],
    "scenarios": ["A situation that calls for it"],
}
"""What `_template.md` says in place of a note's words."""

# Hui Yi leaves the first of these in every note that it creates, and has the second in its template.
_HINT = re.compile(
    "|".join([r"1-2 sentences: describe .*", r"\(optional — only add .*", *chain(*TEMPLATE_HINTS.values())])
)
_OPTIONAL = ("cadence", "last_seen", "last_reviewed", "next_review")
_NOTHING = frozenset(
    {"", "-", "—", "–", "none", "null", "never", "n/a", "tbd", "unknown", "yyyy-mm-dd", "无", "暂无", "从未"}
)
_NUMBER = re.compile(r"(\d{1,6})(?:\.0+)?(?:days?|d|天|次)?(?:[(#].*)?")
_ITEM_BREAK = re.compile("[,，、;；]")


@attrs.frozen
class StoredNote:
    """What a note's file says."""

    name: str
    """Its path below the archive, such as `travel/visa.md`."""
    record: Record
    type: str
    tldr: list[str]
    semantic_context: str
    triggers: list[str]
    scenarios: list[str]
    tags: list[str]
    flaws: list[tuple[int | None, str]]
    """Lines that break the format, and how, although the note can be used."""

    @property
    def slug(self) -> str:
        return self.name[: -len(".md")]

    @property
    def title(self) -> str:
        return self.record.title

    @property
    def summary(self) -> str:
        return one_line(self.tldr[0] if self.tldr else self.semantic_context or self.title, 300)

    @property
    def words(self) -> str:
        """Its title and the sections that describe it."""
        return "\n".join([self.title, *self.tldr, self.semantic_context, *self.triggers, *self.scenarios, *self.tags])

    def to_dict(self) -> dict[str, Any]:
        record = {k: v.isoformat() if isinstance(v, date) else v for k, v in self.record.values().items()}
        texts = attrs.asdict(self, filter=lambda field, _: field.name not in ("record", "flaws"))
        return {"slug": self.slug, **record, "summary": self.summary, **texts}


def read_note(file: TextFile) -> StoredNote:
    """Raises FileError for a note that could only be guessed at, or that holds a secret."""
    return read_with_body(file)[0]


def read_with_body(file: TextFile) -> tuple[StoredNote, str]:
    """The note, and the text that is in none of the sections that the format knows."""
    if seen := find_secret(file.text):
        cause = f"it seems to hold {seen.kind}; the note is left out until that is removed (M9)"
        raise file.error(cause, seen.line - 1)
    outline = sections_of(file)
    if outline.title is None or not outline.title.text:
        raise file.error("it has no title; begin it with a line such as '# Renewing the visa'", 0)
    values: dict[str, Any] = {"title": one_line(plain(outline.title.text), TITLE_LENGTH)}
    for field, choices in CHOICES.items():
        if spot := _only(file, outline, field):
            values[field] = _choice(file, spot, field, choices)
    for field in DATES:
        if spot := _only(file, outline, field):
            values[field] = _day(file, spot, field)
    values.update(_counters(file, outline))
    record = Record(**values)
    kind = next(iter(_lines(outline, "type")), "experience")
    note = StoredNote(
        file.name,
        record,
        fold(kind) if fold(kind) in TYPES else kind,
        _lines(outline, "tldr"),
        " ".join(_lines(outline, "semantic_context")),
        _lines(outline, "triggers"),
        _lines(outline, "scenarios"),
        [tag for line in _lines(outline, "tags") for tag in split_items(line)],
        _flaws(outline, record),
    )
    known = {spot.index for each in outline.sections if each.field for spot in each.spots}
    known |= {each.index for each in outline.sections if each.field} | {outline.title.index}
    rest = (line for index, line in enumerate(file.lines) if line and index not in known)
    return note, "\n".join(line for line in rest if not _is_hint(line))


def split_items(text: str) -> list[str]:
    return [item.strip() for item in _ITEM_BREAK.split(text) if item.strip()]


def _lines(outline: NoteSections, field: str) -> list[str]:
    spots = (spot for section in outline.named(field) for spot in section.filled)
    return [plain(spot.text) for spot in spots if not _is_hint(spot.text)]


def _is_hint(text: str) -> bool:
    return _HINT.fullmatch(" ".join(text.split())) is not None


def _only(file: TextFile, outline: NoteSections, field: str) -> Spot | None:
    sections = outline.named(field)
    if len(sections) > 1:
        cause = f"{SECTIONS[field]!r} is there twice (first on line {sections[0].index + 1}); keep one"
        raise file.error(cause, sections[1].index)
    spot = next((spot for section in sections for spot in section.filled), None)
    return None if spot is None or fold(spot.text) in _NOTHING else spot


def _choice(file: TextFile, spot: Spot, field: str, choices: tuple[str, ...]) -> str:
    # A remark may follow the word, but "high | medium | low" is a template that was not filled in.
    word = re.match(r"[\W_]*([a-z]+)\b(?!\s*[|/])", unicodedata.normalize("NFKC", spot.text).lower(), re.ASCII)
    if not word or word[1] not in choices:
        cause = f"{SECTIONS[field]} is {spot.text[:40]!r}; expected one of {', '.join(choices)}"
        raise file.error(cause, spot.index)
    return word[1]


def _day(file: TextFile, spot: Spot, field: str) -> date:
    found = DATE.search(unicodedata.normalize("NFKC", spot.text))
    day = parse_date(found.group()) if found else None
    if day is None or day.year not in YEARS:
        raise file.error(f"{SECTIONS[field]} is {spot.text[:40]!r}; expected a date such as 2026-03-02", spot.index)
    return day


def _counters(file: TextFile, outline: NoteSections) -> dict[str, int]:
    _only(file, outline, "cadence")
    counters: dict[str, int] = {}
    for spot in (spot for section in outline.named("cadence") for spot in section.filled):
        key, value = after_label(spot) or (fold(re.split(r"[=\d]", spot.text)[0]), spot)
        if key not in COUNTER_KEYS or fold(value.text) in _NOTHING:
            continue
        name, number = COUNTER_KEYS[key], _NUMBER.fullmatch(fold(value.text))
        if name in counters:
            raise file.error(f"{name} is there twice; keep one", spot.index)
        if not number:
            raise file.error(f"{name} is {value.text[:40]!r}; expected a line such as '{name}: 3'", spot.index)
        counters[name] = int(number[1])
    return counters


def _flaws(outline: NoteSections, record: Record) -> list[tuple[int | None, str]]:
    flaws: list[tuple[int | None, str]] = []
    if absent := [title for name, title in SECTIONS.items() if name not in _OPTIONAL and not outline.named(name)]:
        flaws.append((None, f"it has no section {', '.join(map(repr, absent))}"))
    for spot in (spot for section in outline.named("type") for spot in section.filled[:1]):
        if fold(spot.text) not in TYPES:
            flaws.append((spot.index + 1, f"Memory type is {spot.text[:40]!r}; expected one of {', '.join(TYPES)}"))
    if record.review_success + record.review_fail > record.review_count:
        line = outline.named("cadence")[0].index + 1
        flaws.append((line, "review_success and review_fail add up to more than review_count"))
    return flaws
