"""A picture as DOT. The same picture always gives the same text."""

from collections.abc import Iterator, Sequence
from math import sqrt

from turnchart.diagrams.drawing.palette import LIGHT
from turnchart.diagrams.drawing.picture import Box, Picture, Row
from turnchart.diagrams.drawing.ranking import Card, End, Ranking, hub
from turnchart.diagrams.drawing.tables import Tables
from turnchart.diagrams.model.words import word

FONT = "Arial"
_LAYOUT = "compound=true, newrank=true, nodesep=0.3, ranksep=0.36, pad=0.1, mclimit=8, outputorder=edgesfirst"


class Dot:
    """`text` is the DOT. `tags` has, for each id in it, the attributes that its part of the SVG is to carry."""

    def __init__(self, picture: Picture, *, title: bool = True, legend: bool = True) -> None:
        self._picture, self._tables = picture, Tables(picture)
        ranking = Ranking(picture)
        self._cards = {f"card {n}": card for n, card in enumerate(ranking.cards(), 1)}
        self._loose = ranking.loose()
        self._busiest = max((_count(card.rows) for card in self._cards.values()), default=0)
        self.tags: dict[str, dict[str, str]] = {}
        self.text = "\n".join(self._graph(title, legend)) + "\n"
        self.tags |= {f"a_{id}": _edge_tag("tc-row", [row]) for id, row in self._tables.rows.items()}

    def _graph(self, title: bool, legend: bool) -> Iterator[str]:
        yield f'digraph "{self._picture.name}" {{'
        yield f'  graph [{_LAYOUT}, fontname="{FONT}", bgcolor="{LIGHT["paper"]}"];'
        yield f'  node [shape=box, style="rounded,filled", fontname="{FONT}", width=0, height=0];'
        yield "  edge [arrowsize=0.8];"
        yield '  subgraph "cluster page" {'
        heading = f"<{self._tables.title()}>" if title else '""'
        yield f"    graph [peripheries=0, margin=12, labelloc=t, label={heading}];"
        yield from self._inside(None, "    ")
        yield "  }"
        for name, box in self._picture.boxes.items():
            if box.initial:
                yield f'  "start {name}" -> "{name}" [color="{LIGHT["ink"]}", weight=20];'
        for lowest, name in self._loose:
            yield f'  "{lowest}" -> "{name}" [style=invis];'
        for name, card in self._cards.items():
            for source in card.sources:
                yield self._line(name, card, source, leaving=False)
            yield self._line(name, card, card.target, leaving=True)
        if legend:
            yield f"  graph [labelloc=b, label=<{self._tables.legend()}>];"
        yield "}"

    def _inside(self, frame: str | None, indent: str) -> Iterator[str]:
        for box in self._picture.boxes.values():
            if box.parent != frame:
                continue
            if box.children:
                yield f'{indent}subgraph "cluster {box.name}" {{'
                yield from self._frame(box, indent + "  ")
                yield f"{indent}}}"
                continue
            if box.initial:
                looks = _list(shape="point", width=0.16, height=0.16, color=LIGHT["ink"], fillcolor=LIGHT["ink"])
                yield f'{indent}"start {box.name}" [{looks}];'
            yield indent + (self._note(box.name, box.label, box) if box.kind == "note" else self._state(box))
        for name, card in self._cards.items():
            if card.frame == frame:
                yield indent + self._card(name, card)

    def _frame(self, box: Box, indent: str) -> Iterator[str]:
        looks = _list(
            id=self._tag({"class": "tc-frame", "data-state": box.name}),
            style="rounded,filled,dashed" if box.kind == "region" else "rounded,filled",
            color=LIGHT[box.mark or "line"],
            fillcolor=LIGHT["frame"],
            peripheries=1,
            margin=14,
            labeljust="l",
        )
        yield f"{indent}graph [{looks}, label=<{self._tables.frame(box)}>];"
        ends = (end for card in self._cards.values() for end in (*card.sources, card.target))
        if box.rows or any(end.node == hub(box.name) for end in ends):
            yield indent + self._note(hub(box.name), word("anywhere", self._picture.locale), box)
        yield from self._inside(box.name, indent)

    def _state(self, box: Box) -> str:
        accent = self._picture.accent(box)
        looks = _list(
            id=self._tag({"class": "tc-state" + " tc-active" * box.active, "data-state": box.name}),
            color=LIGHT[accent or "muted"],
            fillcolor=LIGHT[f"{accent}-fill" if accent else "state"],
            penwidth=3.5 if box.active else 2.2 if accent else 1.5,
            margin="0.12,0.06",
            width=1.3,
            style="rounded,filled,dashed" if box.kind in ("compound", "parallel") else None,
            peripheries=2 if box.kind == "final" else None,
            group="main" if box.main else None,
        )
        return f'"{box.name}" [{looks}, label=<{self._tables.state(box)}>];'

    def _note(self, name: str, title: str, box: Box) -> str:
        tag = {"class": "tc-note"} | ({} if box.kind == "note" else {"data-state": box.name})
        looks = _list(
            id=self._tag(tag),
            style="rounded,filled,dashed",
            color=LIGHT["muted"],
            fillcolor=LIGHT["state"],
            margin="0.08,0.04",
        )
        return f'"{name}" [{looks}, label=<{self._tables.note(title, box.rows)}>];'

    def _card(self, name: str, card: Card) -> str:
        timed = all(row.source == "timer" for row in card.rows)
        accent = self._accent(card.rows, card.main)
        looks = _list(
            id=self._tag(_edge_tag("tc-card", card.rows)),
            style="filled,dashed" if timed else "filled",
            color=LIGHT[accent or ("timer" if timed else "rule")],
            fillcolor=LIGHT["timer-fill" if timed else "card"],
            margin="0.08,0.04",
            group="main" if card.main and not card.upward else None,
        )
        return f'"{name}" [{looks}, label=<{self._tables.card(card.rows)}>];'

    def _line(self, name: str, card: Card, end: End, *, leaving: bool) -> str:
        rows = end.rows or card.rows
        main = card.main and (leaving or end is card.sources[0])
        timed = all(row.source == "timer" for row in rows)
        accent = self._accent(rows, main)
        width = 3.0 if accent else 1.2
        if self._busiest:
            width = round(1 + 4 * sqrt(_count(rows) / self._busiest), 1)
        below = leaving != card.upward
        # A card on its way up out of a frame keeps near its target, clear of the frame's top.
        hoisted = card.upward and leaving and any(self._length(card, each, True) for each in card.sources)
        looks = _list(
            id=self._tag(_edge_tag("tc-line", rows)),
            color=LIGHT[accent or ("timer" if timed else "line")],
            penwidth=width,
            style="dashed" if timed else None,
            dir="none" if not leaving else "back" if card.upward else None,
            weight=40 if main and not card.upward else 3 if hoisted else None,
            minlen=self._length(card, end, below),
            **{"lhead" if below else "ltail": f"cluster {end.state}" if end.clipped else None},
        )
        upper, lower = (name, end.node) if below else (end.node, name)
        return f'  "{upper}" -> "{lower}" [{looks}];'

    def _length(self, card: Card, end: End, below: bool) -> int | None:
        """Lengthen a line that meets a frame, since dot leaves no room for the frame or its start dot."""
        box = self._picture.boxes.get(end.node)
        if box is None or box.parent == card.frame:
            return None
        return 3 if below and box.initial else 2

    def _accent(self, rows: Sequence[Row], main: bool) -> str:
        if marks := {row.mark for row in rows if row.mark}:
            return marks.pop() if len(marks) == 1 else "changed"
        if self._picture.traced:
            return "lit" if any(row.steps for row in rows) else ""
        return "main" if main else ""

    def _tag(self, attributes: dict[str, str]) -> str:
        id = f"part{len(self.tags) + 1}"
        self.tags[id] = attributes
        return id


def _count(rows: Sequence[Row]) -> int:
    return sum(row.count or 0 for row in rows)


def _edge_tag(kind: str, rows: Sequence[Row]) -> dict[str, str]:
    edges = dict.fromkeys(edge for row in rows for edge in row.edges)
    return {"class": kind + " tc-lit" * any(row.steps for row in rows), "data-edges": " ".join(edges)}


def _list(**attributes: object) -> str:
    return ", ".join(f'{name}="{value}"' for name, value in attributes.items() if value is not None)
