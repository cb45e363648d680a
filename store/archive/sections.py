"""Finds the sections of a note's file, and the exact place of each value in them."""

import re
from functools import lru_cache

import attrs

from turnchart.store.workspace.markdown import Heading, bullet, content, fold, headings, is_rule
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


@attrs.frozen
class Spot:
    """Text that runs from `column` to the end of line `index`."""

    index: int
    column: int
    text: str

    def counter(self) -> tuple[str, "Spot"]:
        """Split `key: number` into its folded key, and the place of what follows. With no colon, that is all of it."""
        label = _LABEL.match(self.text)
        key, start = (label[0], label.end()) if label else (re.split(r"[=\d]", self.text)[0], 0)
        return fold(key).replace("-", ""), Spot(self.index, self.column + start, self.text[start:])


@attrs.frozen
class Section:
    field: str
    index: int
    stop: int
    spots: list[Spot]
    """Its lines without their bullets, empty bullets included."""


@attrs.frozen
class NoteSections:
    title: Heading | None
    level: int
    """How many `#`s its sections have."""
    sections: list[Section]
    """Those that the format knows."""

    def named(self, field: str) -> list[Section]:
        return [section for section in self.sections if section.field == field]

    def items(self, field: str) -> list[Spot]:
        """Return the lines of a field that say anything."""
        return [spot for section in self.named(field) for spot in section.spots if spot.text]


def sections_of(file: TextFile) -> NoteSections:
    """Find a note's title and sections. Code fences and comments hold none."""
    lines, found, visible = file.lines, headings(file.lines), dict(content(file.lines))
    top = next((each for each in found if each.level == 1), None)
    # An archive whose sections are all one level deeper or shallower means the same.
    level = min((each.level for each in found if each is not top and _field(each.title)), default=2)
    starts, sections = [each for each in found if each is not top and each.level <= level], []
    for each, stop in zip(starts, [*(each.index for each in starts[1:]), len(lines)], strict=False):
        if field := _field(each.title):
            # A value may follow its heading on the same line.
            label = _LABEL.match(lines[each.index])
            columns = {each.index: label.end()} if label and lines[each.index][label.end() :].strip() else {}
            body = (i for i in range(each.index + 1, stop) if visible.get(i, "").strip() and not is_rule(lines[i]))
            columns |= {index: len(bullet(lines[index])) for index in body}
            spots = [Spot(index, column, lines[index][column:].strip()) for index, column in columns.items()]
            sections.append(Section(field, each.index, stop, spots))
    return NoteSections(top, level, sections)


@lru_cache(maxsize=256)
def _field(title: str) -> str | None:
    return _FIELDS.get(fold(title)) or _FIELDS.get(fold(re.split("[:：(（]", title)[0]))
