"""Finds the sections of a note's file, and the exact place of each value in them."""

import re
from collections import defaultdict
from functools import lru_cache

import attrs

from turnchart.machines.note.data import COUNTERS
from turnchart.store.workspace.markdown import bullet, content, fold, headings, is_rule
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
_COUNTERS = {fold(name): name for name in COUNTERS}
_LABEL = re.compile("[^:：]*[:：][*_]*\\s*")


@attrs.frozen
class Spot:
    """Text that runs from `column` to the end of line `index`."""

    index: int
    column: int
    text: str


class NoteSections:
    """A note's title, and the sections that the format knows. Code fences and comments hold none."""

    def __init__(self, file: TextFile) -> None:
        found = headings(file.lines)
        self.title_index, self.title = next(((index, title) for index, level, title in found if level == 1), (-1, ""))
        # An archive whose sections are all one level deeper or shallower means the same.
        self.level = min(
            (level for index, level, title in found if index != self.title_index and _field(title)), default=2
        )
        self.starts: dict[str, list[int]] = defaultdict(list)
        """The index of each field's heading."""
        self.spots: dict[str, list[Spot]] = defaultdict(list)
        """Each field's lines without their bullets, empty bullets included. A counter is a field too."""
        titles = {index: title for index, level, title in found if level <= self.level and index != self.title_index}
        field = None
        for index, line in content(file.lines):
            if index in titles and (field := _field(titles[index])):
                self.starts[field].append(index)
                # A value may follow its heading on the same line.
                if (label := _LABEL.match(line)) and line[label.end() :].strip():
                    self._add(field, index, line, label.end())
            elif field and line.strip() and not is_rule(line):
                self._add(field, index, line, len(bullet(line)))

    def _add(self, field: str, index: int, line: str, column: int) -> None:
        self.spots[field].append(Spot(index, column, line[column:].strip()))
        # A counter with no colon is all value, so that it is reported rather than passed over.
        label = _LABEL.match(line, column)
        key = label[0] if label else re.split(r"[=\d]", line[column:])[0]
        if field == "cadence" and (counter := _COUNTERS.get(fold(key).replace("-", ""))):
            self._add(counter, index, line, label.end() if label else column)


@lru_cache(maxsize=256)
def _field(title: str) -> str | None:
    return _FIELDS.get(fold(title)) or _FIELDS.get(fold(re.split("[:：(（]", title)[0]))
