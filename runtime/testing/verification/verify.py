"""Searches each chart alone, then all of them together, then takes random walks, and gathers what was found."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice
from random import Random
from typing import Any

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import ANY
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach
from turnchart.runtime.testing.traces.coverage import Coverage
from turnchart.runtime.testing.verification.cores import in_parallel
from turnchart.runtime.testing.verification.explain import Violation, explain
from turnchart.runtime.testing.verification.plans import SearchPlan, plans_for, plans_together
from turnchart.runtime.testing.verification.runs import Move, Run
from turnchart.runtime.testing.verification.search import WALK_LENGTH, Explorer, SearchResult, StopSearch
from turnchart.runtime.testing.verification.walks import plan_walk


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


@attrs.define
class Verification:
    cut_short: bool
    """Whether the user limited the searches, so that they say nothing about what they did not get to."""
    searches: list[SearchResult] = attrs.Factory(list)
    walks: list[int] = attrs.Factory(list)
    """The steps that each took."""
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

    @property
    def failures(self) -> int:
        return len(self.violations) + len(self.unstarted) + (0 if self.cut_short else len(self.unreached))


@attrs.define
class Findings:
    """What one search or one walk found."""

    extent: SearchResult
    asked: Counter[int]
    breaches: dict[Breach, list[tuple[datetime, int, bool]]] = attrs.Factory(dict)
    """The shortest way to each. An event is given by its place in `Work.events`, so that it can cross processes."""
    coverage: Coverage = attrs.Factory(Coverage)
    timers: set[tuple[str, tuple[str, ...], tuple[str, ...]]] = attrs.Factory(set)
    """Each chart's configurations, with the timers that were set in them."""


class Work:
    """The searches and then the walks, numbered so that any process can do any of them."""

    def __init__(self, engine: Engine, outlines: Sequence[Outline], bounds: Bounds) -> None:
        plans = [*(plan for outline in outlines for plan in plans_for(outline, engine)), *plans_together(engine)]
        self.engine, self.outlines, self.plans, self.bounds = engine, outlines, plans, bounds
        self.size = len(plans) + bounds.walks
        self.events = [None, *(each for plan in plans for each in (*plan.events, *(m.event for m in plan.setup)))]

    def piece(self, number: int) -> tuple[SearchPlan, Engine]:
        """Return the plan of a search or a walk, with the engine that runs it."""
        if (walk := number - len(self.plans)) < 0:
            return self.plans[number], self.engine
        return plan_walk(self.plans, self.engine, Random(f"{self.bounds.seed}/{walk}"), walk)

    def do(self, number: int) -> Findings:
        """Run one search or one walk."""

        def visit(run: Run, breaches: list[Breach]) -> None:
            found.coverage.add(run.outcomes)
            instances = (step.instance for each in run.outcomes for step in each.steps)
            found.timers.update((each.machine, each.states, tuple(each.timers)) for each in instances)
            for breach in breaches:
                if breach not in found.breaches or len(run.moves) < len(found.breaches[breach]):
                    found.breaches[breach] = [(each.at, self.events.index(each.event), each.down) for each in run.moves]
            if breaches and self.bounds.first:
                raise StopSearch

        explorer = Explorer(*self.piece(number), visit)
        found = Findings(explorer.extent, explorer.checklist.asked)
        with suppress(StopSearch), _few_collections():
            if number < len(self.plans):
                explorer.explore(int(explorer.plan.search.steps * self.bounds.effort), self.bounds.depth)
                if not found.breaches:
                    explorer.find_dead_ends()
            else:
                list(islice(explorer.walk(explorer.begin(), Random(f"{number}/{self.bounds.seed}")), WALK_LENGTH + 1))
        return found


def verify(
    engine: Engine, outlines: Sequence[Outline], bounds: Bounds, progress: Callable[[str], None] = lambda _: None
) -> Verification:
    """Check these charts. `progress` is given a line now and then."""
    work = Work(engine, outlines, bounds)
    with in_parallel(work.do, work.size, bounds.jobs) as results:
        return report_on(work, results, progress)


def report_on(
    work: Work, results: Iterator[Findings], progress: Callable[[str], None] = lambda _: None
) -> Verification:
    """Gather the findings of each piece of the work, and explain each violation."""
    plans, bounds, checklist = work.plans, work.bounds, Checklist(work.engine.registry)
    report, total = (
        Verification(bounds.depth is not None or bounds.effort < 1),
        Findings(SearchResult("", ""), checklist.asked),
    )
    shortest: dict[Breach, tuple[list[Move], int]] = {}
    for number in range(work.size):
        if number < len(plans):
            progress(f"search {number + 1} of {len(plans)}: {plans[number].chart}, {plans[number].search.name}")
        elif len(report.walks) % 20 == 0:
            progress(f"walk {len(report.walks) + 1} of {bounds.walks}, {len(shortest)} violations so far")
        found = next(results)
        for breach, way in found.breaches.items():
            if breach not in shortest or len(way) < len(shortest[breach][0]):
                shortest[breach] = [Move(at, work.events[n], down) for at, n, down in way], number
        total.asked.update(found.asked)
        if shortest and bounds.first:
            report.stopped = True
            break
        total.coverage.seen |= found.coverage.seen
        total.timers |= found.timers
        if number < len(plans):
            report.searches.append(found.extent)
        else:
            report.walks.append(found.extent.steps)
    checklist.check_names()
    for outline in () if report.stopped else work.outlines:
        _note_gaps(report, outline, total)
    report.properties = [
        {"chart": kind.machine, "rule": each.rule, "text": each.text, "asked": checklist.asked[place]}
        for place, (kind, each) in enumerate(checklist.properties)
        if kind.machine in (ANY, *(outline.name for outline in work.outlines))
    ]
    for breach, (moves, number) in shortest.items():
        progress(f"shrinking {len(moves)} moves: {breach}")
        report.violations.append(explain(breach, moves, work.piece(number)[1], checklist))
    return report


def _note_gaps(report: Verification, outline: Outline, total: Findings) -> None:
    """Add to the report the states that were never reached, and the transitions that were never taken."""
    tallies = total.coverage.of(outline)
    untaken, unreached = tallies["transitions"].missing, tallies["states"].missing
    not_run = [action for edge in outline.edges if edge.id in untaken for action in edge.actions]
    not_run += [action for name in unreached for action in outline.nodes[name].enter]
    thorough = not report.cut_short or all(each.complete for each in report.searches if each.chart == outline.name)

    def is_never_set(event: str, state: str) -> bool:
        info = outline.info(event) if event in outline.events else None
        there = [timers for machine, states, timers in total.timers if machine == outline.name and state in states]
        if info is None or info.source != "timer" or info.sendable or info.every or not there:
            return False
        # If no search ran an action that says that it starts the timer, the chart may well be right.
        declared, missed = (sum(event in each.timers for each in actions) for actions in (outline.actions, not_run))
        return (not declared or (thorough and declared > missed)) and not any(event in each for each in there)

    edges = (edge for edge in outline.edges if edge.id in untaken)
    unstarted = [edge.id for edge in edges if any(is_never_set(event, edge.source) for event in edge.events)]
    for gaps, missing in (
        (report.unreached, unreached),
        (report.untaken, [each for each in untaken if each not in unstarted]),
        (report.unstarted, unstarted),
    ):
        gaps |= {outline.name: missing} if missing else {}


@contextmanager
def _few_collections() -> Iterator[None]:
    """Collect garbage seldom. A search keeps most of what it makes, so the collector would find nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
