"""Times, days and counters that note what they are compared with.

A search hands these to the charts and the properties in place of plain values. So it learns each field's own bounds,
which a timed-automata checker reads from the model, and here only running the code can tell.
"""

import operator
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

MINUTE, DAY = 60, 86400
LEAST_TOP = 3
"""A counter that only indexes a list is never seen to be used, so its first values are always told apart."""
_MOST_BOUNDS = 8
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Clock:
    """What ages are measured from, and whether a field has learnt anything."""

    def __init__(self, zone: tzinfo) -> None:
        self.zone, self.learning, self.learnt = zone, True, False
        self.calendar = False
        """Whether anything has asked for the time zone, as reading the hour or the day takes."""
        self.set(_EPOCH)

    def set(self, now: datetime) -> None:
        self.seconds, self.day = now.timestamp(), now.astimezone(self.zone).toordinal()


class Use:
    """What the code has been seen to ask of one field."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.ages: set[float] = set()
        """In seconds: the ages at which an answer changes."""
        self.days: set[tuple[int, int]] = set()
        """The same in calendar days, each with the weekday on which it was asked."""
        self.top = LEAST_TOP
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


class Watched:
    """`plain` is the value. It is the stored one moved by `offset`, in seconds, days or units."""

    plain: Any
    use: Use
    offset: float

    def compared(self, other: Any, *, equal_is_less: bool) -> None:
        """Note the bound at `other`, on whose lower side an equal value falls if `equal_is_less`."""
        raise NotImplementedError

    def __deepcopy__(self, _memo: object) -> "Watched":
        return self

    def __copy__(self) -> "Watched":
        return self

    def __repr__(self) -> str:
        return repr(self.plain)


def plain(value: Any) -> Any:
    return value.plain if isinstance(value, Watched) else value


def unwatched(data: Any) -> Any:
    """An event's data with plain values. What becomes of them from there cannot be followed."""
    if isinstance(data, Watched):
        data.use.note_other()
    if isinstance(data, dict):
        return {name: unwatched(each) for name, each in data.items()}
    return [unwatched(each) for each in data] if isinstance(data, list | tuple) else plain(data)


def watched(value: Any, use: Use, offset: float = 0) -> Any:
    made: Any
    if isinstance(value, datetime):
        made = datetime.__new__(Moment, *value.__reduce_ex__(4)[1])
    elif isinstance(value, date):
        made = date.__new__(Day, value.year, value.month, value.day)
    else:
        made = int.__new__(Count, value)
    made.plain, made.use, made.offset = value, use, offset
    return made


def _noting(*other_uses: str) -> Callable[[Any], Any]:
    """Give a class comparisons that note their bounds, and methods that note that bounds are not enough."""

    def comparison(compare: Any, sides: tuple[bool, ...]) -> Any:
        def method(self: Any, other: Any) -> Any:
            # That two times are equal holds for an instant, and divides no range.
            if other is not None and not (len(sides) == 2 and type(self) is Moment):
                for side in sides:
                    self.compared(other, equal_is_less=side)
                    if isinstance(other, Watched):
                        other.compared(self, equal_is_less=not side)
            return compare(self.plain, plain(other))

        return method

    def other_use(kind: type, name: str) -> Any:
        def find(self: Any) -> Any:
            self.use.note_other()
            return getattr(self.plain, name)

        def method(self: Any, *more: Any, **named: Any) -> Any:
            return find(self)(*more, **named)

        return method if callable(getattr(kind, name)) else property(find)

    def decorate(cls: Any) -> Any:
        sides = {"lt": (False,), "ge": (False,), "le": (True,), "gt": (True,), "eq": (False, True), "ne": (False, True)}
        for name, its in sides.items():
            setattr(cls, f"__{name}__", comparison(getattr(operator, name), its))
        for name in ("__hash__", *other_uses):
            setattr(cls, name, other_use(cls.__bases__[-1], name))
        return cls

    return decorate


def _operators(*names: str) -> list[str]:
    return [f"__{side}{name}__" for name in names for side in ("", "r")]


_CALENDAR = ("year", "month", "day", "weekday", "isoweekday", "isocalendar", "toordinal", "timetuple", "replace")
_ARITHMETIC = (*_operators("mul", "truediv", "floordiv", "mod", "divmod"), "__neg__", "__abs__")


class _Dated(Watched):
    """What a time and a day have in common."""

    unit: timedelta

    def __add__(self, span: Any) -> Any:
        if isinstance(span, Watched):
            span.use.note_other()
        if not isinstance(span, timedelta):
            return NotImplemented
        return watched(self.plain + plain(span), self.use, self.offset + plain(span) / self.unit)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return self + -other
        # Subtracting the epoch is how a timer is stored.
        if other is _EPOCH or (type(other) is datetime and other == _EPOCH):
            return self.plain - other
        if isinstance(other, Watched) and other.plain <= self.plain:
            return _span(self, other)
        return _span(self, other, backwards=True)

    def __rsub__(self, other: Any) -> Any:
        return _span(other, self)

    def gap_to(self, other: Any) -> float:
        """How far `other` lies before now. Another stored time is taken for now: their order is not kept."""
        raise NotImplementedError

    def note(self, age: float) -> None:
        raise NotImplementedError


