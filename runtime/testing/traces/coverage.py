"""Counts which states, transitions, guard outcomes and rules some runs have exercised."""

from collections.abc import Iterable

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

    def __str__(self) -> str:
        # Rounded down, so that 100% means all.
        return f"{self.covered}/{self.total} {int(self.percent)}%"


@attrs.define
class Coverage:
    seen: set[tuple[str, str, str]] = attrs.Factory(set)
    """Each thing that was exercised: its chart, which of `KINDS` it is, and its name."""

    def add(self, outcomes: Iterable[Outcome]) -> None:
        for step in (step for outcome in outcomes for step in outcome.steps):
            remark = step.refusal or step.report
            exercised = {
                "states": step.instance.states,
                "transitions": step.transitions,
                "guards": [guard_outcome(*each) for each in step.guards],
                "rules": [(remark.rule if remark else info_of(step.event).rule) or ""],
            }
            self.seen.update((step.instance.machine, kind, name) for kind in KINDS for name in exercised[kind])

    def of(self, outline: Outline) -> dict[str, Tally]:
        """Return a chart's tally for each of `KINDS`."""
        seen = {kind: {name for *owner, name in self.seen if owner == [outline.name, kind]} for kind in KINDS}
        taken = [edge for edge in outline.edges if edge.id in seen["transitions"]]
        # A state that is passed through is in no configuration, only at the ends of transitions.
        ends = (name for edge in taken for name in (edge.source, *edge.targets))
        seen["states"].update(state for name in ends for state in outline.lineage(name))
        seen["rules"].update(_rules(outline, taken, seen["states"]))
        guards = dict.fromkeys(each.guard.name for edge in outline.edges for each in edge.conditions)
        wanted = {
            "states": list(outline.nodes),
            "transitions": [edge.id for edge in outline.edges],
            "guards": [guard_outcome(name, passed) for name in guards for passed in (True, False)],
            "rules": sorted(_rules(outline, outline.edges, outline.nodes), key=lambda rule: (rule[0], len(rule), rule)),
        }
        return {kind: Tally(len(names), [e for e in names if e not in seen[kind]]) for kind, names in wanted.items()}

    def total(self, outlines: Iterable[Outline], kind: str = "transitions") -> Tally:
        tallies = [self.of(outline)[kind] for outline in outlines]
        return Tally(sum(each.total for each in tallies), [name for each in tallies for name in each.missing])


def guard_outcome(guard: str, passed: bool) -> str:
    return f"{guard} {'true' if passed else 'false'}"


def _rules(outline: Outline, edges: Iterable[Edge], states: Iterable[str]) -> set[str]:
    actions = (action for name in states for action in (*outline.nodes[name].enter, *outline.nodes[name].exit))
    return {rule for edge in edges for rule in edge.rules} | {action.rule for action in actions if action.rule}
