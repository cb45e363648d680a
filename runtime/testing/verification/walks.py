"""Long random walks, and making a failing sequence as short as it will go."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from random import Random

import attrs

from turnchart.machines.core.times import read_moment, zone_named
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach
from turnchart.runtime.testing.verification.merging import Merger
from turnchart.runtime.testing.verification.plans import Plan
from turnchart.runtime.testing.verification.runs import Move, Run
from turnchart.runtime.testing.verification.samples import PROFILE
from turnchart.runtime.testing.verification.search import Explorer, Visitor
from turnchart.runtime.testing.verification.watched import MINUTE

WALK_LENGTH = 300
_FARTHEST = timedelta(days=8)
ZONES = (
    ("Asia/Shanghai", "2026-03-02T10:00"),
    ("America/New_York", "2026-03-02T10:00"),
    ("Europe/London", "2026-10-19T10:00"),
    ("Australia/Lord_Howe", "2026-03-30T10:00"),
    ("Asia/Kathmandu", "2026-12-28T10:00"),
)
"""Three of these start in the week before the clocks change, and one before the year does."""


def engine_for_walk(engine: Engine, number: int) -> Engine:
    return Engine(engine.registry, attrs.evolve(engine.settings, timezone=ZONES[number % len(ZONES)][0]))


def walk(plans: Sequence[Plan], engine: Engine, checklist: Checklist, visit: Visitor, seed: int, number: int) -> int:
    """One walk over the events of a few of the plans, from nothing. Returns the steps that it took."""
    random = Random(f"{seed}/{number}")
    chosen = random.sample(plans, min(len(plans), random.randint(2, 5)))
    setups = {repr(move.event.send): move.event for plan in chosen for move in plan.setup if move.event}
    mixed = attrs.evolve(
        chosen[0],
        search=attrs.evolve(chosen[0].search, calendar="week", ignore=(), profile=PROFILE),
        events=[*setups.values(), *(each for plan in chosen for each in plan.events)],
        waits=sorted({wait for plan in chosen for wait in plan.waits}),
        hours=sorted({hour for plan in plans for hour in plan.hours}),
        outages=sorted({outage for each in checklist.general for outage in each.outages(engine.settings.policy)}),
        ignore=dict.fromkeys((outline.name for outline in engine.registry), frozenset()),
    )
    explorer = Explorer(mixed, engine, checklist, visit)
    run = explorer.begin(read_moment(ZONES[number % len(ZONES)][1], zone_named(engine.settings.timezone)))
    path, restlessness = None, random.uniform(0.15, 0.6)
    for _ in range(WALK_LENGTH):
        moves = list(explorer.events(run))
        events = [each for each in moves if each.event]
        if events and random.random() > restlessness:
            move = random.choice(events)
        elif random.random() > 0.25 and (jumps := [*_jumps(explorer, run), *(each for each in moves if each.down)]):
            move = random.choice(jumps)
        else:
            move = Move(run.simulation.now + timedelta(minutes=random.randint(1, 600)))
        path, sound = explorer.play(run, path, move)
        if not sound:
            break
    return explorer.extent.steps


def _jumps(explorer: Explorer, run: Run) -> list[Move]:
    """To any change of the next days, and not only the first."""
    if explorer.merger.has_learnt():
        explorer.merger = Merger(explorer.plan, explorer.sketcher.clock)
    now, likeness = run.simulation.now, explorer.merger.likeness(run)
    changes = [datetime.fromtimestamp(at - early, UTC) for at, _ in likeness.changes for early in (MINUTE, 0)]
    nearest = (at for at, _ in explorer.merger.jumps(run, likeness))
    return [Move(at) for at in sorted({*nearest, *(at for at in changes if now < at <= now + _FARTHEST)})]


def shrink(moves: list[Move], breach: Breach, begin: Callable[[Move], Run]) -> list[Move]:
    """Drop runs of moves, then single ones, for as long as the same property is still the first to break."""

    def failing(candidate: list[Move]) -> list[Move] | None:
        run = begin(candidate[0])
        for place, move in enumerate(candidate):
            if breaches := run.play(move):
                return candidate[: place + 1] if breach in breaches else None
        return None

    size = max(1, len(moves) // 2)
    while True:
        length, place = len(moves), 0
        while place < len(moves):
            candidate = moves[:place] + moves[place + size :]
            shorter = failing(candidate) if candidate else None
            moves, place = (shorter, place) if shorter else (moves, place + size)
        if size == 1 and len(moves) == length:
            return moves
        size = max(1, size // 2)
