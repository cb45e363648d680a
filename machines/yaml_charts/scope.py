"""The names that a YAML chart declares, which its transitions and promises may use."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cached_property
from string import Formatter
from typing import Any

import attrs
from statemachine import State

from turnchart.machines.core.events import UserWrote, info_of
from turnchart.machines.core.forms import Form
from turnchart.machines.core.setting_kinds import flatten, language_tag
from turnchart.machines.errors import ChartError, unknown
from turnchart.machines.manners.signals import Crisis, Hushed, Interrupted
from turnchart.machines.yaml_charts.declarations import event_class, form_of, stored_field
from turnchart.machines.yaml_charts.document import Document, Place
from turnchart.machines.yaml_charts.expressions import Expression, compile_expression

SIGNALS = {info_of(each).name: each for each in (Crisis, Hushed, Interrupted, UserWrote)}
"""Events that a chart may have a transition for without declaring them."""


def name_for(kind: str, *content: object) -> str:
    """A name for something that the file leaves unnamed. It stays the same while the thing does."""
    return f"{kind}_{hashlib.sha256(ascii(content).encode()).hexdigest()[:12]}"


def listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [] if given is None else [given]


def _fields(holder: Any) -> dict[str, Any]:
    return attrs.asdict(holder, recurse=False) if attrs.has(type(holder)) else {}


def values_of(data: Any, settings: Any, event: Any, moment: Any) -> dict[str, Any]:
    """What each name in an expression stands for."""
    given = {f"event.{name}": value for name, value in _fields(event).items()}
    return _fields(settings) | _fields(data) | given | {"now": moment, "today": moment.date()}


class Scope:
    """A document's settings, data, events, states, forms and wording, each checked and built."""

    def __init__(self, document: Document, methods: type | None) -> None:
        self.document, self.given, self.methods = document, document.content, methods
        self.specs: dict[str, tuple[Place, dict[str, Any]]] = {}
        self.forms: dict[str, Form] = {}
        self.settings = attrs.make_class("Settings", self.each("settings", stored_field), frozen=True)
        self.data = attrs.make_class("Data", self.each("data", stored_field), slots=True)
        self.events: dict[str, Any] = self.each("events", event_class)
        self._find_states(self.given, ())
        self.stored = {*attrs.fields_dict(self.data), *(name for each in self.forms.values() for name in each.fields)}
        for name in self.stored & attrs.fields_dict(self.settings).keys():
            raise document.error(("settings", name), f"{name!r} is both a setting and data; rename one")
        self.names = {*self.stored, *attrs.fields_dict(self.settings)}
        self.wording = self.each("wording", self._wording)

    def each(self, section: str, build: Callable[[str, Any], Any]) -> dict[str, Any]:
        built = {}
        for name, given in self.given.get(section, {}).items():
            with self.document.at(section, name):
                built[name] = build(name, given)
        return built

    def _find_states(self, parent: Mapping[str, Any], place: Place) -> None:
        for section in ("states", "history"):
            for name, spec in parent.get(section, {}).items():
                here, spec = (*place, section, name), spec if isinstance(spec, dict) else {}
                with self.document.at(*here):
                    if name in self.specs or name in self.events:
                        raise ValueError(f"there is already a state or an event named {name!r}; choose another name")
                    if place and hasattr(State(), name):
                        raise ValueError(f"{name!r} is a name that a state itself uses; choose another")
                self.specs[name] = here, spec
                with self.document.at(*here, "form"):
                    self.forms |= {name: form_of(spec["form"])} if "form" in spec else {}
                self._find_states(spec, here)

    def _wording(self, locale: str, given: Mapping[str, Any]) -> dict[str, Any]:
        entries = flatten({name: {"text": each} if isinstance(each, str) else each for name, each in given.items()})
        known = {*self.names, *(field for each in self.events.values() for field in attrs.fields_dict(each))}
        for name, entry in entries.items():
            with self.document.at("wording", locale, *name.split(".")):
                for _, field, spec, flag in Formatter().parse(entry if isinstance(entry, str) else ""):
                    if field is not None and (field not in known or spec or flag):
                        raise ValueError(unknown("placeholder", field + (spec or flag or ""), known))
        language_tag(locale)
        return entries

    @cached_property
    def implied_events(self) -> set[str]:
        """The events that need no entry in `events`: those of manners, timers and forms."""
        transitions = (each for _, spec in self.specs.values() for each in spec.get("transitions", ()))
        timers = (
            name for each in transitions if {"after", "every"} & {*each} for name in listed(each.get("event"))[:1]
        )
        return {*SIGNALS, *timers, *(each.name for each in self.forms.values())}

    def compile(self, source: Any, place: Place, events: list[str] | None, *more: str) -> Expression:
        """Compile an expression whose errors, when it runs, name its line."""
        given = (f"event.{name}" for name in self.fields_of(events))
        expression = compile_expression(source, {*self.names, *given, "now", "today", *more})

        def evaluate(values: Mapping[str, Any]) -> Any:
            try:
                return expression(values)
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                raise ChartError(str(self.document.error(place, f"`{source}` failed: {error}"))) from error

        return evaluate

    def fields_of(self, events: list[str] | None) -> set[str]:
        """The fields that all of these events have."""
        kinds = self.events | {each.name: each.event for each in self.forms.values()}
        fields = [{*attrs.fields_dict(kinds[name])} if name in kinds else set() for name in events or ()]
        return set.intersection(*fields or [set()])
