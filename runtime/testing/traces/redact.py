"""Removes the free text and the names from a trace, so that it still takes the same transitions.

Each text becomes a numbered stand-in. A stand-in keeps only what charts decide by: which texts are equal, which
differ only in case, and whatever a pack's `Redaction` says that its own charts read.
"""

import copy
import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from types import UnionType
from typing import Any, Union, get_args, get_origin

import attrs

from turnchart.machines.core.setting_kinds import language_tag
from turnchart.machines.core.times import read_duration, zone_called, zone_named
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.traces.format import parse_trace
from turnchart.runtime.testing.traces.replay import TraceRunner

Line = dict[str, Any]
Rewrite = Callable[[str, str], str]
"""From a text and the name of its field."""

_KEY = "(a key)"
_SETTINGS: dict[str, Callable[[str], object]] = {
    "timezone": lambda text: zone_called(text) or zone_named(text),
    "locale": language_tag,
    "timeout": read_duration,
}


class Redaction:
    """What a pack's charts read in a text, which its stand-in must keep. By default, nothing is kept."""

    literals: Sequence[str] = ()
    """Patterns for the parts of any text that stay as they are. They may have no capturing group."""

    def __init__(self, policy: Any) -> None:
        self.policy = policy

    def keeps(self, text: str, field: str) -> bool:
        """Say whether the whole text stays as it is."""
        return False

    def gist(self, text: str, fields: Collection[str]) -> str:
        """Return words to put ahead of the stand-in for a text, which was met in these fields."""
        return ""

    def searches(self, field: str) -> bool:
        """Say whether charts look in this field's text for the keys of tables, or for other texts of such fields."""
        return False


def redact(lines: list[Line], engine: Engine, keep: Collection[str] = ()) -> list[Line]:
    """Return an exported trace with stand-ins for its texts, except in the fields that `keep` names."""
    policy = engine.settings.policy.changed(lines[0].get("policy", {}))
    texts = _StandIns([kind(policy) for kind in engine.registry.parts("redaction")], keep)
    redacted = copy.deepcopy(lines)
    _rewrite_texts(redacted, engine, texts.learn)
    _rewrite_texts(redacted, engine, texts.stand_in)
    _rename(redacted)
    _check(lines, redacted, engine)
    return redacted


class _StandIns:
    """Numbers the texts in a first pass, `learn`, and replaces them in a second, `stand_in`."""

    def __init__(self, packs: list[Redaction], keep: Collection[str]) -> None:
        self._packs, self._keep = packs, keep
        literals = "|".join(each for pack in packs for each in pack.literals)
        self._split = re.compile(f"({literals or '(?!)'})", re.IGNORECASE).split
        self._spellings: dict[str, list[str]] = {}
        self._numbers: dict[str, int] = {}
        self._fields: dict[str, set[str]] = {}
        self._keys: dict[str, str] = {}

    def learn(self, text: str, field: str) -> str:
        for part in self._split(text)[::2]:
            plain = _plain(part)
            self._numbers.setdefault(plain, len(self._numbers) + 1)
            if part not in self._spellings.setdefault(plain, [plain]):
                self._spellings[plain].append(part)
            self._fields.setdefault(plain, set()).add(field)
            if plain and (field == _KEY or self._is_searched([field])):
                self._keys["".join(plain.split())] = plain
        return text

    def stand_in(self, text: str, field: str) -> str:
        if field in self._keep or _is_setting(text, field) or any(each.keeps(text, field) for each in self._packs):
            return text
        parts = self._split(text)
        parts[::2] = map(self._part, parts[::2])
        plain = _plain(text)
        # By the text and not by this field, so that equal texts stay equal.
        if self._is_searched([field, *self._fields.get(plain, ())]):
            squeezed = "".join(plain.split())
            inside = (name for label, name in self._keys.items() if label in squeezed and name != plain)
            parts += [f" {self._part(name)}" for name in inside]
        return "".join(parts)

    def _is_searched(self, fields: Collection[str]) -> bool:
        return any(each.searches(field) for each in self._packs for field in fields)

    def _part(self, text: str) -> str:
        plain = _plain(text)
        if not plain:
            return text
        gists = filter(None, (each.gist(plain, self._fields[plain]) for each in self._packs))
        # Another spelling of the same text gets another pattern of capitals.
        spelling = self._spellings[plain].index(text)
        word = "".join(char.upper() if spelling >> place & 1 else char for place, char in enumerate("text"))
        return " ".join([*gists, f"<{word}-{self._numbers[plain]}>"])


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _is_setting(text: str, field: str) -> bool:
    try:
        return field in _SETTINGS and _SETTINGS[field](text) is not None
    except (TurnchartError, ValueError):
        return False


