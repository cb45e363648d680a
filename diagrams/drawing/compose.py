"""Choosing what a view shows: its boxes, its arrows, and what is said only once."""

from functools import reduce
from itertools import pairwise, takewhile

import attrs

from turnchart.diagrams.drawing.captions import Captions, joined, merged, without_ids
from turnchart.diagrams.drawing.overlays import Steps, overlaid
from turnchart.diagrams.drawing.picture import CROWDED, Arrow, Box, Overlay, Picture, Row
from turnchart.diagrams.model.description import Action, Description, State, View, in_locale
from turnchart.diagrams.model.words import word

_RESTING = ("atomic", "final")
_COMMON = 3
"""A row that this many states list is said once, in a note."""


def compose(chart: Description, view: View, locale: str, overlay: Overlay) -> Picture:
    view, steps = overlaid(chart, view, overlay)
    picture = _Composer(chart, view, locale, overlay, steps).picture()
    if len(picture.arrows) <= CROWDED:
        return picture
    frames = [name for name, box in picture.boxes.items() if box.kind == "compound"]
    return _Composer(chart, attrs.evolve(view, flatten=view.flatten + frames), locale, overlay, steps).picture()


class _Composer:
    def __init__(self, chart: Description, view: View, locale: str, overlay: Overlay, steps: Steps) -> None:
        self.chart, self.view, self.locale, self.overlay = chart, view, locale, overlay
        self.captions = Captions(chart, view, locale, overlay, steps)
        self.stays: dict[str, list[Row]] = {}
        self.moves: dict[tuple[str, str], list[Row]] = {}
        for transition in chart.transitions:
            if transition.id in view.transitions:
                for source in view.drawn_from.get(transition.id, [transition.source]):
                    row = self.captions.row(transition, source)
                    for target in transition.targets or [source]:
                        rows = (
                            self.stays.setdefault(source, [])
                            if target == source
                            else self.moves.setdefault((source, target), [])
                        )
                        rows.append(row)

    def picture(self) -> Picture:
        chart, view, locale = self.chart, self.view, self.locale
        notes = self._common_rows()
        shown = self._shown()
        arrows = [Arrow(*ends, merged(rows), self._main_step(*ends)) for ends, rows in self.moves.items()]
        lit = {end for arrow in arrows if any(row.steps for row in arrow.rows) for end in (arrow.source, arrow.target)}
        boxes = [self._box(state, shown, state.name in lit) for state in chart.states if state.name in shown]
        caveats = (self.captions.assumed(), word("summary", locale) if view.guards is not None else "")
        return Picture(
            chart.machine,
            f"{chart.machine}: {in_locale(view.title, locale)}",
            in_locale(view.about, locale),
            locale,
            {box.name: box for box in boxes + notes},
            arrows,
            tuple([name for name in dict.fromkeys(each) if name in shown] for each in (view.main, view.order)),
            bool(self.overlay.path),
            tuple(filter(None, caveats)),
        )

    def _shown(self) -> set[str]:
        chart = self.chart
        used = {*self.stays, *(end for ends in self.moves for end in ends)}
        wanted = used | {name for name in self.overlay.marks if name in chart.state}
        active = [name for name in self.overlay.active if name in chart.state and not chart.state[name].children]
        if wanted.isdisjoint(active):
            wanted.update(active[:1])
        if len(self.view.transitions) == len(chart.transitions):
            return wanted | (chart.state.keys() - set(self.view.flatten))
        # A frame that nothing starts from only gets in the way, unless it tells regions apart.
        around = {each for name in wanted for each in chart.lineage(name)}
        for state in chart.states:
            regions = around.intersection(state.children)
            if state.kind == "parallel" and len(regions) > 1:
                wanted |= regions
        return wanted

    def _common_rows(self) -> list[Box]:
        places: dict[tuple[Row, ...], dict[str, Row]] = {}
        for state, rows in self.stays.items():
            for row in rows:
                places.setdefault(without_ids([row]), {})[state] = row
        notes: dict[tuple[str, ...], list[Row]] = {}
        for found in places.values():
            if len(found) >= _COMMON:
                notes.setdefault(tuple(found), []).append(reduce(joined, found.values()))
                for state, row in found.items():
                    self.stays[state].remove(row)
        self.stays = {state: rows for state, rows in self.stays.items() if rows}
        comma = word("comma", self.locale)
        return [
            Box(
                f"note {n}",
                "note",
                None,
                word("in each", self.locale, comma.join(map(self._label, states))),
                rows=merged(rows),
            )
            for n, (states, rows) in enumerate(notes.items(), 1)
        ]

    def _label(self, state: str) -> str:
        return in_locale(self.chart.state[state].label, self.locale)

    def _box(self, state: State, shown: set[str], lit: bool) -> Box:
        chart, locale = self.chart, self.locale

        def frame_of(name: str) -> str | None:
            frames = chart.lineage(chart.state[name].parent)
            return next((each for each in frames if each in shown and each not in self.view.flatten), None)

        children = tuple(each.name for each in chart.states if each.name in shown and frame_of(each.name) == state.name)
        region = state.parent is not None and chart.state[state.parent].kind == "parallel"
        label, note = self._label(state.name), in_locale(state.note, locale)
        inside = [
            each.name for each in chart.states if each.kind in _RESTING and state.name in chart.lineage(each.parent)
        ]
        unseen = word("comma", locale).join(self._label(name) for name in inside if not children or name not in shown)
        whole = state.parent is None and sum(each.parent is None for each in chart.states) == 1
        if whole and not children:
            note, unseen = note or word("any state", locale), ""
        elif state.kind.endswith("history"):
            note = note or word("history", locale)
        elif state.kind == "parallel" and len(shown.intersection(state.children)) > 1:
            note = note or word("parallel", locale)
        defaults = takewhile(lambda name: chart.state[name].initial, chart.lineage(state.name))
        ways_in = {chart.state[name].parent for name in defaults}
        entered = state.name in chart.initial or any(target in ways_in for _, target in self.moves)
        return Box(
            state.name,
            "region" if region and children else state.kind,
            frame_of(state.name),
            label,
            tuple(
                filter(
                    None,
                    (
                        state.name if label != state.name else "",
                        note,
                        unseen and word("others" if children else "any of", locale, unseen),
                    ),
                )
            ),
            tuple(filter(None, (self._actions("entry", state.enter), self._actions("exit", state.exit)))),
            merged(self.stays.get(state.name, [])),
            children,
            state.initial and entered and not state.children,
            state.name in self.view.main,
            state.name in self.overlay.active and not state.children,
            lit or any(row.steps for row in self.stays.get(state.name, [])),
            self.overlay.marks.get(state.name, ""),
        )

    def _actions(self, when: str, actions: list[Action]) -> str:
        words = self.captions.effects(actions)
        return word(when, self.locale, words) if words else ""

    def _main_step(self, source: str, target: str) -> tuple[str, str] | None:
        """Find the step of the main path for which this is the arrow from the innermost state."""
        chart = self.chart
        for start, end in pairwise(self.view.main):
            ways = ((out, into) for out in chart.lineage(start) for into in chart.lineage(end))
            if next((way for way in ways if way in self.moves), None) == (source, target):
                return start, end
        return None
