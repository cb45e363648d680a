"""The words on a transition: its event, guards, main effect and rules."""

from collections.abc import Iterable

import attrs

from turnchart.diagrams.drawing.picture import Overlay, Row
from turnchart.diagrams.model.description import Action, Description, Guard, Transition, View, in_locale
from turnchart.diagrams.model.words import word

_DONE = "done_state_"


class Captions:
    def __init__(self, chart: Description, view: View, locale: str, overlay: Overlay) -> None:
        self._chart, self._view, self._locale, self._overlay = chart, view, locale, overlay
        self._steps: dict[str, list[int]] = {}
        for step, edge in enumerate(overlay.path, 1):
            self._steps.setdefault(edge, []).append(step)

    def row(self, transition: Transition) -> Row:
        chart, locale, overlay = self._chart, self._locale, self._overlay
        events = [chart.event[name] for name in transition.events if name in chart.event]
        names = [in_locale(event.label, locale) for event in events]
        names += [
            word("finished", locale, name.removeprefix(_DONE)) for name in transition.events if name not in chart.event
        ]
        effects = [self.effects(transition.actions)]
        if transition.targets == [transition.source]:
            effects.append(word("again", locale))
        steps = self._steps.get(transition.id, [])
        return Row(
            (transition.id,),
            events[0].source if events else "auto",
            tuple(names or [word("at once", locale)]),
            in_locale(events[0].when, locale) if events else "",
            self._guard(transition),
            word("comma", locale).join(filter(None, effects)),
            tuple(transition.rules[: 2 if self._view.guards is None else 1]),
            tuple(steps) if overlay.numbered else (),
            bool(steps),
            None if overlay.counts is None else overlay.counts.get(transition.id, 0),
            overlay.marks.get(transition.id, ""),
        )

    def effects(self, actions: Iterable[Action]) -> str:
        """The main effect of each action. What it tells other charts counts only if it does nothing else."""
        main = list(dict.fromkeys(action.effects[0] for action in actions if action.effects))
        chosen = [effect for effect in main if not effect.startswith("tell:")] or main[:1]
        own = f"tell:{self._chart.machine}."
        words = (
            in_locale(self._chart.effects.get(each, {"en": each}), self._locale)
            for each in chosen
            if not each.startswith(own)
        )
        return word("comma", self._locale).join(words)

    def _guard(self, transition: Transition) -> str:
        """Its guards, and what it means that those tried before it have failed."""
        locale = self._locale
        own = self._spelled(transition)
        texts = [in_locale(guard.text, locale) for guard in own]
        drawn: list[str] = []
        absent: list[str] = []
        for rival in self._rivals(transition):
            extra = [guard for guard in self._spelled(rival) if guard not in own]
            if len(extra) == 1 and not extra[0].expected:
                texts.insert(0, in_locale(extra[0].opposite, locale))
            elif extra:
                words = word("and", locale).join(in_locale(guard.text, locale) for guard in extra)
                (drawn if rival.id in self._view.transitions else absent).append(words)
        condition = word("and", locale).join(dict.fromkeys(texts))
        if condition:
            return word("else if" if drawn else "if", locale, condition)
        if absent:
            return word("unless", locale, word("or", locale).join(dict.fromkeys(absent + drawn)))
        return word("otherwise", locale) if drawn else ""

    def _spelled(self, transition: Transition) -> list[Guard]:
        view = self._view
        only = None if transition.id in self._overlay.marks else view.guards
        return [
            each for each in transition.guards if each.name not in view.assume and (only is None or each.name in only)
        ]

    def _rivals(self, transition: Transition) -> list[Transition]:
        """The transitions of its state that are tried first, and could be taken when it could."""
        holds = self._view.assume | {guard.name: guard.expected for guard in transition.guards}
        earlier = self._chart.transitions[: self._chart.transitions.index(transition)]
        return [
            each
            for each in earlier
            if each.source == transition.source
            and (set(each.events) & set(transition.events) or each.events == transition.events)
            and self._overlay.marks.get(each.id) != "removed"
            and all(holds.get(guard.name, guard.expected) == guard.expected for guard in each.guards)
        ]


def merged(rows: Iterable[Row]) -> tuple[Row, ...]:
    """Rows that differ only in their events, as one. Counted and numbered rows keep their own figures."""
    groups: dict[object, Row] = {}
    for row in rows:
        key = row if row.count is not None else attrs.evolve(row, edges=(), events=())
        first = groups.get(key)
        groups[key] = row if first is None else joined(first, row)
    return tuple(groups.values())


def joined(first: Row, second: Row) -> Row:
    edges, events = dict.fromkeys(first.edges + second.edges), dict.fromkeys(first.events + second.events)
    return attrs.evolve(first, edges=tuple(edges), events=tuple(events))


def reading(rows: Iterable[Row]) -> tuple[Row, ...]:
    """What rows say, apart from which transitions they stand for."""
    return tuple(row if row.count else attrs.evolve(row, edges=()) for row in rows)
