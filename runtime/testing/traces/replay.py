"""Runs a trace on the virtual host, and compares each step with what it expects."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name, to_json
from turnchart.machines.core.events import info_of
from turnchart.machines.core.subject_chart import Rewind
from turnchart.machines.core.times import from_micros, read_moment
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import VirtualHost, configured
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.judging.judge import Judge
from turnchart.runtime.testing.traces.expect import differences
from turnchart.runtime.testing.traces.format import Header, Lines, TraceError, TraceStep, located, read_trace, step_time
from turnchart.store.records import Checkpoint

PROPERTY = "property"
UNDECLARED = "undeclared"
_FLAGS = ("same_message", "before_timers", "words", "direct", "burst")
"""The keys of a step that go into its request as they are."""
_INSTANT = timedelta(microseconds=1)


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
class StepResult:
    """One step, after it ran."""

    line: int
    step: TraceStep
    subject: str
    outcomes: list[Outcome]
    """All that it logged: the timers before it, then its event."""
    results: list[Result]
    """What `expect` judges: the event's result, or the timers' for a step without one."""
    mismatches: list[Mismatch]
    host: VirtualHost
    """It moves on with the next step."""
    at: datetime
    before: Subject | None = None
    """A copy of the subject from before the step, if the runner was asked to keep one."""


def replay_file(path: Path, engine: Engine, *, properties: bool = False) -> Iterator[StepResult]:
    """Play a trace file, and yield each step's result. Raises `TraceError`."""
    return TraceRunner(engine, str(path), properties=properties).run(read_trace(path))


