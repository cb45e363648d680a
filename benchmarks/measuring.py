"""What the speed benchmarks share: the conversation, a clock, and a description of the machine."""

import os
import platform
import sqlite3
import statistics
import time
from datetime import UTC, datetime, timedelta

from turnchart.runtime import Runtime

ZONE = "Asia/Shanghai"
MORNING = datetime(2026, 3, 2, 2, tzinfo=UTC)
"""A Monday, 10:00 in that zone."""
EVENING = MORNING + timedelta(hours=11, minutes=30)
"""When the evening check-in opens."""
CONVERSATION = (
    ("start", {}, "asking"),
    ("mood", {"word": "有点累"}, "following"),
    ("share", {"text": "项目明天要交"}, "idle"),
)
"""Each event, its data, and the state that it must lead to."""


def open_runtime(db, start=MORNING, **options):
    """On a clock that runs from `start`, since a check-in is refused at night."""
    offset = start - datetime.now(UTC)
    return Runtime.open(db, timezone=ZONE, clock=lambda: datetime.now(UTC) + offset, **options)


def daily(runtime, subject, days):
    """The requests of one check-in on each of these days."""
    machine = runtime.machine("checkin", subject)
    for day in days:
        for event, data, _ in CONVERSATION:
            yield machine.request(event, data, id=f"{event}-{day}", at=MORNING + timedelta(days=day))


def timed(function, *arguments, clock=time.perf_counter, **options):
    began = clock()
    result = function(*arguments, **options)
    return clock() - began, result


def cpu_ms(work, *arguments):
    return timed(work, *arguments, clock=time.process_time)[0] * 1000


def report(what, pairs):
    base, measured = (statistics.median(each) for each in zip(*pairs, strict=True))
    print(f"{what}: {measured:.2f} ms against {base:.2f} ms, {measured / base:.2f} times")


def median_and_p99(seconds):
    """In milliseconds."""
    return statistics.median(seconds) * 1e3, sorted(seconds)[len(seconds) * 99 // 100] * 1e3


def print_machine():
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}, load {os.getloadavg()[0]:.1f}"
    )
