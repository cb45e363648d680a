"""Decides which states of a search count as the same, and where the clock is worth jumping to.

Similar states are merged, but each one that is kept was really reached, so all that a search finds is real.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, lru_cache
from operator import itemgetter
from random import Random
from typing import Any

import attrs

from turnchart.machines.core.properties import ANY
from turnchart.machines.core.times import next_wall, on_day, zone_named
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.verification.limits import DAY, MINUTE, limits_of
from turnchart.runtime.testing.verification.plans import EVERYTHING, LAPSED, SearchPlan
from turnchart.runtime.testing.verification.runs import SUBJECT, Run

_REACH = 8 * DAY
"""Changes that are further off than this count as equally far."""
_LEAST_TOP = 3
"""A counter may be used without a comparison, as an index is, so its first values are always told apart."""
_ISO = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-][\d:]+))?")
Address = tuple[str, str]
Change = tuple[float, Hashable]
"""When something is about to change by itself, and what: a time of day, a timer or a field's path."""


@attrs.frozen
class Timer:
    address: Address
    name: str


@attrs.define(eq=False)
class Summary:
    """What matters of one instance, of one property's memory, or of the profile."""

    shape: Any = attrs.Factory(list)
    """All but the counters and times. Once it is complete, a number stands for it."""
    counters: list[Hashable] = attrs.Factory(list)
    times: list[tuple[str, float, list[float], bool, bool]] = attrs.Factory(list)
    """Each with its path, its seconds, its limits, whether its day matters, and whether long ago is like never."""
    states: tuple[str, ...] = ()
    timers: list[Change] = attrs.Factory(list)


@attrs.frozen
class Signature:
    """What tells one state of a search from another."""

    features: list[Hashable]
    """States with the same features answer an event alike."""
    course: Hashable
    """If this is the same too, they also change in the same order when left alone."""
    changes: list[Change]
    """The next change of each timer, field and time of day, soonest first."""


