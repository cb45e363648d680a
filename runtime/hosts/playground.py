"""Stepping through charts by hand, on a virtual clock. Nothing is stored, and no file effect is performed."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from turnchart.machines.core.codec import read_json
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.times import check_moment, read_duration, read_moment
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.conversation.schema import Schema, schema_of
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.traces.export import step_of
from turnchart.runtime.testing.traces.format import FORMAT
from turnchart.runtime.testing.traces.simulation import Simulation

SUBJECT = "player"


class Playground:
    def __init__(self, engine: Engine, start: datetime, machine: str, key: str | None = None) -> None:
        self.simulation = Simulation(engine, start)
        self.outcomes: list[Outcome] = []
        self._earlier: list[tuple[Simulation, int]] = []
        self.use(machine, key)

    @property
    def view(self) -> Subject:
        return self.simulation.view(SUBJECT)

    @property
    def instance(self) -> Instance:
        return self.view.instance(self.outline.name, self.key)

    def use(self, machine: str, key: str | None = None) -> None:
        self.outline, self.key = self._address(machine, key)

    def send(self, line: str) -> list[Outcome]:
        """`[MACHINE] EVENT`, then a JSON object, or `field=value` pairs, or the value of its first field."""
        outline, key = self.outline, self.key
        event, _, rest = line.partition(" ")
        if event not in outline.events and event in self.simulation.engine.registry:
            outline, key = self._address(event, key if event == outline.name else None)
            event, _, rest = rest.strip().partition(" ")
        kind = outline.events.get(event)
        data = _fields(rest.strip(), schema_of(kind, for_model=False)) if kind else {}
        typed = self.simulation.engine.registry.event(outline.name, event, data, zone=self.view.zone)
        trial = self.simulation.fork()
        return self._keep(trial, trial.send(Request(SUBJECT, outline.name, key, typed)).outcomes)

    def move(self, to: str) -> list[Outcome]:
        """To `+DURATION`, an ISO time, or `next`: the next timer."""
        trial = self.simulation.fork()
        try:
            if to == "next":
                moment = trial.next_timer()
            elif to.startswith("+"):
                moment = check_moment(trial.now + read_duration(to[1:]))
            else:
                moment = read_moment(to, self.view.zone)
        except (ValueError, OverflowError) as error:
            raise InvalidEvent(str(error)) from None
        if moment is None or moment < trial.now:
            raise InvalidEvent(
                "no timer is set" if moment is None else "the clock only moves forward; `undo` goes back"
            )
        return self._keep(trial, trial.advance(moment))

    def undo(self) -> None:
        if not self._earlier:
            raise InvalidEvent("there is nothing to undo")
        self.simulation, count = self._earlier.pop()
        del self.outcomes[count:]

    def events(self) -> Iterator[tuple[str, bool, str]]:
        """Each event that can be sent, with its fields; whether it applies; and its meaning, or else why not."""
        view = self.view
        for name, kind in self.outline.sendable.items():
            schema, refusal = schema_of(kind, for_model=False), view.refusal(self.outline.name, kind, self.key)
            fields = (field + "?" * (field not in schema["required"]) for field in schema["properties"])
            meaning = " ".join(view.policy.fill(kind.__doc__ or "").split())
            why_not = refusal and " ".join(filter(None, (refusal.rule, refusal.reason)))
            yield " ".join([name, *fields]), refusal is None, why_not or meaning

    def trace(self) -> Iterator[dict[str, Any]]:
        settings = self.simulation.engine.settings
        header = {"trace": FORMAT, "title": f"Played {self.outline.name}", "timezone": settings.timezone}
        yield header | {"policy": settings.policy.overrides(), "timers": "recorded"}
        yield from (step_of(each.entry, settings.timezone) for each in self.outcomes)

    def _address(self, machine: str, key: str | None) -> tuple[Outline, str]:
        registry = self.simulation.engine.registry
        return registry[machine], registry.check_key(machine, key or ("1" if registry[machine].chart.keyed else None))

    def _keep(self, trial: Simulation, outcomes: list[Outcome]) -> list[Outcome]:
        self._earlier.append((self.simulation, len(self.outcomes)))
        self.simulation = trial
        self.outcomes += outcomes
        return outcomes


def _fields(text: str, schema: Schema) -> Any:
    properties = schema["properties"]
    if not text or text.startswith("{"):
        return read_json(text or "{}", label="the data")
    if not text.partition("=")[0].isidentifier() or "=" not in text:
        if not properties:
            raise InvalidEvent("this event takes no fields")
        pairs = [(next(iter(properties)), text)]
    else:
        try:
            pairs = [word.partition("=")[::2] for word in shlex.split(text)]
        except ValueError as error:
            raise InvalidEvent(f"cannot read the fields: {error}") from None
    return {name: _value(value, properties.get(name, {})) for name, value in pairs}


def _value(text: str, schema: Schema) -> Any:
    if schema.get("type") != "string":
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return [item.strip() for item in text.split(",")] if schema.get("type") == "array" else text
