"""Which states count as the same, and where the clock is worth jumping to.

Similar states are merged, but each one that is kept was really reached, so all that a search finds is real.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import combinations
from random import Random
from typing import Any

import attrs

from turnchart.machines.core.times import next_wall, on_day
from turnchart.runtime.testing.verification.plans import EVERYTHING, Plan
from turnchart.runtime.testing.verification.runs import Run
from turnchart.runtime.testing.verification.sketches import Field, Sketch
from turnchart.runtime.testing.verification.uses import Clock, Use
from turnchart.runtime.testing.verification.watched import DAY, MINUTE

_REACH_DAYS = 8
Change = tuple[float, Hashable]
"""When something is about to change by itself, and what."""
_Time = tuple[Field, float, int]
"""A stored time or day that is compared with another: in seconds, and in days from today."""


@attrs.frozen
class Likeness:
    features: tuple[Hashable, ...]
    """States with the same features answer an event alike."""
    course: Hashable
    """If this is the same too, they also change in the same order when left alone."""
    changes: list[Change]
    """The next of each timer, field and hour, soonest first."""


@attrs.frozen
class _Bounds:
    """A field's `Use` as it stood when this round of the search first met the field."""

    ages: list[float]
    days: list[int]
    days_by_weekday: list[list[int]]
    """Those, and the bounds that move with the week, as "since Monday" does."""
    top: float
    gaps: dict[tuple[Use, bool], list[float]]