class Merger:
    def __init__(self, plan: SearchPlan, engine: Engine) -> None:
        self.plan, self.zone = plan, zone_named(engine.settings.timezone)
        self._waits = [each.total_seconds() for each in plan.waits]
        self._reach = max([_REACH, *self._waits])
        self._states_alone = EVERYTHING in plan.search.ignore
        self._shapes: dict[Hashable, int] = {}
        self._instance, self._profile = lru_cache(4096)(self._read_instance), lru_cache(4096)(self._read_profile)
        self._memory: Callable[..., Summary] = lru_cache(4096)(self._read_memory)
        self._clock = lru_cache(4096)(self._read_clock)
        self._limits: Callable[..., tuple[list[float], bool]] = cache(self._read_limits)
        self._tables = cache(lambda chart: limits_of(engine.registry[chart], engine.settings.policy))

    def instances(self, run: Run) -> dict[Address, Summary]:
        """Summarise the instances of the charts that the search is about."""
        snapshots = (each for each in run.ledger.all_snapshots(SUBJECT) if each.machine in self.plan.ignore)
        return dict(sorted(((s.machine, s.key), self._instance(s.machine, s.key, s.body)) for s in snapshots))

    def signature(self, run: Run) -> Signature:
        """Work out what tells this state from others."""
        instances, now, calendar = self.instances(run), run.now.timestamp(), self.plan.search.calendar
        changes = sorted((timer for each in instances.values() for timer in each.timers), key=itemgetter(0))
        if self._states_alone:
            return Signature([(address, each.states) for address, each in instances.items()], None, changes)
        part_of_day, hours, midnight = self._clock(now)
        timers = tuple((what, bool(calendar) and due < midnight + DAY) for due, what in changes if self._heeds(what))
        features: list[Hashable] = [part_of_day, timers, tuple(sorted(run.judge.owed))]
        soonest: dict[Hashable, float] = {}
        for summary in (*instances.values(), *self._memories(run)):
            features += summary.shape, *summary.counters
            for path, at, ages, daily, lapses in summary.times:
                passed, today = bisect_right(ages, now - at), daily and midnight <= at < midnight + DAY
                if passed < len(ages):
                    soonest[path] = min(at + ages[passed], soonest.get(path, at + ages[passed]))
                if passed < len(ages) or today or not lapses:
                    features.append((path, passed, today))
        changes = sorted([*hours, *((at, path) for path, at in soonest.items()), *changes], key=itemgetter(0))
        start = midnight if calendar else now
        return Signature(features, tuple((what, min(at - start, self._reach) // DAY) for at, what in changes), changes)

    def jumps(self, run: Run, signature: Signature) -> Iterator[tuple[datetime, Hashable]]:
        """Yield the next change, with None, and the minute before it, with what is about to change."""
        now, changes = run.now.timestamp(), signature.changes
        targets: dict[float, Hashable] = {now + wait: None for wait in self._waits}
        # Going from hour to hour, the clock would come round to a known state before it got to a distant change.
        first = [each for each in changes if not isinstance(each[1], time)][:1]
        chosen = [*changes[:1], *(each for each in first if each[0] - now > self._reach)]
        for at, what in [each for each in changes if self._states_alone and each[0] - now <= self._reach] + chosen:
            if at - MINUTE > now and not self._states_alone and (isinstance(what, time) or self._heeds(what)):
                targets.setdefault(at - MINUTE, what)
            targets[max(at, now)] = None
        return ((datetime.fromtimestamp(at, UTC), targets[at]) for at in sorted(targets))

    def any_time(self, run: Run, signature: Signature, random: Random) -> datetime:
        """Choose a later time at random: one of the next changes, the minute before it, or any minute up to it."""
        now = run.now
        spans = [at - now.timestamp() for at, _ in signature.changes[: random.choice((2, 2, 6))]] + self._waits
        minutes = max(2, int(min(random.choice(spans or [DAY / 24, DAY, _REACH]), 4 * _REACH) // MINUTE))
        return now + timedelta(minutes=random.choice([minutes, minutes - 1, *random.choices(range(1, minutes), k=3)]))

    def _heeds(self, what: Hashable) -> bool:
        return isinstance(what, Timer) and "timers" not in self.plan.ignore[what.address[0]]

    def _memories(self, run: Run) -> Iterator[Summary]:
        row = run.ledger.subject_row(SUBJECT)
        yield self._profile(row.profile if row else "{}")
        for (kind, key), memory in run.judge.memories.items():
            if (ignored := self.plan.ignore.get(kind.machine)) is not None:
                items = tuple([each for each in vars(memory).items() if each[0] not in ignored])
                try:
                    yield self._memory(kind, key, items)
                except TypeError:  # It holds something unhashable, such as a list.
                    yield self._read_memory(kind, key, items)

    def _read_clock(self, now: float) -> tuple[Hashable, list[Change], float]:
        """Return the part of the day or week, when each part next begins, and when today began."""
        moment, hours = datetime.fromtimestamp(now, self.zone), self.plan.hours
        changes: list[Change] = [(next_wall(moment, each, self.zone).timestamp(), each) for each in hours]
        part = bisect_right(hours, moment.time()), self.plan.search.calendar == "week" and moment.weekday()
        return part, changes, on_day(moment.date(), time.min, self.zone).timestamp()

    def _read_profile(self, text: str) -> Summary:
        return self._summarise("profile", ANY, json.loads(text))

    def _read_memory(self, kind: Any, key: str, items: tuple[tuple[str, Any], ...]) -> Summary:
        return self._summarise(f"{kind.__qualname__}[{key}]", kind.machine, dict(items))

    def _read_instance(self, machine: str, key: str, body: str) -> Summary:
        snapshot = json.loads(body)
        timers, questions = snapshot.pop("timers", {}), snapshot.pop("questions", {}).items()
        asked = [(name, q.get("status"), "arrived" in q, q.get("after_others")) for name, q in questions]
        summary = self._summarise(f"{machine}[{key}]", machine, snapshot, *timers, *asked)
        summary.states = tuple(snapshot["states"])
        summary.timers = [(due / 1e6, Timer((machine, key), name)) for name, due in timers.items()]
        return summary

    def _summarise(self, path: str, machine: str, fields: dict[str, Any], *shape: Hashable) -> Summary:
        summary = Summary([path, *shape])
        self._add(summary, path, fields, machine)
        summary.shape = self._shapes.setdefault(tuple(summary.shape), len(self._shapes))
        return summary

    def _add(self, summary: Summary, path: str, value: Any, machine: str) -> None:
        """Sort a value, and all that is inside it, into the shape, the counters and the times."""
        cap, ignored = self.plan.caps.get(path.rpartition(".")[2]), self.plan.ignore[machine]
        if isinstance(value, str) and (iso := _ISO.fullmatch(value)):
            with suppress(ValueError):
                value = (datetime if iso[1] else date).fromisoformat(value)
        if attrs.has(type(value)):
            value = attrs.asdict(value, recurse=False)
        if isinstance(value, dict):
            for name, inner in value.items():
                if inner is not None and name not in ignored:
                    self._add(summary, f"{path}.{name}", inner, machine)
        elif isinstance(value, list | tuple | set | frozenset):
            items = list(value) if isinstance(value, list | tuple) else sorted(value, key=repr)
            for item in items[max(0, len(items) - cap) if cap is not None else 0 :]:
                summary.shape.append(path)
                self._add(summary, path, item, machine)
        elif isinstance(value, date):
            moment = value if isinstance(value, datetime) else on_day(value, time.min, self.zone)
            summary.times.append(
                (path, moment.timestamp(), *self._limits(machine, path, type(value)), LAPSED in ignored)
            )
        elif type(value) is int:
            top = self._limits(machine, path, int)[0][-1]
            summary.counters.append((path, min(value, top if cap is None else min(top, cap))))
        else:
            summary.shape += path, repr(value)

    def _read_limits(self, machine: str, path: str, kind: type) -> tuple[list[float], bool]:
        """List the counts or ages at which a decision about a field may change, and tell if its day matters."""
        charts = [] if self._states_alone else sorted(self.plan.ignore.keys() - {ANY}) if machine == ANY else [machine]
        tables = [*map(self._tables, charts)]
        found: set[float] = set()
        # A key of a dict goes by the limits of the dict.
        names = [each for each in path.split(".")[:-3:-1] if each not in ("data", "profile")]
        calendar = self.plan.search.calendar
        for name in names:
            found = found or {each for table in tables for each in (table.counts if kind is int else table.ages)[name]}
        if kind is date:
            weekly = "week" in path.rpartition(".")[2]
            found |= {7 * DAY if weekly else DAY, *[7 * DAY] * (calendar == "week")}
            return sorted({0, *(-(-age // DAY) * DAY for age in found)}), False
        daily = bool(calendar) and (not found or any(table.daily.intersection(names) for table in tables))
        return sorted({_LEAST_TOP, *found} if kind is int else {0, *(found or self._waits)}), daily
