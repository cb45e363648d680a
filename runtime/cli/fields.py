"""Reads an event's fields as a person types them in `turnchart play`."""

import json
import shlex
from contextlib import suppress
from typing import Any

from turnchart.machines.core.codec import read_json
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.conversation.schema import Schema


def read_fields(text: str, schema: Schema) -> Any:
    """Read a JSON object, or `field=value` pairs, or the value of the first field."""
    properties = schema["properties"]
    if not text or text.startswith("{"):
        return read_json(text or "{}", label="the data")
    if not text.partition("=")[0].isidentifier() or "=" not in text:
        if not properties:
            raise InvalidEvent("this event takes no fields")
        return {name: _value(text, properties[name]) for name in list(properties)[:1]}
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