def _rewrite_texts(lines: list[Line], engine: Engine, rewrite: Rewrite) -> None:
    for instance in lines[0].get("start", {}).get("instances", ()):
        snapshot = instance["snapshot"]
        snapshot["data"] = _walk(engine.registry[instance["machine"]].data_type, snapshot["data"], "", rewrite)
    for step in lines[1:]:
        if "data" in step:
            machine = step["machine"]
            # An entry from before an upgrade may name a chart that is gone. All of its text is then replaced.
            events = engine.registry[machine].events if machine in engine.registry else {}
            kind = events and events.get(engine.registry[machine].event_name(step["event"]))
            step["data"] = _walk(kind or None, step["data"], "", rewrite)


def _walk(kind: Any, value: Any, field: str, rewrite: Rewrite) -> Any:
    """Rewrite each text whose type is free text, or is not known. Choices, dates and numbers stay."""
    kinds = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    if isinstance(value, str):
        free = any(each in (str, Any, object, None) or hasattr(each, "__supertype__") for each in kinds)
        return rewrite(value, field) if free else value
    if isinstance(value, list):
        items = next((get_args(each) for each in kinds if get_origin(each) not in (None, dict)), ())
        item = items[0] if len(set(items) - {...}) == 1 else None
        return [_walk(item, each, field, rewrite) for each in value]
    if not isinstance(value, dict):
        return value
    if record := next((each for each in kinds if isinstance(each, type) and attrs.has(each)), None):
        types = {each.name: each.type for each in attrs.fields(attrs.resolve_types(record))}
        return {name: _walk(types.get(name), each, name, rewrite) for name, each in value.items()}
    key, item = next((get_args(each) for each in kinds if get_origin(each) is dict), (None, None))
    return {_walk(key, name, _KEY, rewrite): _walk(item, each, field, rewrite) for name, each in value.items()}


def _rename(lines: list[Line]) -> None:
    header = lines[0]
    header |= {"title": "A redacted history", "subject": "redacted"}
    holders = [*header.get("start", {}).get("instances", ()), *lines[1:]]
    for field in ("key", "id"):
        # In their own order, which breaks ties between timers.
        names = sorted({each[field] for each in holders if each.get(field)})
        numbers = {name: f"{field}-{place:0{len(str(len(names)))}}" for place, name in enumerate(names, 1)}
        for each in holders:
            if each.get(field):
                each[field] = numbers[each[field]]


def _check(lines: list[Line], redacted: list[Line], engine: Engine) -> None:
    again = _transitions(redacted, engine)
    for step, was in zip(lines[1:], _transitions(lines, engine), strict=True):
        try:
            now = next(again)
        except TurnchartError:
            now = None
        if was != now:
            fields = ", ".join(step.get("data", ())) or "an earlier step's fields"
            raise TurnchartError(
                f"cannot redact this history: without its text, {step.get('machine')} "
                f"{step.get('event') or step.get('timer')} at {step['at']} takes other transitions. "
                f"If a chart decides by a text that is not private, name its field with --keep (here: {fields})."
            )


def _transitions(lines: list[Line], engine: Engine) -> Iterator[object]:
    for played in TraceRunner(engine, "the history").run(parse_trace(map(json.dumps, lines), "the history")):
        steps = (step for outcome in played.outcomes for step in outcome.steps)
        yield [(step.transitions, [effect.label for effect in step.effects]) for step in steps]
