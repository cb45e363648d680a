"""Each chart alone, then all of them together, then for a deep check random walks."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.machines.errors import InvalidChart, unknown
from turnchart.machines.manners.properties import ANY
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.traces.coverage import Coverage
from turnchart.runtime.verification.judge import Breach, Rulebook
from turnchart.runtime.verification.plans import Plan, plans_for, plans_together
from turnchart.runtime.verification.runs import Move, Run
from turnchart.runtime.verification.search import Enough, Explorer, Extent, Path
from turnchart.runtime.verification.walks import engine_for_walk, shrink, walk


@attrs.frozen
class Bounds:
    effort: float = 1
    """Multiplies the work that each search declares."""
    depth: int | None = None
    walks: int = 0
    seed: int = 0
    first: bool = False
    """Stop at the first violation."""


@attrs.frozen
class Violation:
    breach: Breach
    trace: list[dict[str, Any]]
    """A header and steps. `replay` fails on it for as long as the property does."""


@attrs.define
class Report:
    searches: list[Extent] = attrs.Factory(list)
    walks: int = 0
    walk_steps: int = 0
    violations: list[Violation] = attrs.Factory(list)
    properties: list[dict[str, Any]] = attrs.Factory(list)
    """Each with its chart, rule and text, and how often it was asked."""
    coverage: Coverage = attrs.Factory(Coverage)
    unreached: dict[str, list[str]] = attrs.Factory(dict)
    """For each chart, the states that no search entered."""
    untaken: dict[str, list[str]] = attrs.Factory(dict)
    stopped: bool = False
    """Whether it ended early, at a violation."""


def verify(
    engine: Engine, outlines: Sequence[Outline], bounds: Bounds, progress: Callable[[str], None] = lambda _: None
) -> Report:
    report, rulebook = Report(), Rulebook(engine.registry)
    found: dict[Breach, tuple[list[Move], Engine]] = {}

    def visit(path: Path, run: Run, breaches: list[Breach]) -> None:
        report.coverage.add(run.outcomes)
        for breach in breaches:
            moves = path.moves()
            if breach not in found or len(moves) < len(found[breach][0]):
                found[breach] = moves, run.simulation.engine
        if breaches and bounds.first:
            raise Enough

    plans: list[Plan] = [plan for outline in outlines for plan in plans_for(outline, engine)]
    plans += plans_together(engine)
    try:
        for number, plan in enumerate(plans, 1):
            progress(f"search {number} of {len(plans)}: {plan.chart}, {plan.search.name}")
            explorer = Explorer(plan, engine, rulebook, visit)
            report.searches.append(explorer.explore(int(plan.search.steps * bounds.effort), bounds.depth))
        for number in range(bounds.walks):
            if number % 20 == 0:
                progress(f"walk {number + 1} of {bounds.walks}, {len(found)} violations so far")
            report.walk_steps += walk(plans, engine_for_walk(engine, number), rulebook, visit, bounds.seed, number)
            report.walks += 1
        report.unreached, report.untaken = (
            {each.name: missing for each in outlines if (missing := report.coverage.of(each)[kind].missing)}
            for kind in ("states", "transitions")
        )
    except Enough:
        report.stopped = True
    _check_triggers(rulebook, engine)
    names = {ANY, *(outline.name for outline in outlines)}
    report.properties = [
        {"chart": kind.machine, "rule": each.rule, "text": each.text, "asked": rulebook.asked[place]}
        for place, (kind, each) in enumerate(rulebook.properties)
        if kind.machine in names
    ]
    for breach, (moves, its_engine) in found.items():
        progress(f"shrinking {len(moves)} moves: {breach}")
        report.violations.append(_violation(breach, moves, its_engine, rulebook))
    return report


def _check_triggers(rulebook: Rulebook, engine: Engine) -> None:
    """A property that waits for a misspelt event would pass for ever."""
    for place, (kind, each) in enumerate(rulebook.properties):
        for trigger in each.on if kind.machine != ANY and not rulebook.asked[place] else ():
            machine, _, sign = trigger.rpartition(".")
            outline = engine.registry[machine or kind.machine]
            actions = [action for edge in outline.edges for action in edge.actions]
            actions += [action for node in outline.nodes.values() for action in (*node.enter, *node.exit)]
            labels = {label for action in actions for label in action.effects}
            known = {*outline.events, *labels, *(label.partition(":")[0] for label in labels)}
            if sign.removeprefix("!") not in known:
                raise InvalidChart(f"{each.check.__qualname__}: {unknown('event or effect', sign, known)}")


def _violation(breach: Breach, moves: list[Move], engine: Engine, rulebook: Rulebook) -> Violation:
    moves = shrink(moves, breach, lambda first: Run.begin(engine, rulebook, first.at))
    run = Run.begin(engine, rulebook, moves[0].at)
    breach = next(each for move in moves for each in run.play(move) if each == breach)
    header = {"title": breach.text[0].upper() + breach.text[1:], "rules": [breach.rule] * bool(breach.rule)}
    run = Run.begin(engine, rulebook, moves[0].at)
    return Violation(breach, list(run.trace(moves, header | {"properties": True}, expecting=False)))
