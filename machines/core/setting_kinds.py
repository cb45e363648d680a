"""The kinds of value that a setting can have. Each reads what a person typed, or raises ValueError."""

import re
from collections.abc import Callable, Mapping
from datetime import time, timedelta
from typing import Any

import attrs

from turnchart.machines.core.times import read_duration, show_duration
from turnchart.machines.errors import InvalidSetting


def setting(read: Callable[[Any], Any], default: Any, rule: str | None = None) -> Any:
    """Declare a field of a policy, with the rule whose number it is."""

    def convert(value: Any, field: Any) -> Any:
        try:
            return read(value)
        except ValueError as error:
            raise InvalidSetting(f"policy setting {field.name!r}: {error}") from None

    converter = attrs.Converter(convert, takes_field=True)
    return attrs.field(default=default, converter=converter, metadata={"rule": rule})


def as_typed(value: Any) -> Any:
    """Return a setting's value, as a TOML or JSON file would give it."""
    if isinstance(value, timedelta):
        return show_duration(value)
    if isinstance(value, time):
        return value.isoformat("minutes")
    return list(value) if isinstance(value, tuple) else value


def language_tag(value: Any) -> str:
    """Return a BCP 47 tag in its usual spelling: pt_br gives pt-BR."""
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*", value):
        raise ValueError(f'unknown locale {value!r:.60}: expected a language tag such as "es" or "pt-BR"')
    language, *parts = re.split("[-_]", value.lower())
    return "-".join([language, *({2: part.upper(), 4: part.title()}.get(len(part), part) for part in parts)])


def duration(value: Any) -> timedelta:
    if isinstance(value, str):
        return read_duration(value) if value.strip() != "0" else timedelta(0)
    if isinstance(value, timedelta) and timedelta(0) <= value <= timedelta(days=36500):
        return value
    if value == 0 and value is not False:
        return timedelta(0)
    raise ValueError(f'expected a duration with its unit, such as "30m", "12h" or "3d", got {value!r}')


def period(value: Any) -> timedelta:
    if (length := duration(value)) < timedelta(minutes=1):
        raise ValueError("expected a minute or more")
    return length


def time_of_day(value: Any) -> time:
    try:
        wall = value if isinstance(value, time) else time.fromisoformat(value.strip().zfill(5))
    except (AttributeError, ValueError):
        raise ValueError(f'expected a time of day such as "21:30", got {value!r}') from None
    if wall.tzinfo or wall.second or wall.microsecond:
        raise ValueError('expected local hours and minutes alone, such as "21:30"')
    return wall


def count(value: Any) -> int:
    if type(value) is not int or not 1 <= value <= 10_000:
        raise ValueError(f"expected a whole number from 1 to 10000, got {value!r}")
    return value


def factor(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 100:
        raise ValueError(f"expected a number from 0 to 100, got {value!r}")
    return float(value)


def table(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("expected a table")
    return dict(value)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested tables as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat.update(flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value})
    return flat
