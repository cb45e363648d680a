"""Declared searches, checked and made ready to run."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import attrs

from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import Properties, Search, Send
from turnchart.machines.core.times import read_duration, read_moment, zone_named
from turnchart.machines.errors import InvalidChart, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.verification.declarations import declared_for
from turnchart.runtime.verification.runs import Letter, Move, checked_event
from turnchart.runtime.verification.samples import sample_search

TOGETHER = "together"
PROFILE = ("messages", "wrote_at", "marks")
EVERYTHING = "*"
"""In `ignore`: only the charts' states tell one state of the search from another."""
_KEY = "a"
_TOGETHER = (
    Search("every mix of states", [], start="2026-03-07T10:00", calendar=None, ignore=[EVERYTHING], steps=2500),
    Search("from a Saturday evening", [], start="2026-03-07T21:00", calendar="week", profile=PROFILE, steps=800),
    Search("from a Sunday evening", [], start="2026-03-08T19:45", calendar="week", profile=PROFILE, steps=800),
)


@attrs.frozen
class Plan:
    chart: str
    search: Search
    start: datetime
    setup: list[Move]
    letters: list[Letter]
    waits: list[timedelta]
    ignore: dict[str, frozenset[str]]
    """For each chart whose instances tell states apart, the fields that do not."""


def plans_for(outline: Outline, engine: Engine) -> list[Plan]:
    """A chart's own searches, or else one over sample events."""
    declared = [(kind, search) for kind in declared_for(outline) for search in kind.searches]
    parts: list[_Part] = [(outline, kind, search) for kind, search in declared]
    return [_plan(outline.name, part[2], [part], engine) for part in parts or [(outline, None, sample_search(outline))]]


def plans_together(engine: Engine) -> list[Plan]:
    parts = [part for outline in engine.registry for part in _parts_together(outline)]
    return [_plan(TOGETHER, search, parts, engine) for search in _TOGETHER]


_Part = tuple[Outline, type[Properties] | None, Search]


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
    setup: list[Move] = []
    letters: list[Letter] = []
    ignore: dict[str, frozenset[str]] = {}
    for outline, kind, part in parts:
        for name in set(part.profile) - set(PROFILE):
            raise InvalidChart(f"in the search {part.name!r}: {unknown('profile field', name, PROFILE)}")
        for each in part.setup:
            if isinstance(each, str) and each.startswith("+"):
                now += _duration(each[1:], engine)
                setup.append(Move(now))
            else:
                setup.append(Move(now, _letter(each, outline, kind, engine)))
        own = [_letter(each, outline, kind, engine) for each in part.events]
        letters += own
        others = (each.machine for each in [*own, *(move.letter for move in setup)] if each)
        ignore = dict.fromkeys(others, frozenset(part.ignore)) | ignore | {outline.name: frozenset(part.ignore)}
    waits = sorted({_duration(each, engine) for _, _, part in parts for each in part.waits})
    return Plan(chart, search, start, setup, letters, waits, ignore)


def _letter(given: Send | str, outline: Outline, kind: type[Properties] | None, engine: Engine) -> Letter:
    send = Send(given) if isinstance(given, str) else given
    if not isinstance(send, Send):
        raise InvalidChart(f"a search of {outline.name} lists {given!r}: give an event's name, or a Send")
    machine, _, name = send.event.rpartition(".")
    target = engine.registry[machine] if machine else outline
    letter = Letter(target.name, (send.key or _KEY) if target.chart.keyed else "", name, send, kind)
    if target is not outline:
        letter.declared_by = next(iter(declared_for(target)), None)
    if not callable(send.data):
        letter.event = checked_event(engine, letter, send.data)
    elif name not in target.events:
        raise InvalidChart(f"a search of {outline.name}: {unknown('event', name, target.events)}")
    return letter


def _duration(text: str, engine: Engine) -> timedelta:
    setting = getattr(engine.settings.policy, text, None)
    try:
        return setting if isinstance(setting, timedelta) else read_duration(text)
    except ValueError as error:
        raise InvalidChart(f"in a search: {error}, or the name of a policy setting that is one") from None
