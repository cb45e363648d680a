"""A small set of traces that takes every transition of a chart that its searches can reach."""

from contextlib import suppress
from typing import Any

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach
from turnchart.runtime.testing.traces.coverage import Coverage
from turnchart.runtime.testing.verification.plans import Plan, plans_for, plans_together
from turnchart.runtime.testing.verification.runs import Move, Run
from turnchart.runtime.testing.verification.search import Enough, Explorer, Path

Goal = str | tuple[str, bool]
"""A transition's id, or a guard with an outcome."""
NOTE = "Generated. It expects what the code did, so check it against the rules before you keep it."
_READABLE_LENGTH = 25
_LOOK_AHEAD = 80
_MOST_STEPS = 3000


@attrs.frozen
class Generated:
    traces: list[list[dict[str, Any]]]
    coverage: Coverage


def generate(engine: Engine, outline: Outline) -> Generated:
    """Each trace goes to the farthest goal that is left, and then on to whichever others are near."""
    generator = _Generator(engine, outline, Checklist(engine.registry))
    routes = generator.routes()
    generated, left = Generated([], Coverage()), set(routes)
    for goal, (plan, moves) in sorted(routes.items(), key=lambda each: -len(each[1][1])):
        if goal not in left:
            continue
        while moves:
            run, outcomes, kept = generator.begin(moves), [], moves
            for move in moves:
                run.play(move)
                outcomes += run.outcomes
            left -= set(generator.goals(outcomes))
            moves = generator.onward(plan, moves, left) if left and len(moves) < _READABLE_LENGTH else []
        name = goal if isinstance(goal, str) else f"{goal[0]} {str(goal[1]).lower()}"
        header = {"title": f"{outline.name}, by way of {name}", "note": NOTE}
        generated.traces.append(list(generator.begin(kept).trace(kept, header, expecting=True)))
        generated.coverage.add(outcomes)
    return generated


@attrs.frozen
class _Generator:
    engine: Engine
    outline: Outline
    checklist: Checklist

    def begin(self, moves: list[Move]) -> Run:
        return Run.begin(self.engine, self.checklist, moves[0].at)

    def goals(self, outcomes: list[Outcome]) -> list[Goal]:
        goals: list[Goal] = []
        for step in (step for outcome in outcomes for step in outcome.steps if step.instance.outline is self.outline):
            goals += step.transitions
            goals += step.guards
        return goals

    def routes(self) -> dict[Goal, tuple[Plan, list[Move]]]:
        """The first way found to each goal."""
        routes: dict[Goal, tuple[Plan, list[Move]]] = {}

        def visit(path: Path, run: Run, breaches: list[Breach]) -> None:
            for goal in () if breaches else self.goals(run.outcomes):
                if goal not in routes:
                    routes[goal] = plan, _without_pauses(path.moves())

        for plan in plans_for(self.outline, self.engine):
            Explorer(plan, self.engine, self.checklist, visit).explore(min(plan.search.steps, _MOST_STEPS))
        # Some transitions need another chart, as one that is taken when a conversation is interrupted does.
        for plan in plans_together(self.engine):
            if any(edge.id not in routes for edge in self.outline.edges):
                Explorer(plan, self.engine, self.checklist, visit).explore(min(plan.search.steps, _MOST_STEPS))
        return routes

    def onward(self, plan: Plan, moves: list[Move], wanted: set[Goal]) -> list[Move]:
        """The moves, carried on to the nearest goal that is wanted; none if a short search meets none."""
        found: list[Move] = []

        def visit(path: Path, run: Run, breaches: list[Breach]) -> None:
            if not breaches and wanted.intersection(self.goals(run.outcomes)):
                found.extend(_without_pauses(path.moves()))
                raise Enough

        with suppress(Enough):
            explorer = Explorer(attrs.evolve(plan, start=moves[0].at, setup=moves), self.engine, self.checklist, visit)
            explorer.explore(2 * len(moves) + _LOOK_AHEAD)
        return found


def _without_pauses(moves: list[Move]) -> list[Move]:
    """A search stops at every change of the clock. A trace needs only the last of several jumps in a row."""
    is_jump = [not (each.event or each.down) for each in moves]
    return [each for place, each in enumerate(moves) if is_jump[place : place + 2] != [True, True]]
