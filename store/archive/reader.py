"""Reads a note's file."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain
from typing import Any

import attrs

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.times import YEARS
from turnchart.machines.core.wording import one_line
from turnchart.machines.note.data import COUNTERS, DATES, LEVELS, STATES, TITLE_LENGTH, Record
from turnchart.machines.note.secrets import find_secret
from turnchart.store.archive.sections import SECTIONS, NoteSections, Spot
from turnchart.store.workspace.markdown import DATE, fold, parse_date, unescape
from turnchart.store.workspace.textfile import TextFile

TYPES = ("fact", "experience", "background")
_CHOICES: dict[str, tuple[str, ...]] = {"importance": LEVELS, "state": STATES, "confidence": LEVELS}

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
_NOTHING = frozenset(
    {"", "-", "—", "–", "none", "null", "never", "n/a", "tbd", "unknown", "yyyy-mm-dd", "无", "暂无", "从未"}
)
_NUMBER = re.compile(r"(\d{1,6})(?:\.0+)?(?:days?|d|天|次)?(?:[(#].*)?")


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
        texts = attrs.asdict(self, filter=lambda field, _: field.name not in ("record", "flaws"))
        return {"slug": self.slug, **to_full(self.record), "summary": self.summary, **texts}


def read_note(file: TextFile) -> StoredNote:
    """Read a note. Raises `FileError` for one that could only be guessed at, or that holds a secret."""
    if not (file.exists or file.text):
        raise file.error("it is gone, or is a link to a file that is not there")
    if seen := find_secret(file.text):
        raise file.error(f"it seems to hold {seen[0]}; the note is left out until that is removed (M9)", seen[1] - 1)
    if not (found := file.parsed(NoteSections)).title:
        raise file.error("it has no title; begin it with a line such as '# Renewing the visa'", 0)

    def texts(field: str) -> list[str]:
        return [unescape(spot.text) for spot in found.spots[field] if spot.text and not _is_hint(spot.text)]

    record, kind = _record(file, found), [*texts("type"), "experience"][0]
    return StoredNote(
        file.name,
        record,
        fold(kind) if fold(kind) in TYPES else kind,
        texts("tldr"),
        " ".join(texts("semantic_context")),
        texts("triggers"),
        texts("scenarios"),
        [tag for line in texts("tags") for tag in split_items(line)],
        list(_flaws(found, record, kind)),
    )


def read_body(file: TextFile) -> str:
    """Return the text that is in none of the sections that the format knows."""
    found = file.parsed(NoteSections)
    known = {found.title_index, *chain(*found.starts.values()), *(spot.index for spot in chain(*found.spots.values()))}
    return "\n".join(line for i, line in enumerate(file.lines) if line and i not in known and not _is_hint(line))


def _record(file: TextFile, found: NoteSections) -> Record:
    """Read the values that the file gives. Raises `FileError` if one is there twice."""
    values: dict[str, Any] = {}
    for field in (*_CHOICES, *DATES, "cadence", *COUNTERS):
        spots = [spot for spot in found.spots[field] if spot.text][: None if field in COUNTERS else 1]
        spots = [spot for spot in spots if fold(spot.text) not in _NOTHING]
        if len(places := found.starts[field] or [spot.index for spot in spots]) > 1:
            name = SECTIONS.get(field, field)
            raise file.error(f"{name!r} is there twice (first on line {places[0] + 1}); keep one", places[1])
        if spots and field != "cadence":
            values[field] = _value(file, field, spots[0])
    return Record(one_line(unescape(found.title), TITLE_LENGTH), **values)


def _flaws(found: NoteSections, record: Record, kind: str) -> Iterator[tuple[int | None, str]]:
    if fold(kind) not in TYPES:
        yield found.spots["type"][0].index + 1, f"Memory type is {kind[:40]!r}; expected one of {', '.join(TYPES)}"
    optional = ("cadence", "last_seen", "last_reviewed", "next_review")
    if absent := [title for name, title in SECTIONS.items() if name not in optional and not found.starts[name]]:
        yield None, f"it has no section {', '.join(map(repr, absent))}"
    if record.review_success + record.review_fail > record.review_count:
        yield found.starts["cadence"][0] + 1, "review_success and review_fail add up to more than review_count"


def split_items(text: str) -> list[str]:
    """Split a list that was typed with commas or semicolons, in either language."""
    return [item.strip() for item in re.split("[,，、;；]", text) if item.strip()]


def _is_hint(text: str) -> bool:
    return _HINT.fullmatch(" ".join(text.split())) is not None


def _value(file: TextFile, field: str, spot: Spot) -> Any:
    """Read a counter, a date or a choice. A remark may follow it."""
    text = unicodedata.normalize("NFKC", spot.text).lower()
    if field in COUNTERS:
        if number := _NUMBER.fullmatch(fold(text)):
            return int(number[1])
        expected = f"a line such as '{field}: 3'"
    elif field in DATES:
        if (found := DATE.search(text)) and (day := parse_date(found.group())) and day.year in YEARS:
            return day
        expected = "a date such as 2026-03-02"
    else:
        # "high | medium | low" is a template that was not filled in.
        if (word := re.match(r"[\W_]*([a-z]+)\b(?!\s*[|/])", text, re.ASCII)) and word[1] in _CHOICES[field]:
            return word[1]
        expected = f"one of {', '.join(_CHOICES[field])}"
    raise file.error(f"{SECTIONS.get(field, field)} is {spot.text[:40]!r}; expected {expected}", spot.index)