class Merger:
    def __init__(self, plan: Plan, clock: Clock) -> None:
        self.plan, self.clock = plan, clock
        self._calendar = self._calendar_now()
        self._hours = plan.hours if self._calendar else []
        self._waits = [each.total_seconds() for each in plan.waits]
        longest = max(plan.waits, default=timedelta(0)).days
        self._reach = max(_REACH_DAYS, longest)
        self._horizon = max(1, 2 * longest, 7 * (self._calendar == "week"))
        self.states_alone = EVERYTHING in plan.search.ignore
        self._bounds: dict[Field, _Bounds] = {}
        self._ranges = lru_cache(maxsize=4096)(self._ranges_of)
        self._likeness = lru_cache(maxsize=4096)(self._likeness_of)
        self._today = lru_cache(maxsize=512)(self._clock_at)

    def has_learnt(self) -> bool:
        """Whether the code has been seen to tell apart values that this merger takes for the same."""
        if self.clock.learnt and all(self._bounds_now(field) == old for field, old in self._bounds.items()):
            self.clock.learnt = False
        return (self.clock.learnt or self._calendar != self._calendar_now()) and not self.states_alone

    def likeness(self, run: Run) -> Likeness:
        return self._likeness(run.simulation.now.timestamp(), *run.sketches.items())

    def _likeness_of(self, now: float, *sketches: tuple[Any, Sketch]) -> Likeness:
        parts = sorted(sketches, key=lambda each: each[1].number)
        if self.states_alone:
            instances = [(part, each) for part, each in parts if each.states]
            timers: list[Change] = [(due, name) for _, each in instances for name, due in each.timers.items()]
            return Likeness(tuple(sorted((part, each.states) for part, each in instances)), None, sorted(timers))
        feature, hours, _, midnight = self._today(now)
        features, changes, timers, waiting, compared = [feature], [*hours], [], [], []
        for part, sketch in parts:
            ranges, own, days_left, times = self._ranges(sketch, now)
            compared += times
            features += (part, sketch.number), *ranges
            changes += own
            waiting += days_left
            if sketch.timers:
                changes += (named := [(due, (part, name)) for name, due in sketch.timers.items()])
                timers += named if "timers" not in self.plan.ignore[part[0]] else ()
        if len(compared) > 1:
            features.append(tuple(self._gaps(compared)))
        changes.sort(key=_when)
        timers.sort(key=_when)
        features.append(tuple((name, bool(self._calendar) and due < midnight + DAY) for due, name in timers))
        start = midnight if self._calendar else now
        course = [(what, min((at - start) // DAY, self._reach)) for at, what in changes]
        return Likeness(tuple(features), (*course, *waiting), changes)

    def jumps(self, run: Run, likeness: Likeness) -> Iterator[tuple[datetime, Hashable]]:
        """To the next change, with None, and to a minute before it, with what is about to change."""
        now, changes = run.simulation.now.timestamp(), likeness.changes
        # Going from hour to hour, the clock would come round to a known state before it got to a distant change.
        first = next((each for each in changes if not isinstance(each[1], time)), None)
        distant = [first] if first and first[0] - now > self._reach * DAY else []
        targets: dict[float, Hashable] = {now + wait: None for wait in self._waits}
        near = [each for each in changes if each[0] - changes[0][0] <= self._reach * DAY] if self.states_alone else []
        for at, what in near or [*changes[:1], *distant]:
            # A field's bounds are the code's own, so the minute before one is like any other.
            if at - MINUTE > now and not near and (isinstance(what, time) or self._is_heeded_timer(what)):
                targets.setdefault(at - MINUTE, what)
            targets[max(at, now)] = None
        return ((datetime.fromtimestamp(at, UTC), targets[at]) for at in sorted(targets))

    def any_time(self, run: Run, likeness: Likeness, random: Random) -> datetime:
        """Some whole number of minutes ahead, up to one of the next two changes."""
        now = run.simulation.now
        ahead = [at - now.timestamp() for at, _ in likeness.changes[:2]] + self._waits
        return now + timedelta(minutes=random.randint(1, max(1, int(random.choice(ahead or [DAY]) // MINUTE))))

    def _gaps(self, times: list[_Time]) -> Iterator[int]:
        """Between which bounds each gap lies, of those between two stored times that the code has asked about."""
        for (field, at, day), (other, other_at, other_day) in combinations(times, 2):
            for in_days, gap in ((False, other_at - at), (True, other_day - day)):
                if bounds := self._bounds[field].gaps.get((other, in_days)):
                    yield bisect_right(bounds, gap)

    def _is_heeded_timer(self, what: Hashable) -> bool:
        return isinstance(what, tuple) and "timers" not in self.plan.ignore[what[0][0]]

    def _calendar_now(self) -> str | None:
        return self.plan.search.calendar if self.clock.calendar or not self.plan.doubts_calendar else None

    def _clock_at(self, now: float) -> tuple[Hashable, list[Change], int, float]:
        """The clock's own feature and changes, today's ordinal, and when today began."""
        zone = self.clock.zone
        moment = datetime.fromtimestamp(now, zone)
        hours: list[Change] = [(next_wall(moment, each, zone).timestamp(), each) for each in self._hours]
        feature = bisect_right(self._hours, moment.time()), self._calendar == "week" and moment.weekday()
        return feature, hours, moment.toordinal(), on_day(moment.date(), time.min, zone).timestamp()

    def _ranges_of(
        self, sketch: Sketch, now: float
    ) -> tuple[list[Hashable], list[Change], list[Hashable], list[_Time]]:
        _, _, today, midnight = self._today(now)
        features: list[Hashable] = []
        soonest: dict[Hashable, float] = {}
        days_left: dict[Field, int] = {}
        times: list[_Time] = []
        for field, value in sketch.values:
            bounds = self._bounds.get(field) or self._bounds.setdefault(field, self._bounds_now(field))
            if not isinstance(value, date):
                features.append((field, min(value, bounds.top)))
                continue
            age, day, at = None, None, 0.0
            if isinstance(value, datetime):
                at = value.timestamp()
                if (age := bisect_right(bounds.ages, now - at)) < len(bounds.ages):
                    soonest[field] = min(at + bounds.ages[age], soonest.get(field, float("inf")))
                days_old = -int((at - midnight) // DAY) if self._calendar else None
            else:
                days_old = today - value.toordinal()
            if days_old is not None:
                day = sum(days_old < each for each in bounds.days_by_weekday[today % 7])
                if (place := bisect_right(bounds.days, days_old)) < len(bounds.days):
                    days_left[field] = min(bounds.days[place] - days_old, days_left.get(field, self._reach))
            if day or age not in (None, len(bounds.ages)) or not field.lapses:
                features.append((field, age, day))
                times += [(field, at, -(days_old or 0))] if bounds.gaps else []
        changes: list[Change] = [(at, field) for field, at in soonest.items()]
        if self._calendar != "week":
            dawns = ((date.fromordinal(today + left), field) for field, left in days_left.items())
            changes += [(on_day(day, time.min, self.clock.zone).timestamp(), field) for day, field in dawns]
        return features, changes, [*days_left.items()], times

    def _bounds_now(self, field: Field) -> _Bounds:
        """A field that is used in some other way, too, is also told apart by what the search declares."""
        ages, asked = set(field.ages), set(field.days)
        if field.other or (field.days and not self._calendar):
            # Such a time is being scheduled with max(), for which the bound itself may fall on either side.
            ages = {each for each in ages if each - MINUTE not in ages} | {0, *self._waits}
        moving = {each for each in asked if _moves_with_the_week(each, asked)}
        days = {each for each, _ in asked - moving}
        if field.other:
            days |= {1} if field.timed else {*range(self._horizon + 1)}
        # What matters is how the next asking will come out, which may be some days ahead.
        ahead = [{each - (weekday - today) % 7 for each, weekday in moving} for today in range(7)]
        by_weekday = [sorted(days | {each for each in own if each > 0}) for own in ahead]
        top = field.cap if field.other else min(field.cap, field.top)
        gaps = {other: sorted(each) for other, each in field.gaps.items()}
        return _Bounds(sorted(ages), sorted(days), by_weekday, top, gaps)


def _moves_with_the_week(bound: tuple[int, int], asked: set[tuple[int, int]]) -> bool:
    days, weekday = bound
    beside = {(days + step, (weekday + step) % 7) for step in (-1, 1)}
    return days > 1 and not asked.isdisjoint(beside) and sum(each == days for each, _ in asked) <= 2


def _when(change: Change) -> float:
    return change[0]
