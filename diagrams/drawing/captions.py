"""The words on a transition: its event, guards, main effect and rules."""

from collections.abc import Iterable, Iterator, Sequence

import attrs

from turnchart.diagrams.drawing.overlays import Steps
from turnchart.diagrams.drawing.picture import Overlay, Row
from turnchart.diagrams.drawing.text import width_of
from turnchart.diagrams.model.description import Action, Description, Event, Guard, Transition, View, in_locale
from turnchart.diagrams.model.words import word

_DONE = "done_state_"
_SHORT = 36
"""The longest condition that "unless" repeats. Beyond it, "otherwise" reads better."""


class Captions:
    def __init__(self, chart: Description, view: View, locale: str, overlay: Overlay, steps: Steps) -> None:
        self._chart, self._view, self._locale, self._overlay = chart, view, locale, overlay
        self._steps = steps

    def row(self, transition: Transition, source: str) -> Row:
        """Word a transition as it is drawn from `source`, which is its own state or one inside that."""
        chart, locale, overlay = self._chart, self._locale, self._overlay
        events = [chart.event[name] for name in transition.events if name in chart.event]
        names = [in_locale(event.label, locale) for event in events]
        names += [
            word("finished", locale, name.removeprefix(_DONE)) for name in transition.events if name not in chart.event
        ]
        timed = any(event.source == "timer" for event in events)
        effects = [self.effects(transition.actions, quiet_too=timed or self._view.guards is None)]
        if transition.targets == [transition.source]:
            effects.append(word("again", locale))
        guard, opening = self._guard(transition, source)
        remarks = (self._left_out(transition, source), self._outranked(transition, source))
        return Row(
            (transition.id,),
            events[0].source if events else "auto",
            tuple(names or [word("at once", locale)]),
            word("or", locale).join(dict.fromkeys(filter(None, (in_locale(each.when, locale) for each in events)))),
            tuple(filter(None, (*guard, *remarks))),
            word("comma", locale).join(filter(None, effects)),
            self._rules(transition, events),
            tuple(self._steps.get((transition.id, source), ())),
            None if overlay.counts is None else overlay.counts.get(transition.id, 0),
            overlay.marks.get(transition.id, ""),
            overlay.counts is not None and source != transition.source,
            tuple(filter(None, (*opening, *remarks))),
        )

    def effects(self, actions: Sequence[Action], *, quiet_too: bool = False) -> str:
        """Word what the user would notice, or else what other charts are told, or else with `quiet_too` the rest."""
        effective = [action for action in actions if action.effects]
        noticed = [action for action in effective if not action.effects[0].startswith("tell:")]
        told = [action for action in effective if not action.effects[0].startswith(f"tell:{self._chart.machine}.")]
        chosen = noticed or told[:1] or (actions if quiet_too else ())
        words = dict.fromkeys(in_locale(action.label, self._locale) for action in chosen)
        return word("comma", self._locale).join(words)

    def assumed(self) -> str:
        """Word the guards that the view takes to pass, and so leaves off its arrows."""
        shown = (self._chart.transition[id] for id in self._view.transitions)
        guards = (guard for each in shown for guard in each.guards if guard.name in self._view.assume)
        texts = dict.fromkeys(in_locale(guard.text, self._locale) for guard in guards)
        return word("assumed", self._locale, word("and", self._locale).join(texts)) if texts else ""

    def _rules(self, transition: Transition, events: list[Event]) -> tuple[str, ...]:
        cited = [event.rule for event in events if event.source == "timer"]
        cited += [action.rule for action in transition.actions] + [guard.rule for guard in self._spelled(transition)]
        rules = list(dict.fromkeys(filter(None, cited))) or [event.rule for event in events if event.rule]
        return tuple(rules[: 3 if self._view.guards is None else 1])

    def _guard(self, transition: Transition, source: str) -> tuple[list[str], list[str]]:
        """Word when a transition is taken, twice: to stand below those that are tried first, and to stand alone."""
        locale, own = self._locale, self._spelled(transition)
        holds = {guard.name: guard.expected for guard in own}
        implied: list[str] = []
        rivals = self._rivals(transition, source)
        for rival in rivals:
            extra = [guard for guard in self._spelled(rival) if guard.name not in holds]
            if _agrees(rival, holds) and len(extra) == 1 and not extra[0].expected:
                holds[extra[0].name] = True
                implied.append(in_locale(extra[0].opposite, locale))
        failed: dict[str, Transition] = {}
        for rival in rivals:
            words = [in_locale(guard.text, locale) for guard in self._spelled(rival) if guard.name not in holds]
            if words and _agrees(rival, holds):
                failed[word("both", locale).join(words)] = rival
        texts = implied + [in_locale(guard.text, locale) for guard in own]
        exception = word("or", locale).join(failed)
        in_sight = bool(failed) and all(rival.id in self._view.transitions for rival in failed.values())
        just_above = all(rival.targets == transition.targets for rival in failed.values())
        if in_sight and not texts and (just_above or len(failed) > 1 or width_of(exception) > _SHORT):
            return [word("otherwise", locale)], [word("otherwise", locale)]
        clauses = [word("also" if n else "if", locale, text) for n, text in enumerate(texts)]
        if in_sight and width_of(exception) > 2 * _SHORT:
            exception = word("earlier", locale)
        alone = clauses + ([word("unless", locale, exception)] if failed else [])
        return [word("else if", locale, texts[0]), *clauses[1:]] if in_sight and texts else alone, alone

    def _left_out(self, transition: Transition, source: str) -> str:
        """Remark that guards are hidden, if any are. A summary must not make a branch look certain."""
        tried = [*self._rivals(transition, source), transition]
        guards = [guard for each in tried for guard in each.guards if guard.name not in self._view.assume]
        hidden = len(guards) > sum(len(self._spelled(each)) for each in tried)
        return word("hidden guards", self._locale) if hidden else ""

    def _outranked(self, transition: Transition, source: str) -> str:
        """Name the states inside a frame that have their own transition for the event, which is tried first."""
        chart = self._chart
        rivals = (each for each in chart.transitions if self._competes(each, transition) and each.source != source)
        inner = dict.fromkeys(each.source for each in rivals if source in chart.lineage(each.source))
        names = word("comma", self._locale).join(in_locale(chart.state[name].label, self._locale) for name in inner)
        return names and word("inner first", self._locale, names)

    def _spelled(self, transition: Transition) -> list[Guard]:
        view = self._view
        only = None if transition.id in self._overlay.marks else view.guards
        return [
            each for each in transition.guards if each.name not in view.assume and (only is None or each.name in only)
        ]

    def _rivals(self, transition: Transition, source: str) -> list[Transition]:
        """List the transitions that are tried before it."""
        chart = self._chart
        tried = [each for state in chart.lineage(source) for each in chart.transitions if each.source == state]
        return [each for each in tried[: tried.index(transition)] if self._competes(each, transition)]

    def _competes(self, other: Transition, transition: Transition) -> bool:
        """Say whether `other` could be taken when `transition` could."""
        holds = self._view.assume | {guard.name: guard.expected for guard in transition.guards}
        return (
            bool(set(other.events) & set(transition.events) or other.events == transition.events)
            and self._overlay.marks.get(other.id) != "removed"
            and _agrees(other, holds)
        )


