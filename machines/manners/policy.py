"""The numbers of the G rules."""

from datetime import datetime, time, timedelta, tzinfo

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.setting_kinds import duration, setting, time_of_day
from turnchart.machines.core.times import next_wall


@attrs.frozen(kw_only=True, slots=False)
class MannersPolicy(BasePolicy):
    quiet_from: time = setting(time_of_day, "22:00", "G1")
    quiet_until: time = setting(time_of_day, "06:00", "G1")
    after_crisis: timedelta = setting(duration, "24h", "G2")
    distress_hold: timedelta = setting(duration, "24h", "G6")
    late_limit: timedelta = setting(duration, "2h", "G5")
    writing_window: timedelta = setting(duration, "30m", "G5")

    def is_quiet(self, moment: datetime, zone: tzinfo) -> bool:
        return self.is_quiet_at(moment.astimezone(zone).time())

    def is_quiet_at(self, wall: time) -> bool:
        if self.quiet_from <= self.quiet_until:
            return self.quiet_from <= wall < self.quiet_until
        return wall >= self.quiet_from or wall < self.quiet_until

    def met_quiet(self, since: datetime, until: datetime, zone: tzinfo) -> bool:
        """Whether any moment from `since` to `until` was in quiet hours."""
        has_quiet_hours = self.quiet_from != self.quiet_until
        return has_quiet_hours and (self.is_quiet(since, zone) or next_wall(since, self.quiet_from, zone) <= until)
