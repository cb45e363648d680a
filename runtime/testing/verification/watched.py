"""Times, days and counters that note what they are compared with. A search hands them out in place of plain ones."""

import operator
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

from turnchart.runtime.testing.verification.uses import INSTANT, Use

MINUTE, DAY = 60, 86400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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
            if not self.use.clock.learning or (isinstance(other, Watched) and not other.use.clock.learning):
                return compare(self.plain, plain(other))
            for side in sides if isinstance(self, _Dated) else ():
                self.note_gap(other, 0, strictly=not side)
            # That a time is now holds for an instant, and divides no range.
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
        """How far `other` lies before now. Another stored time is taken for now, as it was when it was stored."""
        raise NotImplementedError

    def note_gap(self, other: Any, gap: float, *, strictly: bool) -> None:
        """If `other` is stored too, note that an answer changes once it is this much later, or `strictly` more."""
        if type(other) is type(self):
            in_days = type(self) is Day
            step = strictly * (1 if in_days else INSTANT)
            self.use.note_gap(other.use, in_days, gap + step + self.offset - other.offset)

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


class Measured(Watched):
    """The time between a stored one and another, as a duration or as a number of some unit."""

    since: _Dated
    until: Any
    gap: float
    sign: int
    size: timedelta | None

    def compared(self, other: Any, *, equal_is_less: bool) -> None:
        if isinstance(other, timedelta if self.size is None else int | float):
            since, whole_days = self.since, self.size == Day.unit
            length = plain(other) if self.size is None else plain(other) * self.size
            step = (Day.unit if whole_days or isinstance(since, Day) else timedelta(minutes=1)) / since.unit
            bound, strictly = self.sign * length / since.unit, equal_is_less == (self.sign > 0)
            since.note(self.gap + bound + step * strictly)
            since.note_gap(self.until, bound + step * strictly * whole_days, strictly=strictly and not whole_days)

    def like(self, kind: Any, value: Any, size: timedelta) -> Any:
        made = kind(value)
        vars(made).update(vars(self), plain=value, size=size)
        return made


@_noting(*_ARITHMETIC, *_operators("add", "sub"), "seconds", "__bool__")
class Span(Measured, timedelta):
    @property
    def days(self) -> Any:
        return self.like(Days, self.plain.days, Day.unit)

    def total_seconds(self) -> Any:
        return self.like(Seconds, self.plain.total_seconds(), Moment.unit)


@_noting(*_ARITHMETIC, *_operators("add", "sub"), "__bool__")
class Days(Measured, int):
    pass


@_noting(*_ARITHMETIC, *_operators("add", "sub"), "__bool__", "__int__", "__round__")
class Seconds(Measured, float):
    pass


def _span(first: Any, second: Any, *, backwards: bool = False) -> Span:
    """`first - second`. The stored one is `second`, or `first` if `backwards`."""
    value, (since, other) = plain(first) - plain(second), (first, second) if backwards else (second, first)
    made = Span(value.days, value.seconds, value.microseconds)
    made.plain, made.use, made.offset, made.size = value, since.use, 0, None
    made.since, made.until, made.gap, made.sign = since, other, since.gap_to(other), -1 if backwards else 1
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
