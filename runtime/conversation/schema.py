"""An attrs event as the JSON Schema that a model fills in."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from enum import Enum
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs

Schema = dict[str, Any]

_SCALARS: dict[Any, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}
_ANY = ("string", "number", "boolean")


def schema_of(kind: type, within: tuple[type, ...] = (), *, for_model: bool = True) -> Schema:
    """Describe a class. For a model, a field that it never gives is left out, and one that it must is required."""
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
    container: Any = origin or kind if isinstance(origin or kind, type) else object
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


def strict(schema: Schema) -> Schema:
    """Return a schema in the form that providers can enforce: no optional field, and no free-form object.

    What could be left out may be null, and a mapping is a list of pairs. `from_strict` reads such an answer.
    """
    about = {"description": schema["description"]} if "description" in schema else {}
    if "anyOf" in schema:
        return {"anyOf": [strict(each) for each in schema["anyOf"]]} | about
    if "properties" in schema:
        required = schema.get("required", ())
        fields = {n: strict(each) if n in required else _or_null(each) for n, each in schema["properties"].items()}
        return closed_object(fields) | about
    if schema.get("type") == "object":
        value = schema.get("additionalProperties")
        pair = closed_object({"key": {"type": "string"}, "value": strict(value if isinstance(value, dict) else {})})
        return {"type": "array", "items": pair} | about
    if schema.get("type") == "array":
        return schema | {"items": strict(schema.get("items", {}))}
    if "enum" in schema and "type" not in schema:
        return {"anyOf": [_one_of([each]) if each is not None else {"type": "null"} for each in schema["enum"]]} | about
    return schema if "type" in schema else {"anyOf": [{"type": each} for each in _ANY]} | about


def from_strict(value: Any, schema: Schema) -> Any:
    """Return a value as `schema` describes it, even if given in strict form. One that fits neither is kept."""
    for each in schema.get("anyOf", ()):
        value = from_strict(value, each)
    if "properties" in schema and isinstance(value, Mapping):
        # Models write null for what they mean to leave out.
        return {n: from_strict(each, schema["properties"].get(n, {})) for n, each in value.items() if each is not None}
    if schema.get("type") == "object" and "properties" not in schema:
        inner = schema.get("additionalProperties")
        if isinstance(value, list) and all(map(_is_pair, value)):
            value = {each["key"]: each["value"] for each in value}
        if isinstance(value, Mapping) and isinstance(inner, dict):
            return {key: from_strict(each, inner) for key, each in value.items()}
    if schema.get("type") == "array" and isinstance(value, list):
        return [from_strict(each, schema.get("items", {})) for each in value]
    return value


def closed_object(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(properties), "required": [*properties], "additionalProperties": False}


def _or_null(schema: Schema) -> Schema:
    inner = dict(strict(schema))
    about = {"description": inner.pop("description")} if "description" in inner else {}
    return {"anyOf": [*inner.get("anyOf", [inner]), {"type": "null"}]} | about


def _is_pair(item: object) -> bool:
    return isinstance(item, Mapping) and item.keys() == {"key", "value"} and isinstance(item["key"], str)