@_noting(*_CALENDAR, "hour", "minute", "time", "timetz", "timestamp")
class Moment(_Dated, datetime):
    unit = timedelta(seconds=1)

    def compared(self, other: Any, *, equal_is_less: bool) -> None:
        if isinstance(other, datetime):
            gap = self.gap_to(other)
            # A time that was moved on and then meets one that is not now is being scheduled, against the wall clock.
            if gap < 0 or (gap and self.offset):
                self.use.note_other()
                gap = 0
            self.note(gap + MINUTE * (not equal_is_less and bool(gap or self.offset)))

    def gap_to(self, other: Any) -> float:
        return 0 if isinstance(other, Watched) else self.use.clock.seconds - other.timestamp()

    def note(self, age: float) -> None:
        self.use.note_age(age + self.offset)

    def astimezone(self, tz: tzinfo | None = None) -> Any:
        return watched(self.plain.astimezone(tz), self.use, self.offset)

    def date(self) -> Any:
        if self.offset:
            self.use.note_other()
            return self.plain.date()
        return watched(self.plain.date(), self.use)


@_noting(*_CALENDAR)
class Day(_Dated, date):
    unit = timedelta(days=1)

    def compared(self, other: Any, *, equal_is_less: bool) -> None:
        if isinstance(other, date):
            self.note(self.gap_to(other) + (not equal_is_less))

    def gap_to(self, other: Any) -> float:
        return 0 if isinstance(other, Watched) else self.use.clock.day - other.toordinal()

    def note(self, age: float) -> None:
        self.use.note_days(int(age + self.offset), self.use.clock.day % 7)


class _Measured(Watched):
    """The time between a stored one and another, as a duration or as a number of some unit."""

    since: _Dated
    gap: float
    sign: int
    size: timedelta | None

    def compared(self, other: Any, *, equal_is_less: bool) -> None:
        if isinstance(other, timedelta if self.size is None else int | float):
            since, whole_days = self.since, self.size == Day.unit
            length = plain(other) if self.size is None else plain(other) * self.size
            step = (Day.unit if whole_days or isinstance(since, Day) else timedelta(minutes=1)) / since.unit
            since.note(self.gap + self.sign * length / since.unit + step * (equal_is_less == (self.sign > 0)))

    def like(self, kind: Any, value: Any, size: timedelta) -> Any:
        made = kind(value)
        vars(made).update(vars(self), plain=value, size=size)
        return made


@_noting(*_ARITHMETIC, *_operators("add", "sub"), "seconds", "__bool__")
class Span(_Measured, timedelta):
    @property
    def days(self) -> Any:
        return self.like(Days, self.plain.days, Day.unit)

    def total_seconds(self) -> Any:
        return self.like(Seconds, self.plain.total_seconds(), Moment.unit)


@_noting(*_ARITHMETIC, *_operators("add", "sub"), "__bool__")
class Days(_Measured, int):
    pass


@_noting(*_ARITHMETIC, *_operators("add", "sub"), "__bool__", "__int__", "__round__")
class Seconds(_Measured, float):
    pass


def _span(first: Any, second: Any, *, backwards: bool = False) -> Span:
    """`first - second`. The stored one is `second`, or `first` if `backwards`."""
    value, (since, other) = plain(first) - plain(second), (first, second) if backwards else (second, first)
    made = Span(value.days, value.seconds, value.microseconds)
    made.plain, made.use, made.offset, made.size = value, since.use, 0, None
    made.since, made.gap, made.sign = since, since.gap_to(other), -1 if backwards else 1
    if made.gap and type(since) is Moment:
        since.use.note_other()
        made.gap = 0
    return made


@_noting(*_ARITHMETIC, *_operators("pow", "and", "or", "xor", "lshift", "rshift"), "__rsub__", "__float__", "__int__")
class Count(Watched, int):
    def compared(self, other: Any, *, equal_is_less: bool) -> None:
        if isinstance(other, Watched):
            self.use.note_other()
        elif isinstance(other, int | float):
            self.use.note_top(min(other, 1e9) - self.offset + equal_is_less)

    def __add__(self, other: Any) -> Any:
        if type(other) in (int, bool):
            return watched(self.plain + other, self.use, self.offset + other)
        for each in (self, other):
            if isinstance(each, Watched):
                each.use.note_other()
        return self.plain + plain(other)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self + -other
