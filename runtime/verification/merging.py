"""Which states count as the same, and where the clock is worth jumping to.

Only a state's likeness is coarse. The state that stands for it is a real one, so all that a search finds is real.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any

import attrs

from turnchart.machines.core.times import from_micros, next_wall, zone_named
from turnchart.machines.manners.properties import Everywhere
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.verification.plans import EVERYTHING, PROFILE, Plan
from turnchart.runtime.verification.runs import SUBJECT, Move, Run

MINUTE = timedelta(minutes=1)
_REACH = timedelta(days=8)
_LONG_OUTAGE = timedelta(days=3)
_DATED = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:[\d.]+[+-]\d\d:\d\d)?")


@attrs.frozen
class Shape:
    """A snapshot with its moments taken out."""

    number: int
    """Equal for snapshots that differ only in their moments."""
    moments: tuple[date, ...]
    timers: tuple[datetime, ...]
    states: tuple[str, ...]


class Merger:
    def __init__(self, plan: Plan, settings: Settings) -> None:
        self.plan, self.policy, self.zone = plan, settings.policy, zone_named(settings.timezone)
        search = plan.search
        waits = [*plan.waits, *([self.policy.writing_window] if "wrote_at" in search.profile else [])]
        self._ages = sorted({age for wait in waits for age in (wait - MINUTE, wait)})
        self._days = max(1, 2 * max(plan.waits, default=MINUTE).days, 7 * (search.calendar == "week"))
        self._edges = [self.policy.quiet_from, self.policy.quiet_until] if search.calendar else []
        self._minutes = sorted((_minute(edge) - early) % 1440 for edge in self._edges for early in (0, 1))
        self._unheeded = frozenset({"queued", "held_since", *PROFILE} - {*search.profile})
        self._states_alone = EVERYTHING in search.ignore
        self._leads = [timedelta(0)] if self._states_alone else [MINUTE, timedelta(0)]
        self._shapes: dict[str, Shape] = {}
        self._numbers: dict[Hashable, int] = {}

    def shapes(self, run: Run) -> dict[tuple[str, str], Shape]:
        found = {}
        for address, snapshot in sorted(run.simulation.ledger.instances.get(SUBJECT, {}).items()):
            if address[0] in self.plan.ignore:
                found[address] = self._shape(snapshot.body, self.plan.ignore[address[0]])
        return found

    def likeness(self, run: Run) -> Hashable:
        if self._states_alone:
            return tuple((address, shape.states) for address, shape in self.shapes(run).items())
        now = run.simulation.now
        outline, moments, _ = self._parts(run)
        local = now.astimezone(self.zone)
        today, calendar = local.date(), self.plan.search.calendar
        ahead = sorted({each for each in moments if isinstance(each, datetime) and each > now})

        def coarse(moment: date) -> Hashable:
            if not isinstance(moment, datetime):
                return max(-self._days, min((moment - today).days, self._days))
            days = (moment.astimezone(self.zone).date() - today).days if calendar else 0
            if moment > now:
                return ahead.index(moment), moment - now <= MINUTE, min(days, _REACH.days)
            return bisect_right(self._ages, now - moment), days == 0

        clock = bisect_right(self._minutes, _minute(local.time())), calendar == "week" and today.weekday()
        return outline, tuple(map(coarse, moments)), clock

    def jumps(self, run: Run) -> Iterator[Move]:
        """To a minute before each deadline, quiet-hours edge and declared wait, and to the moment itself."""
        now = run.simulation.now
        _, moments, timers = self._parts(run)
        deadlines = sorted({*timers, *(each for each in moments if isinstance(each, datetime) and each > now)})
        # One far behind others waits until it is nearer: getting there would take most of the search's work.
        near = [each for each in deadlines if each - deadlines[0] <= _REACH]
        edges = [next_wall(now, edge, self.zone) for edge in self._edges]
        targets = {
            each - early for each in (*near, *edges, *(now + w for w in self.plan.waits)) for early in self._leads
        }
        yield from (Move(each) for each in sorted(targets) if each > now or each in timers)
        if self.plan.search.downtime and timers:
            for lateness in (self.policy.late_limit + MINUTE, _LONG_OUTAGE):
                yield Move(max(now, min(timers)) + lateness, down=True)

    def _parts(self, run: Run) -> tuple[Hashable, list[date], list[datetime]]:
        outline: list[Hashable] = []
        moments: list[date] = []
        timers: list[datetime] = []
        shapes: list[tuple[Hashable, Shape]] = [*self.shapes(run).items()]
        row = run.simulation.ledger.rows.get(SUBJECT)
        shapes.append(("profile", self._shape(f'{{"data":{row.profile if row else "{}"}}}', self._unheeded)))
        for address, shape in shapes:
            outline += address, shape.number
            moments += shape.moments
            timers += shape.timers
        for (kind, key), memory in run.judge.memories.items():
            if kind is Everywhere or kind.machine in self.plan.ignore:
                ignore = self._unheeded if kind is Everywhere else self.plan.ignore[kind.machine]
                outline += key, self._freeze(vars(memory), ignore, moments)
        return tuple(outline), moments, timers

    def _shape(self, body: str, ignore: frozenset[str]) -> Shape:
        if body not in self._shapes:
            snapshot = json.loads(body)
            timers = {name: from_micros(due) for name, due in snapshot.get("timers", {}).items()}
            moments: list[date] = [] if "timers" in ignore else [*timers.values()]
            states = tuple(snapshot.get("states", ()))
            data = self._freeze(snapshot["data"], ignore, moments)
            frozen = states, str(snapshot.get("history")), tuple(timers), data
            number = self._numbers.setdefault(frozen, len(self._numbers))
            self._shapes[body] = Shape(number, tuple(moments), tuple(timers.values()), states)
        return self._shapes[body]

    def _freeze(self, value: Any, ignore: frozenset[str], moments: list[date]) -> Hashable:
        """`value` as something hashable, with each moment in it moved to `moments`."""
        if isinstance(value, dict):
            if ignore is self._unheeded and "messages" in value:
                value = value | {"messages": min(value["messages"], self.policy.min_messages)}
            return tuple(
                (name, item if item is None or type(item) is bool else self._freeze(item, ignore, moments))
                for name, item in value.items()
                if name not in ignore
            )
        if isinstance(value, tuple | list):
            return tuple(self._freeze(item, ignore, moments) for item in value)
        if isinstance(value, str) and (dated := _DATED.fullmatch(value)):
            try:
                value = datetime.fromisoformat(value) if dated[1] else date.fromisoformat(value)
            except ValueError:
                return dated[0]
        if isinstance(value, date):
            moments.append(value)
            return ...
        if isinstance(value, Hashable):
            return value
        return frozenset(value) if isinstance(value, set) else repr(value)


def _minute(wall: time) -> int:
    return wall.hour * 60 + wall.minute
