"""A clock for tests, which fires a runtime's timers on time as it moves."""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from turnchart.machines.core.times import check_moment, from_micros, read_duration, read_moment, to_micros, zone_named
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.engine.result import Result
from turnchart.runtime.runtime import Runtime

_MONDAY_MORNING = "2026-03-02T10:00"


class VirtualClock:
    def __init__(self) -> None:
        self._runtime: Runtime | None = None
        self._zone: tzinfo = UTC
        self._moved: datetime | None = None

    @property
    def now(self) -> datetime:
        return (self._moved or read_moment(_MONDAY_MORNING, self._zone)).astimezone(self._zone)

    def open(self, db: Any = ":memory:", *, timezone: str = "UTC", **options: Any) -> Runtime:
        """`Runtime.open`, on this clock. From here on the clock fires that runtime's timers, and reads its zone."""
        self._zone = zone_named(timezone)
        self._runtime = Runtime.open(db, timezone=timezone, clock=lambda: self.now, **options)
        return self._runtime

    def advance(self, duration: str | timedelta, *, down: bool = False) -> list[Result]:
        """Let time pass, such as "25h". See `move_to`."""
        try:
            duration = read_duration(duration.removeprefix("+")) if isinstance(duration, str) else duration
        except ValueError as error:
            raise InvalidEvent(str(error)) from None
        return self.move_to(self.now.astimezone(UTC) + duration, down=down)

    def move_to(self, moment: str | datetime, *, down: bool = False) -> list[Result]:
        """Move the clock and return the results of the timers on the way. With `down`, none fires: they are overdue."""
        to = read_moment(moment, self._zone) if isinstance(moment, str) else check_moment(moment)
        results: list[Result] = []
        runtime, fired = self._runtime, -1
        while runtime and not down:
            # Looking past what has fired keeps a timer that fails, and so stays due, from holding the clock.
            with runtime.store.reading() as transaction:
                first = transaction.first_due(fired)
            if first is None or first > to_micros(to):
                break
            self._moved = max(self.now.astimezone(UTC), from_micros(first))
            fired = to_micros(self._moved)
            results += runtime.tick()
        self._moved = to
        return results
