"""A run is one subject on a virtual clock, with a judge looking on. A search forks runs, and writes them as traces."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any

import attrs

from turnchart.machines.core.codec import to_plain
from turnchart.machines.core.events import info_of
from turnchart.machines.core.properties import Properties, Send
from turnchart.machines.core.times import from_micros, zone_named
from turnchart.machines.errors import ChartError, InvalidChart, InvalidEvent, SnapshotError
from turnchart.runtime.engine.engine import Done, Engine
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Breach, Judge, run_declared
from turnchart.runtime.testing.traces.expect import observed, timers_of
from turnchart.runtime.testing.traces.format import FORMAT
from turnchart.store.memory import MemoryLedger

SUBJECT = "trace"
RAISES = "no guard or action fails"
DEAD_END = "after these events, no event of the search and no wait leads out of it"
DECLARES = "an action yields only what it declares"


@attrs.define(eq=False)
class PlannedEvent:
    """A declared `Send`, with its instance worked out."""

    machine: str
    key: str
    name: str
    send: Send
    declared_by: type[Properties]
    checked: Any = None
    """The typed event, unless its data depends on the moment."""


@attrs.frozen
class Move:
    """An event at a moment, or with no event a jump of the clock."""

    at: datetime
    event: PlannedEvent | None = None
    down: bool = False


@attrs.define(eq=False)
class Run:
    """The real engine on a ledger in memory, which unlike a database is cheap to copy at every move."""

    engine: Engine
    now: datetime
    judge: Judge
    ledger: MemoryLedger = attrs.Factory(MemoryLedger)
    moves: tuple[Move, ...] = ()
    outcomes: list[Outcome] = attrs.Factory(list)
    """Of the last move."""

    @classmethod
    def begin(cls, engine: Engine, checklist: Checklist, at: datetime) -> "Run":
        return cls(engine, at, Judge(checklist))

    def fork(self) -> "Run":
        return Run(self.engine, self.now, self.judge.fork(), self.ledger.copy(), self.moves)

    def next_timer(self) -> datetime | None:
        """Return when the first timer fires, which is now if it is overdue."""
        dues = [each.due for each in self.ledger.all_snapshots(SUBJECT) if each.due is not None]
        return max(self.now, from_micros(min(dues))) if dues else None

    def is_on_hold(self) -> bool:
        subject = self.engine.session(self.ledger, SUBJECT, self.now)
        return any(conduct.is_on_hold(subject) for conduct in self.engine.registry.conducts)

    def allows(self, planned: PlannedEvent) -> bool:
        return planned.send.when is None or bool(self._ask(planned.send.when, planned, self.now))

    def play(self, move: Move) -> list[Breach]:
        """Make the move as `replay` would, and return the properties that it broke."""
        request = self._request(move.event, move.at) if move.event else None
        self.moves, self.outcomes = (*self.moves, move), []
        # A timer's event leaves the timers of its own moment to the send.
        last = move.at - timedelta.resolution * bool(request and info_of(request.event).source == "timer")
        try:
            while (due := self.next_timer()) and due <= last:
                self.now = move.at if move.down else due
                self._take(self.engine.tick(self.ledger, SUBJECT, self.now))
            self.now = max(self.now, move.at)
            if request:
                self._take(self.engine.send(self.ledger, request, self.now))
        except (ChartError, InvalidEvent, SnapshotError) as error:
            return [Breach("", "", RAISES, str(error))]
        steps = (step for outcome in self.outcomes for step in outcome.steps)
        undeclared = [Breach(step.instance.machine, "", DECLARES, each) for step in steps for each in step.undeclared()]
        return self.judge.watch(self.outcomes, self.now, self.engine.settings) + undeclared

    def trace(self, moves: list[Move], header: dict[str, Any], *, expecting: bool) -> Iterator[dict[str, Any]]:
        """Play the moves, and write each as a step. With `expecting`, each step expects what happened."""
        settings = self.engine.settings
        policy = settings.policy.overrides()
        yield {"trace": FORMAT, **header, "timezone": settings.timezone} | ({"policy": policy} if policy else {})
        for move in moves:
            local = move.at.astimezone(zone_named(settings.timezone))
            wall = local if local.fold else local.replace(tzinfo=None)
            step: dict[str, Any] = {"at": wall.isoformat(timespec="auto" if wall.second else "minutes")}
            if planned := move.event:
                data = to_plain(self._request(planned, move.at).event)
                step |= {"machine": planned.machine, "key": planned.key, "event": planned.name, "data": data}
            step = {name: value for name, value in (step | {"down": move.down}).items() if value}
            self.play(move)
            yield step | self._expectation(move) if expecting else step

    def _take(self, done: Done) -> None:
        """Keep what was logged. A chart that fails raises here, where a runtime would log it and carry on."""
        for error in done.failures.values():
            raise error
        self.outcomes += done.outcomes

    def _expectation(self, move: Move) -> dict[str, Any]:
        results = [each.result for each in (self.outcomes[-1:] if move.event else self.outcomes)]
        expect = observed(results)
        if not results:
            return {"expect": expect}
        last = results[-1]
        view = self.engine.session(self.ledger, SUBJECT, self.now)
        instance = view.instance(last.machine, last.key or "")
        expect |= {"state": instance.state} if len(instance.leaves) == 1 else {"states": instance.leaves}
        if instance.timers:
            expect["timers"] = timers_of(instance, view.zone)
        return {"machine": last.machine} | ({"key": last.key} if last.key else {}) | {"expect": expect}

    def _ask(self, function: Callable[..., Any], planned: PlannedEvent, at: datetime) -> Any:
        memory = self.judge.memory(planned.declared_by, planned.key)
        return run_declared(function, memory, at.astimezone(zone_named(self.engine.settings.timezone)))

    def _request(self, planned: PlannedEvent, at: datetime) -> Request:
        event, data = planned.checked, planned.send.data
        if callable(data):
            event = checked_event(self.engine, planned, self._ask(data, planned, at))
        return Request(SUBJECT, planned.machine, planned.key, event)


def checked_event(engine: Engine, planned: PlannedEvent, data: Any) -> Any:
    try:
        return engine.registry.event(planned.machine, planned.name, data, zone=zone_named(engine.settings.timezone))
    except InvalidEvent as error:
        raise InvalidChart(f"a search sends an event that does not fit: {error}") from None
