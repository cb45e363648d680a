"""Wall-clock arithmetic. Every moment is UTC, so that adding hours means elapsed hours."""

import calendar
import re
from bisect import bisect_left
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from turnchart.machines.errors import InvalidEvent, InvalidSetting, unknown

YEARS = range(1970, 9000)
"""Years that leave room for any deadline to be added."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d+)?)\s*([wdhms])\s*"


@lru_cache(maxsize=1024)
def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError):
        meant = zone_called(str(name))
        message = f"unknown time zone {name!r}. Did you mean {meant!r}?" if meant else None
        raise InvalidSetting(
            (message or unknown("time zone", name, available_timezones())) + " Use an IANA name such as Asia/Shanghai."
        ) from None


def zone_called(name: str) -> str | None:
    """Find the zone with this name in any case, or with this city in its name. Etc/GMT+8 lies west, so never that."""
    word = "_".join(name.casefold().strip(" .!").split())
    zones = (each for each in available_timezones() if each == "UTC" or ("/" in each and not each.startswith("Etc/")))
    return min((each for each in zones if word in (each.lower(), each.lower().rpartition("/")[2])), default=None)


def check_moment(moment: object, what: str = "at") -> datetime:
    """Check a moment from outside, and return it in UTC."""
    if not isinstance(moment, datetime):
        raise InvalidEvent(f"{what} must be an aware datetime, not {type(moment).__name__}")
    if moment.utcoffset() is None:
        raise InvalidEvent(f"{what} is naive ({moment.isoformat()}): give it a time zone, or an offset such as +08:00")
    if moment.year not in YEARS:
        raise InvalidEvent(f"{what} must be in a year from {YEARS[0]} to {YEARS[-1]}")
    return moment.astimezone(UTC)


def read_moment(text: object, zone: tzinfo | None, what: str = "at") -> datetime:
    """Read an ISO time as typed, and return it in UTC. One without an offset is in `zone`."""
    try:
        moment = datetime.fromisoformat(text.strip())  # type: ignore[attr-defined]
    except (AttributeError, ValueError):
        raise InvalidEvent(f"{what}: {text!r:.60} is not an ISO time such as 2026-03-02T10:00+08:00") from None
    if moment.tzinfo is None and zone is not None and moment.year in YEARS:
        return from_wall(moment, zone)
    return check_moment(moment, what)


def from_wall(wall: datetime, zone: tzinfo) -> datetime:
    """Return when a wall clock shows `wall`: the first time in a fold, and the gap's end in a gap."""
    late = wall.replace(tzinfo=zone, fold=0).astimezone(UTC)
    if late.astimezone(zone).replace(tzinfo=None) == wall:
        return late
    early = wall.replace(tzinfo=zone, fold=1, microsecond=0).astimezone(UTC)
    after_gap = late.astimezone(zone).utcoffset()
    seconds = range(int((late - early).total_seconds()))
    gap_end = bisect_left(
        seconds, True, key=lambda each: (early + timedelta(seconds=each)).astimezone(zone).utcoffset() == after_gap
    )
    return early + timedelta(seconds=gap_end)


def on_day(day: date, wall: time, zone: tzinfo) -> datetime:
    return from_wall(datetime.combine(day, wall), zone)


def next_wall(after: datetime, wall: time, zone: tzinfo, weekday: int | None = None) -> datetime:
    """Return the first moment later than `after` at which the clock shows `wall`, on `weekday` if one is given."""
    day = after.astimezone(zone).date()
    while weekday not in (None, day.weekday()) or (moment := on_day(day, wall, zone)) <= after:
        day += timedelta(days=1)
    return moment


def months_later(moment: datetime, months: int, zone: tzinfo) -> datetime:
    local = moment.astimezone(zone).replace(tzinfo=None)
    year, month = divmod(local.year * 12 + local.month - 1 + months, 12)
    day = min(local.day, calendar.monthrange(year, month + 1)[1])
    return from_wall(local.replace(year=year, month=month + 1, day=day), zone)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + _MICROSECOND * micros


def read_duration(text: str) -> timedelta:
    """Read `30m`, `25h`, `1d12h` and the like. Raises ValueError."""
    if not re.fullmatch(f"(?:{_PART})+", text.strip().lower()):
        raise ValueError(f"{text!r:.60} is not a duration such as 30m, 12h or 3d")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text.lower()))
    if seconds > 36500 * _UNITS["d"]:
        raise ValueError(f"{text!r:.60} is longer than a hundred years")
    return timedelta(seconds=seconds)


def show_duration(duration: timedelta) -> str:
    """The reverse of `read_duration`. Up to three days it counts hours, as the rules do."""
    seconds = duration.total_seconds()
    for unit in "dhm":
        if seconds % _UNITS[unit] == 0 and (unit != "d" or seconds > 3 * _UNITS["d"]):
            return f"{int(seconds // _UNITS[unit])}{unit}"
    return f"{seconds:f}".rstrip("0").rstrip(".") + "s"
