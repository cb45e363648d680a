"""A search over a plan's events and jumps of the clock. It is bounded by work, never by time."""

import heapq
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import timedelta
from itertools import combinations, islice
from random import Random

import attrs

from turnchart.machines.core.general_properties import ways_out
from turnchart.machines.core.properties import LONGEST_WAIT
from turnchart.machines.core.questions import RECEIPT_EVENTS
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach
from turnchart.runtime.testing.verification.merging import Address, Merger, Signature
from turnchart.runtime.testing.verification.plans import TOGETHER, SearchPlan
from turnchart.runtime.testing.verification.runs import DEAD_END, Move, Run

WALK_LENGTH = 300
_PROBE_LENGTH = 10


@attrs.define
class SearchResult:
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


Visitor = Callable[[Run, list[Breach]], None]
"""Called after each move, with the properties that it broke."""


class StopSearch(Exception):
    """A visitor raises it to end the search."""


@attrs.define(eq=False)
class _State:
    run: Run
    signature: Signature
    level: int
    try_events: bool
    try_jumps: bool
    explored: bool = False
    onward: list["_State"] = attrs.Factory(list)


class _Frontier:
    """The states that have been found. In turn it gives the oldest to explore, and the one least like the others."""

    def __init__(self) -> None:
        self.states: list[_State] = []
        self._known: dict[Hashable, _State] = {}
        self._numbers: dict[Hashable, int] = {}
        self._pairs: set[tuple[int, int]] = set()
        self._oldest: deque[_State] = deque()
        self._novel: list[tuple[int, int, _State]] = []
        self._turn = False

    def add(self, run: Run, signature: Signature, level: int, about_to: Hashable = None) -> _State:
        """Return the state that stands for this run. Events are tried once a signature, and jumps once a course."""
        numbers, count = self._numbers, len(self._numbers)
        features = tuple([numbers.setdefault(each, len(numbers)) for each in signature.features])
        events = features, True, about_to
        jumps = events if about_to else (features, False, signature.course)
        if jumps not in self._known:
            state = self._known[jumps] = _State(run, signature, level, events not in self._known, not about_to)
            if self._known.setdefault(events, state) is not state:
                state.onward.append(self._known[events])
            pairs = len(self._pairs)
            self._pairs.update(combinations(features, 2))
            self.states.append(state)
            self._oldest.append(state)
            if len(self._pairs) > pairs:
                heapq.heappush(self._novel, (len(numbers) == count, len(self.states), state))
        return self._known[jumps]

    def knows(self, signature: Signature) -> bool:
        """Tell whether events were tried in a state like this."""
        return (tuple(map(self._numbers.get, signature.features)), True, None) in self._known

    def pop(self, depth: int | None) -> _State | None:
        self._turn = not self._turn
        while self._turn and self._novel and depth is None:
            if not (state := heapq.heappop(self._novel)[2]).explored:
                return state
        while self._oldest and self._oldest[0].level != depth:
            if not (state := self._oldest.popleft()).explored:
                return state
        return None


