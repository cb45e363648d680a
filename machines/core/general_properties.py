"""What binds every chart, whichever packs are loaded. A pack adds to it in a subclass."""

from datetime import datetime, time, timedelta
from functools import cache
from typing import Any

from turnchart.machines.core.definition import option
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import ANY, REST, Properties, Seen, always


class General(Properties):
    """Its `searches` are of all the charts at once, and take their events from each chart's `together`."""

    machine = ANY
    seen_type: type[Seen] = Seen
    _interruptions: frozenset[str] = frozenset()
    """The pack's events that may break into any state, and so are no way on for one that waits for a timer."""

    messages: int = 0
    wrote_at: datetime | None = None
    holding: tuple[tuple[str, str], ...] = ()
    held_since: datetime | None = None
    """When the floor last changed hands, or anything was last sent from outside."""

    @classmethod
    def hours(cls, policy: Any) -> list[time]:
        """The times of day at which the pack's own decisions change."""
        return []

    @classmethod
    def outages(cls, policy: Any) -> list[timedelta]:
        """How late timers fire, in a search with downtime."""
        return [timedelta(days=3)]

    @always("", "a state that is not final or finished has a way out", on=ANY)
    def has_a_way_out(self, seen: Any) -> bool:
        exits = ways_out(seen.outline, seen.states)
        return bool(seen.timers) or all(events or seen.outline.nodes[leaf].initial for leaf, events in exits.items())

    @always("", "a state never waits for a timer that is not set", on=(ANY, f"!{ANY}"))
    def never_waits_in_vain(self, seen: Any) -> bool:
        outline, exits = seen.outline, ways_out(seen.outline, seen.states).values()
        unset = _own_timers(outline) - seen.timers.keys()
        awaited = unset.intersection(event for events in exits for event in events)
        if not awaited or not (seen.accepted or seen.due):
            return True
        if (seen.machine, seen.key) in seen.talking:
            return bool(seen.timers)
        edges = (edge for name, edges in outline.handled(seen.states).items() if name not in unset for edge in edges)
        can_start = any(awaited.intersection(action.timers) for edge in edges for action in edge.actions)
        return can_start or any(events - unset - self._interruptions for events in exits)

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
        elif seen.due is None or talking != self.holding:
            self.held_since = None


@cache
def ways_out(outline: Outline, states: tuple[str, ...]) -> dict[str, set[str]]:
    """For each active leaf that is not final or finished, list the events that can leave it, with "" for no event."""
    exits: dict[str, set[str]] = {}
    for leaf in outline.leaves(states):
        lineage = list(outline.lineage(leaf))
        if outline.nodes[leaf].kind != "final" and {*option(outline.chart, "finished")}.isdisjoint(lineage):
            exits[leaf] = {
                event
                for edge in outline.edges
                for target in edge.targets
                # Another region's transition leaves this state too, if it leaves them both behind.
                if (edge.source in lineage and target != leaf)
                or (edge.source in states and lineage[-1] not in outline.lineage(target))
                for event in edge.events or [""]
            }
    return exits


@cache
def _own_timers(outline: Outline) -> set[str]:
    """List the timers that no host can send in their place."""
    return {name for name in outline.events if outline.info(name).source == "timer"} - outline.sendable.keys()


def is_a_packs_guard(chart: type, guard: str) -> bool:
    """Whether the chart inherits it from a pack's base class, which is no chart itself."""
    owner = next(each for each in chart.__mro__ if guard in vars(each))
    return "pack" in vars(owner) and not hasattr(owner, "machine")
