"""Finding the fields of a free-form PLAN.md, and exactly where each value stands."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from attrs import frozen

from turnchart.store.companion.workspace import markdown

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
    """The keys of the headings, bold lines and outer bullets above it, outermost first."""
    in_table: bool
    key: str

    @property
    def label(self) -> str:
        return self.line[slice(*self.label_span)]

    @property
    def value(self) -> str:
        return self.line[slice(*self.value_span)]

    def with_value(self, value: str) -> str:
        return self.line[: self.value_span[0]] + value + self.line[self.value_span[1] :]


@lru_cache(maxsize=4)
def read_fields(lines: tuple[str, ...]) -> Sequence[Field]:
    fields = []
    outline = _Outline()
    in_table = False
    for index, line in markdown.content(lines):
        if title := markdown.heading(line):
            outline.enter(*title)
            in_table = False
            continue
        is_header = "|" in line and index + 1 < len(lines) and _TABLE_RULE.fullmatch(lines[index + 1])
        in_table = "|" in line and (in_table or bool(is_header) or line.lstrip().startswith("|"))
        if is_header or _TABLE_RULE.fullmatch(line) or not line.strip():
            continue
        spans = _row(line) if in_table else _labelled(line)
        sections = outline.above(line)
        if spans:
            fields.append(Field(index, line, *spans, sections, in_table, markdown.name_key(line[slice(*spans[0])])))
        if not in_table and not (spans and fields[-1].value):
            outline.group(line)
    return fields


def named(fields: Sequence[Field], name: str) -> list[Field]:
    """The fields that `label` or `Section / label` could mean. A label may hold a slash itself."""
    for sections, label in readings(name):
        key = markdown.name_key(label)
        found = [f for f in fields if f.key == key and is_under(f, sections)]
        if found:
            return found
    return []


def readings(name: str) -> Iterator[tuple[list[str], str]]:
    """Each way to split a name into sections and a label, the whole name as a label first."""
    parts = re.split("[/／]", name)
    yield [], name.strip()
    for count in range(1, len(parts)):
        yield [markdown.name_key(part) for part in parts[:count]], "/".join(parts[count:]).strip()


def is_under(field: Field, sections: Sequence[str]) -> bool:
    remaining = iter(field.sections)
    return all(section in remaining for section in sections)


class _Outline:
    """What a line is under. Headings rank 1 to 6, a bold line next, and bullets by their indent."""

    _BOLD_RANK = 7

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def enter(self, rank: int, title: str) -> None:
        self._close(rank)
        self._open.append((rank, markdown.name_key(title)))

    def above(self, line: str) -> tuple[str, ...]:
        self._close(self._rank(line))
        return tuple(key for _, key in self._open)

    def group(self, line: str) -> None:
        self.enter(self._rank(line), markdown.unbullet(line))

    def _rank(self, line: str) -> int:
        text = line.strip()
        is_title = _BOLD_LINE.fullmatch(text) or (text[-1] in ":：" and not markdown.bullet(line).strip())
        return self._BOLD_RANK if is_title else self._BOLD_RANK + 1 + markdown.indent(line)

    def _close(self, rank: int) -> None:
        while self._open and self._open[-1][0] >= rank:
            self._open.pop()


def _row(line: str) -> tuple[Span, Span] | None:
    end = _before_comment(line)
    edges = [-1, *(pipe.start() for pipe in _PIPE.finditer(line, 0, end)), end]
    cells = [(edges[n] + 1, edges[n + 1]) for n in range(len(edges) - 1)]
    for outer in (0, -1):
        if cells and not line[slice(*cells[outer])].strip():
            del cells[outer]
    if len(cells) != 2:
        return None
    label = _label(line, *cells[0])
    return (label, _value(line, *cells[1])) if label else None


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
