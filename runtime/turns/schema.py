"""An attrs event as the JSON Schema that a model fills in."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from enum import Enum
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs

Schema = dict[str, Any]

_SCALARS: dict[Any, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}


def schema_of(kind: type, within: tuple[type, ...] = (), *, for_model: bool = True) -> Schema:
    """For a model, a field that it never gives is left out, and one that it must give is required."""
    properties, required = {}, []
    for field in attrs.fields(attrs.resolve_types(kind)):
        duty = field.metadata.get("model") if for_model else None
        if duty == "never":
            continue
        properties[field.name] = _value(field.type, (*within, kind))
        if about := field.metadata.get("about"):
            properties[field.name]["description"] = about
        if field.default is attrs.NOTHING or duty == "must":
            required.append(field.name)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _value(kind: Any, within: tuple[type, ...]) -> Schema:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in _SCALARS:
        return {"type": _SCALARS[kind]}
    if origin in (Union, UnionType):
        # Null is not offered: leaving the field out says the same, and every provider understands that.
        choices = [_value(each, within) for each in arguments if each is not type(None)]
        return choices[0] if len(choices) == 1 else {"anyOf": choices}
    if origin is Literal:
        return _one_of(arguments)
    container = origin or kind
    if not isinstance(container, type):
        return {}
    if issubclass(container, Enum):
        return _one_of([member.value for member in container])
    if issubclass(container, date):
        # By name too, since under freezegun `datetime` is another class than the one in the annotation.
        timed = issubclass(container, datetime) or container.__name__ == "datetime"
        return {"type": "string", "format": "date-time" if timed else "date"}
    if attrs.has(container):
        return {"type": "object"} if container in within else schema_of(container, within)
    if issubclass(container, Mapping):
        return {"type": "object", "additionalProperties": _value(arguments[1], within) if arguments else True}
    if issubclass(container, Sequence | set | frozenset):
        alike = len(set(arguments) - {...}) == 1
        return {"type": "array", "items": _value(arguments[0], within) if alike else {}}
    return {}


def _one_of(values: Sequence[Any]) -> Schema:
    kinds = {_SCALARS.get(type(value)) for value in values}
    return ({"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {}) | {"enum": list(values)}
