"""Long random walks, and making a failing sequence as short as it will go."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from random import Random

import attrs

from turnchart.machines.core.times import read_moment, zone_named
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.verification.judge import Breach, Rulebook
from turnchart.runtime.verification.plans import Plan
from turnchart.runtime.verification.runs import Letter, Move, Run
from turnchart.runtime.verification.search import Explorer, Path, Visitor

WALK_LENGTH = 300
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


def walk(plans: Sequence[Plan], engine: Engine, rulebook: Rulebook, visit: Visitor, seed: int, number: int) -> int:
    """One walk over the events of a few of the plans, from nothing. Returns the steps that it took."""
    random = Random(f"{seed}/{number}")
    chosen = random.sample(plans, min(len(plans), random.randint(2, 5)))
    setups: list[Letter] = [move.letter for plan in chosen for move in plan.setup if move.letter]
    mixed = attrs.evolve(
        chosen[0],
        search=attrs.evolve(chosen[0].search, calendar="week", downtime=True),
        letters=[*{repr(each.send): each for each in setups}.values(), *(e for plan in chosen for e in plan.letters)],
        waits=sorted({wait for plan in chosen for wait in plan.waits}),
        ignore=dict.fromkeys((outline.name for outline in engine.registry), frozenset()),
    )
    explorer = Explorer(mixed, engine, rulebook, visit)
    start = read_moment(ZONES[number % len(ZONES)][1], zone_named(engine.settings.timezone))
    run, path, steps = Run.begin(engine, rulebook, start), None, 0
    restlessness = random.uniform(0.15, 0.6)
    for _ in range(WALK_LENGTH):
        moves = list(explorer.moves(run))
        events, jumps = [each for each in moves if each.letter], [each for each in moves if not each.letter]
        if events and random.random() > restlessness:
            move = random.choice(events)
        elif random.random() < 0.25:
            move = Move(run.simulation.now + timedelta(minutes=random.randint(1, 600)))
        else:
            move = random.choice(jumps)
        breaches = run.play(move)
        steps += max(1, len(run.outcomes))
        visit(path := Path(move, path), run, breaches)
        if breaches:
            break
    return steps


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
