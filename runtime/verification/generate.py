"""A small set of traces that takes every transition of a chart that its searches can reach."""

from typing import Any

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.traces.coverage import Coverage
from turnchart.runtime.verification.judge import Breach, Rulebook
from turnchart.runtime.verification.plans import plans_for, plans_together
from turnchart.runtime.verification.runs import Move, Run
from turnchart.runtime.verification.search import Explorer, Path

Goal = str | tuple[str, bool]
"""A transition's id, or a guard with an outcome."""
NOTE = "Generated. It expects what the code did, so check it against the rules before you keep it."


@attrs.frozen
class Generated:
    traces: list[list[dict[str, Any]]]
    coverage: Coverage


def generate(engine: Engine, outline: Outline) -> Generated:
    rulebook = Rulebook(engine.registry)
    routes: dict[Goal, list[Move]] = {}

    def visit(path: Path, run: Run, breaches: list[Breach]) -> None:
        for goal in () if breaches else _goals(run.outcomes, outline):
            if goal not in routes:
                routes[goal] = path.moves()

    for plan in plans_for(outline, engine):
        Explorer(plan, engine, rulebook, visit).explore(plan.search.steps)
    # Some transitions need another chart, as one that is taken when a conversation is interrupted does.
    for plan in plans_together(engine):
        if any(edge.id not in routes for edge in outline.edges):
            Explorer(plan, engine, rulebook, visit).explore(plan.search.steps)

    candidates = []
    for moves in routes.values():
        run, outcomes = Run.begin(engine, rulebook, moves[0].at), []
        for move in moves:
            run.play(move)
            outcomes += run.outcomes
        candidates.append((moves, outcomes, set(_goals(outcomes, outline))))

    generated, left = Generated([], Coverage()), set(routes)
    while left:
        moves, outcomes, goals = max(candidates, key=lambda each: (len(each[2] & left), -len(each[0])))
        new = [goal for goal in routes if goal in goals & left]
        header = {"title": f"{outline.name}: {_title(new)}", "note": NOTE}
        generated.traces.append(list(Run.begin(engine, rulebook, moves[0].at).trace(moves, header, expecting=True)))
        generated.coverage.add(outcomes)
        left -= goals
    return generated


def _goals(outcomes: list[Outcome], outline: Outline) -> list[Goal]:
    steps = (step for outcome in outcomes for step in outcome.steps if step.instance.outline is outline)
    goals: list[Goal] = []
    for step in steps:
        goals += step.guards
        goals += step.transitions
    return goals


def _title(goals: list[Goal]) -> str:
    transitions = [goal for goal in goals if isinstance(goal, str)]
    guards = [f"{goal[0]} is {str(goal[1]).lower()}" for goal in goals if not isinstance(goal, str)]
    return ", ".join((transitions or guards)[-3:])
