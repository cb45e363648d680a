"""When each of outreach's timers should next fall due."""

from datetime import datetime, time, timedelta, tzinfo

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.times import next_wall, on_day


@attrs.frozen
class Schedule:
    now: datetime
    zone: tzinfo
    policy: Policy

    def next_morning(self) -> datetime:
        return next_wall(self.now, self.policy.morning_at, self.zone)

    def by_day(self, moment: datetime) -> datetime:
        """`moment`, or now if that is past, put off to the morning if it is in quiet hours."""
        moment = max(moment, self.now)
        quiet = self.policy.is_quiet(moment, self.zone)
        return next_wall(moment, self.policy.morning_at, self.zone) if quiet else moment

    def evening(self, own: time | None, fired: datetime | None = None) -> datetime:
        return self._next(own or self.policy.evening_at, fired, None)

    def review(self, fired: datetime | None = None) -> datetime:
        return self._next(self.policy.review_at, fired, self.policy.review_weekday)

    def review_retry(self) -> datetime | None:
        """The next half hour of the review's evening, if one is left before quiet hours (O5)."""
        today = self.now.astimezone(self.zone).date()
        start = on_day(today, self.policy.review_at, self.zone)
        if today.weekday() != self.policy.review_weekday or self.now < start:
            return None
        retry = start + ((self.now - start) // self.policy.retry_every + 1) * self.policy.retry_every
        if retry.astimezone(self.zone).date() != today or self.policy.met_quiet(start, retry, self.zone):
            return None
        return retry

    def _next(self, wall: time, fired: datetime | None, weekday: int | None) -> datetime:
        """After downtime, the latest occurrence still gets its chance if it is not too late (G5)."""
        after = self.now
        if fired is not None:
            after = max(fired, self.now - self.policy.late_limit - timedelta(microseconds=1))
        return next_wall(after, wall, self.zone, weekday)
