"""Long random walks, over the events of several searches and in several time zones."""

from collections.abc import Sequence
from datetime import timedelta
from random import Random

import attrs

from turnchart.machines.core.properties import ANY
from turnchart.machines.core.times import read_moment, zone_named
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.verification.plans import SearchPlan

_STARTS = (
    ("Asia/Shanghai", "2026-03-02T10:00"),
    ("America/New_York", "2026-03-02T10:00"),
    ("Europe/London", "2026-10-19T10:00"),
    ("Australia/Lord_Howe", "2026-03-30T10:00"),
    ("Asia/Kathmandu", "2026-12-28T10:00"),
)
"""Three of these are in the week before the clocks change, and one before the year does."""


def plan_walk(plans: Sequence[SearchPlan], engine: Engine, random: Random, number: int) -> tuple[SearchPlan, Engine]:
    """Mix a few of the plans into one that starts from nothing and ignores nothing, with an engine for its zone."""
    (zone, start), chosen = _STARTS[number % len(_STARTS)], random.sample(plans, min(len(plans), random.randint(2, 5)))
    setups = {repr(move.event.send): move.event for plan in chosen for move in plan.setup if move.event}
    mixed = attrs.evolve(
        chosen[0],
        search=attrs.evolve(chosen[0].search, calendar="week", ignore=()),
        start=read_moment(start, zone_named(zone)),
        events=[*setups.values(), *(each for plan in chosen for each in plan.events)],
        waits=sorted({wait for plan in chosen for wait in plan.waits}),
        hours=sorted({hour for plan in plans for hour in plan.hours}),
        outages=sorted({timedelta(days=3), *(outage for plan in plans for outage in plan.outages)}),
        ignore=dict.fromkeys([ANY, *(outline.name for outline in engine.registry)], frozenset()),
    )
    return mixed, Engine(engine.registry, attrs.evolve(engine.settings, timezone=zone))
