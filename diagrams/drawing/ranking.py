"""Which way each arrow runs on the page, decided here because dot's own choice would bend the main path.

A caption is a node that its line runs through, so no line can cross it and it cannot be read as another line's.
"""

from itertools import pairwise, product

import attrs

from turnchart.diagrams.drawing.captions import joined, without_ids
from turnchart.diagrams.drawing.picture import Arrow, Picture, Row


@attrs.frozen
class End:
    state: str
    node: str
    """What dot routes to: for a frame, a node inside it."""
    clipped: bool
    """Whether the line stops at the frame."""
    rows: tuple[Row, ...] = ()


@attrs.frozen
class Card:
    """A caption, with the lines into it and the line out of it."""

    sources: tuple[End, ...]
    target: End
    rows: tuple[Row, ...]
    frame: str | None
    upward: bool
    main: bool


def hub(frame: str) -> str:
    """Name the node that stands for any state of a frame."""
    return f"any {frame}"


class Ranking:
    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.below: dict[str, set[str]] = {}
        for above, under in (pair for order in picture.orders for pair in pairwise(order)):
            for upper, lower in product(self._leaves(above), self._leaves(under)):
                if not self._leads(lower, upper):
                    self.below.setdefault(upper, set()).add(lower)

    def cards(self) -> list[Card]:
        """Place a card on each arrow. Arrows that read alike and end alike share one."""
        found: dict[object, Card] = {}
        for card in map(self._place, self._arrows()):
            key = (card.target.state, card.upward, card.frame, without_ids(card.rows))
            if first := found.get(key):
                rows = tuple(map(joined, first.rows, card.rows))
                card = attrs.evolve(first, sources=first.sources + card.sources, rows=rows)
            found[key] = card
        return list(found.values())

    def loose(self) -> list[tuple[str, str]]:
        """Pair each box that no arrow touches with a node to put it under. Call it after `cards`."""
        picture = self.picture
        touched = {end for arrow in picture.arrows for end in (arrow.source, arrow.target)}
        nodes = [name for name, box in picture.boxes.items() if name in touched and not box.children]
        free = [name for name, box in picture.boxes.items() if not (box.parent or box.children or box.initial)]
        return [(self._outermost(nodes, top=False), name) for name in free if nodes and name not in touched]

    def _arrows(self) -> list[Arrow]:
        """Order the arrows: the main path, then outwards from the start, so that those which come back run upward."""
        picture = self.picture
        reached = [name for name, box in picture.boxes.items() if box.initial and not box.children]
        reached = reached or list(picture.boxes)[:1]
        for name in reached:
            ends = [arrow.target for arrow in picture.arrows if arrow.source in picture.lineage(name)]
            inner = [leaf for end in ends for leaf in self._leaves(end)[:1]]
            reached += [each for each in dict.fromkeys(inner) if each not in reached]

        def distance(arrow: Arrow) -> int:
            return max(reached.index(leaf) if leaf in reached else len(reached) for leaf in self._leaves(arrow.source))

        return sorted(picture.arrows, key=lambda arrow: (not arrow.main, distance(arrow)))

    def _place(self, arrow: Arrow) -> Card:
        picture = self.picture
        outer, inner = picture.lineage(arrow.source), picture.lineage(arrow.target)
        inward, outward = arrow.source in inner, arrow.target in outer
        sources = [hub(arrow.source)] if inward else self._leaves(arrow.source)
        targets = [hub(arrow.target)] if outward else self._leaves(arrow.target)
        upward = any(self._leads(target, source) for source in sources for target in targets)
        source, target = self._outermost(sources, top=upward), self._outermost(targets, top=not upward)
        if arrow.main and arrow.main[0] in sources and not upward:
            source = arrow.main[0]
        upward = self._leads(target, source)
        upper, lower = (target, source) if upward else (source, target)
        self.below.setdefault(upper, set()).add(lower)
        return Card(
            (End(arrow.source, source, source != arrow.source and not inward, arrow.rows),),
            End(arrow.target, target, target != arrow.target and not outward),
            arrow.rows,
            next((frame for frame in outer if frame in inner), None),
            upward,
            arrow.main is not None,
        )

    def _leaves(self, name: str) -> list[str]:
        return [leaf for child in self.picture.boxes[name].children for leaf in self._leaves(child)] or [name]

    def _outermost(self, nodes: list[str], *, top: bool) -> str:
        def beyond(node: str) -> int:
            return sum(self._leads(node, other) if top else self._leads(other, node) for other in nodes)

        return max(nodes, key=beyond)

    def _leads(self, upper: str, lower: str) -> bool:
        seen = [upper]
        for node in seen:
            seen += self.below.get(node, set()).difference(seen)
        return lower in seen
