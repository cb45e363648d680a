"""The insides of boxes, captions and the legend, as Graphviz's HTML-like tables."""

from collections.abc import Iterable
from html import escape

from turnchart.diagrams.drawing.captions import headings
from turnchart.diagrams.drawing.palette import LIGHT, MARKS, SIGNS
from turnchart.diagrams.drawing.picture import Box, Picture, Row
from turnchart.diagrams.drawing.text import figures, printable, width_of, wrap
from turnchart.diagrams.model.words import word

CARD_WIDTH, BOX_WIDTH = 36, 46
_SOURCE_COLOURS = {"user": "user", "host": "ink", "timer": "timer", "chart": "chart", "auto": "muted"}
_GAP = f'<font point-size="12">{"&#160;" * 6}</font>'


def font(text: str, size: float, colour: str = "ink", style: str = "", indent: int = 0) -> str:
    # Graphviz expands \N and its kin even here.
    words = "&#160;" * indent + (escape(printable(text), quote=False).replace("\\", "\\\\") or " ")
    return (
        f'<font point-size="{size}" color="{LIGHT[colour]}">{f"<{style}>{words}</{style}>" if style else words}</font>'
    )


def table(rows: Iterable[str], attributes: str = "", padding: int = 0) -> str:
    body = "".join(rows)
    return f'<table border="0" cellborder="0" cellspacing="0" cellpadding="{padding}"{attributes}>{body}</table>'


def _lines(text: str, width: int, size: float, colour: str, style: str = "", align: str = "left") -> list[str]:
    """Make a cell of each line. Left-aligned text hangs, so that a line that goes on is not read as a new clause."""
    return [
        _cell(font(line, size, colour, style, indent=3 * (n > 0 and align == "left")), align, size, line)
        for n, line in enumerate(wrap(text, width))
    ]


def _cell(content: str, align: str, size: float, line: str = "") -> str:
    # A machine without a CJK font measures such text too narrow for the browser that will show it.
    wide = width_of(line) - len(line)
    room = f' width="{round(size * (wide + (len(line) - wide) * 0.45))}"' if wide else ""
    return f'<td align="{align}" height="{round(size * 1.3)}"{room}>{content}</td>'


def _rows(cells: Iterable[str]) -> list[str]:
    return [f"<tr>{cell}</tr>" for cell in cells]


