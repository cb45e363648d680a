"""Checks the declared searches, and makes them ready to run."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import Any

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import ANY, Properties, Search, Send
from turnchart.machines.core.times import read_moment, zone_named
from turnchart.machines.errors import InvalidChart, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.judging.checklist import Checklist, read_value, settings_of
from turnchart.runtime.testing.judging.declarations import declared_for
from turnchart.runtime.testing.verification.limits import DAY_NAMES, limits_of
from turnchart.runtime.testing.verification.runs import Move, PlannedEvent, checked_event
from turnchart.runtime.testing.verification.samples import sample_events

TOGETHER = "together"
EVERYTHING = "*"
"""In `ignore`: only the charts' states tell one state of the search from another."""
LAPSED = "lapsed"
"""In `ignore`: a time or a day that has passed all its limits counts as one that was never set."""
PROFILE = ("messages", "wrote_at", "marks")
_EVERY_MIX = Search("every mix of states", [], start="2026-03-07T10:00", calendar=None, ignore=[EVERYTHING], steps=6000)
_QUARTERS = [time(hour) for hour in (0, 6, 12, 18)]
_WEEK_NAMES = {"weekday", "isoweekday", "isocalendar", "strftime"}

_Part = tuple[Outline, Search]


@attrs.frozen
class SearchPlan:
    """A declared search, checked, with its times, settings and events worked out."""

    chart: str
    search: Search
    start: datetime
    setup: list[Move]
    events: list[PlannedEvent]
    waits: list[timedelta]
    hours: list[time]
    """The times of day that divide it into parts, in order."""
    outages: list[timedelta]
    ignore: dict[str, frozenset[str]]
    """For each chart whose instances tell states apart, the fields that do not. `ANY` has those of the profile."""
    caps: dict[str, int]


def plans_for(outline: Outline, engine: Engine) -> list[SearchPlan]:
    """Plan a chart's own searches, or else one over sample events."""
    searches = [each for kind in declared_for(outline) for each in kind.searches] or [_sample_search(outline, engine)]
    return [_plan(outline.name, each, [(outline, each)], engine) for each in searches]


def plans_together(engine: Engine) -> list[SearchPlan]:
    """Plan the framework's search of all the charts at once, and the packs'."""
    parts = [(outline, search) for outline in engine.registry for search in _part_together(outline, engine)]
    searches = [_EVERY_MIX, *(search for kind in engine.registry.parts("properties") for search in kind.searches)]
    return [_plan(TOGETHER, search, parts, engine) for search in searches if len(dict(parts)) > 1]


def _part_together(outline: Outline, engine: Engine) -> list[Search]:
    kinds = declared_for(outline)
    declared = [kind.together for kind in kinds if kind.together] or [k.searches[0] for k in kinds if k.searches]
    return declared or [Search("", sample_events(outline, limits_of(outline, engine.settings.policy), varied=False))]


def _sample_search(outline: Outline, engine: Engine) -> Search:
    """Make the search of a chart that declares none. It heeds as much of the clock as the chart or a pack reads."""
    limits = limits_of(outline, engine.settings.policy)
    daily = limits.names & DAY_NAMES or _hours([(outline, _EVERY_MIX)], engine)
    calendar: Any = "week" if limits.names & _WEEK_NAMES else "day" if daily else None
    events, profile = sample_events(outline, limits), [each for each in PROFILE if each in limits.names]
    return Search("sample events", events, waits=["25h"], calendar=calendar, profile=profile, downtime=True, steps=8000)


def _plan(chart: str, search: Search, parts: Sequence[_Part], engine: Engine) -> SearchPlan:
    """Plan `search` with the setups and events of `parts`. Raises `InvalidChart` for a mistake in them."""
    start = now = read_moment(search.start, zone_named(engine.settings.timezone), "a search's start")
    policy, setup, events = engine.settings.policy, list[Move](), list[PlannedEvent]()
    ignore = {ANY: frozenset({"queued", "rosters", "held", "held_since", *PROFILE} - {*search.profile})}
    ignore[ANY] |= {LAPSED} & {*search.ignore}
    for name in set(search.profile) - set(PROFILE):
        raise InvalidChart(f"in the search {search.name!r}: {unknown('profile field', name, PROFILE)}")
    for outline, part in parts:
        for each in part.setup:
            if isinstance(each, str) and each.startswith("+"):
                setup.append(Move(now := now + read_value(timedelta, each[1:], outline, policy)))
            else:
                setup += [Move(now, planned) for planned in _planned(each, outline, part, engine)]
        events += [planned for each in part.events for planned in _planned(each, outline, part, engine)]
        others = (each.machine for each in [*events, *(move.event for move in setup)] if each)
        ignore = dict.fromkeys(others, frozenset(part.ignore)) | ignore | {outline.name: frozenset(part.ignore)}
    waits = {read_value(timedelta, each, outline, policy) for outline, part in parts for each in part.waits}
    hours = {*(_hours(parts, engine) or _QUARTERS), *[time.min] * (search.calendar == "week")}
    outages = {outage for each in Checklist(engine.registry).general for outage in each.outages(policy)}
    return SearchPlan(
        chart,
        search,
        start,
        setup,
        events,
        sorted(waits),
        sorted(hours) if search.calendar else [],
        sorted(outages) if search.downtime else [],
        ignore,
        {name: cap for _, part in parts for name, cap in part.caps.items()},
    )


def _hours(parts: Sequence[_Part], engine: Engine) -> set[time]:
    """Collect the times of day that the packs, the searches and the charts' own settings name."""
    policy = engine.settings.policy
    hours = {hour for each in Checklist(engine.registry).general for hour in each.hours(policy)}
    for outline, part in parts:
        hours |= {read_value(time, each, outline, policy) for each in part.hours}
        hours |= {each for each in settings_of(outline, policy, own=True).values() if isinstance(each, time)}
    return hours


def _planned(given: Send | str, outline: Outline, search: Search, engine: Engine) -> list[PlannedEvent]:
    """Check an event of a search. The list is empty if the event is for a chart that its pack has left out."""
    send = Send(given) if isinstance(given, str) else given
    if not isinstance(send, Send):
        raise InvalidChart(f"a search of {outline.name} lists {given!r}: give an event's name, or a Send")
    machine, _, name = send.event.rpartition(".")
    if machine in engine.registry.left_out:
        return []
    target = engine.registry[machine or outline.name]
    kinds = sorted(declared_for(target), key=lambda kind: search not in (*kind.searches, kind.together))
    key = (send.key or "a") if target.chart.keyed else ""
    planned = PlannedEvent(target.name, key, name, send, kinds[0] if kinds else Properties)
    if not callable(send.data):
        planned.checked = checked_event(engine, planned, send.data)
    elif name not in target.events:
        raise InvalidChart(f"a search of {outline.name}: {unknown('event', name, target.events)}")
    return [planned]
