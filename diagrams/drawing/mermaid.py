"""A picture as a Mermaid state diagram, for pages that render Mermaid themselves."""

import re
from collections.abc import Iterator

from turnchart.diagrams.drawing.palette import LIGHT, MARKS, SIGNS
from turnchart.diagrams.drawing.picture import Box, Picture, Row
from turnchart.diagrams.drawing.text import figures, printable, wrap
from turnchart.diagrams.model.words import word


def to_mermaid(picture: Picture, *, legend: bool = True) -> str:
    return "\n".join(_Mermaid(picture).lines(legend)) + "\n"


def escape(text: str) -> str:
    """Write as an entity code whatever Mermaid, its Markdown or HTML could read as syntax."""
    text = re.sub(
        r"""[!"#$%&*:;<=>@\[\\\]^`{|}~]|(?<!\w)_|_(?!\w)|-(?=-)""", lambda m: f"#{ord(m[0])};", printable(text)
    )
    # Mermaid takes "direction LR" anywhere in a line as a statement.
    return re.sub(r"(?i)(direction) ", r"\1#32;", text)


class _Mermaid:
    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        # A prefix, since a state may be named `note`, `state` or `end`.
        self.ids = {
            name: f"s_{name}" if name.isascii() and name.isidentifier() else f"s{n}"
            for n, name in enumerate(picture.boxes)
        }

    def lines(self, legend: bool) -> Iterator[str]:
        picture, ids = self.picture, self.ids
        yield "stateDiagram-v2"
        yield f"  accTitle: {escape(picture.title)}"
        yield from self._inside(None, "  ")
        for arrow in picture.arrows:
            yield f"  {ids[arrow.source]} --> {ids[arrow.target]} : {'<br>'.join(map(self._row, arrow.rows))}"
        used = [source for source in SIGNS if any(row.source == source for row in picture.rows)]
        if legend and used:
            yield f'  state "{"<br>".join(f"{SIGNS[each]} {word(each, picture.locale)}" for each in used)}" as legend'
        accents: dict[str, list[str]] = {}
        for name, box in picture.boxes.items():
            if (accent := picture.accent(box)) and not box.children:
                accents.setdefault(accent, []).append(ids[name])
        for accent, states in accents.items():
            looks = f"fill:{LIGHT[f'{accent}-fill']},stroke:{LIGHT[accent]},color:{LIGHT['ink']},stroke-width:3px"
            yield f"  classDef {accent} {looks}"
            yield f"  class {','.join(states)} {accent}"

    def _inside(self, frame: str | None, indent: str) -> Iterator[str]:
        for box in self.picture.boxes.values():
            if box.parent != frame:
                continue
            id = self.ids[box.name]
            if box.children:
                yield f'{indent}state "{self._heading(box)}" as {id} {{'
                if box.rows:
                    title = escape(word("anywhere", self.picture.locale))
                    yield f'{indent}  state "{"<br>".join([title, *map(self._row, box.rows)])}" as any_{id}'
                yield from self._inside(box.name, indent + "  ")
                yield f"{indent}}}"
                continue
            lines = [f"<b>{self._heading(box)}</b>", *map(escape, box.notes + box.actions), *map(self._row, box.rows)]
            yield f'{indent}state "{"<br>".join(lines)}" as {id}'
            if box.initial:
                yield f"{indent}[*] --> {id}"
            if box.kind == "final":
                yield f"{indent}{id} --> [*]"

    def _heading(self, box: Box) -> str:
        parallel = f"({word('parallel', self.picture.locale)})" if box.kind == "parallel" else ""
        now = f"▶ {word('now', self.picture.locale)}" if box.active else ""
        return escape(" ".join([box.label, parallel, now, self._mark(box.mark)]))

    def _mark(self, mark: str) -> str:
        return mark and f"({MARKS[mark]} {word(mark, self.picture.locale)})"

    def _row(self, row: Row) -> str:
        rules = f"({' '.join(row.rules)})" if row.rules else ""
        events = word("comma", self.picture.locale).join(row.events)
        head = " ".join([SIGNS[row.source], events, rules, figures(row, self.picture.locale), self._mark(row.mark)])
        parts = (head, row.when, *row.guard, row.effect and f"→ {row.effect}")
        return "<br>".join(escape(line) for part in parts for line in wrap(part, 40))