@attrs.define
class TraceRunner:
    """Plays one trace. The engine's zone and policy serve where the trace names none."""

    engine: Engine
    name: str
    properties: bool = False
    """Whether the charts' properties judge each step too. A header may also ask for that."""
    keeps_before: bool = False
    has_clock: bool = False
    """Whether the clock has a time yet, so that a step may give a wait or leave `at` out."""
    header: Header = attrs.Factory(Header)
    host: VirtualHost = attrs.Factory(lambda self: VirtualHost(self.engine), takes_self=True)
    _begun: bool = False
    _judges: dict[str, Judge] = attrs.Factory(dict)

    def run(self, lines: Lines) -> Iterator[StepResult]:
        """Play each line. Raises `TraceError`."""
        played = None
        for line, item in lines:
            with located(self.name, line):
                played = self.begin(item) if isinstance(item, Header) else self.play(line, item)
            if played:
                yield played
        if not played:
            raise TraceError(self.name, None, "it has no steps")

    def begin(self, header: Header) -> StepResult | None:
        self.header = header
        self._configure(header)
        self.properties |= header.properties
        if header.start is not None:
            if self.properties:
                raise TurnchartError("properties need a whole history, and this trace begins part-way, at its `start`")
            origin = Checkpoint.from_dict(header.start)
            self.host.utc, self.has_clock, self._begun = from_micros(origin.at), True, True
            self.host.load(header.subject, origin)
        return None

    def play(self, line: int, step: TraceStep) -> StepResult:
        host, subject = self.host, check_name("subject", step.subject or self.header.subject)
        before = host.copy_of(subject) if self.keeps_before else None
        self._configure(step)
        at = step_time(step.at, host.utc if self.has_clock else None, host.zone)
        if step.before_upgrade:
            return StepResult(line, step, subject, [], [], [], host, at, before)
        if step.machine is None and (step.event or step.timer or step.key):
            raise TurnchartError("the step needs a machine")
        if (step.event and step.timer) or (step.event is None and (step.data or step.id)):
            raise TurnchartError("a step has an event, with its data and id, or a timer, or neither")
        key = host.engine.registry.check_key(step.machine, step.key) if step.machine else ""
        request = self._request(step, subject, key) if step.event is not None else None

        host.outcomes.clear()
        self._move_clock(at, step, request)
        result = self._act(step, subject, key, request)
        outcomes = list(host.outcomes)
        results = [result] if result else [each.result for each in outcomes]

        view = host.view(subject)
        found = [("timer", step.timer, "not due")] if step.timer and not result else []
        found += differences(step.expect, results, view, view.instance(step.machine, key) if step.machine else None)
        refusal = " ".join(filter(None, (result.rule, result.reason))) if result and not result.accepted else None
        mismatches = [Mismatch(self.name, line, *each, refusal) for each in found]
        undeclared = (each for outcome in outcomes for part in outcome.steps for each in part.undeclared())
        mismatches += [Mismatch(self.name, line, UNDECLARED, None, each) for each in dict.fromkeys(undeclared)]
        mismatches += self._broken(line, outcomes) if self.properties else []
        return StepResult(line, step, subject, outcomes, results, mismatches, host, host.utc, before)

    def _move_clock(self, at: datetime, step: TraceStep, request: Request | None) -> None:
        if self._begun and not self._is_late(step):
            # A host that sends a timer's event leaves that moment's timers to the send.
            self.host.run_until(at - _INSTANT if request and info_of(request.event).source == "timer" else at)
        self.host.utc = max(self.host.utc, at) if self._begun else at
        self._begun = self.has_clock = True

    def _is_late(self, step: TraceStep) -> bool:
        return step.down or self.header.timers == "recorded"

    def _act(self, step: TraceStep, subject: str, key: str, request: Request | None) -> Result | None:
        """Send the step's event or fire its timer, and return that result. With neither, fire what is overdue."""
        host = self.host
        if request:
            result = host.send(request)
            host.utc = request.event.to if isinstance(request.event, Rewind) else host.utc
            return result
        if step.machine and step.timer:
            return self._fire(subject, step.machine, key, step.timer, step.writing)
        if self._is_late(step):
            host.runtime.tick_subject(subject, host.utc)
        return None

    def _fire(self, subject: str, machine: str, key: str, timer: str, writing: bool) -> Result | None:
        """Fire one timer, as a log recorded it. Returns None if it is not due."""
        with self.host.runtime.store.writing() as transaction:
            session = self.host.engine.session(transaction, subject, self.host.utc)
            instance, timer = session.instance(machine, key), session.registry[machine].event_name(timer)
            if timer not in instance.timers or instance.timers[timer] > session.at:
                return None
            result = session.fire(instance, timer, writing=writing)
            session.save()
        self.host.outcomes += session.outcomes
        return result

    def _broken(self, line: int, outcomes: list[Outcome]) -> Iterator[Mismatch]:
        for subject in self.host.runtime.store.subjects():
            if subject not in self._judges:
                self._judges[subject] = Judge(Checklist(self.engine.registry))
            own = [each for each in outcomes if each.entry.subject == subject]
            for breach in self._judges[subject].watch(own, self.host.utc, self.host.engine.settings):
                yield Mismatch(self.name, line, PROPERTY, str(breach), breach.seen)

    def _configure(self, item: Header | TraceStep) -> None:
        """Apply a line's settings. Its policy takes the place of any earlier line's."""
        if item.timezone is not None or item.policy is not None:
            base = self.host.engine if item.policy is None else self.engine
            self.host.restart(configured(base, item.timezone or self.host.engine.settings.timezone, item.policy))

    def _request(self, step: TraceStep, subject: str, key: str) -> Request:
        assert step.machine is not None
        event = self.engine.registry.event(step.machine, step.event, step.data, zone=self.host.zone)
        id = None if step.id is None else check_name("id", step.id)
        if step.behind < 0:
            raise TurnchartError("behind counts log entries, so it cannot be negative")
        written = None if step.written is None else read_moment(step.written, self.host.zone, "written")
        how: dict[str, Any] = {"opens_turn": step.turn, "written": written, "message_seq": -step.behind}
        flags = {name: getattr(step, name) for name in _FLAGS}
        return Request(subject, step.machine, key, event, id, **how, **flags)
