"""Finding the fields of a free-form PLAN.md, and exactly where each value stands."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache

from attrs import frozen

from turnchart.store.workspace import markdown

_QUOTE = re.compile(r"\s*(?:>\s*)+")
_CHECKBOX = re.compile(r"\[[ xX]\]\s+")
_PIPE = re.compile(r"(?<!\\)\|")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]+\1\s*[:：]?")
_BOLD = ("**", "__")

Span = tuple[int, int]


@frozen
class Field:
    index: int
    line: str
    label_span: Span
    value_span: Span
    sections: tuple[str, ...]
    """The titles of the headings, bold lines and outer bullets above it, outermost first."""
    in_table: bool
    key: str
    column: str = ""
    """In a table, the heading above the value."""
    is_cell: bool = False
    """One of several values in its row, so that only `Row / Column` names it."""

    @property
    def label(self) -> str:
        return self.line[slice(*self.label_span)]

    @property
    def value(self) -> str:
        return self.line[slice(*self.value_span)]

    @property
    def name(self) -> str:
        return f"{self.label} / {self.column}" if self.is_cell else self.label

    @property
    def is_quoted(self) -> bool:
        return bool(_QUOTE.match(self.line))

    @property
    def is_listed(self) -> bool:
        return self.in_table or bool(markdown.bullet(self.line.lstrip("> \t")).strip())

    @property
    def is_task(self) -> bool:
        return bool(_CHECKBOX.match(markdown.unbullet(self.line)))

    def with_value(self, value: str) -> str:
        return self.line[: self.value_span[0]] + value + self.line[self.value_span[1] :]


class Fields(list[Field]):
    """A plan's fields, indexed so that finding one by its name does not read them all."""

    @cached_property
    def by_key(self) -> dict[str, list[Field]]:
        found: dict[str, list[Field]] = {}
        for field in self:
            found.setdefault(field.key, []).append(field)
        return found

    @cached_property
    def titles(self) -> frozenset[str]:
        return frozenset(title for field in self for title in field.sections)

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(field.column for field in self if field.column)


@lru_cache(maxsize=4)
def read_fields(lines: tuple[str, ...]) -> Fields:
    fields = Fields()
    columns: list[str] = []
    outline = _Outline()
    in_table = False
    for index, line in markdown.content(lines):
        if title := markdown.heading(line):
            outline.enter(*title)
            in_table = False
            continue
        is_header = "|" in line and index + 1 < len(lines) and _TABLE_RULE.fullmatch(lines[index + 1])
        in_table = "|" in line and (in_table or bool(is_header) or line.lstrip().startswith("|"))
        if is_header or not in_table:
            columns = [line[slice(*cell)].strip(" *_`\t") for cell in _cells(line)[1:]] if is_header else []
        if is_header or _TABLE_RULE.fullmatch(line) or not line.strip():
            continue
        sections = outline.above(line)
        if in_table:
            fields += _row(index, line, sections, columns)
            continue
        if spans := _labelled(line):
            fields.append(Field(index, line, *spans, sections, False, markdown.name_key(line[slice(*spans[0])])))
        if not (spans and fields[-1].value):
            outline.group(line)
    return fields


def named(fields: Fields, name: str) -> list[Field]:
    """The fields that `label`, `Section / label` or `Row / Column` could mean. A label may hold a slash itself."""
    if found := _labelled_as(fields, name):
        return found
    for slash in re.finditer("[/／]", name):
        meant = titles_meant(markdown.name_key(name[slash.end() :]), fields.columns)
        if found := _labelled_as(fields, name[: slash.start()], meant):
            return found
    return []


def readings(name: str) -> Iterator[tuple[list[str], str]]:
    """Each way to split a name into sections and a label, the whole name as a label first."""
    parts = re.split("[/／]", name)
    yield [], name.strip()
    for count in range(1, len(parts)):
        yield [markdown.name_key(part) for part in parts[:count]], "/".join(parts[count:]).strip()


def titles_meant(key: str, titles: Collection[str]) -> set[str]:
    """The titles that are this key, or else those that start with it."""
    return {t for t in titles if markdown.name_key(t) == key} or {t for t in titles if key in _starts(t)}


