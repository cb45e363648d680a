"""Events, data and effects to and from plain JSON values, through cattrs.

Input is read strictly: cattrs would otherwise take "false" for True and a string for a list of letters.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from enum import Enum
from functools import cache, lru_cache
from itertools import chain, islice, repeat
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import attrs
import cattrs
from cattrs.cols import list_structure_factory, mapping_structure_factory
from cattrs.errors import ClassValidationError, ForbiddenExtraKeysError, IterableValidationError

from turnchart.machines.core.setting_kinds import as_typed, duration, time_of_day
from turnchart.machines.core.times import YEARS, from_wall
from turnchart.machines.errors import InvalidEvent, TurnchartError, unknown

T = TypeVar("T")
_Readers = Mapping[Callable[[Any], bool], Callable[[Any, Any], Any]]

MAX_EVENT_BYTES = 64 * 1024
MAX_DEPTH = 32
MAX_NAME = 256

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
_decode = json.JSONDecoder().raw_decode

_naive_zone: ContextVar[tzinfo | None] = ContextVar("naive_zone", default=None)
SCALARS = frozenset((str, int, float, bool, type(None)))
_KINDS: dict[Any, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    type(None): "null",
    list: "a list",
    dict: "an object",
}


def to_json(value: Any) -> str:
    """Write JSON values as compact text. Raises TypeError or ValueError for anything else."""
    try:
        return _encode(value)
    except RecursionError:
        raise ValueError("it is nested too deep") from None


def from_json(text: str) -> Any:
    """Read what `to_json` wrote."""
    value, end = _decode(text.lstrip())
    return value if end == len(text) else json.loads(text)


def _expected(what: str, value: object) -> ValueError:
    return ValueError(f"expected {what}, got {_KINDS.get(type(value), type(value).__name__)}")


def _scalar(value: Any, kind: Any) -> Any:
    if type(value) is kind and kind is not float:
        return value
    kinds = get_args(kind) or (kind,)
    if float in kinds and isinstance(value, float | int) and not isinstance(value, bool):
        if abs(value) > 1e300 or math.isnan(value):
            raise ValueError("expected a finite number")
        return value if int in kinds else float(value)
    if type(value) in kinds or (str in kinds and isinstance(value, str)):
        return value
    raise _expected(" or ".join(_KINDS[each] for each in kinds), value)


def _literal(value: Any, kind: Any) -> Any:
    choices = get_args(kind)
    if any(value == choice and isinstance(value, type(choice)) for choice in choices):
        return value
    raise ValueError(unknown("value", value, map(str, choices)))


def _moment(value: Any, _kind: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(value.isoformat() if isinstance(value, datetime) else value)
    except (TypeError, ValueError):
        raise ValueError("expected an ISO time such as 2026-03-02T09:00+08:00") from None
    if moment.year not in YEARS:
        raise ValueError(f"expected a year from {YEARS[0]} to {YEARS[-1]}")
    if moment.tzinfo is not None:
        return moment
    if (zone := _naive_zone.get()) is None:
        raise ValueError("the time is naive: give it a zone or an offset, as in 2026-03-02T09:00+08:00")
    return datetime.fromisoformat(from_wall(moment, zone).astimezone(zone).isoformat())


def _day(value: Any, _kind: Any) -> date:
    try:
        return date.fromisoformat(value.isoformat() if isinstance(value, date) else value)
    except (TypeError, ValueError):
        raise ValueError("expected a date such as 2026-03-02") from None


def _is_a(base: type) -> Callable[[Any], bool]:
    # A predicate, not a class: under freezegun `datetime` is one class at import and another later.
    return lambda kind: isinstance(kind, type) and issubclass(kind, base)


def _is_generic(*origins: object) -> Callable[[Any], bool]:
    return lambda kind: get_origin(kind) in origins


def _members(kind: Any) -> tuple[Any, ...]:
    """Return the types in a union, or nothing for any other type."""
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else ()


def _is_scalar_union(kind: Any) -> bool:
    return bool(_members(kind)) and all(each in _KINDS for each in _members(kind))


def _is_optional(kind: Any) -> bool:
    """Whether it is a date, a datetime or a Literal, or else None. Most of a chart's optional fields are."""
    members = _members(kind)
    is_pair = len(members) == 2 and members[1] is type(None)
    return is_pair and (members[0] in (date, datetime) or get_origin(members[0]) is Literal)


