"""The simulator keeps nothing. The page holds a trace; each move replays it and adds steps to it.

So undoing is dropping steps, saving is writing them out, and a conversation can be tried again under other numbers.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import attrs

from turnchart.machines.core.codec import read_object
from turnchart.machines.core.effects import Say
from turnchart.machines.core.times import read_duration, read_moment, zone_named
from turnchart.machines.errors import ChartError, TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.studio.frames import Reel
from turnchart.runtime.traces.expect import listed
from turnchart.runtime.traces.format import Header, TraceError, TraceStep
from turnchart.runtime.traces.replay import Played, replay

LONGEST_JUMP = timedelta(days=732)


@attrs.frozen
class Move:
    """An event to send, or else where to move the clock."""

    machine: str | None = None
    key: str | None = None
    event: str | None = None
    data: dict[str, Any] | None = None
    clock: str | None = None
    """An ISO time, a duration after "+", or "next" for the next timer."""


@attrs.frozen
class Sketch:
    """What the page sends."""

    header: dict[str, Any]
    steps: list[dict[str, Any]]
    """The first only sets the clock."""
    move: Move | None = None
    keys: dict[str, str] = attrs.Factory(dict)
    """For each keyed chart, the instance whose events to offer."""
    confirm: bool = True
    """Whether to act as a host that confirms each delivery at once."""


def simulate(sketch: Sketch, engine: Engine) -> dict[str, Any]:
    """The trace with the move's steps added, its frames, and what can happen next."""
    run = _Run(read_object(Header, sketch.header, label="settings"), engine)
    for step in sketch.steps:
        run.play(step)
    if not run.steps:
        raise TurnchartError("a simulation needs a first step that sets the clock")
    if (move := sketch.move) and move.clock is not None:
        run.move_clock(move.clock, sketch.confirm)
    elif move:
        fields = {"machine": move.machine, "key": move.key, "event": move.event, "data": move.data}
        run.add({name: value for name, value in fields.items() if value}, sketch.confirm)
    view = run.last.simulation.view(run.last.subject)
    offers = {outline.name: _offers(view, outline.name, sketch.keys) for outline in engine.registry}
    return {"steps": run.steps, "offers": offers} | run.reel.to_dict()


class _Run:
    last: Played

    def __init__(self, header: Header, engine: Engine) -> None:
        self.steps: list[dict[str, Any]] = []
        self.reel = Reel()
        self._next: list[Header | TraceStep] = [header]
        self._playing = replay(self._feed(), engine, "simulation")

    def _feed(self) -> Iterator[tuple[int, Header | TraceStep]]:
        while True:
            yield len(self.steps) + 2, self._next.pop(0)

    def play(self, step: dict[str, Any]) -> Played:
        """Run a step, and have it expect whatever happened."""
        step = {name: value for name, value in step.items() if name != "expect"}
        self._next.append(read_object(TraceStep, step, label="step"))
        try:
            self.last = next(self._playing)
        except TraceError as error:
            # The line's number would mean nothing to someone who is filling in a form.
            raise TurnchartError(str(error.__cause__ or error)) from error
        expect = _expectation(self.last)
        self.steps.append(step | {"expect": expect} if expect else step)
        self.reel.add(self.last)
        return self.last

    def add(self, step: dict[str, Any], confirm: bool) -> None:
        outcomes = self.play(step).outcomes
        says = [effect for each in outcomes for effect in each.result.effects if isinstance(effect, Say)]
        for receipt in dict.fromkeys(say.receipt for say in says if confirm):
            if receipt:
                key = {"key": receipt.key} if receipt.key else {}
                self.play({"machine": receipt.machine, **key, "event": receipt.event})

    def move_clock(self, where: str, confirm: bool) -> None:
        """Stop at each message that awaits a receipt, since a host confirms it then and not when the jump ends."""
        simulation = self.last.simulation
        to = self._destination(where.strip())
        while confirm and (pause := self._next_receipt(to)) and pause < to:
            self.add({"at": self._wall(pause)}, confirm)
        if simulation.now <= to:
            self.add({"at": self._wall(to)}, confirm)

    def _next_receipt(self, until: datetime) -> datetime | None:
        trial = self.last.simulation.fork()
        while (due := trial.next_timer()) and due <= until:
            effects = (effect for each in trial.advance(due) for effect in each.result.effects)
            if any(isinstance(effect, Say) and effect.receipt for effect in effects):
                return due
        return None

    def _destination(self, where: str) -> datetime:
        simulation = self.last.simulation
        if where == "next":
            if (due := simulation.next_timer()) is None:
                raise TurnchartError("no timer is set")
            return max(due, simulation.now)
        try:
            zone = simulation.view(self.last.subject).zone
            to = simulation.now + read_duration(where[1:]) if where[:1] == "+" else read_moment(where, zone, "clock")
        except ValueError as error:
            raise TurnchartError(f"clock: {error}") from None
        if to < simulation.now:
            raise TurnchartError("the clock only moves forward; undo to go back")
        if to - simulation.now > LONGEST_JUMP:
            raise TurnchartError("the clock moves two years at most in one jump")
        return to

    def _wall(self, moment: datetime) -> str:
        """As a person would type it, with its offset only where the wall time alone would mean another moment."""
        zone = zone_named(self.last.simulation.engine.settings.timezone)
        local = moment.astimezone(zone)
        text = local.replace(tzinfo=None).isoformat().removesuffix(":00")
        return text if read_moment(text, zone) == moment else local.isoformat()


def _expectation(played: Played) -> dict[str, Any]:
    effects = [effect.label for effect in listed([effect for each in played.results for effect in each.effects])]
    if played.step.event is None:
        return {"effects": effects} if played.outcomes else {}
    result = played.results[-1]
    rule = {"rule": result.rule} if result.rule else {}
    return {"accepted": result.accepted, "state": result.state, **rule, "effects": effects}


def _offers(view: Subject, machine: str, keys: dict[str, str]) -> dict[str, dict[str, Any] | None]:
    """For each event that can be sent, why it would be refused now, or None."""
    outline = view.registry[machine]
    key = keys.get(machine, "") if outline.chart.keyed else ""
    sendable = {name: kind for name, kind in outline.events.items() if outline.info(name).sendable}
    return {name: _refusal(view, machine, kind, key) for name, kind in sendable.items()}


def _refusal(view: Subject, machine: str, kind: type, key: str) -> dict[str, Any] | None:
    try:
        refusal = view.refusal(machine, kind, key)
    except ChartError as error:
        # One broken guard in a chart that is being written should not take the whole page with it.
        return {"rule": None, "reason": str(error)}
    return None if refusal is None else attrs.asdict(refusal)
