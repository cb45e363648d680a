"""Declared searches, checked and made ready to run."""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import Properties, Search, Send
from turnchart.machines.core.times import read_moment, zone_named
from turnchart.machines.errors import InvalidChart, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.judging.checklist import Checklist, own_settings, read_value
from turnchart.runtime.testing.judging.declarations import declared_for
from turnchart.runtime.testing.verification.runs import Move, PlannedEvent, checked_event
from turnchart.runtime.testing.verification.samples import PROFILE, sample_search

TOGETHER = "together"
EVERYTHING = "*"
"""In `ignore`: only the charts' states tell one state of the search from another."""
LAPSED = "lapsed"
"""In `ignore`: a time or a day that has passed all its bounds counts as one that was never set."""
_KEY = "a"
_EVERY_MIX = Search("every mix of states", [], start="2026-03-07T10:00", calendar=None, ignore=[EVERYTHING], steps=6000)
_QUARTERS = [time(hour) for hour in (0, 6, 12, 18)]

_Part = tuple[Outline, type[Properties] | None, Search]


@attrs.frozen
class Plan:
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
    """For each chart whose instances tell states apart, the fields that do not."""
    caps: dict[str, int]
    doubts_calendar: bool
    """Whether nobody has said that the calendar matters, so that it counts only once a chart is seen to read it."""


def plans_for(outline: Outline, engine: Engine) -> list[Plan]:
    """A chart's own searches, or else one over sample events."""
    parts: list[_Part] = [(outline, kind, search) for kind in declared_for(outline) for search in kind.searches]
    return [_plan(outline.name, part[2], [part], engine) for part in parts or [(outline, None, sample_search(outline))]]


def plans_together(engine: Engine) -> list[Plan]:
    """The framework's search of all the charts at once, and the packs'."""
    parts = [part for outline in engine.registry for part in _parts_together(outline)]
    if len({outline for outline, _, _ in parts}) < 2:
        return []
    searches = [search for kind in engine.registry.parts("properties") for search in kind.searches]
    return [_plan(TOGETHER, search, parts, engine) for search in (_EVERY_MIX, *searches)]


def _parts_together(outline: Outline) -> Iterator[_Part]:
    kinds = declared_for(outline)
    chosen = [(kind, kind.together) for kind in kinds if kind.together]
    for kind, search in chosen or [(kind, kind.searches[0]) for kind in kinds if kind.searches]:
        yield outline, kind, search
    if not any(kind.together or kind.searches for kind in kinds):
        samples = sample_search(outline)
        first = {each.event: each for each in reversed(samples.events) if isinstance(each, Send)}
        yield outline, None, Search("", list(first.values())[::-1])


def _plan(chart: str, search: Search, parts: Sequence[_Part], engine: Engine) -> Plan:
    start = now = read_moment(search.start, zone_named(engine.settings.timezone), "a search's start")
    policy, general = engine.settings.policy, Checklist(engine.registry).general
    setup: list[Move] = []
    events: list[PlannedEvent] = []
    ignore: dict[str, frozenset[str]] = {}
    for outline, kind, part in parts:
        for name in set(part.profile) - set(PROFILE):
            raise InvalidChart(f"in the search {part.name!r}: {unknown('profile field', name, PROFILE)}")
        for each in part.setup:
            if isinstance(each, str) and each.startswith("+"):
                now += read_value(timedelta, each[1:], outline, policy)
                setup.append(Move(now))
            else:
                setup += [Move(now, planned) for planned in _planned(each, outline, kind, engine)]
        own = [planned for each in part.events for planned in _planned(each, outline, kind, engine)]
        events += own
        others = (each.machine for each in [*own, *(move.event for move in setup)] if each)
        ignore = dict.fromkeys(others, frozenset(part.ignore)) | ignore | {outline.name: frozenset(part.ignore)}
    waits = {read_value(timedelta, each, outline, policy) for outline, _, part in parts for each in part.waits}
    hours = {hour for each in general for hour in each.hours(policy)} | {*_own_hours(parts, engine)}
    doubts_calendar = not hours and not any(declared_for(outline) for outline, _, _ in parts)
    hours = {*(hours or _QUARTERS), *[time.min] * (search.calendar == "week")} if search.calendar else set()
    outages = {outage for each in general for outage in each.outages(policy)} if search.downtime else set()
    caps = {name: cap for _, _, part in parts for name, cap in part.caps.items()}
    return Plan(
        chart,
        search,
        start,
        setup,
        events,
        sorted(waits),
        sorted(hours),
        sorted(outages),
        ignore,
        caps,
        doubts_calendar,
    )


def _own_hours(parts: Sequence[_Part], engine: Engine) -> Iterator[time]:
    policy = engine.settings.policy
    for outline, _, part in parts:
        yield from (read_value(time, each, outline, policy) for each in part.hours)
        if settings := own_settings(outline, policy):
            yield from (each for each in attrs.astuple(settings, recurse=False) if isinstance(each, time))


def _planned(given: Send | str, outline: Outline, kind: type[Properties] | None, engine: Engine) -> list[PlannedEvent]:
    """Nothing, if it is for a chart that its pack has left out."""
    send = Send(given) if isinstance(given, str) else given
    if not isinstance(send, Send):
        raise InvalidChart(f"a search of {outline.name} lists {given!r}: give an event's name, or a Send")
    machine, _, name = send.event.rpartition(".")
    if machine in engine.registry.left_out:
        return []
    target = engine.registry[machine] if machine else outline
    planned = PlannedEvent(target.name, (send.key or _KEY) if target.chart.keyed else "", name, send, kind)
    if target is not outline:
        planned.declared_by = next(iter(declared_for(target)), None)
    if not callable(send.data):
        planned.checked = checked_event(engine, planned, send.data)
    elif name not in target.events:
        raise InvalidChart(f"a search of {outline.name}: {unknown('event', name, target.events)}")
    return [planned]
