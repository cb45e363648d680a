"""Each chart alone, then all of them together, then for a deep check random walks."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import ANY
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach
from turnchart.runtime.testing.traces.coverage import Coverage
from turnchart.runtime.testing.verification.cores import shared
from turnchart.runtime.testing.verification.explain import Violation, explain
from turnchart.runtime.testing.verification.plans import plans_for, plans_together
from turnchart.runtime.testing.verification.runs import Move, Run
from turnchart.runtime.testing.verification.search import Enough, Explorer, Extent, Path
from turnchart.runtime.testing.verification.walks import engine_for_walk, walk


@attrs.frozen
class Bounds:
    effort: float = 1
    """Multiplies the work that each search declares."""
    depth: int | None = None
    walks: int = 0
    seed: int = 0
    first: bool = False
    """Stop at the first violation."""
    jobs: int = 1
    """How many processes share the work. The report does not depend on it."""

    @property
    def cut_short(self) -> bool:
        """A search that the user has cut short says nothing about what it did not get to."""
        return self.depth is not None or self.effort < 1


@attrs.define
class Report:
    searches: list[Extent] = attrs.Factory(list)
    walks: int = 0
    walk_steps: int = 0
    violations: list[Violation] = attrs.Factory(list)
    properties: list[dict[str, Any]] = attrs.Factory(list)
    """Each with its chart, rule and text, and how often it was asked."""
    unreached: dict[str, list[str]] = attrs.Factory(dict)
    """For each chart, the states that no search entered."""
    untaken: dict[str, list[str]] = attrs.Factory(dict)
    unstarted: dict[str, list[str]] = attrs.Factory(dict)
    """For each chart, the transitions on a timer that was never set while their state was active."""
    stopped: bool = False
    """Whether it ended early, at a violation."""
    cut_short: bool = False

    @property
    def unreachable(self) -> bool:
        return bool(self.unreached) and not self.cut_short

    @property
    def failed(self) -> bool:
        return bool(self.violations or self.unstarted) or self.unreachable


_SentMove = tuple[datetime, int | None, bool]
"""A move on its way between processes, with its event as a place in `Work.events`."""


@attrs.define
class Findings:
    """Of one search or one walk."""

    extent: Extent | None = None
    steps: int = 0
    breaches: dict[Breach, list[_SentMove]] = attrs.Factory(dict)
    asked: Counter[int] = attrs.Factory(Counter)
    coverage: Coverage = attrs.Factory(Coverage)
    timers: set[tuple[str, tuple[str, ...], tuple[str, ...]]] = attrs.Factory(set)
    """Each chart's configurations, with the timers that were set in them."""


class Work:
    """The searches and then the walks, numbered so that any process can do any of them."""

    def __init__(self, engine: Engine, outlines: Sequence[Outline], bounds: Bounds) -> None:
        plans = [*(plan for outline in outlines for plan in plans_for(outline, engine)), *plans_together(engine)]
        self.engine, self.outlines, self.plans, self.bounds = engine, outlines, plans, bounds
        self.size = len(plans) + bounds.walks
        setups = (move.event for plan in plans for move in plan.setup if move.event)
        self.events = [*setups, *(each for plan in plans for each in plan.events)]

    def engine_of(self, number: int) -> Engine:
        return self.engine if number < len(self.plans) else engine_for_walk(self.engine, number - len(self.plans))

    def do(self, number: int) -> Findings:
        found, checklist, bounds = Findings(), Checklist(self.engine.registry), self.bounds

        def visit(path: Path, run: Run, breaches: list[Breach]) -> None:
            found.coverage.add(run.outcomes)
            for instance in (step.instance for each in run.outcomes for step in each.steps):
                found.timers.add((instance.machine, instance.states, tuple(instance.timers)))
            for breach in breaches:
                moves = path.moves()
                if breach not in found.breaches or len(moves) < len(found.breaches[breach]):
                    found.breaches[breach] = [*map(self._sent, moves)]
            if breaches and bounds.first:
                raise Enough

        with suppress(Enough), _few_collections():
            if number < len(self.plans):
                explorer = Explorer(self.plans[number], self.engine, checklist, visit)
                found.extent = explorer.explore(int(explorer.plan.search.steps * bounds.effort), bounds.depth)
            else:
                engine = self.engine_of(number)
                found.steps = walk(self.plans, engine, checklist, visit, bounds.seed, number - len(self.plans))
        found.asked = checklist.asked
        return found

    def _sent(self, move: Move) -> _SentMove:
        return move.at, self.events.index(move.event) if move.event else None, move.down

    def moves(self, sent: list[_SentMove]) -> list[Move]:
        return [Move(at, None if place is None else self.events[place], down) for at, place, down in sent]


