"""Steps through charts by hand, on a virtual clock. Nothing is stored, and no file effect is performed."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from turnchart.machines.core.codec import read_json
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Outline
from turnchart.machines.errors import InvalidEvent, TurnchartError
from turnchart.runtime.conversation.schema import Schema, schema_of
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import VirtualHost
from turnchart.runtime.testing.traces.export import step_of
from turnchart.runtime.testing.traces.format import FORMAT

SUBJECT = "player"


class Playground:
    def __init__(self, engine: Engine, start: datetime, machine: str, key: str | None = None) -> None:
        self._engine, self._start = engine, start
        self._moves: list[Callable[[VirtualHost], object]] = []
        self._play_again()
        self.use(machine, key)

    @property
    def view(self) -> Subject:
        return self._host.view(SUBJECT)

    @property
    def instance(self) -> Instance:
        return self.view.instance(self.outline.name, self.key)

    def use(self, machine: str, key: str | None = None) -> None:
        self.outline, self.key = self._address(machine, key)

    def send(self, line: str) -> list[Outcome]:
        """Send `[MACHINE] EVENT`, then a JSON object, or `field=value` pairs, or the value of its first field."""
        outline, key = self.outline, self.key
        event, _, rest = line.partition(" ")
        if event not in outline.events and event in self._engine.registry:
            outline, key = self._address(event, key if event == outline.name else None)
            event, _, rest = rest.strip().partition(" ")
        kind = outline.events.get(event)
        data = _fields(rest.strip(), schema_of(kind, for_model=False)) if kind else {}
        typed = self._engine.registry.event(outline.name, event, data, zone=self.view.zone)
        return self._play(lambda host: host.send(Request(SUBJECT, outline.name, key, typed)))

    def move(self, to: str) -> list[Outcome]:
        """Move the clock by `+DURATION`, to an ISO time, or to the `next` timer."""
        moment = self._host.read_time(to, self.view.zone)
        return self._play(lambda host: host.run_until(moment))

    def undo(self) -> None:
        if not self._moves:
            raise InvalidEvent("there is nothing to undo")
        self._moves.pop()
        self._play_again()

    def events(self) -> Iterator[tuple[str, bool, str]]:
        """Yield each event that can be sent, with its fields, whether it applies, and its meaning or why not."""
        view = self.view
        for name, kind in self.outline.sendable.items():
            schema, refusal = schema_of(kind, for_model=False), view.refusal(self.outline.name, kind, self.key)
            fields = (field + "?" * (field not in schema["required"]) for field in schema["properties"])
            meaning = " ".join(view.policy.fill(kind.__doc__ or "").split())
            why_not = refusal and " ".join(filter(None, (refusal.rule, refusal.reason)))
            yield " ".join([name, *fields]), refusal is None, why_not or meaning

    def trace(self) -> Iterator[dict[str, Any]]:
        settings = self._engine.settings
        header = {"trace": FORMAT, "title": f"Played {self.outline.name}", "timezone": settings.timezone}
        yield header | {"policy": settings.policy.overrides(), "timers": "recorded"}
        yield from (step_of(each.entry, settings.timezone) for each in self._host.outcomes)

    def _address(self, machine: str, key: str | None) -> tuple[Outline, str]:
        registry = self._engine.registry
        return registry[machine], registry.check_key(machine, key or ("1" if registry[machine].chart.keyed else None))

    def _play(self, move: Callable[[VirtualHost], object]) -> list[Outcome]:
        """Make a move and return what it logged. One that fails is taken back whole."""
        count = len(self._host.outcomes)
        try:
            move(self._host)
        except TurnchartError:
            self._play_again()
            raise
        self._moves.append(move)
        return self._host.outcomes[count:]

    def _play_again(self) -> None:
        self._host = VirtualHost(self._engine, self._start)
        for move in self._moves:
            move(self._host)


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
