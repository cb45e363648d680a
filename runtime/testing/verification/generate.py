"""Writes a small set of traces that takes every transition of a chart that its searches can reach."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import starmap
from typing import Any

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach
from turnchart.runtime.testing.traces.coverage import Coverage, guard_outcome
from turnchart.runtime.testing.verification.plans import SearchPlan, plans_for, plans_together
from turnchart.runtime.testing.verification.runs import Move, Run
from turnchart.runtime.testing.verification.search import Explorer, StopSearch

NOTE = "Generated. It expects what the code did, so check it against the rules before you keep it."
_READABLE_LENGTH = 25
_LOOK_AHEAD = 80
_MOST_STEPS = 3000


def generate(engine: Engine, outline: Outline) -> tuple[list[list[dict[str, Any]]], Coverage]:
    """Return the traces and what they cover. Each goes to the farthest goal that is left, then to any that are near."""
    routes: dict[str, tuple[SearchPlan, list[Move]]] = {}
    # Some transitions need another chart, as one that is taken when a conversation is interrupted does.
    for plan in (*plans_for(outline, engine), *plans_together(engine)):
        if plan.chart == outline.name or any(edge.id not in routes for edge in outline.edges):
            found = _routes(plan, engine, outline, min(plan.search.steps, _MOST_STEPS), set())
            routes |= {goal: (plan, moves) for goal, moves in found.items() if goal not in routes}
    traces, coverage, left, checklist = [], Coverage(), set(routes), Checklist(engine.registry)
    for goal, (plan, moves) in sorted(routes.items(), key=lambda each: -len(each[1][1])):
        if goal not in left:
            continue
        run = Run.begin(engine, checklist, moves[0].at)
        while len(moves) > len(run.moves):
            run.play(moves[len(run.moves)])
            left -= set(_goals(run, outline))
            coverage.add(run.outcomes)
            if left and len(run.moves) == len(moves) < _READABLE_LENGTH:
                onward = attrs.evolve(plan, start=moves[0].at, setup=moves)
                found = _routes(onward, engine, outline, 2 * len(moves) + _LOOK_AHEAD, left)
                moves = moves + next((way for each, way in found.items() if each in left), [])
        header = {"title": f"{outline.name}, by way of {goal}", "note": NOTE}
        trace = Run.begin(engine, checklist, moves[0].at).trace(_without_pauses(moves), header, expecting=True)
        traces.append(list(trace))
    return traces, coverage


def _routes(plan: SearchPlan, engine: Engine, outline: Outline, steps: int, wanted: set[str]) -> dict[str, list[Move]]:
    """Find a way to each goal. With `wanted`, stop at the first of those, and leave the setup out of the way."""
    routes: dict[str, list[Move]] = {}

    def visit(run: Run, breaches: list[Breach]) -> None:
        for goal in () if breaches else _goals(run, outline):
            routes.setdefault(goal, list(run.moves[len(plan.setup) if wanted else 0 :]))
            if goal in wanted:
                raise StopSearch

    with suppress(StopSearch):
        Explorer(plan, engine, visit).explore(steps)
    return routes


def _goals(run: Run, outline: Outline) -> Iterator[str]:
    """Return the id of each transition that the last move took, and each guard with its outcome."""
    steps = (step for outcome in run.outcomes for step in outcome.steps if step.instance.outline is outline)
    return (goal for step in steps for goal in (*step.transitions, *starmap(guard_outcome, step.guards)))


def _without_pauses(moves: list[Move]) -> list[Move]:
    """Keep only the last of several jumps in a row. A search stops at every change of the clock."""
    is_jump = [not (each.event or each.down) for each in moves]
    return [each for place, each in enumerate(moves) if is_jump[place : place + 2] != [True, True]]
