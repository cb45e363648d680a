"""When each of outreach's four openings is next due, and its next chance if it could not go out."""

from datetime import datetime, timedelta
from typing import Any

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.events import info_of
from turnchart.machines.core.times import next_wall, on_day
from turnchart.machines.outreach.data import OutreachData
from turnchart.machines.outreach.events import Evening, FollowUpDue, Heartbeat, Sunday
from turnchart.machines.weekly_review.events import Due


class Schedule(CompanionChart[OutreachData]):
    """The part of the outreach chart that sets its timers."""

    def missed(self, timer: Any, refusal: Refusal, due: datetime) -> None:
        """Give an opening that was refused or skipped its next chance: soon if the user was only busy."""
        policy = self.policy
        busy = refusal.rule in ("G3", "G5") and self.now - due <= policy.late_limit
        again = self.now + policy.retry_every if busy else next_wall(self.now, policy.morning_at, self.zone)
        # After downtime, the latest evening or review still gets its chance if it is not too late (G5).
        passed = max(due, self.now - policy.late_limit - timedelta.resolution)
        match timer:
            case FollowUpDue():
                self.data.follow_ups = [each for each in self.data.follow_ups if each.due >= self._stale_before()]
                self._set_follow_up(again)
            case Sunday():
                lacks = self.world.refusal("weekly_review", Due())
                self._set_review(passed, retry=busy and (lacks is None or lacks.rule == "G3"))
            case Heartbeat():
                review = self.timer_due(Sunday)
                self._set_heartbeat(review if review and self.is_today(review) and review >= self.now else again)
            case Evening():
                self._set_evening(passed)

    def _set_follow_up(self, not_before: datetime) -> None:
        waiting = self.data.follow_ups
        self._set(FollowUpDue, self._in_daytime(waiting[0].due, not_before) if waiting else None)

    def _set_review(self, after: datetime, *, retry: bool = False) -> None:
        """Set the review for its next day. With `retry`, prefer this evening's next half hour, if one is left."""
        policy = self.policy
        start = on_day(self.today, policy.review_at, self.zone)
        soon = start + ((self.now - start) // policy.retry_every + 1) * policy.retry_every
        under_way = self.today.weekday() == policy.review_weekday and self.now >= start
        retry = retry and under_way and self.is_today(soon) and not policy.met_quiet(start, soon, self.zone)
        self._set(Sunday, soon if retry else next_wall(after, policy.review_at, self.zone, policy.review_weekday))

    def _set_heartbeat(self, not_before: datetime) -> None:
        wrote_at, last = self.profile.wrote_at, self.data.heartbeat_at
        silent, cooled = (
            wrote_at and wrote_at + self.policy.heartbeat_silence,
            last and last + self.policy.heartbeat_cooldown,
        )
        self._set(Heartbeat, self._in_daytime(not_before, silent, cooled))

    def _set_evening(self, after: datetime) -> None:
        self._set(Evening, next_wall(after, self.data.evening_at or self.policy.evening_at, self.zone))

    def _set(self, timer: type, due: datetime | None) -> None:
        if due and self.data.wants(info_of(timer).name):
            self.start_timer(timer, due)
        else:
            self.cancel_timer(timer)

    def _in_daytime(self, *moments: datetime | None) -> datetime:
        """Return the latest of these moments and now, put off to the morning if it is in quiet hours."""
        moment = max([self.now, *filter(None, moments)])
        quiet = self.policy.is_quiet(moment, self.zone)
        return next_wall(moment, self.policy.morning_at, self.zone) if quiet else moment

    def _stale_before(self) -> datetime:
        """Return the moment before which a clue or a follow-up is stale."""
        return self.now - self.policy.clue_window
