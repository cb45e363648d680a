"""Makes sample events from their fields' types, for a chart that declares no search."""

import math
from collections.abc import Iterator
from datetime import UTC, date, datetime
from enum import Enum
from random import Random
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs
from rstr.xeger import Xeger

from turnchart.machines.core.codec import read_event
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import Send
from turnchart.machines.core.questions import ReceiptEvent
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.testing.verification.limits import Limits

_SCALARS: dict[Any, list[Any]] = {
    bool: [True, False],
    int: [1, 0, 1000],
    float: [1.0, 0.0, 1000.0],
    datetime: ["2026-03-03T10:00+08:00"],
    date: ["2026-03-03"],
}


def sample_events(outline: Outline, limits: Limits, *, varied: bool = True) -> list[Send]:
    """List events for all that can be sent to a chart. Unless `varied`, there is one of each, and a filled form."""
    events = []
    forms = {form.name: form for node in outline.nodes.values() if (form := node.form)}
    for name, kind in outline.sendable.items():
        valid = {field: _valid(each) for field, each in forms[name].fields.items()} if name in forms else {}
        payloads = [valid, {}, *({each: valid[each]} for each in valid)] if valid else _payloads(kind, limits)
        events += [Send(name, data) for data in payloads if _fits(kind, data)][: None if varied else 1]
    return events


def _payloads(kind: type, limits: Limits) -> Iterator[dict[str, Any]]:
    """Yield the required fields alone, and then each other value of one field at a time."""
    fields = attrs.fields(attrs.resolve_types(kind))
    samples = {each.name: [*filter(None, [each.metadata.get("example")]), *_values(each.type)] for each in fields}
    least = {each.name: samples[each.name][0] for each in fields if each.default is attrs.NOTHING}
    yield least
    for each in () if issubclass(kind, ReceiptEvent) else fields:
        values = sorted(limits.counts[each.name] - {math.inf, *_SCALARS[int]})
        given = least.get(each.name, each.default)
        yield from (least | {each.name: value} for value in (*samples[each.name], *values) if value != given)


def _values(kind: Any) -> list[Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return list(arguments)
    if origin in (Union, UnionType):
        return [value for each in arguments if each is not NoneType for value in _values(each)]
    if origin is dict:
        return [{"sample": _values(arguments[1])[0]}]
    if origin is not None:
        return [_values(arguments[0])[:1] if arguments else []]
    if isinstance(kind, type) and issubclass(kind, Enum):
        return [each.value for each in kind]
    if isinstance(kind, type) and attrs.has(kind):
        return [next(_payloads(kind, Limits()))]
    return _SCALARS.get(kind, ["sample"])


def _valid(field: Any) -> Any:
    """Make a value that a form's field takes, if its declaration is enough to go by."""
    matching = [Xeger(Random(0)).xeger(field.pattern)] if field.pattern else []
    values = [
        field.example,
        *field.choices,
        *matching,
        field.minimum,
        field.maximum,
        *_values(field.kind),
    ]
    return field.kind(next(each for each in values if each is not None))


def _fits(kind: type, data: dict[str, Any]) -> bool:
    try:
        read_event(kind, data, label="sample", zone=UTC)
    except InvalidEvent:
        return False
    return True
