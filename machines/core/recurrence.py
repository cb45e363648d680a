"""When a timer with `every=` falls due, by the subject's wall clock."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim, CronSimError

from turnchart.machines.errors import InvalidChart


def _moments(every: str, start: datetime, *, reverse: bool = False) -> CronSim:
    # Sunday is both 0 and 7, and cronsim reads its name as 0 even at the end of a range.
    return CronSim(re.sub(r"(?i)(?<!SUN)-SUN", "-7", every), start, reverse=reverse)


def check_schedule(every: str, place: str = "") -> None:
    """Raise `InvalidChart`, which begins with `place`, unless this is a cron schedule that falls due."""
    try:
        if len(every.split()) != 5:
            raise CronSimError("it needs five fields")
        if next(_moments(every, datetime(2026, 1, 1, tzinfo=UTC)), None) is None:
            raise CronSimError("it never falls due")
    except (CronSimError, AttributeError, TypeError) as error:
        raise InvalidChart(f'{place}{every!r} is not a cron schedule such as "0 9 * * MON-FRI" ({error})') from None


def describe_schedule(every: str) -> str:
    """Word a schedule as a picture shows it: "daily at 19:00", or "MON-FRI at 09:00"."""
    if simple := re.fullmatch(r"(\d+) (\d+) \* \* (\*|[A-Za-z,-]+)", " ".join(every.split())):
        minute, hour, days = simple.groups()
        return f"{'daily' if days == '*' else days.upper()} at {hour:0>2}:{minute:0>2}"
    return f"at {every}"


def next_time(every: str, after: datetime, zone: tzinfo) -> datetime | None:
    # In the repeated hour of a clock change, a later wall time can be an earlier moment.
    moments = (each.astimezone(UTC) for each in _moments(every, after.astimezone(zone)))
    return next((each for each in moments if each > after), None)


def last_time(every: str, until: datetime, zone: tzinfo) -> datetime | None:
    start = (until + timedelta(seconds=1)).astimezone(zone)
    moments = (each.astimezone(UTC) for each in _moments(every, start, reverse=True))
    return next((each for each in moments if each <= until), None)
