"""Reads a JSON file that a person wrote into an attrs class, through cattrs. An error names the key and its line."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, time
from json import JSONDecoder
from typing import Any, Literal, NewType, TypeVar, get_args, get_origin
from zoneinfo import ZoneInfo

import attrs
import cattrs

from turnchart.machines.core.setting_kinds import time_of_day
from turnchart.machines.core.times import read_moment, zone_named
from turnchart.machines.errors import unknown
from turnchart.store.archive.jsonfile import read_json
from turnchart.store.workspace.textfile import TextFile

T = TypeVar("T")
Share = NewType("Share", float)
"""A number from 0 to 1."""


def read_as(kind: type[T], file: TextFile) -> T:
    """Read the file as a `kind`. Unknown keys are ignored, and one that is null or empty has its default."""
    given = read_json(file, object_hook=lambda each: {k: v for k, v in each.items() if v not in (None, "", [], {})})
    try:
        return converter.structure(given, kind)
    except (cattrs.BaseValidationError, ValueError) as error:
        cause, _, path = cattrs.transform_error(error, "", lambda inner, _: str(inner))[0].rpartition(" @ ")
        raise file.error(f"{path[1:]}: {cause}" if path else cause, _line_of(path, file.text)) from None


def _line_of(path: str, text: str) -> int | None:
    """Find the index of the line that a path such as `.schedules[1].cron` leads to, as far as it can be followed."""
    position = 0
    with suppress(ValueError):
        for key, index in re.findall(r"([^\W\d][\w-]*)|\[(\d+)\]", path):
            position = text.index(f'"{key}"', position) if key else position
            for _ in range(int(index or 0)):
                position = JSONDecoder().raw_decode(text, text.index("{", position))[1]
    return text.count("\n", 0, position) if path else None


def _expect(holds: object, what: str, value: object) -> None:
    if not holds:
        raise ValueError(f"expected {what}, got {value!r:.40}")


def _text(value: Any, _kind: Any = str) -> str:
    _expect(type(value) in (str, int) and not re.search("[\ud800-\udfff]", str(value)), "text", value)
    return str(value).strip()


def _flag(value: Any, _kind: Any) -> bool:
    _expect((word := str(value).strip().lower()) in ("true", "false", "1", "0"), "true or false", value)
    return word in ("true", "1")


def _number(value: Any, kind: Any) -> float:
    most = 1 if kind is Share else 1_000_000
    is_number = re.fullmatch(r"\s*\d*\.?\d+(e-?\d+)?\s*", str(value))
    _expect(is_number and float(str(value)) <= most, f"a number from 0 to {most}", value)
    _expect(kind is not int or float(value).is_integer(), "a whole number", value)
    return int(float(value)) if kind is int else float(value)


def _choice(value: Any, kind: Any) -> Any:
    if chosen := {choice.lower(): choice for choice in get_args(kind)}.get(_text(value).lower()):
        return chosen
    raise ValueError(unknown("value", value, get_args(kind)))


def _time_of_day(value: Any, _kind: Any) -> time:
    return time_of_day(unicodedata.normalize("NFKC", _text(value)).replace("24:00", "00:00"))


def _moment(value: Any, _kind: Any) -> datetime:
    """Check an ISO time. One without an offset stays naive, as only the caller knows its zone."""
    read_moment(value, UTC, "the time")
    return datetime.fromisoformat(value.strip())


def _container(kind: Any) -> Any:
    """Make the hook for a list, a dict or an attrs class. cattrs would take any text for one of those."""
    structure, shape = _containers[get_origin(kind)](kind, converter), get_origin(kind) or dict

    def checked(value: Any, _kind: Any) -> Any:
        value = [value] if shape is list and isinstance(value, str) else value
        _expect(isinstance(value, shape), "a list, in [ ]" if shape is list else "an object, in { }", value)
        return structure(value, kind)

    return checked


_containers: dict[Any, Any] = {
    list: cattrs.cols.list_structure_factory,
    dict: cattrs.cols.mapping_structure_factory,
    None: cattrs.gen.make_dict_structure_fn,
}
_HOOKS: dict[Any, Any] = {
    str: _text,
    bool: _flag,
    int: _number,
    float: _number,
    Share: _number,
    time: _time_of_day,
    datetime: _moment,
    ZoneInfo: lambda value, _: zone_named(_text(value)),
}
converter = cattrs.Converter()
converter.register_structure_hook_factory(
    lambda kind: attrs.has(kind) or get_origin(kind) in set(_containers) - {None}, _container
)
converter.register_structure_hook_func(lambda kind: get_origin(kind) is Literal, _choice)  # type: ignore[comparison-overlap]
for _kind, _hook in _HOOKS.items():
    converter.register_structure_hook(_kind, _hook)
