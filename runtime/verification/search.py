"""Breadth-first search over a plan's events and jumps of the clock. It is bounded by work, never by time."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator

import attrs

from turnchart.machines.manners.properties import LONGEST_HOLD
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.verification.judge import Breach, Rulebook
from turnchart.runtime.verification.merging import Merger
from turnchart.runtime.verification.plans import Plan
from turnchart.runtime.verification.runs import Move, Run


@attrs.frozen
class Path:
    """The moves that lead somewhere. Paths share their beginnings."""

    move: Move
    before: "Path | None"

    def moves(self) -> list[Move]:
        moves: list[Move] = []
        path: Path | None = self
        while path:
            moves.append(path.move)
            path = path.before
        return moves[::-1]


@attrs.define
class Extent:
    """How far a search got."""

    chart: str
    name: str
    states: int = 0
    steps: int = 0
    """Events sent, timers fired and jumps made."""
    depth: int = 0
    """Every sequence of up to this many moves after the setup was tried, or merged with one that was."""
    unexplored: int = 0
    """States that were found and not left. With none, the search was complete."""

    @property
    def complete(self) -> bool:
        return self.unexplored == 0


Visitor = Callable[[Path, Run, list[Breach]], None]
"""Called after each move, with the properties that it broke."""


class Enough(Exception):
    """A visitor raises it to end the search."""


class Explorer:
    def __init__(self, plan: Plan, engine: Engine, rulebook: Rulebook, visit: Visitor) -> None:
        self.plan, self.engine, self.rulebook, self.visit = plan, engine, rulebook, visit
        self.merger = Merger(plan, engine.settings)
        self.extent = Extent(plan.chart, plan.search.name)
        self._left_alone: set[Hashable] = set()

    def explore(self, steps: int, depth: int | None = None) -> Extent:
        extent = self.extent
        run, path = Run.begin(self.engine, self.rulebook, self.plan.start), None
        for move in self.plan.setup:
            if not self._play(run, path := Path(move, path)):
                extent.unexplored = 1
                return extent
        known = {self.merger.likeness(run)}
        queue = deque([(run, path, 0)])
        while queue and extent.steps < steps and queue[0][2] != depth:
            run, path, level = queue.popleft()
            for onward, longer in self._successors(run, path):
                if (likeness := self.merger.likeness(onward)) not in known:
                    known.add(likeness)
                    onward.outcomes = []
                    queue.append((onward, longer, level + 1))
                    self._leave_alone(onward, longer)
            extent.depth = queue[0][2] if queue else level + 1
        extent.states, extent.unexplored = len(known), len(queue)
        return extent

    def moves(self, run: Run) -> Iterator[Move]:
        """An event with no transition from here runs no chart code, so it is tried only if a property asks."""
        shapes = self.merger.shapes(run)
        for letter in self.plan.letters:
            outline, shape = self.engine.registry[letter.machine], shapes.get((letter.machine, letter.key))
            unborn = shape is None and not outline.starts_quietly
            handled = unborn or letter.name in outline.handled(shape.states if shape else outline.initial)
            if (handled or letter.name in self.rulebook.refusable[letter.machine]) and run.allows(letter):
                yield Move(run.simulation.now, letter)
        yield from self.merger.jumps(run)

    def _successors(self, run: Run, path: Path | None) -> Iterator[tuple[Run, Path]]:
        # Jumps come in order of time, so each carries on from the one before, and no timer is fired twice.
        jumped: Run | None = run
        for move in self.moves(run):
            is_jump = move.letter is None and not move.down
            if origin := jumped if is_jump else run:
                onward, longer = origin.fork(), Path(move, path)
                sound = self._play(onward, longer)
                if is_jump:
                    jumped = onward if sound else None
                if sound:
                    yield onward, longer

    def _play(self, run: Run, path: Path) -> bool:
        breaches = run.play(path.move)
        self.extent.steps += max(1, len(run.outcomes))
        self.visit(path, run, breaches)
        return not breaches

    def _leave_alone(self, run: Run, path: Path) -> None:
        """Let only timers run, to see that whoever holds the floor gives it up."""
        talking = run.judge.talking
        shapes = self.merger.shapes(run) if talking else {}
        holders = tuple(shapes[each].number for each in talking if each in shapes)
        if not holders or holders in self._left_alone:
            return
        self._left_alone.add(holders)
        run, end = run.fork(), run.simulation.now + LONGEST_HOLD
        while run.judge.talking == talking and run.simulation.now < end:
            if not self._play(run, path := Path(Move(min(run.simulation.next_timer() or end, end)), path)):
                return