class Explorer:
    def __init__(self, plan: SearchPlan, engine: Engine, visit: Visitor) -> None:
        self.plan, self.engine, self.checklist, self.visit = plan, engine, Checklist(engine.registry), visit
        self.merger = Merger(plan, engine)
        self.extent = SearchResult(plan.chart, plan.search.name)
        self._frontier, self._random = _Frontier(), Random(0)
        self._left_alone: set[Hashable] = set()

    def begin(self) -> Run:
        return Run.begin(self.engine, self.checklist, self.plan.start)

    def explore(self, steps: int, depth: int | None = None) -> SearchResult:
        """Search until no state is left, the steps are used up, or every sequence of `depth` moves has been tried."""
        extent, frontier, run = self.extent, self._frontier, self.begin()
        if not all(self._play(run, move) for move in self.plan.setup):
            extent.unexplored = 1
            return extent
        root, explored = frontier.add(run, self.merger.signature(run), 0), 0
        while extent.steps < steps and (state := frontier.pop(depth)):
            self._leave(state)
            if (explored := explored + 1) == len(frontier.states):
                self._probe()
        distances = _distances([root], lambda state: state.onward)
        unexplored = [distance for state, distance in distances.items() if not state.explored]
        extent.states, extent.unexplored = len(frontier.states), len(unexplored)
        extent.depth = min(unexplored, default=max(distances.values()) + 1)
        return extent

    def walk(self, run: Run, random: Random) -> Iterator[Signature]:
        """Make moves at random, merging nothing, until a property breaks. Yield the signature before each."""
        restlessness, sound = random.uniform(0.2, 0.6), True
        while sound:
            yield (signature := self.merger.signature(run))
            events = list(self.events(run)) if random.random() > restlessness else []
            move = random.choice(events) if events else Move(self.merger.any_time(run, signature, random))
            sound = self._play(run, move)

    def events(self, run: Run) -> Iterator[Move]:
        """Yield what can be sent now. An event with no transition is tried only if a property judges its refusal."""
        now, instances = run.now, self.merger.instances(run)
        for each in self.plan.events:
            outline, instance = self.checklist.registry[each.machine], instances.get((each.machine, each.key))
            unborn = instance is None and not outline.starts_quietly
            handled = unborn or each.name in outline.handled(instance.states if instance else outline.initial)
            handled = handled or outline.events[each.name] in RECEIPT_EVENTS
            if (handled or each.name in self.checklist.refusable[each.machine]) and run.allows(each):
                yield Move(now, each)
        if first := run.next_timer():
            yield from (Move(first + each, down=True) for each in self.plan.outages)

    def find_dead_ends(self) -> None:
        """After `explore`, report each state of the chart whose guards can shut every way out for good.

        It judges only a state whose events the search all sends, and a long walk must fail to leave it too. A hold,
        such as a crisis, shuts the ways out on purpose.
        """
        states, before = self._frontier.states, defaultdict(list)
        for state in states:
            for each in state.onward:
                before[each].append(state)
        held = {state: self._held_in(state.run) for state in states if self.plan.chart != TOGETHER}
        for place in sorted({each for places in held.values() for each in places}):
            free = _distances([each for each in states if place not in held[each] or not each.explored], before.get)
            if trapped := next((each.run for each in states if each not in free and not each.run.is_on_hold()), None):
                walk = islice(self.walk(run := trapped.fork(), self._random), WALK_LENGTH)
                if sum(place in self._held_in(run) for _ in walk) == WALK_LENGTH:
                    text = f"the state {place[1]} can always be left"
                    self.visit(trapped, [Breach(self.plan.chart, "", text, DEAD_END)])

    def _held_in(self, run: Run) -> set[tuple[Address, str]]:
        """Find the states in which the chart's instances are, of those that this search should be able to leave."""
        places = set()
        for address, instance in self.merger.instances(run).items():
            outline, sent = self.checklist.registry[address[0]], {(e.machine, e.key, e.name) for e in self.plan.events}
            outside = (name for name in outline.handled(instance.states) if name in outline.sendable)
            if address[0] == self.plan.chart and all((*address, name) in sent for name in outside):
                leaves = ways_out(outline, instance.states)
                places |= {(address, leaf) for leaf in leaves if leaves[leaf] and not outline.nodes[leaf].initial}
        return places

    def _play(self, run: Run, move: Move) -> bool:
        """Make a move, and tell whether every property held. A jump stops at each timer on its way."""
        while True:
            due = None if move.event or move.down else run.next_timer()
            step = Move(due) if due and due < move.at else move
            breaches = run.play(step)
            self.extent.steps += max(1, len(run.outcomes))
            self.visit(run, breaches)
            run.outcomes = []
            if breaches or step is move:
                return not breaches

    def _leave(self, state: _State) -> None:
        """Try each event and each jump from a state."""
        state.explored = True
        for move in self.events(state.run) if state.try_events else ():
            self._follow(state, state.run.fork(), move, None)
        # Jumps come in order of time, so each carries on from the one before, and no timer is fired twice.
        run = state.run
        for at, about_to in self.merger.jumps(run, state.signature) if state.try_jumps else ():
            if not self._follow(state, run := run.fork(), Move(at), about_to):
                break

    def _follow(self, state: _State, run: Run, move: Move, about_to: Hashable) -> bool:
        if sound := self._play(run, move):
            self._leave_alone(run)
            state.onward.append(self._frontier.add(run, self.merger.signature(run), state.level + 1, about_to))
        return sound

    def _probe(self) -> None:
        """With no state left, take short walks, and reopen the search if one comes to a new state.

        States that were merged may differ in a way that matters later. A walk may set out from where another ended.
        """
        frontier, random = self._frontier, self._random
        origins, end = [(each, each.run) for each in frontier.states], self.extent.steps + 2 * WALK_LENGTH
        while self.extent.steps < end + len(frontier.states) // 2:
            origin, start = random.choice([random.choice(origins), origins[-1]])
            for moves, signature in enumerate(islice(self.walk(run := start.fork(), random), _PROBE_LENGTH + 1)):
                if moves and not frontier.knows(signature):
                    origin.onward.append(frontier.add(run, signature, origin.level + 1))
                    return
            origins += [(origin, run)] * (moves == _PROBE_LENGTH)

    def _leave_alone(self, run: Run) -> None:
        """Let only timers run, to see that what must happen does, and that whoever holds the floor gives it up."""
        talking, owed = run.judge.talking, set(run.judge.owed)
        waiting = {*talking, *((self.checklist.properties[place][0].machine, key) for place, key in owed)}
        case = *sorted(owed), *(each.shape for name, each in self.merger.instances(run).items() if name in waiting)
        if not waiting or case in self._left_alone:
            return
        self._left_alone.add(case)
        limits = (run.judge.limit(place, self.engine.settings) for place, _ in owed)
        run, end = run.fork(), run.now + max([LONGEST_WAIT, *limits]) + timedelta(minutes=1)
        sound = True
        while sound and run.now < end and (run.judge.talking == talking != [] or owed & {*run.judge.owed}):
            sound = self._play(run, Move(min(run.next_timer() or end, end)))


def _distances(starts: list[_State], neighbours: Callable[[_State], Iterable[_State] | None]) -> dict[_State, int]:
    """Count the moves from the nearest start to each state that can be reached."""
    distances, queue = dict.fromkeys(starts, 0), deque(starts)
    while queue:
        for each in neighbours(state := queue.popleft()) or ():
            if each not in distances:
                distances[each] = distances[state] + 1
                queue.append(each)
    return distances
