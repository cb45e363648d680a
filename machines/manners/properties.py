"""The rules that bind every chart, a user's own included (G1 to G5)."""

from datetime import datetime, timedelta

from turnchart.machines.core.events import info_of
from turnchart.machines.core.properties import Properties, Seen, always

ANY = "*"
REST = "rest"
"""The name of what an onlooker sees when a send or a jump of the clock is over."""
LONGEST_HOLD = timedelta(days=31)


class Everywhere(Properties):
    machine = ANY

    crisis: bool = False
    messages: int = 0
    wrote_at: datetime | None = None
    holding: tuple[tuple[str, str], ...] = ()
    held_since: datetime | None = None
    """When the floor last changed hands, or anything was last sent from outside."""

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
        unchanged = self.held_since is not None and tuple(seen.talking) == self.holding
        return not (unchanged and self.held_since and seen.at - self.held_since >= LONGEST_HOLD)

    @always("G5", "a proactive timer does nothing when it is late, or while the user is writing")
    def no_burst(self, seen: Seen) -> bool:
        if seen.source != "timer" or not info_of(seen.event).proactive:
            return True
        writing = self.wrote_at is not None and seen.at - self.wrote_at < seen.policy.writing_window
        return not writing and seen.at - (seen.due or seen.at) <= seen.policy.late_limit

    def count_message(self, at: datetime) -> None:
        self.messages, self.wrote_at = self.messages + 1, at

    def learn(self, seen: Seen) -> None:
        if seen.name in ("crisis", "crisis_cleared"):
            self.crisis = seen.name == "crisis"
        talking = tuple(seen.talking)
        if seen.name == REST:
            if talking != self.holding or self.held_since is None:
                self.held_since = seen.at if talking else None
            self.holding = talking
        elif seen.due is None or talking != self.holding:
            self.held_since = None
