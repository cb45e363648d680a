"""The insides of boxes, captions and the legend, as Graphviz's HTML-like tables."""

from collections.abc import Iterable
from html import escape

from turnchart.diagrams.drawing.palette import LIGHT, MARKS, SIGNS
from turnchart.diagrams.drawing.picture import Box, Picture, Row
from turnchart.diagrams.drawing.text import figures, printable, wrap
from turnchart.diagrams.model.words import word

CARD_WIDTH, BOX_WIDTH = 32, 46
_SOURCE_COLOURS = {"user": "user", "host": "ink", "timer": "timer", "chart": "chart", "auto": "muted"}
_LEFT = '<br align="left"/>'


def font(text: str, size: float, colour: str = "ink", style: str = "") -> str:
    # Graphviz expands \N and its kin even here.
    words = escape(printable(text), quote=False).replace("\\", "\\\\") or " "
    return (
        f'<font point-size="{size}" color="{LIGHT[colour]}">{f"<{style}>{words}</{style}>" if style else words}</font>'
    )


def table(rows: Iterable[str], attributes: str = "", padding: int = 0) -> str:
    body = "".join(rows)
    return f'<table border="0" cellborder="0" cellspacing="0" cellpadding="{padding}"{attributes}>{body}</table>'


def _lines(text: str, width: int, size: float, colour: str, style: str = "", align: str = "left") -> list[str]:
    return [_cell(font(line, size, colour, style), align, size) for line in wrap(text, width)]


def _cell(content: str, align: str, size: float) -> str:
    return f'<td align="{align}" height="{round(size * 1.3)}">{content}</td>'


def _rows(cells: Iterable[str]) -> list[str]:
    return [f"<tr>{cell}</tr>" for cell in cells]


class Tables:
    """Each row gets an id, under which `rows` keeps it, so that the SVG can say which transitions it stands for."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._locale = picture, picture.locale
        self.rows: dict[str, Row] = {}

    def card(self, rows: Iterable[Row]) -> str:
        return table((self._row(row, CARD_WIDTH) for row in rows), padding=2)

    def state(self, box: Box) -> str:
        name = f"H{'*' * box.kind.startswith('deep')}  {box.label}" if box.kind.endswith("history") else box.label
        head = _lines(name, 30, 15, "ink", "s" if box.mark == "removed" else "b", "center")
        head += [cell for note in box.notes for cell in _lines(note, 30, 10.5, "muted", align="center")]
        head += [cell for action in box.actions for cell in _lines(action, 36, 10.5, "ink", align="center")]
        if box.active:
            head.append(_cell(font(f"▶ {word('now', self._locale)}", 11, "lit", "b"), "center", 11))
        if box.mark:
            head.append(_cell(self._mark(box.mark), "center", 11))
        return self._headed(head, box.rows)

    def note(self, title: str, rows: Iterable[Row]) -> str:
        return self._headed(_lines(title, BOX_WIDTH, 11, "muted", "i", "center"), rows)

    def frame(self, box: Box) -> str:
        cells = [_cell(font(box.label, 13, "muted", "b"), "left", 13)]
        cells += [cell for note in (*box.notes, *box.actions) for cell in _lines(note, 30, 10, "muted")]
        return table(_rows(cells + ([_cell(self._mark(box.mark), "left", 11)] if box.mark else [])))

    def title(self) -> str:
        picture = self._picture
        cells = _lines(picture.title, 70, 20, "ink", "b") + _lines(picture.about, 100, 12, "muted")
        return table(_rows([*cells, '<td height="10"></td>']))

    def legend(self) -> str:
        picture, locale = self._picture, self._locale
        rows, boxes = picture.rows, picture.boxes.values()
        used = [source for source in SIGNS if any(row.source == source for row in rows)]
        senders = [font(f"{SIGNS[each]} {word(each, locale)}", 10.5, _SOURCE_COLOURS[each], "b") for each in used]
        parts = [font(word("key guard", locale), 10.5, "muted", "i"), font(f"→ {word('key effect', locale)}", 10.5)]
        cited = next((rule for row in rows for rule in row.rules), None)
        parts += [font(f"{cited}: {word('key rule', locale)}", 10.5, "muted")] if cited else []
        if picture.traced:
            parts.append(font(f"━━ #1: {word('key path', locale)}", 10.5, "lit", "b"))
        elif any(arrow.main for arrow in picture.arrows):
            parts.append(font(f"━━ {word('main', locale)}", 10.5, "main", "b"))
        if any(row.count is not None for row in rows):
            parts.append(font(f"12×: {word('key count', locale)}", 10.5, "lit", "b"))
        hints = ["key stay"] * any(box.rows for box in boxes)
        hints += ["key frame"] * any(picture.boxes[arrow.source].children for arrow in picture.arrows)
        lines = [senders, parts, [font(word(hint, locale), 10.5, "muted") for hint in hints]]
        spaced = ("".join(f'<td>{each}</td><td width="14"></td>' for each in line) for line in lines if line)
        body = "".join(f'<tr><td align="left">{table([f"<tr>{line}</tr>"], _NARROW, 1)}</td></tr>' for line in spaced)
        key = f'<table border="1" color="{LIGHT["rule"]}" style="rounded" cellborder="0" cellspacing="3">{body}</table>'
        return table(['<tr><td height="8"></td></tr>', f"<tr><td>{key}</td></tr>"])

    def _headed(self, head: list[str], rows: Iterable[Row]) -> str:
        listed = [self._row(row, BOX_WIDTH) for row in rows]
        top = f"<tr><td>{table(_rows(head))}</td></tr>"
        return table([top, *(["<hr/>", *listed] if listed else [])], f' color="{LIGHT["line"]}"', padding=3)

    def _mark(self, mark: str) -> str:
        return font(f"{MARKS[mark]} {word(mark, self._locale)}", 10.5, mark, "b")

    def _row(self, row: Row, width: int) -> str:
        id = f"row{len(self.rows) + 1}"
        self.rows[id] = row
        colour = _SOURCE_COLOURS[row.source]
        events = word("comma", self._locale).join(row.events)
        cells = _lines(events, width - 6, 12, colour, "s" if row.mark == "removed" else "b")
        cells += _lines(row.when, width, 10.5, "timer") + _lines(row.guard, width, 10.5, "muted", "i")
        cells += _lines(row.effect and f"→ {row.effect}", width, 10.5, "ink")
        if figures(row):
            cells.append(_cell(font(figures(row), 12, "lit" if row.lit or row.count else "muted", "b"), "left", 12))
        if row.mark:
            cells.append(_cell(self._mark(row.mark), "left", 11))
        sign = f'<td width="17" align="left" fixedsize="true" height="16">{font(SIGNS[row.source], 11, colour)}</td>'
        rules = f'<td align="right">{font(" ".join(row.rules), 9.5, "muted")}</td>'
        first, *rest = cells
        lines = [f'<tr>{sign}{first}<td width="7"></td>{rules}</tr>']
        lines += [f"<tr><td></td>{cell.replace('<td ', _SPAN, 1)}</tr>" for cell in rest]
        fill = f"{row.mark}-fill" if row.mark else "lit-fill" if row.lit else None
        shade = f' bgcolor="{LIGHT[fill]}"' if fill else ""
        return f'<tr><td id="{id}" href="#" align="left"{shade}>{table(lines)}</td></tr>'


_NARROW = ' align="left"'
_SPAN = '<td colspan="3" '
