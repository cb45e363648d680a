"""One subject on a virtual clock, with a judge looking on: what a search forks, and what a trace is made from."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.core.codec import to_plain
from turnchart.machines.core.properties import Properties, Send
from turnchart.machines.core.times import zone_named
from turnchart.machines.errors import ChartError, InvalidChart, InvalidEvent, SnapshotError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.traces.expect import listed, timers_of
from turnchart.runtime.traces.format import FORMAT
from turnchart.runtime.traces.simulation import Simulation
from turnchart.runtime.verification.judge import Breach, Judge, Rulebook, run_declared

SUBJECT = "trace"
RAISES = "no guard or action fails"
DECLARES = "an action yields only what it declares"


@attrs.define(eq=False)
class Letter:
    """A declared `Send`, with its instance worked out."""

    machine: str
    key: str
    name: str
    send: Send
    declared_by: type[Properties] | None
    event: Any = None
    """The checked event, unless its data depends on the moment."""


@attrs.frozen
class Move:
    """An event at a moment, or with no letter a jump of the clock."""

    at: datetime
    letter: Letter | None = None
    down: bool = False


@attrs.define
class Run:
    simulation: Simulation
    judge: Judge
    outcomes: list[Outcome] = attrs.Factory(list)
    """Of the last move."""

    @classmethod
    def begin(cls, engine: Engine, rulebook: Rulebook, at: datetime) -> "Run":
        return cls(Simulation(engine, at), Judge(rulebook))

    def fork(self) -> "Run":
        return Run(self.simulation.fork(), self.judge.fork())

    def allows(self, letter: Letter) -> bool:
        return letter.send.when is None or bool(self._ask(letter.send.when, letter, self.simulation.now))

    def play(self, move: Move) -> list[Breach]:
        """Make the move as `replay` would, and return the properties that it broke."""
        simulation = self.simulation
        request = self._request(move.letter, move.at) if move.letter else None
        self.outcomes = []
        try:
            if move.down:
                simulation.now = move.at
                self.outcomes += simulation.tick(SUBJECT)
            else:
                self.outcomes += simulation.advance(move.at, before=request)
            if request:
                self.outcomes += simulation.send(request).outcomes
        except (ChartError, InvalidEvent, SnapshotError) as error:
            return [Breach("", "", RAISES, str(error))]
        steps = (step for outcome in self.outcomes for step in outcome.steps)
        undeclared = [Breach(step.instance.machine, "", DECLARES, each) for step in steps for each in step.undeclared()]
        return self.judge.watch(self.outcomes, simulation.now, simulation.engine.settings) + undeclared

    def trace(self, moves: list[Move], header: dict[str, Any], *, expecting: bool) -> Iterator[dict[str, Any]]:
        """Play the moves, and write each as a step. With `expecting`, each step expects what happened."""
        settings = self.simulation.engine.settings
        policy = settings.policy.overrides()
        yield {"trace": FORMAT, **header, "timezone": settings.timezone} | ({"policy": policy} if policy else {})
        for move in moves:
            local = move.at.astimezone(zone_named(settings.timezone))
            wall = local if local.fold else local.replace(tzinfo=None)
            step: dict[str, Any] = {"at": wall.isoformat(timespec="auto" if wall.second else "minutes")}
            if letter := move.letter:
                data = to_plain(self._request(letter, move.at).event)
                step |= {"machine": letter.machine, "key": letter.key, "event": letter.name, "data": data}
            step = {name: value for name, value in (step | {"down": move.down}).items() if value}
            self.play(move)
            yield step | self._expectation(move) if expecting else step

    def _expectation(self, move: Move) -> dict[str, Any]:
        results = [each.result for each in (self.outcomes[-1:] if move.letter else self.outcomes)]
        expect: dict[str, Any] = {"effects": [each.label for result in results for each in listed(result.effects)]}
        if not results:
            return {"expect": expect}
        last = results[-1]
        view = self.simulation.view(SUBJECT)
        instance = view.instance(last.machine, last.key or "")
        expect |= {"state": instance.state} if len(instance.leaves) == 1 else {"states": instance.leaves}
        if instance.timers:
            expect["timers"] = timers_of(instance, view.zone)
        if not last.accepted:
            expect |= {"accepted": False, "rule": last.rule}
        return {"machine": last.machine} | ({"key": last.key} if last.key else {}) | {"expect": expect}

    def _ask(self, function: Callable[..., Any], letter: Letter, at: datetime) -> Any:
        memory = self.judge.memory(letter.declared_by, letter.key) if letter.declared_by else Properties()
        return run_declared(function, memory, at.astimezone(zone_named(self.simulation.engine.settings.timezone)))

    def _request(self, letter: Letter, at: datetime) -> Request:
        event, data = letter.event, letter.send.data
        if callable(data):
            event = checked_event(self.simulation.engine, letter, self._ask(data, letter, at))
        return Request(SUBJECT, letter.machine, letter.key, event)


def checked_event(engine: Engine, letter: Letter, data: Any) -> Any:
    try:
        return engine.registry.event(letter.machine, letter.name, data, zone=zone_named(engine.settings.timezone))
    except InvalidEvent as error:
        raise InvalidChart(f"a search sends an event that does not fit: {error}") from None