def verify(
    engine: Engine, outlines: Sequence[Outline], bounds: Bounds, progress: Callable[[str], None] = lambda _: None
) -> Report:
    work = Work(engine, outlines, bounds)
    with shared(work.do, work.size, bounds.jobs) as results:
        return report_on(work, results, progress)


def report_on(work: Work, results: Iterator[Findings], progress: Callable[[str], None] = lambda _: None) -> Report:
    plans, outlines, bounds = work.plans, work.outlines, work.bounds
    report, checklist, total = Report(cut_short=bounds.cut_short), Checklist(work.engine.registry), Findings()
    shortest: dict[Breach, tuple[list[_SentMove], int]] = {}
    for number in range(work.size):
        if number < len(plans):
            progress(f"search {number + 1} of {len(plans)}: {plans[number].chart}, {plans[number].search.name}")
        elif report.walks % 20 == 0:
            progress(f"walk {report.walks + 1} of {bounds.walks}, {len(shortest)} violations so far")
        found = next(results)
        for breach, moves in found.breaches.items():
            if breach not in shortest or len(moves) < len(shortest[breach][0]):
                shortest[breach] = moves, number
        checklist.asked += found.asked
        if shortest and bounds.first:
            report.stopped = True
            break
        total.coverage.include(found.coverage)
        total.timers |= found.timers
        report.searches += [found.extent] if found.extent else []
        report.walks, report.walk_steps = report.walks + (not found.extent), report.walk_steps + found.steps
    checklist.check_names()
    for outline in () if report.stopped else outlines:
        _note_gaps(report, outline, total, bounds)
    names = {ANY, *(outline.name for outline in outlines)}
    report.properties = [
        {"chart": kind.machine, "rule": each.rule, "text": each.text, "asked": checklist.asked[place]}
        for place, (kind, each) in enumerate(checklist.properties)
        if kind.machine in names
    ]
    for breach, (moves, number) in shortest.items():
        progress(f"shrinking {len(moves)} moves: {breach}")
        report.violations.append(explain(breach, work.moves(moves), work.engine_of(number), checklist))
    return report


def _note_gaps(report: Report, outline: Outline, total: Findings, bounds: Bounds) -> None:
    tallies = total.coverage.of(outline)
    untaken = tallies["transitions"].missing
    rested = [(states, timers) for machine, states, timers in total.timers if machine == outline.name]
    ran = [action for edge in outline.edges if edge.id not in untaken for action in edge.actions]
    nodes = (node for name, node in outline.nodes.items() if name not in tallies["states"].missing)
    ran += [action for node in nodes for action in (*node.enter, *node.exit)]
    promised, declared = ({timer for each in actions for timer in each.timers} for actions in (ran, outline.actions))
    thorough = not bounds.cut_short or all(each.complete for each in report.searches if each.chart == outline.name)

    def is_never_set(event: str, state: str) -> bool:
        info = outline.info(event) if event in outline.events else None
        if info is None or info.source != "timer" or info.sendable or info.every:
            return False
        there = [timers for states, timers in rested if state in states]
        # If no search ran an action that says that it starts the timer, the chart may well be right.
        blamed = event not in declared or (thorough and event in promised)
        return blamed and bool(there) and not any(event in each for each in there)

    edges = (edge for edge in outline.edges if edge.id in untaken)
    unstarted = [edge.id for edge in edges if any(is_never_set(event, edge.source) for event in edge.events)]
    for gaps, missing in (
        (report.unreached, tallies["states"].missing),
        (report.untaken, [each for each in untaken if each not in unstarted]),
        (report.unstarted, unstarted),
    ):
        gaps |= {outline.name: missing} if missing else {}


@contextmanager
def _few_collections() -> Iterator[None]:
    """A search keeps most of what it makes, so the garbage collector would spend its time finding nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
