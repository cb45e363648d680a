"""Effects are plain data: a chart says what should happen, and the host or the outbox makes it so."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform

import attrs

from turnchart.machines.core.codec import from_plain, to_full, to_plain
from turnchart.machines.errors import InvalidChart, SnapshotError, unknown

Channel = Literal["message", "file", "task", "upkeep", "handoff", "reply"]
"""The outbox's lanes. An effect may ask for one of the first four.

Upkeep is for a connector's `work`, and never reaches the host. A reply is a message that the user waits for.
"""
E = TypeVar("E", bound="Effect")

_QUEUES = ("message", "file", "task", "upkeep")
_QUALIFIERS = ("intent", "to", "status")
_TYPES: dict[str, type["Effect"]] = {}


@attrs.frozen
class Effect:
    type: ClassVar[str]
    queue: ClassVar[Channel | None] = None
    routine: ClassVar[bool] = False
    """Whether it follows nearly every event, so that traces and reports leave it out."""

    @property
    def channel(self) -> Channel | None:
        """The outbox's lane for it, or None if it only comes back in the result."""
        return self.queue

    @property
    def label(self) -> str:
        """How traces and diagrams name it: `type`, or `type:intent`, `type:to` or `type:status`."""
        return label_of({name: getattr(self, name, None) for name in ("type", *_QUALIFIERS)})

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type, **to_full(self)}

    @classmethod
    def _read(cls, fields: dict[str, Any]) -> "Effect":
        return from_plain(fields, cls)


@dataclass_transform(frozen_default=True, field_specifiers=(attrs.field,))
def effect(name: str, *, queue: Channel | None = None) -> Callable[[type[E]], type[E]]:
    """Declare a kind of effect. With `queue`, it also goes to that lane of the outbox."""
    if queue not in (None, *_QUEUES):
        raise InvalidChart(f"the effect {name!r}: {unknown('queue', queue, _QUEUES)}")

    def decorate(cls: type[E]) -> type[E]:
        made = attrs.frozen(cls)
        made.type, made.queue = name, queue
        _TYPES[name] = made
        return made

    return decorate


def label_of(plain: Mapping[str, Any]) -> str:
    """Return the label of an effect that is in `to_dict` form."""
    qualifier = next(filter(None, map(plain.get, _QUALIFIERS)), None)
    return f"{plain['type']}:{qualifier}" if qualifier else str(plain["type"])


def queue_of(label: str) -> Channel | None:
    """Return the lane of an effect, from its label."""
    return _TYPES.get(label.partition(":")[0], Effect).queue


def labels_of(effects: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the labels that a trace lists for effects in `to_dict` form."""
    return [label_of(each) for each in effects if not _TYPES.get(each["type"], Effect).routine]


def read_effect(plain: Mapping[str, Any]) -> Effect:
    """Rebuild an effect from what `Effect.to_dict` made."""
    fields = dict(plain)
    if (name := fields.pop("type")) not in _TYPES:
        raise SnapshotError(f"a stored effect has the type {name!r}, which no loaded chart declares")
    return _TYPES[name]._read(fields)


@attrs.frozen
class Receipt:
    """The event to send once a message, and those before it in its result, have really gone out."""

    machine: str
    key: str
    event: str
    data: dict[str, Any] = attrs.field(factory=dict, hash=False)


@effect("say")
class Say(Effect):
    intent: str
    text: str
    brief: str = ""
    verbatim: bool = False
    options: list[str] = attrs.field(factory=list)
    proactive: bool = False
    receipt: Receipt | None = None
    details: dict[str, Any] = attrs.field(factory=dict)
    """What the text was made from. Each reads as a field of its own."""

    @property
    def channel(self) -> Channel | None:
        return "message" if self.proactive else None

    def __getattr__(self, name: str) -> Any:
        if name != "details" and name in self.details:
            return self.details[name]
        raise AttributeError(name)

    def to_dict(self) -> dict[str, Any]:
        plain = {
            "type": "say",
            "intent": self.intent,
            "text": self.text,
            "brief": self.brief,
            "verbatim": self.verbatim,
            "options": list(self.options),
            "proactive": self.proactive,
        }
        if self.receipt:
            plain["receipt"] = to_plain(self.receipt)
        return plain | {name: to_full(value) for name, value in self.details.items() if name not in plain}

    @classmethod
    def _read(cls, fields: dict[str, Any]) -> Effect:
        own = {name: fields.pop(name) for name in attrs.fields_dict(Say) if name in fields}
        return from_plain(own | {"details": fields}, cls)


OPERATOR = "operator"
"""Whom a handoff goes to when a person must look into something, while the agent carries on as it was."""


@effect("handoff")
class Handoff(Effect):
    to: str
    themes: list[str] = attrs.field(factory=list)


@effect("remember", queue="file")
class Remember(Effect):
    section: str
    text: str
