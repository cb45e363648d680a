"""A search over a plan's events and jumps of the clock. It is bounded by work, never by time."""

import heapq
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from datetime import datetime, timedelta
from itertools import combinations
from random import Random

import attrs

from turnchart.machines.core.properties import LONGEST_WAIT
from turnchart.machines.core.questions import REPORTS
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach
from turnchart.runtime.testing.verification.merging import Likeness, Merger
from turnchart.runtime.testing.verification.plans import Plan
from turnchart.runtime.testing.verification.runs import Move, Run
from turnchart.runtime.testing.verification.sketches import Sketcher

_MOST_KEPT = 20_000
"""Moves whose outcome is kept for later rounds. Nearly all that is learnt is learnt early."""
_LEAST_PROBING = 300
"""Moves at random that must meet nothing new before a search is complete: this many, and one for every two states."""
_PROBE_LENGTH = 10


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


@attrs.define(eq=False)
class _State:
    start: tuple[Run, Path | None, Likeness] | None
    """None once it has been left."""
    level: int
    try_events: bool
    try_jumps: bool
    onward: list["_State"] = attrs.Factory(list)


class _Frontier:
    """The states that are still to be left. In turn it gives the oldest, and the one least like those before it."""

    def __init__(self) -> None:
        self.size = 0
        self._known: dict[Hashable, _State] = {}
        self._numbers: dict[Hashable, int] = {}
        self._pairs: set[tuple[int, int]] = set()
        self._oldest: deque[_State] = deque()
        self._newest: list[tuple[int, int, _State]] = []
        self._turn = False

    def add(self, run: Run, path: Path | None, likeness: Likeness, level: int, about_to: Hashable) -> _State:
        """The state that stands for this one. Events are tried once for each likeness, and waiting for each course."""
        numbers, count = self._numbers, len(self._numbers)
        features = tuple([numbers.setdefault(each, len(numbers)) for each in likeness.features])
        novel = len(numbers) > count
        events = features, True, about_to
        jumps = events if about_to else (features, False, numbers.setdefault(likeness.course, len(numbers)))
        if jumps not in self._known:
            state = _State((run, path, likeness), level, events not in self._known, not about_to)
            self._known[jumps] = state
            if self._known.setdefault(events, state) is not state:
                state.onward.append(self._known[events])
            pairs = len(self._pairs)
            self._pairs.update(combinations(features, 2))
            self.size += 1
            self._oldest.append(state)
            if novel or len(self._pairs) > pairs:
                heapq.heappush(self._newest, (not novel, self.size, state))
        return self._known[jumps]

    def knows(self, likeness: Likeness) -> bool:
        """Whether events were tried in a state like this."""
        return (tuple(map(self._numbers.get, likeness.features)), True, None) in self._known

    def pop(self, depth: int | None) -> _State | None:
        self._turn = not self._turn
        while self._turn and self._newest and depth is None:
            if (state := heapq.heappop(self._newest)[2]).start:
                return state
        while self._oldest and self._oldest[0].level != depth:
            if (state := self._oldest.popleft()).start:
                return state
        return None


