"""What outreach's guards and actions share: its timers, and the clue that a heartbeat would use."""

from datetime import datetime, timedelta

from turnchart.machines.companion import queries
from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.events import info_of
from turnchart.machines.outreach import events
from turnchart.machines.outreach.data import Lead, OutreachData
from turnchart.machines.outreach.schedule import Schedule


class Timers(CompanionChart[OutreachData]):
    def _schedule(self) -> Schedule:
        return Schedule(self.now, self.zone, self.policy)

    def _set(self, timer: type, due: datetime) -> None:
        if info_of(timer).name in self.data.features:
            self.start_timer(timer, due)
        else:
            self.cancel_timer(timer)

    def _set_evening(self, fired: datetime | None = None) -> None:
        self._set(events.Evening, self._schedule().evening(self.data.evening_at, fired))

    def _set_heartbeat(self, not_before: datetime | None = None) -> None:
        data, policy = self.data, self.policy
        silent_since = self.profile.wrote_at or data.enrolled_at or self.now
        due = max(silent_since + policy.heartbeat_silence, not_before or self.now)
        if data.heartbeat_at:
            due = max(due, data.heartbeat_at + policy.heartbeat_cooldown)
        self._set(events.Heartbeat, self._schedule().by_day(due))

    def _set_follow_up(self, not_before: datetime | None = None) -> None:
        if self.data.follow_ups and "follow_up" in self.data.features:
            due = max(self.data.follow_ups[0].due, not_before or self.now)
            self.start_timer(events.FollowUpDue, self._schedule().by_day(due))
        else:
            self.cancel_timer(events.FollowUpDue)

    def _oldest(self) -> datetime:
        return self.now - self.policy.clue_window

    def _best_clue(self, after: datetime | None = None) -> Lead | None:
        oldest = max(self._oldest(), after + timedelta.resolution) if after else self._oldest()
        return self.data.best_clue(self.world.ask(queries.MENTIONS), oldest, self.now)