def _optional(kind: Any) -> Callable[[Any, Any], Any]:
    """Make the hook for such a type. The one that cattrs has looks up the inner hook for each value."""
    inner, hook = get_args(kind)[0], _structure_hook(get_args(kind)[0])
    return lambda value, _: None if value is None else hook(value, inner)


def _collection(kind: Any) -> Callable[[Any, Any], Any]:
    """Make the hook for a list or a dict, which refuses anything else that could be iterated."""
    is_list = get_origin(kind) is list
    structure: Any = (list_structure_factory if is_list else mapping_structure_factory)(kind, _input)

    def checked(value: Any, _kind: Any) -> Any:
        if not isinstance(value, list | tuple if is_list else Mapping):
            raise _expected(_KINDS[get_origin(kind)], value)
        return structure(value, kind)

    return checked


_iso_in_utc = lru_cache(maxsize=1024)(datetime.isoformat)


def _iso(value: date | None) -> str | None:
    """Write a time. That is slow, and a snapshot repeats its times, but equal ones look alike only within one zone."""
    if getattr(value, "tzinfo", None) is UTC:
        return _iso_in_utc(value)
    return None if value is None else value.isoformat()


def _converter(readers: _Readers, explains: bool) -> cattrs.Converter:
    """Make a converter with a reader for each kind of type. A later one wins over an earlier one."""
    converter = cattrs.Converter(forbid_extra_keys=True, omit_if_default=True, detailed_validation=explains)
    for applies, read in readers.items():
        converter.register_structure_hook_func(applies, read)
    converter.register_structure_hook_func(_is_a(timedelta), lambda value, _: duration(value))
    converter.register_structure_hook_func(_is_a(time), lambda value, _: time_of_day(value))
    converter.register_unstructure_hook_func(_is_a(date), _iso)
    converter.register_unstructure_hook_func(lambda kind: kind in (datetime | None, date | None), _iso)
    converter.register_unstructure_hook_func(lambda kind: kind in (time, timedelta), as_typed)
    return converter


_INPUT_READERS: _Readers = {
    _is_scalar_union: _scalar,
    _is_generic(Literal): _literal,
    _is_a(date): _day,
    _is_a(datetime): _moment,
}
_STORED_READERS: _Readers = {
    _is_scalar_union: lambda value, _: value,
    _is_a(date): lambda value, _: date.fromisoformat(value),
    _is_a(datetime): lambda value, _: datetime.fromisoformat(value),
}

_input = _converter(_INPUT_READERS, explains=True)
_input.register_structure_hook_factory(_is_generic(list, dict), _collection)
for _kind in (str, int, float, bool):
    _input.register_structure_hook(_kind, _scalar)
_input_hook: Callable[[Any], Callable[[Any, Any], Any]] = cache(_input.get_structure_hook)

_stored = _converter(_STORED_READERS, explains=False)
_stored.register_structure_hook_factory(_is_optional, _optional)
_unstructure_hook: Callable[[Any], Callable[[Any], Any]] = cache(_stored.get_unstructure_hook)
_structure_hook: Callable[[Any], Callable[[Any, Any], Any]] = cache(_stored.get_structure_hook)


def to_plain(value: object) -> Any:
    """Return an attrs object as JSON values, without the fields that hold their default."""
    return _unstructure_hook(value.__class__)(value)


def to_full(value: Any) -> Any:
    """Like `to_plain`, with every field."""
    if type(value) in SCALARS:
        return value
    if attrs.has(type(value)):
        return {field.name: to_full(getattr(value, field.name)) for field in attrs.fields(type(value))}
    if isinstance(value, list | tuple):
        return [to_full(item) for item in value]
    if isinstance(value, dict):
        return {key: to_full(item) for key, item in value.items()}
    if isinstance(value, Enum):
        return value.value
    return value.isoformat() if isinstance(value, date) else as_typed(value)


def from_plain(plain: Any, kind: type[T]) -> T:
    """Rebuild what `to_plain` made. `problems` explains what it raises."""
    try:
        return _structure_hook(kind)(plain, kind)  # type: ignore[no-any-return]
    except Exception:
        # Keeping track of which field is at fault is slow, so it is left to a second try.
        return _converter(_STORED_READERS, explains=True).structure(plain, kind)


