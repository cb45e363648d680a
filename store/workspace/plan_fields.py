"""Finding the fields of a free-form PLAN.md, and exactly where each value stands."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from attrs import frozen

from turnchart.store.workspace import markdown
from turnchart.store.workspace.textfile import TextFile

_QUOTE = re.compile(r"^\s*(?:>\s*)+")
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]+\1\s*[:：]?")


@frozen
class Field:
    index: int
    line: str
    label_at: slice
    value_at: slice
    sections: tuple[str, ...]
    """The titles of the headings, bold lines and outer bullets above it, outermost first."""
    in_table: bool = False
    column: str = ""
    """In a table, the heading above the value."""
    is_cell: bool = False
    """One of several values in its row, so that only `Row / Column` names it."""

    @property
    def label(self) -> str:
        return self.line[self.label_at]

    @property
    def value(self) -> str:
        return self.line[self.value_at]

    @property
    def style(self) -> tuple[bool, bool, bool]:
        """Whether it is outside a quotation, outside a checklist, and in a list. A greater style is a better one."""
        is_listed = self.in_table or markdown.is_bulleted(_QUOTE.sub("", self.line))
        return not _QUOTE.match(self.line), not _CHECKBOX.match(markdown.unbullet(self.line)), is_listed


class Fields(list[Field]):
    """A plan's fields, indexed so that finding one by its name does not read them all."""

    def __init__(self, file: TextFile) -> None:
        super().__init__(_read(file.lines))
        self._titles = {title for field in self for title in field.sections}
        self._columns = {field.column for field in self if field.column}
        self._by_label: dict[str, list[Field]] = {}
        for field in self:
            self._by_label.setdefault(markdown.name_key(field.label), []).append(field)

    def named(self, name: str) -> list[Field]:
        """Return the fields that `label`, `Section / label` or `Row / Column` could mean. A label may hold a slash."""
        rows = [(name[: slash.start()], name[slash.end() :]) for slash in re.finditer("[/／]", name)]
        for row, column in [(name, None), *rows]:
            columns = None if column is None else titles_meant(markdown.name_key(column), self._columns)
            for sections, label in readings(row):
                labelled = self._by_label.get(markdown.name_key(label), [])
                fitting = [
                    each for each in labelled if (not each.is_cell if columns is None else each.column in columns)
                ]
                if found := fitting and self.under(sections, fitting):
                    return found
        return []

    def under(self, sections: Sequence[str], fields: Sequence[Field]) -> list[Field]:
        """Return those of the fields that are under all of these sections, in this order."""
        wanted = [titles_meant(key, self._titles) for key in sections]
        with_titles = ((field, iter(field.sections)) for field in fields)
        return [field for field, titles in with_titles if all(not meant.isdisjoint(titles) for meant in wanted)]


def readings(name: str) -> list[tuple[list[str], str]]:
    """Return each way to split a name into sections and a label, the whole name as a label first."""
    parts = re.split("[/／]", name)
    return [(list(map(markdown.name_key, parts[:n])), "/".join(parts[n:]).strip()) for n in range(len(parts))]


def titles_meant(key: str, titles: Collection[str]) -> set[str]:
    """Return the titles that are this key, or else those that start with it."""
    return {t for t in titles if markdown.name_key(t) == key} or {t for t in titles if key in _starts(t)}


@lru_cache(maxsize=1024)
def _starts(title: str) -> set[str]:
    """Return each start of a title that ends with a word, so that `Phase 1` is not `Phase 10`."""
    return {markdown.name_key(title[: word.end()]) for word in re.finditer(r"[A-Za-z]+|\d+|[^\W_]", title[:100])}


def _read(lines: Sequence[str]) -> Iterator[Field]:
    outline: dict[int, str] = {}
    columns: list[str] | None = None
    for index, line in markdown.content(lines):
        title = markdown.heading(line)
        if title or "|" not in line:
            columns = None
        elif index + 1 < len(lines) and _TABLE_RULE.fullmatch(lines[index + 1]):
            columns = [line[start:end].strip(" *_`\t") for start, end in _cells(line)[1:]]
            continue
        elif columns is None and line.lstrip().startswith("|"):
            columns = []
        if not line.strip() or _TABLE_RULE.fullmatch(line):
            continue
        rank, text = title or (_rank(line), markdown.unbullet(line))
        outline = {outer: name for outer, name in outline.items() if outer < rank}
        if columns is not None:
            yield from _row(index, line, tuple(outline.values()), columns)
            continue
        words = _CHECKBOX.sub("", markdown.unbullet(_QUOTE.sub("", line)))
        if found := None if title else markdown.locate_labelled(line, len(line.rstrip()) - len(words)):
            yield Field(index, line, *found, tuple(outline.values()))
        if not (found and line[found[1]]):
            outline[rank] = text


def _rank(line: str) -> int:
    """Return how deep a line stands. Headings rank 1 to 6, a bold line or a lead-in next, and others by indent."""
    is_lead_in = line.rstrip()[-1] in ":：" and not markdown.is_bulleted(line)
    return 7 if is_lead_in or _BOLD_LINE.fullmatch(line.strip()) else 8 + markdown.indent(line)


def _cells(line: str) -> list[tuple[int, int]]:
    """Return where each cell of a row starts and ends. The bars at the row's two ends may be left out."""
    row = line.partition("<!--")[0]
    edges = [-1, *(bar.start() for bar in re.finditer(r"(?<!\\)\|", row)), len(row)]
    cells = [(left + 1, right) for left, right in pairwise(edges)]
    return [(start, end) for start, end in cells if row[start:end].strip() or 0 < start <= end < len(row)]


def _row(index: int, line: str, sections: tuple[str, ...], columns: Sequence[str]) -> Iterator[Field]:
    cells = _cells(line)
    if len(cells) > 1 and line[label := markdown.locate_label(line, *cells[0])]:
        is_wide = len(cells) > 2
        for cell, column in zip(cells[1:], columns if is_wide else [*columns, ""], strict=False):
            yield Field(index, line, label, markdown.locate_value(line, *cell), sections, True, column, is_wide)
