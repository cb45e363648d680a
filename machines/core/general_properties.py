"""What binds every chart, whichever packs are loaded. A pack adds to it in a subclass."""

from datetime import datetime, time, timedelta
from typing import Any

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.events import info_of
from turnchart.machines.core.properties import ANY, LONGEST_WAIT, REST, Properties, Seen, always

Timer = tuple[str, str, str]
"""Its machine, key and name."""


class General(Properties):
    """Its `searches` are of all the charts at once, and take their events from each chart's `together`."""

    machine = ANY
    seen_type: type[Seen] = Seen

    messages: int = 0
    wrote_at: datetime | None = None
    holding: tuple[tuple[str, str], ...] = ()
    held_since: datetime | None = None
    """When the floor last changed hands, or anything was last sent from outside."""
    untimed: tuple[tuple[str, str], ...] = ()
    """Conversations in a state that has a transition on a timer, with no timer set."""
    fired: tuple[Timer, ...] = ()
    """Since anything was last sent from outside."""
    recurring: tuple[Timer, ...] = ()
    """Those that came to be set again with nothing sent in between."""

    @classmethod
    def hours(cls, policy: Any) -> list[time]:
        """The times of day at which the pack's own decisions change."""
        return []

    @classmethod
    def outages(cls, policy: Any) -> list[timedelta]:
        """How late timers fire, in a search with downtime."""
        return [timedelta(days=3)]

    @always("", "a conversation that has a timeout is never left without a timer", on=REST)
    def never_blocks(self, seen: Any) -> bool:
        return not (self.untimed and self.held_too_long(seen))

    @always("", "a timer that recurs is set again when it is skipped, as every= or missed() would do", on=f"!{ANY}")
    def survives_a_skip(self, seen: Seen) -> bool:
        return not seen.skipped or seen.name in seen.timers or (seen.machine, seen.key, seen.name) not in self.recurring

    def held_too_long(self, seen: Seen) -> bool:
        since = self.held_since
        return since is not None and tuple(seen.talking) == self.holding and seen.at - since >= LONGEST_WAIT

    def count_message(self, at: datetime) -> None:
        self.messages, self.wrote_at = self.messages + 1, at

    def fill_in(self, seen: Any) -> None:
        """Add what is counted from the events so far, before any property is asked."""
        seen.messages, seen.wrote_at = self.messages, self.wrote_at

    def learn(self, seen: Any) -> None:
        talking = tuple(seen.talking)
        if seen.name == REST:
            if talking != self.holding or self.held_since is None:
                self.held_since = seen.at if talking else None
            self.holding = talking
            return
        if seen.due is None or talking != self.holding:
            self.held_since = None
        self._follow_timeout(seen)
        self._follow_recurrence(seen)

    def _follow_timeout(self, seen: Any) -> None:
        own, outline = (seen.machine, seen.key), seen.outline
        if own in self.untimed:
            self.untimed = tuple(each for each in self.untimed if each != own)
        if own in seen.talking and not seen.timers:
            events = (outline.info(name) for name in outline.handled(seen.states) if name in outline.events)
            if any(each.source == "timer" and not each.sendable for each in events):
                self.untimed = tuple(sorted((*self.untimed, own)))

    def _follow_recurrence(self, seen: Any) -> None:
        if seen.due is None:
            self.fired = ()
        elif seen.source == "timer" and _leaves_skips_to_others(seen):
            self.fired = tuple(sorted({*self.fired, (seen.machine, seen.key, seen.name)}))
        if again := [each for each in self.fired if each[:2] == (seen.machine, seen.key) and each[2] in seen.timers]:
            self.recurring = tuple(sorted({*self.recurring, *again}))
        if self.fired:
            self.fired = tuple(each for each in self.fired if each not in self.recurring)


def is_a_packs_guard(chart: type, guard: str) -> bool:
    """Whether the chart inherits it from a pack's base class, which is no chart itself."""
    owner = next(each for each in chart.__mro__ if guard in vars(each))
    return "pack" in vars(owner) and not hasattr(owner, "machine")


def _leaves_skips_to_others(seen: Any) -> bool:
    """Whether a pack can refuse this timer. A chart that overrides `missed` has decided what comes of that."""
    chart = seen.outline.chart
    if chart.missed is not BaseChart.missed:
        return False
    guards = (each.guard.name for edge in seen.outline.edges if seen.name in edge.events for each in edge.conditions)
    return info_of(seen.event).proactive or any(is_a_packs_guard(chart, name) for name in guards)
