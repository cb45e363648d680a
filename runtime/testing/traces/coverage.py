"""Which states, transitions, guard outcomes and rules some runs have exercised."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from turnchart.machines.core.events import info_of
from turnchart.machines.core.outline import Edge, Outline
from turnchart.runtime.engine.session import Outcome

KINDS = ("states", "transitions", "guards", "rules")


@attrs.frozen
class Tally:
    total: int
    missing: list[str]

    @property
    def covered(self) -> int:
        return self.total - len(self.missing)

    @property
    def percent(self) -> float:
        return 100 * self.covered / self.total if self.total else 100.0

    def to_dict(self) -> dict[str, Any]:
        return {"covered": self.covered, "total": self.total, "missing": self.missing}


@attrs.define
class Exercised:
    """What one chart was seen to do."""

    states: set[str] = attrs.Factory(set)
    transitions: set[str] = attrs.Factory(set)
    guards: set[tuple[str, bool]] = attrs.Factory(set)
    cited: set[str] = attrs.Factory(set)
    """The rules of its refusals and reports, and of the events that it took."""


@attrs.define
class Coverage:
    seen: defaultdict[str, Exercised] = attrs.Factory(lambda: defaultdict(Exercised))

    def add(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            for step in outcome.steps:
                seen = self.seen[step.instance.machine]
                seen.states.update(step.instance.states)
                seen.transitions.update(step.transitions)
                seen.guards.update(step.guards)
                remark = step.refusal or step.report
                if rule := remark.rule if remark else info_of(step.event).rule:
                    seen.cited.add(rule)

    def include(self, other: "Coverage") -> None:
        for machine, more in other.seen.items():
            for name in attrs.fields_dict(Exercised):
                getattr(self.seen[machine], name).update(getattr(more, name))

    def of(self, outline: Outline) -> dict[str, Tally]:
        """A tally for each of `KINDS`."""
        seen = self.seen.get(outline.name, Exercised())
        taken = [edge for edge in outline.edges if edge.id in seen.transitions]
        # A state that is passed through is in no configuration, only at the ends of transitions.
        ends = (name for edge in taken for name in (edge.source, *edge.targets))
        states = seen.states | {state for name in ends for state in outline.lineage(name)}
        guards = dict.fromkeys(each.guard.name for edge in outline.edges for each in edge.conditions)
        return {
            "states": _tally(outline.nodes, states),
            "transitions": _tally((edge.id for edge in outline.edges), seen.transitions),
            "guards": _tally(
                (_outcome(name, passed) for name in guards for passed in (True, False)),
                {_outcome(*each) for each in seen.guards},
            ),
            "rules": _tally(
                sorted(_rules(outline, outline.edges, outline.nodes), key=lambda rule: (rule[0], len(rule), rule)),
                seen.cited | set(_rules(outline, taken, states)),
            ),
        }

    def total(self, outlines: Iterable[Outline], kind: str = "transitions") -> Tally:
        tallies = {outline.name: self.of(outline)[kind] for outline in outlines}
        missing = [f"{name} {each}" for name, tally in tallies.items() for each in tally.missing]
        return Tally(sum(tally.total for tally in tallies.values()), missing)


def _tally(wanted: Iterable[str], seen: set[str]) -> Tally:
    names = list(dict.fromkeys(wanted))
    return Tally(len(names), [name for name in names if name not in seen])


def _outcome(guard: str, passed: bool) -> str:
    return f"{guard} {'true' if passed else 'false'}"


def _rules(outline: Outline, edges: Iterable[Edge], states: Iterable[str]) -> Iterator[str]:
    for edge in edges:
        yield from edge.rules
    for name in states:
        node = outline.nodes[name]
        yield from (action.rule for action in (*node.enter, *node.exit) if action.rule)