def problems(error: BaseException, path: str = "") -> Iterator[str]:
    """Yield a sentence for each field that cattrs could not read."""
    if isinstance(error, ClassValidationError | IterableValidationError):
        located, others = error.group_exceptions()
        for inner, note in located:
            part = getattr(note, "name", None) or getattr(note, "index", "")
            yield from problems(inner, f"{path}.{part}" if path else str(part))
        for inner in others:
            yield from problems(inner, path)
    elif isinstance(error, ForbiddenExtraKeysError):
        known = [field.name for field in attrs.fields(error.cl)]
        for extra in sorted(map(str, error.extra_fields))[:5]:
            yield unknown("field", extra, known) + ("" if known else " It takes no fields.")
    elif isinstance(error, KeyError):
        yield f"field {path!r} is required"
    else:
        yield f"field {path[:80]!r}: {error}" if path else str(error)


def ignores_data(kind: type) -> bool:
    """Whether an event has declared itself too important to be refused for what comes with it."""
    return getattr(kind, "ignores_data", None) is True


def read_event(kind: type[T], data: object, *, label: str, zone: tzinfo | None = None) -> T:
    """Check a payload and build its event. Times without an offset are in `zone`, or else an error.

    An event that `ignores_data` is never refused: it loses unknown fields, and all of them if one is malformed.
    """
    if ignores_data(kind):
        given = data if isinstance(data, Mapping) else {}
        data = {name: given[name] for name in attrs.fields_dict(kind) if name in given}  # type: ignore[arg-type]
    try:
        if not isinstance(data, (dict, Mapping)):
            raise InvalidEvent(f"{label}: {_expected('an object of fields', data)}")
        if data:
            _check_size(data, label)
        return read_object(kind, data, label=label, zone=zone)
    except InvalidEvent:
        if ignores_data(kind):
            return kind()
        raise


def read_object(
    kind: type[T],
    fields: Mapping[str, Any],
    *,
    label: str,
    zone: tzinfo | None = None,
    error: type[TurnchartError] = InvalidEvent,
) -> T:
    """Build an attrs object from fields that came from outside, or raise `error`."""
    token = _naive_zone.set(zone)
    try:
        return _input_hook(kind)(fields, kind)  # type: ignore[no-any-return]
    except (ClassValidationError, ForbiddenExtraKeysError) as cause:
        raise error(f"{label}: {'; '.join(list(problems(cause))[:5])}") from None
    finally:
        _naive_zone.reset(token)


def _check_size(data: object, label: str) -> None:
    """Refuse a payload that is past a limit. A huge or circular one is refused as quickly as any."""
    budget = MAX_EVENT_BYTES
    waiting: list[tuple[Any, int]] = [(data, 1)]
    for value, depth in waiting:
        if isinstance(value, str):
            try:
                budget -= len(value[:MAX_EVENT_BYTES].encode()) + 2
            except UnicodeEncodeError:
                raise InvalidEvent(f"{label}: the text is not valid Unicode (it has a lone surrogate)") from None
        elif isinstance(value, int) and value.bit_length() > 63:
            raise InvalidEvent(f"{label}: a number is too large; the limit is 64 bits")
        elif isinstance(value, (dict, list, tuple, Mapping)):
            if depth > MAX_DEPTH:
                raise InvalidEvent(f"{label}: the data is nested too deep; the limit is a depth of {MAX_DEPTH}")
            items = value if isinstance(value, (list, tuple)) else chain(value, value.values())
            waiting += zip(islice(items, MAX_EVENT_BYTES), repeat(depth + 1))
        if len(waiting) > budget:
            raise InvalidEvent(f"{label}: the data is too large; the limit is 64 KiB an event")


def read_json(text: str | bytes, *, label: str) -> Any:
    """Parse JSON from outside, with an error that names the place."""
    try:
        return json.loads(text)
    except RecursionError:
        raise InvalidEvent(f"{label}: the JSON is nested too deep; the limit is a depth of {MAX_DEPTH}") from None
    except json.JSONDecodeError as error:
        raise InvalidEvent(f"{label}: not valid JSON at character {error.pos + 1}: {error.msg}") from None
    except ValueError as error:
        raise InvalidEvent(f"{label}: not valid JSON: {error}") from None


def check_name(what: str, value: object) -> str:
    """Check a subject, a key or an id."""
    if not isinstance(value, str):
        raise InvalidEvent(f"{what}: {_expected('text', value)}")
    if len(value) > MAX_NAME:
        raise InvalidEvent(f"the {what} is too long: {len(value)} characters, and the limit is {MAX_NAME}")
    if not value.strip():
        raise InvalidEvent(f"the {what} must not be empty")
    if not value.isprintable() and any(char < " " or "\ud800" <= char <= "\udfff" for char in value):
        raise InvalidEvent(f"the {what} {value!r} has a control character or is not valid Unicode")
    return value
