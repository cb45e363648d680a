"""Finds the sections of a note's file, and the exact place of each value in them."""

import re
from collections.abc import Iterator
from functools import lru_cache

import attrs

from turnchart.store.workspace.markdown import bullet, content, fold, headings
from turnchart.store.workspace.textfile import TextFile

SECTIONS = {
    "tldr": "TL;DR",
    "type": "Memory type",
    "importance": "Importance",
    "semantic_context": "Semantic context",
    "triggers": "Triggers",
    "scenarios": "Use this when",
    "state": "Memory state",
    "cadence": "Review cadence",
    "last_seen": "Last seen",
    "last_reviewed": "Last reviewed",
    "next_review": "Next review",
    "confidence": "Confidence",
    "last_verified": "Last verified",
    "tags": "Related tags",
}
"""Each field's heading, in the order in which a new note has them."""

_FIELDS = {fold(title): name for name, title in SECTIONS.items()} | {"tldr": "tldr", "tags": "tags"}
_LABEL = re.compile("[^:：]*[:：][*_]*\\s*")
_RULE = re.compile(r"\s*([-*_=])\1{2,}\s*")


@attrs.frozen
class Spot:
    """Text that runs from `column` to the end of line `index`."""

    index: int
    column: int
    text: str


@attrs.frozen
class Section:
    field: str | None
    """None for a section that the format does not know."""
    index: int
    stop: int
    spots: list[Spot]
    """Its lines without their bullets, empty bullets included."""

    @property
    def filled(self) -> list[Spot]:
        return [spot for spot in self.spots if spot.text]


@attrs.frozen
class NoteSections:
    title: Spot | None
    sections: list[Section]

    def named(self, field: str) -> list[Section]:
        return [section for section in self.sections if section.field == field]


def sections_of(file: TextFile) -> NoteSections:
    lines = file.lines
    found = headings(lines)
    top = next((each for each in found if each.level == 1), None)
    # An archive whose sections are all one level deeper or shallower means the same.
    level = min((each.level for each in found if each is not top and _field(each.title)), default=2)
    starts = [each for each in found if each is not top and each.level <= level]
    visible = dict(content(lines))
    sections = []
    for each, stop in zip(starts, [*(each.index for each in starts[1:]), len(lines)], strict=False):
        field = _field(each.title)
        spots = list(_spots(visible, each.index + 1, stop))
        if field and (label := _LABEL.match(lines[each.index])) and lines[each.index][label.end() :].strip():
            spots.insert(0, Spot(each.index, label.end(), lines[each.index][label.end() :].strip()))
        sections.append(Section(field, each.index, stop, spots))
    return NoteSections(Spot(top.index, 0, top.title) if top else None, sections)


def after_label(spot: Spot) -> tuple[str, Spot] | None:
    """The key of a `key: number` bullet, and the place of its number."""
    label = _LABEL.match(spot.text)
    if not label:
        return None
    key = fold(label.group()).replace("-", "")
    return key, Spot(spot.index, spot.column + label.end(), spot.text[label.end() :])


@lru_cache(maxsize=256)
def _field(title: str) -> str | None:
    return _FIELDS.get(fold(title)) or _FIELDS.get(fold(re.split("[:：(（]", title)[0]))


def _spots(visible: dict[int, str], start: int, stop: int) -> Iterator[Spot]:
    for index in range(start, stop):
        line = visible.get(index, "")
        if line.strip() and not _RULE.fullmatch(line):
            column = len(bullet(line))
            yield Spot(index, column, line[column:].strip())
