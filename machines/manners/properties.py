"""The rules that bind every chart, a user's own included (G1 to G5), and what they add to a `Seen`."""

from datetime import datetime, time, timedelta

import attrs

from turnchart.machines.core import properties
from turnchart.machines.core.events import info_of
from turnchart.machines.core.general_properties import General
from turnchart.machines.core.properties import LONGEST_WAIT, REST, always
from turnchart.machines.manners.policy import MannersPolicy


@attrs.define
class Seen(properties.Seen):
    crisis: bool = False
    """Counted from the events so far, and not read from the charts."""
    hushed: bool = attrs.field(default=False, kw_only=True)
    """Whether distress or `stop` holds the subject (G6, G7)."""

    @property
    def night(self) -> bool:
        # Worked out afresh: the charts' own test for quiet hours is among the things being checked.
        wall, start, end = self.local.time(), self.policy.quiet_from, self.policy.quiet_until
        return bool((start <= wall) + (wall < end) + (end < start) == 2)


class Everywhere(General):
    seen_type = Seen
    _interruptions = frozenset({"crisis", "distress", "stop", "interrupted"})

    crisis: bool = False
    stopped: bool = False
    distress_at: datetime | None = None

    @classmethod
    def hours(cls, policy: MannersPolicy) -> list[time]:
        return [policy.quiet_from, policy.quiet_until]

    @classmethod
    def outages(cls, policy: MannersPolicy) -> list[timedelta]:
        return [policy.late_limit + timedelta(minutes=1), *super().outages(policy)]

    @always("G1", "nothing proactive in quiet hours", on="say")
    def quiet_at_night(self, seen: Seen) -> bool:
        return not (seen.speaks_first and seen.night)

    @always("G2", "nothing proactive in a crisis", on="say")
    def silent_in_a_crisis(self, seen: Seen) -> bool:
        return not (seen.speaks_first and self.crisis)

    @always("G2", "a crisis is always taken, with one handoff and no say", on=["crisis", "!crisis"])
    def hands_over_once(self, seen: Seen) -> bool:
        spoken = [label for label in seen.whole if label.startswith(("say", "handoff"))]
        return seen.told or (seen.accepted and spoken == ["handoff:crisis"])

    @always("G2", "a crisis ends every conversation", on="crisis")
    def clears_the_floor(self, seen: Seen) -> bool:
        return seen.told or not seen.talking

    @always("G2", "in a crisis, only the user can open a conversation")
    def nothing_starts(self, seen: Seen) -> bool:
        own = seen.machine, seen.key
        begun = seen.alone and own in seen.talking and own not in self.holding
        return not (self.crisis and begun) or seen.source == "user"

    @always("G3", "one conversation at a time", on=REST)
    def one_at_a_time(self, seen: Seen) -> bool:
        return len(seen.talking) <= 1

    @always("G3", "left alone, a conversation gives up the floor within 31 days", on=REST)
    def never_blocks(self, seen: Seen) -> bool:
        since = self.held_since
        return since is None or tuple(seen.talking) != self.holding or seen.at - since < LONGEST_WAIT

    @always("G5", "a proactive timer does nothing when it is late, or while the user is writing")
    def no_burst(self, seen: Seen) -> bool:
        if seen.source != "timer" or not info_of(seen.event).proactive:
            return True
        writing = self.wrote_at is not None and seen.at - self.wrote_at < seen.policy.writing_window
        return not writing and seen.at - (seen.due or seen.at) <= seen.policy.late_limit

    def fill_in(self, seen: Seen) -> None:
        super().fill_in(seen)
        seen.crisis, since = self.crisis, self.distress_at
        seen.hushed = self.stopped or (since is not None and seen.at - since < seen.policy.distress_hold)

    def learn(self, seen: Seen) -> None:
        super().learn(seen)
        if seen.name in ("crisis", "crisis_cleared"):
            self.crisis = seen.name == "crisis"
        elif seen.name in ("stop", "resume", "silence_over"):
            self.stopped = seen.name == "stop"
        elif seen.name == "distress" or (seen.name == "hushed" and not self.stopped):
            self.distress_at = seen.at
