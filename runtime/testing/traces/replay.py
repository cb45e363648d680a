"""Running a trace on a virtual clock."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name, to_json
from turnchart.machines.core.times import from_micros, read_moment, zone_named
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Judge
from turnchart.runtime.testing.traces.expect import differences
from turnchart.runtime.testing.traces.format import Header, TraceError, TraceStep, read_trace, step_time
from turnchart.runtime.testing.traces.simulation import Simulation
from turnchart.store.records import Checkpoint

PROPERTY = "property"
UNDECLARED = "undeclared"


@attrs.frozen
class Mismatch:
    file: str
    line: int
    key: str
    expected: Any
    actual: Any
    refusal: str | None = None
    """Why the step's event was refused, which is usually the explanation."""

    def __str__(self) -> str:
        if self.key == UNDECLARED:
            return f"{self.file}:{self.line}: {self.actual}"
        if self.key == PROPERTY:
            return f"{self.file}:{self.line}: breaks the property “{self.expected}”: {self.actual}"
        text = f"{self.file}:{self.line}: {self.key}: expected {to_json(self.expected)}, actual {to_json(self.actual)}"
        return f"{text} (refused, {self.refusal})" if self.refusal else text


@attrs.frozen
class Played:
    """One step, after it ran."""

    line: int
    step: TraceStep
    subject: str
    outcomes: list[Outcome]
    """All that it logged: the timers before it, then its event."""
    results: list[Result]
    """What `expect` judges: the event's result, or the timers' for a step without one."""
    mismatches: list[Mismatch]
    simulation: Simulation
    """It moves on with the next step; `fork` it to keep it."""
    origin: Simulation | None = None
    """Where the trace began, if its header has a `start`."""


def replay_file(path: Path, engine: Engine, *, properties: bool = False) -> Iterator[Played]:
    return replay(read_trace(path), engine, str(path), properties=properties)


def replay(
    lines: Iterable[tuple[int, Header | TraceStep]], engine: Engine, name: str, *, properties: bool = False
) -> Iterator[Played]:
    """Run each step. The engine's zone and policy serve where the header names none.

    With `properties`, or a header that asks for it, the charts' properties judge each step too.
    """
    player = _Player(engine, name, properties)
    for line, item in lines:
        try:
            played = player.begin(item) if isinstance(item, Header) else player.play(line, item)
        except TurnchartError as error:
            raise TraceError(name, line, error) from error
        if played:
            yield played
    if not player.has_played:
        raise TraceError(name, None, "it has no steps")


class _Player:
    def __init__(self, engine: Engine, name: str, properties: bool) -> None:
        self.base, self.engine, self.name = engine, engine, name
        self.properties, self.has_played = properties, False
        self.judges: dict[str, Judge] = {}
        self.header = Header()
        self.simulation: Simulation | None = None
        self.origin: Simulation | None = None

    def begin(self, header: Header) -> Played | None:
        self.header = header
        self._configure(header)
        self.properties |= header.properties
        if header.start is not None:
            if self.properties:
                raise TurnchartError("properties need a whole history, and this trace begins part-way, at its `start`")
            origin = Checkpoint.from_dict(header.start)
            self.simulation = Simulation(self.engine, from_micros(origin.at))
            self.simulation.start_from(header.subject, origin)
            self.origin = self.simulation.fork()
        return None

    def play(self, line: int, step: TraceStep) -> Played:
        self._configure(step)
        at = self._moment(step.at)
        simulation = self.simulation = self.simulation or Simulation(self.engine, at)
        simulation.engine = self.engine
        subject = check_name("subject", step.subject or self.header.subject)
        if step.machine is None and (step.event or step.timer or step.key):
            raise TurnchartError("the step needs a machine")
        if (step.event and step.timer) or (step.event is None and (step.data or step.id)):
            raise TurnchartError("a step has an event, with its data and id, or a timer, or neither")
        machine = step.machine or ""
        key = self.engine.registry.check_key(machine, step.key) if machine else ""
        request = self._request(step, subject, key) if step.event is not None else None

        late = step.down or self.header.timers == "recorded"
        outcomes = [] if late else simulation.advance(at, before=request)
        simulation.now = max(simulation.now, at)
        found: list[tuple[str, Any, Any]] = []
        if request:
            done = simulation.send(request)
            outcomes += done.outcomes
        elif step.timer:
            fired = simulation.fire(subject, machine, key, step.timer, writing=step.writing)
            outcomes += [fired] if fired else []
            found += [] if fired else [("timer", step.timer, "not due")]
        elif late:
            outcomes += simulation.tick(subject)
        results = [done.result] if request and done.result else [each.result for each in outcomes]

        view = simulation.view(subject)
        found += differences(step.expect, results, view, view.instance(machine, key) if machine else None)
        last = results[-1] if results and not results[-1].accepted and (request or step.timer) else None
        refusal = " ".join(filter(None, (last.rule, last.reason))) if last else None
        mismatches = [Mismatch(self.name, line, *each, refusal) for each in found]
        undeclared = (each for outcome in outcomes for part in outcome.steps for each in part.undeclared())
        mismatches += [Mismatch(self.name, line, UNDECLARED, None, each) for each in dict.fromkeys(undeclared)]
        mismatches += self._broken(line, outcomes, simulation) if self.properties else []
        self.has_played = True
        return Played(line, step, subject, outcomes, results, mismatches, simulation, self.origin)

    def _broken(self, line: int, outcomes: list[Outcome], simulation: Simulation) -> Iterator[Mismatch]:
        for subject in simulation.ledger.rows:
            if subject not in self.judges:
                self.judges[subject] = Judge(Checklist(self.engine.registry))
            own = [each for each in outcomes if each.entry.subject == subject]
            for breach in self.judges[subject].watch(own, simulation.now, self.engine.settings):
                yield Mismatch(self.name, line, PROPERTY, str(breach), breach.seen)

    def _configure(self, item: Header | TraceStep) -> None:
        if item.timezone is not None or item.policy is not None:
            settings = self.engine.settings
            policy = settings.policy
            if item.policy is not None:
                policy = self.base.settings.policy.changed(item.policy)
                self.engine.registry.check_wording(policy)
            self.engine = Engine(self.engine.registry, Settings(item.timezone or settings.timezone, policy))

    def _moment(self, text: str | None) -> datetime:
        now = None if self.simulation is None else self.simulation.now
        return step_time(text, now, zone_named(self.engine.settings.timezone))

    def _request(self, step: TraceStep, subject: str, key: str) -> Request:
        assert step.machine is not None
        zone = zone_named(self.engine.settings.timezone)
        event = self.engine.registry.event(step.machine, step.event, step.data, zone=zone)
        id = None if step.id is None else check_name("id", step.id)
        if step.behind < 0:
            raise TurnchartError("behind counts log entries, so it cannot be negative")
        written = None if step.written is None else read_moment(step.written, zone, "written")
        how = step.same_message, step.before_timers, step.turn, written, -step.behind
        return Request(subject, step.machine, key, event, id, None, *how)
