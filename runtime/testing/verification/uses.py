"""What the code has been seen to ask of each stored time, day and counter.

These are the bounds that a timed-automata checker reads from its model. Here only running the code can tell them.
"""

from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any

_LEAST_TOP = 3
"""A counter that only indexes a list is never seen to be used, so its first values are always told apart."""
_MOST_BOUNDS = 8
INSTANT = 0.5
"""In seconds: less than lies between any two times of a search, and exact as a float."""


class Clock:
    """What ages are measured from, and whether a field has learnt anything."""

    def __init__(self, zone: tzinfo) -> None:
        self.zone, self.learning, self.learnt = zone, True, False
        self.calendar = False
        """Whether anything has asked for the time zone, as reading the hour or the day takes."""
        self.seconds, self.day = 0.0, 0

    def set(self, now: datetime) -> None:
        self.seconds, self.day = now.timestamp(), now.astimezone(self.zone).toordinal()

    @cached_property
    def unheeded(self) -> "Use":
        """Watches the times that a search ignores. Were they plain, one that met another would pass for its bound."""
        clock = Clock(self.zone)
        clock.learning = False
        return Use(clock)


class Use:
    """What the code has been seen to ask of one field."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.ages: set[float] = set()
        """In seconds: the ages at which an answer changes."""
        self.days: set[tuple[int, int]] = set()
        """The same in calendar days, each with the weekday on which it was asked."""
        self.gaps: dict[tuple[Use, bool], set[float]] = {}
        """By another field, and whether in calendar days: how far after this one it lies when an answer changes."""
        self.top = _LEAST_TOP
        """Of a counter: the value from which every answer is the same."""
        self.other = False
        """Whether it is also used in a way that bounds cannot describe."""
        self._sources: set[tuple[Use, float]] = set()

    def copied_from(self, source: "Use", offset: float) -> None:
        """What is asked of this field is asked of the one that it was copied from."""
        if (source, offset) not in self._sources and (source is not self or offset):
            if len(self._sources) > _MOST_BOUNDS:
                source.note_other()
            else:
                self._sources.add((source, offset))
                self._pass_back()

    def note_age(self, age: float) -> None:
        self._note(self.ages, age, _MOST_BOUNDS)

    def note_days(self, days: int, weekday: int) -> None:
        self._note(self.days, (days, weekday if days > 1 else 0), 7 * _MOST_BOUNDS)

    def note_gap(self, other: "Use", in_days: bool, gap: float) -> None:
        if self.clock.learning and other.clock.learning:
            self._note(self.gaps.setdefault((other, in_days), set()), gap, _MOST_BOUNDS)
            other._note(other.gaps.setdefault((self, in_days), set()), (1 if in_days else INSTANT) - gap, _MOST_BOUNDS)

    def note_top(self, top: float) -> None:
        if top > self.top and self.clock.learning:
            self.top = int(top)
            self._changed()

    def note_other(self) -> None:
        if not self.other and self.clock.learning:
            self.other = True
            self._changed()

    def _note(self, bounds: set[Any], bound: Any, most: int) -> None:
        if self.clock.learning and bound not in bounds:
            if len(bounds) < most:
                bounds.add(bound)
                self._changed()
            else:
                self.note_other()

    def _changed(self) -> None:
        self.clock.learnt = True
        self._pass_back()

    def _pass_back(self) -> None:
        for source, offset in list(self._sources):
            # A counter that goes down comes back from above its bound, and a time that is moved on has no last one.
            if self.other or offset < 0 or (offset and (self.days or (self.ages and source is self))):
                source.note_other()
                continue
            source.note_top(self.top - offset)
            for age in list(self.ages):
                source.note_age(age + offset)
            for days in list(self.days):
                source.note_days(*days)
            for (other, in_days), gaps in list(self.gaps.items()):
                for gap in list(gaps):
                    source.note_gap(other, in_days, gap + offset)