def _agrees(transition: Transition, holds: dict[str, bool]) -> bool:
    return all(holds.get(guard.name, guard.expected) == guard.expected for guard in transition.guards)


def headings(rows: Iterable[Row]) -> Iterator[tuple[Row, bool]]:
    """Yield each row, and whether it needs a heading. A further branch of the same event does not."""
    last = None
    for row in rows:
        heading = (row.events, row.rules, row.mark)
        yield row, heading != last or not row.guard
        last = heading


def merged(rows: Iterable[Row]) -> tuple[Row, ...]:
    """Join the rows that differ only in their events. Counted and numbered rows keep their own figures."""
    groups: dict[object, Row] = {}
    for row in rows:
        if not any(set(row.events) & set(above.events) for above in groups.values()):
            row = attrs.evolve(row, guard=row.opening)
        key = row if row.count is not None else attrs.evolve(row, edges=(), events=())
        first = groups.get(key)
        groups[key] = row if first is None else joined(first, row)
    return tuple(groups.values())


def joined(first: Row, second: Row) -> Row:
    edges, events = dict.fromkeys(first.edges + second.edges), dict.fromkeys(first.events + second.events)
    return attrs.evolve(first, edges=tuple(edges), events=tuple(events))


def without_ids(rows: Iterable[Row]) -> tuple[Row, ...]:
    """Return the rows without their transitions' ids, so that their words can be compared."""
    return tuple(row if row.count else attrs.evolve(row, edges=()) for row in rows)
