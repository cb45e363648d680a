"""Sample events, made from their fields' types, for a chart that declares no search."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs

from turnchart.machines.core.codec import read_event
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import Search, Send
from turnchart.machines.core.questions import Report
from turnchart.machines.errors import InvalidEvent

PROFILE = ("messages", "wrote_at", "marks")
_SCALARS: dict[Any, list[Any]] = {
    bool: [True, False],
    int: [1, 0, 1000],
    float: [1.0, 0.0, 1000.0],
    str: ["sample"],
    datetime: ["2026-03-03T10:00+08:00"],
    date: ["2026-03-03"],
}


def sample_search(outline: Outline) -> Search:
    events = [
        Send(name, data)
        for name, kind in outline.events.items()
        if outline.info(name).sendable
        for data in _payloads(kind)
        if _fits(kind, data)
    ]
    return Search("sample events", events, waits=["25h"], calendar="week", profile=PROFILE, downtime=True, steps=8000)


def _payloads(kind: type) -> Iterator[dict[str, Any]]:
    """The required fields alone, and then each other value of one field at a time."""
    fields = attrs.fields(attrs.resolve_types(kind))
    least = {each.name: _values(each.type)[0] for each in fields if each.default is attrs.NOTHING}
    yield least
    for each in () if issubclass(kind, Report) else fields:
        given = least.get(each.name, each.default)
        yield from (least | {each.name: value} for value in _values(each.type) if value != given)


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
        return [next(_payloads(kind))]
    return _SCALARS.get(kind, ["sample"])


def _fits(kind: type, data: dict[str, Any]) -> bool:
    try:
        read_event(kind, data, label="sample", zone=UTC)
    except InvalidEvent:
        return False
    return True
