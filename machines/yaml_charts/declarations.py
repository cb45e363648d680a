"""The classes that a YAML chart declares: its settings, data, events, forms and migrations."""

import copy
import keyword
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any, Literal

import attrs

from turnchart.machines.core.events import about, host_event, user_event
from turnchart.machines.core.forms import Field, Form
from turnchart.machines.core.instance import rename_state
from turnchart.machines.core.retention import expires
from turnchart.machines.core.times import read_duration

TYPES: dict[str, Any] = {
    "text": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "list": list[str],
    "date": date,
    "datetime": datetime,
    "duration": timedelta,
}
_CASES = {"upper": str.upper, "lower": str.lower}


def _checked(name: str) -> str:
    if keyword.iskeyword(name) or name in ("self", "event", "now", "today", "state", "true", "false", "null"):
        raise ValueError(f"{name!r} has a meaning in expressions; choose another name")
    return name


def stored_field(name: str, given: Any) -> Any:
    """A field of the data or the settings, from its first value, or from `{type: ...}` if it begins empty."""
    _checked(name)
    if isinstance(given, dict):
        field = expires(default=None) if given.get("expires") else attrs.field(default=None)
        field.type = TYPES[given["type"]] | None
        return field
    if isinstance(given, list):
        return attrs.field(factory=partial(copy.deepcopy, given), type=list)
    with suppress(ValueError):
        given = read_duration(given) if isinstance(given, str) else given
    return attrs.field(default=given, type=type(given))


def _spelled_out(fields: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {_checked(name): {"description": each} if isinstance(each, str) else each for name, each in fields.items()}


def event_class(name: str, given: Mapping[str, Any] | str) -> type:
    spec: Mapping[str, Any] = {"description": given} if isinstance(given, str) else given
    body: dict[str, Any] = {"__doc__": spec["description"], "__annotations__": {}}
    for field, each in sorted(
        _spelled_out(spec.get("fields", {})).items(), key=lambda each: each[1].get("optional", 0)
    ):
        kind = Literal[tuple(each["choices"])] if "choices" in each else TYPES[each.get("type", "text")]
        default = None if each.get("optional") else attrs.NOTHING
        body["__annotations__"][field] = kind | None if each.get("optional") else kind
        body[field] = about(each["description"], default=default, example=each.get("example"))
    options = {key: value for key, value in spec.items() if key not in ("description", "fields", "from")}
    from_host = spec.get("from") == "host"
    for key in options.keys() & ({"consent"} if from_host else {"proactive"}):
        raise ValueError(f"`{key}` is only for an event from the {'user' if from_host else 'host'}")
    return (host_event if from_host else user_event)(name, **options)(type(name, (), body))


def form_of(given: Mapping[str, Any]) -> Form:
    fields = {}
    for name, each in _spelled_out(given["fields"]).items():
        kind, text_only = TYPES[each.get("type", "text")], {"pattern", "case", "choices"}
        for key in each.keys() & ({"minimum", "maximum"} if kind is str else text_only):
            raise ValueError(f"in the field {name!r}, `{key}` needs `type: {'integer' if kind is str else 'text'}`")
        try:
            re.compile(each.get("pattern", ""))
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"the pattern of {name!r} is not a regular expression: {error}") from None
        checks = {key: value for key, value in each.items() if key not in ("description", "type", "case")}
        fields[name] = Field(each["description"], kind=kind, clean=_CASES.get(each.get("case", "")), **checks)
    return Form(given["event"], fields, tries=given.get("tries", 3), rule=given.get("rule"))


def versions_of(migrations: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The class attributes `version`, `migrations` and `renamed_events` that a list of renamings stands for."""
    renamed: dict[str, str] = {}
    for each in migrations:
        events = each.get("events", {})
        renamed = {old: events.get(new, new) for old, new in renamed.items()} | events
    return {
        "version": len(migrations) + 1,
        "migrations": {number: partial(_migrate, each) for number, each in enumerate(migrations, 1)},
        "renamed_events": {old: new for old, new in renamed.items() if new not in (None, old)},
    }


def _migrate(renamed: Mapping[str, Any], snapshot: dict[str, Any]) -> None:
    timers: dict[str, str] = {}
    for old, new in renamed.get("states", {}).items():
        rename_state(snapshot, old, new)
        # A timer that the file leaves unnamed is named after its state.
        unnamed = (
            re.fullmatch(rf"{re.escape(old)}(_(timeout|due)(_\d+)?)", name) for name in snapshot.get("timers", ())
        )
        timers |= {each[0]: new + each[1] for each in unnamed if each}
    for part, names in (("timers", timers | renamed.get("events", {})), ("data", renamed.get("data", {}))):
        stored = snapshot.get(part, {})
        snapshot[part] = {new: value for old, value in stored.items() if (new := names.get(old, old))}