class Tables:
    """Each row gets an id, under which `rows` keeps it, so that the SVG can say which transitions it stands for."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._locale = picture, picture.locale
        self.rows: dict[str, Row] = {}

    def card(self, rows: Iterable[Row]) -> str:
        return table(self._listed(rows, CARD_WIDTH), padding=2)

    def state(self, box: Box) -> str:
        name = f"H{'*' * box.kind.startswith('deep')}  {box.label}" if box.kind.endswith("history") else box.label
        head = _lines(name, 30, 17, "ink", "s" if box.mark == "removed" else "b", "center")
        head += [cell for note in box.notes for cell in _lines(note, 30, 11, "muted", align="center")]
        head += [cell for action in box.actions for cell in _lines(action, 36, 11, "ink", align="center")]
        if box.active:
            head.append(_cell(font(f"▶ {word('now', self._locale)}", 11, "lit", "b"), "center", 11))
        if box.mark:
            head.append(_cell(self._mark(box.mark), "center", 11))
        return self._headed(head, box.rows)

    def note(self, title: str, rows: Iterable[Row]) -> str:
        return self._headed(_lines(title, BOX_WIDTH, 11, "muted", "b", "center"), rows)

    def frame(self, box: Box) -> str:
        cells = [_cell(font(box.label, 13, "muted", "b"), "left", 13)]
        cells += [cell for note in (*box.notes, *box.actions) for cell in _lines(note, 24, 10, "muted")]
        return table(_rows(cells + ([_cell(self._mark(box.mark), "left", 11)] if box.mark else [])))

    def title(self) -> str:
        picture = self._picture
        cells = _lines(picture.title, 70, 20, "ink", "b", "center")
        notes = (picture.about, *picture.caveats)
        cells += [cell for text in notes for cell in _lines(text, 100, 12, "muted", align="center")]
        return table(_rows([*cells, '<td height="10"></td>']))

    def legend(self) -> str:
        picture, locale = self._picture, self._locale
        rows, boxes = picture.rows, picture.boxes.values()
        used = [source for source in SIGNS if any(row.source == source for row in rows)]
        senders = [font(f"{SIGNS[each]} {word(each, locale)}", 11, _SOURCE_COLOURS[each], "b") for each in used]
        parts = [
            font(word("key guard", locale), 11, "muted", word("slant", locale)),
            font(f"→ {word('key effect', locale)}", 11),
        ]
        cited = next((rule for row in rows for rule in row.rules), None)
        parts += [font(f"{cited}: {word('key rule', locale)}", 11, "muted")] if cited else []
        if picture.traced:
            parts.append(font(f"— #1: {word('key path', locale)}", 11, "lit", "b"))
        elif any(arrow.main for arrow in picture.arrows):
            parts.append(font(f"— {word('main', locale)}", 11, "main", "b"))
        if any(row.count is not None for row in rows):
            parts.append(font(f"12×: {word('key count', locale)}", 11, "lit", "b"))
        hints = ["key stay"] * any(box.rows for box in boxes)
        hints += ["key frame"] * any(picture.boxes[arrow.source].children for arrow in picture.arrows)
        hints += ["key in all"] * any(row.pooled and row.count for row in rows)
        branching = (word("else if", locale, ""), word("otherwise", locale))
        hints += ["key else"] * any(clause.startswith(branching) for row in rows for clause in row.guard)
        lines = [senders, parts, *([font(word(hint, locale), 11, "muted")] for hint in hints)]
        body = "".join(f'<tr><td align="left">{_GAP.join(line)}{_GAP}</td></tr>' for line in lines if line)
        key = f'<table border="1" color="{LIGHT["rule"]}" cellborder="0" cellspacing="2" cellpadding="2">{body}</table>'
        return table(['<tr><td height="8"></td></tr>', f"<tr><td>{key}</td></tr>"])

    def _headed(self, head: list[str], rows: Iterable[Row]) -> str:
        listed = self._listed(rows, BOX_WIDTH)
        top = f'<tr><td colspan="{2 if listed else 1}">{table(_rows(head))}</td></tr>'
        return table([top, *(["<hr/>", *listed] if listed else [])], f' color="{LIGHT["line"]}"', padding=3)

    def _mark(self, mark: str) -> str:
        return font(f"{MARKS[mark]} {word(mark, self._locale)}", 11, mark, "b")

    def _listed(self, rows: Iterable[Row], width: int) -> list[str]:
        """Make the table rows of some captions. The branches of one event share its heading."""
        gap = '<tr><td colspan="2" cellpadding="0" height="4"></td></tr>'
        return [
            gap * (headed and n > 0) + self._row(row, width, headed) for n, (row, headed) in enumerate(headings(rows))
        ]

    def _row(self, row: Row, width: int, headed: bool) -> str:
        id = f"row{len(self.rows) + 1}"
        self.rows[id] = row
        colour = _SOURCE_COLOURS[row.source]

        def lines(text: str, size: float, colour: str, style: str = "") -> list[str]:
            return _lines(text, round(width * 11 / size), size, colour, style)

        top = []
        cells = []
        if headed:
            events = word("comma", self._locale).join(row.events)
            first, *cells = lines(events or "?", 13.5, colour, "s" if row.mark == "removed" else "b")
            top = [first + _cell(font(" ".join(row.rules), 10, "muted", indent=3), "right", 10)]
            cells += lines(row.when, 11, "timer")
        cells += [line for clause in row.guard for line in lines(clause, 11, "muted", word("slant", self._locale))]
        cells += lines(row.effect and f"→ {row.effect}", 11, "ink")
        cells += lines(figures(row, self._locale), 13.5, "lit" if row.steps or row.count else "muted", "b")
        if row.mark:
            cells.append(_cell(self._mark(row.mark), "left", 11))
        fill = f"{row.mark}-fill" if row.mark else "lit-fill" if row.steps else None
        shade = f' bgcolor="{LIGHT[fill]}"' if fill else ""
        sign = font(SIGNS[row.source] if headed else "", 12, colour)
        text = table(_rows(top + [cell.replace("<td ", '<td colspan="2" ', 1) for cell in cells]))
        return f'<tr><td align="right" valign="top">{sign}</td><td id="{id}" href="#"{shade}>{text}</td></tr>'
