"""Every event that a model may send, as a tool. Which of them apply now is decided in offer.py."""

import hashlib
import pickle
import re
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from functools import cached_property, lru_cache
from typing import Any, Protocol

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.codec import read_event
from turnchart.machines.core.events import EventInfo, info_of
from turnchart.machines.core.outline import Outline
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.conversation.schema import Schema, from_strict, schema_of
from turnchart.runtime.engine.registry import Registry

_LONGEST_NAME = 64


@attrs.frozen
class Tool:
    name: str
    outline: Outline
    kind: type
    parameters: Schema = attrs.field(eq=False)
    shared: bool = False
    """Whether it is one tool for all the charts that accept its event."""

    @cached_property
    def machine(self) -> str:
        return self.outline.name

    @cached_property
    def info(self) -> EventInfo:
        return info_of(self.kind)

    @cached_property
    def key_field(self) -> str | None:
        """The argument that picks an instance, for a chart that has many."""
        if not self.outline.chart.keyed:
            return None
        return "instance_key" if "key" in attrs.fields_dict(self.kind) else "key"

    @cached_property
    def _pickled(self) -> bytes:
        """A host may edit the schemas that it is given, and unpickling is the quickest deep copy."""
        return pickle.dumps(self.parameters)

    def describe(self, policy: BasePolicy, keys: Sequence[str] = (), default: str | None = None) -> Schema:
        """Return its schema. With `keys`, the call must be about one of them. A `default` need not be named."""
        parameters = pickle.loads(self._pickled)
        if self.key_field and list(keys) != [default]:
            usual = " Leave it out for the one in hand." if default is not None else ""
            about = {"type": "string", "description": f"Which {self.machine} it concerns.{usual}"}
            parameters["properties"][self.key_field] = about | ({"enum": list(keys)} if keys else {})
            if default is None:
                parameters["required"].append(self.key_field)
        description = " ".join(policy.fill(self.kind.__doc__ or self.info.name, self.machine).split())
        return {"name": self.name, "description": description, "parameters": parameters}

    def read(self, arguments: Mapping[str, Any], zone: tzinfo) -> tuple[Any, Any]:
        """Return the key that a call names, if any, and its event. Raises `InvalidEvent`."""
        given = from_strict(arguments, self.parameters)
        key = given.pop(self.key_field, None) if self.key_field else None
        for field in attrs.fields(self.kind):
            if field.metadata.get("model") == "never" and field.name in given:
                raise InvalidEvent(f"{self.name}: field {field.name!r} is not yours to give; leave it out")
        event: Any = read_event(self.kind, given, label=self.name, zone=zone)
        if missing := next((name for name in self.parameters["required"] if name not in arguments), None):
            choices = self.parameters["properties"][missing].get("enum")
            raise InvalidEvent(
                f"{self.name}: field {missing!r} is required" + (f": one of {choices}" if choices else "")
            )
        return key, event


def parts_of(registry: Registry) -> list[Any]:
    """Return the packs' subclasses of `TurnPart`, without those whose chart is not loaded."""
    return [part for part in registry.parts("turn") if part.chart is None or registry.has(part.chart)]


@lru_cache(32)
def tools_of(registry: Registry) -> dict[str, Tool]:
    """Return the tools by name: `machine_event`, or the event's alone if it concerns the subject or is shared."""
    parts, tools = parts_of(registry), dict[str, Tool]()
    for outline in (*registry, registry.subject_chart):
        for event, kind in () if any(outline.name in part.toolless for part in parts) else outline.events.items():
            shared = any(kind in part.shared_events for part in parts)
            # Of the charts that share one, that which has just counted the message is known to be undamaged.
            is_best = not shared or outline.chart.message_event or not (outline.chart.keyed or event in tools)
            if info_of(kind).model and info_of(kind).sendable and is_best:
                name = event if shared or outline is registry.subject_chart else _name(outline.name, event, tools)
                tools[name] = Tool(name, outline, kind, schema_of(kind), shared)
    return tools


def tool_named(registry: Registry, name: object) -> Tool | None:
    """Find a tool. A renamed event's tool still answers to its old name."""
    tools = tools_of(registry)
    if isinstance(name, str) and name in tools:
        return tools[name]
    renamed = ((each.name, *names) for each in registry for names in each.renamed_events.items())
    return next((tools.get(f"{machine}_{new}") for machine, old, new in renamed if name == f"{machine}_{old}"), None)


def _name(machine: str, event: str, taken: Mapping[str, Tool]) -> str:
    """Name a tool. Providers allow 64 ASCII letters, digits, dashes and underscores."""
    name = f"{machine}_{event}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "", name)
    if safe == name and len(name) <= _LONGEST_NAME and name not in taken:
        return name
    return f"{safe[: _LONGEST_NAME - 7]}_{hashlib.sha256(f'{machine} {event}'.encode()).hexdigest()[:6]}"


class _HasTools(Protocol):
    @property
    def tools(self) -> list[Schema]: ...


class ProviderTools:
    """Gives a turn's `tools` in the shape that each provider takes."""

    @property
    def openai_tools(self: _HasTools) -> list[Schema]:
        return [{"type": "function", "function": tool} for tool in self.tools]

    @property
    def anthropic_tools(self: _HasTools) -> list[Schema]:
        return [{"input_schema" if k == "parameters" else k: v for k, v in tool.items()} for tool in self.tools]