class Explorer:
    def __init__(self, plan: Plan, engine: Engine, checklist: Checklist, visit: Visitor) -> None:
        self.plan, self.checklist, self.visit = plan, checklist, visit
        self.sketcher = Sketcher(plan, engine)
        self.merger = Merger(plan, self.sketcher.clock)
        self.extent = Extent(plan.chart, plan.search.name)
        self._left_alone: set[Hashable] = set()
        self._repeats = 0
        self._random = Random(0)
        self._origins: list[tuple[Run, Path | None, _State]] = []
        """The states that this round has left, from which probes set out."""
        self._made: dict[tuple[Run, Move], tuple[Run, Path | None] | None] = {}

    def explore(self, steps: int, depth: int | None = None) -> Extent:
        """It starts again whenever the code proves to tell apart what was merged, so the last round learns nothing."""
        extent, run, path, last_size = self.extent, self.begin(self.plan.start), None, 0
        for move in self.plan.setup:
            path, sound = self.play(run, path, move)
            if not sound:
                extent.unexplored = 1
                return extent
        while True:
            self.merger, frontier = Merger(self.plan, self.sketcher.clock), _Frontier()
            root = frontier.add(run, path, self.merger.likeness(run), 0, None)
            self._origins.clear()
            while self._work() < steps and (state := frontier.pop(depth)):
                self._leave(state, frontier)
                if len(self._origins) == frontier.size and not self.merger.has_learnt():
                    self._probe(frontier)
                # Rounds grow, so that all the early ones together cost less than the last.
                if frontier.size > 3 * last_size and self.merger.has_learnt():
                    break
            if self._work() >= steps or not self.merger.has_learnt():
                break
            last_size = frontier.size
        extent.states, (extent.depth, extent.unexplored) = frontier.size, _depth_and_unexplored(root)
        extent.unexplored = max(extent.unexplored, self.merger.has_learnt())
        return extent

    def begin(self, at: datetime) -> Run:
        run = Run.begin(self.sketcher.engine, self.checklist, at)
        self.sketcher.update(run)
        return run

    def events(self, run: Run) -> Iterator[Move]:
        """An event with no transition from here runs no chart code, so it is tried only if a property asks."""
        now = run.simulation.now
        self.sketcher.clock.set(now)
        for each in self.plan.events:
            outline, sketch = self.checklist.registry[each.machine], run.sketches.get((each.machine, each.key))
            unborn = sketch is None and not outline.starts_quietly
            handled = unborn or each.name in outline.handled(sketch.states if sketch else outline.initial)
            handled = handled or outline.events[each.name] in REPORTS
            if (handled or each.name in self.checklist.refusable[each.machine]) and run.allows(each):
                yield Move(now, each)
        if self.plan.outages and (first := run.simulation.next_timer()):
            yield from (Move(max(now, first) + each, down=True) for each in self.plan.outages)

    def play(self, run: Run, path: Path | None, move: Move) -> tuple[Path | None, bool]:
        """The longer path, and whether all is well. A jump stops at each timer on its way."""
        while True:
            due = None if move.event or move.down else run.simulation.next_timer()
            step = Move(max(due, run.simulation.now)) if due and due < move.at else move
            clock = self.sketcher.clock
            clock.set(step.at)
            # After downtime, deadlines run as of their own times, so what they ask says nothing about ages.
            clock.learning = not step.down
            breaches = run.play(step)
            clock.learning = True
            self.extent.steps += max(1, len(run.outcomes))
            self.visit(path := Path(step, path), run, breaches)
            if breaches:
                return path, False
            self.sketcher.update(run)
            if step is move:
                return path, True

    def _work(self) -> int:
        """A move that is only looked up costs little, but it counts, or rounds could go on for ever."""
        return self.extent.steps + self._repeats // 8

    def _leave(self, state: _State, frontier: _Frontier) -> None:
        assert state.start is not None
        (run, path, likeness), state.start = state.start, None
        self._origins.append((run, path, state))
        moves: list[tuple[Move, Hashable]] = [(each, None) for each in self.events(run)] if state.try_events else []
        if state.try_jumps:
            moves += [(Move(at), about_to) for at, about_to in self.merger.jumps(run, likeness)]
        # Jumps come in order of time, so each carries on from the one before, and no timer is fired twice.
        jumped: tuple[Run, Path | None] | None = run, path
        for move, about_to in moves:
            is_jump = not (move.event or move.down)
            origin = jumped if is_jump else (run, path)
            reached = origin and self._reach(*origin, move)
            if is_jump:
                jumped = reached
            if reached:
                state.onward.append(frontier.add(*reached, self.merger.likeness(reached[0]), state.level + 1, about_to))

    def _probe(self, frontier: _Frontier) -> None:
        """With no state left, take short walks that merge nothing and wait any number of minutes.

        Two times that are merged may be apart by a span that matters later. A walk that shows it reopens the search.
        """
        random, end = self._random, self.extent.steps + _LEAST_PROBING + frontier.size // 2
        while self.extent.steps < end:
            run, path, origin = random.choice(self._origins)
            run, likeness = run.fork(), self.merger.likeness(run)
            for _ in range(_PROBE_LENGTH):
                events = list(self.events(run)) if random.getrandbits(1) else []
                move = random.choice(events) if events else Move(self.merger.any_time(run, likeness, random))
                path, sound = self.play(run, path, move)
                if not sound:
                    break
                if not frontier.knows(likeness := self.merger.likeness(run)):
                    origin.onward.append(frontier.add(run, path, likeness, origin.level + 1, None))
                    return

    def _reach(self, run: Run, path: Path | None, move: Move) -> tuple[Run, Path | None] | None:
        """Where a move leads, unless it breaks a property. A later round makes most of the same moves again."""
        if (run, move) in self._made:
            self._repeats += 1
            return self._made[run, move]
        longer, sound = self.play(onward := run.fork(), path, move)
        onward.outcomes = []
        if sound:
            self._leave_alone(onward, longer)
        reached = (onward, longer) if sound else None
        if len(self._made) < _MOST_KEPT:
            self._made[run, move] = reached
        return reached

    def _leave_alone(self, run: Run, path: Path | None) -> None:
        """Let only timers run, to see that what must happen does, and that whoever holds the floor gives it up."""
        talking, owed = run.judge.talking, set(run.judge.owed)
        if not (talking or owed):
            return
        debtors = [(self.checklist.properties[place][0].machine, key) for place, key in sorted(owed)]
        case = *sorted(owed), *(run.sketches[each].number for each in (*talking, *debtors) if each in run.sketches)
        if case in self._left_alone:
            return
        self._left_alone.add(case)
        limits = (run.judge.limit(place, run.simulation.engine.settings) for place, _ in owed)
        run, end = run.fork(), run.simulation.now + max([LONGEST_WAIT, *limits]) + timedelta(minutes=1)
        sound = True
        while sound and run.simulation.now < end and (run.judge.talking == talking != [] or owed & {*run.judge.owed}):
            path, sound = self.play(run, path, Move(min(run.simulation.next_timer() or end, end)))


def _depth_and_unexplored(root: _State) -> tuple[int, int]:
    """How far it is to the nearest state that was not left, or else to the farthest of all, and how many those are."""
    distances, queue = {root: 0}, deque([root])
    while queue:
        state = queue.popleft()
        for each in state.onward:
            if each not in distances:
                distances[each] = distances[state] + 1
                queue.append(each)
    unexplored = [distance for state, distance in distances.items() if state.start]
    return min(unexplored, default=max(distances.values()) + 1), len(unexplored)