def under(fields: Sequence[Field], sections: Sequence[str], titles: Collection[str] = ()) -> list[Field]:
    titles = titles or Fields(fields).titles
    wanted = [titles_meant(key, titles) for key in sections]

    def is_under(field: Field) -> bool:
        remaining = iter(field.sections)
        return all(any(title in meant for title in remaining) for meant in wanted)

    return list(filter(is_under, fields))


def _labelled_as(fields: Fields, name: str, columns: Collection[str] | None = None) -> list[Field]:
    for sections, label in readings(name):
        labelled = fields.by_key.get(markdown.name_key(label), [])
        fitting = [each for each in labelled if (not each.is_cell if columns is None else each.column in columns)]
        if found := fitting and under(fitting, sections, fields.titles):
            return found
    return []


@lru_cache(maxsize=1024)
def _starts(title: str) -> set[str]:
    """A start ends with a word, so that `Phase 1` is not `Phase 10`."""
    return {markdown.name_key(title[: word.end()]) for word in re.finditer(r"[A-Za-z]+|\d+|[^\W_]", title[:100])}


class _Outline:
    """What a line is under. Headings rank 1 to 6, a bold line next, and bullets by their indent."""

    _BOLD_RANK = 7

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def enter(self, rank: int, title: str) -> None:
        self._close(rank)
        self._open.append((rank, title))

    def above(self, line: str) -> tuple[str, ...]:
        self._close(self._rank(line))
        return tuple(title for _, title in self._open)

    def group(self, line: str) -> None:
        self.enter(self._rank(line), markdown.unbullet(line))

    def _rank(self, line: str) -> int:
        text = line.strip()
        is_title = _BOLD_LINE.fullmatch(text) or (text[-1] in ":：" and not markdown.bullet(line).strip())
        return self._BOLD_RANK if is_title else self._BOLD_RANK + 1 + markdown.indent(line)

    def _close(self, rank: int) -> None:
        while self._open and self._open[-1][0] >= rank:
            self._open.pop()


def _cells(line: str) -> list[Span]:
    end = _before_comment(line)
    edges = [-1, *(pipe.start() for pipe in _PIPE.finditer(line, 0, end)), end]
    cells = [(edges[n] + 1, edges[n + 1]) for n in range(len(edges) - 1)]
    for outer in (0, -1):
        if cells and not line[slice(*cells[outer])].strip():
            del cells[outer]
    return cells


def _row(index: int, line: str, sections: tuple[str, ...], columns: Sequence[str]) -> Iterator[Field]:
    cells = _cells(line)
    if len(cells) < 2 or not (label := _label(line, *cells[0])):
        return
    key, wide = markdown.name_key(line[slice(*label)]), len(cells) > 2
    for cell, column in zip(cells[1:], columns if wide else [*columns, ""], strict=False):
        yield Field(index, line, label, _value(line, *cell), sections, True, key, column, wide)


def _labelled(line: str) -> tuple[Span, Span] | None:
    start = quote.end() if (quote := _QUOTE.match(line)) else 0
    start += len(markdown.bullet(line[start:]))
    start = box.end() if (box := _CHECKBOX.match(line, start)) else start
    end = _before_comment(line)
    colon = markdown.COLON.search(line, start, end)
    if not colon or not (label := _label(line, start, colon.start())):
        return None
    after = colon.end()
    opened = line[start : label[0]].strip()
    if opened and opened not in line[label[1] : colon.start()]:
        # The emphasis closes after the colon, or after the value.
        if line.startswith(opened, after):
            after += len(opened)
        elif line[:end].rstrip().endswith(opened):
            end = line.rindex(opened, after, end)
    return label, _value(line, after, end)


def _before_comment(line: str) -> int:
    return line.index("<!--") if "<!--" in line else len(line)


def _label(line: str, start: int, end: int) -> Span | None:
    text = line[start:end]
    around = "*_` \t\u3000\xa0"
    span = start + len(text) - len(text.lstrip(around)), start + len(text.rstrip(around + ":："))
    return span if span[0] < span[1] else None


def _value(line: str, start: int, end: int) -> Span:
    text = line[start:end]
    value = text.strip()
    if not value:
        return (start + len(text[:1]),) * 2
    start += text.index(value)
    if value[:2] in _BOLD and value.endswith(value[:2]) and value.count(value[:2]) == 2 and value[2:-2].strip():
        return start + 2, start + len(value) - 2
    return start, start + len(value)
