"""Builds a chart class from a YAML document, out of the same parts as a chart in Python."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from string import Formatter
from types import ModuleType, new_class
from typing import Any

import attrs
from statemachine import HistoryState
from statemachine.exceptions import InvalidDefinition

from turnchart.machines.core.callbacks import Action, Guard, action, guard
from turnchart.machines.core.codec import to_json
from turnchart.machines.core.decoding import read_text
from turnchart.machines.core.events import UserWrote, info_of
from turnchart.machines.core.forms import Form
from turnchart.machines.core.outline import outline_of
from turnchart.machines.core.properties import Properties, Search, Send, always, eventually
from turnchart.machines.core.setting_kinds import duration, flatten, language_tag
from turnchart.machines.core.shorthand import Inline, after, every, hand_off, placeholders, say
from turnchart.machines.core.states import Compound
from turnchart.machines.core.wording_check import check_catalogue
from turnchart.machines.errors import ChartError, InvalidChart, unknown
from turnchart.machines.manners.chart import Chart
from turnchart.machines.manners.signals import Crisis, Hushed, Interrupted
from turnchart.machines.yaml_charts.declarations import event_class, form_of, stored_field, versions_of
from turnchart.machines.yaml_charts.document import Document, Place
from turnchart.machines.yaml_charts.expressions import Expression, compile_expression

_SIGNALS = {info_of(each).name: each for each in (Crisis, Hushed, Interrupted, UserWrote)}
"""Events that a chart may have a transition for without declaring them."""
_ACTIONS = ("set", "say", "hand_off", "on")
_LONGEST_LABEL = 32
"""A picture shows a longer assignment by the names that it sets."""


def load_chart(path: str | Path, methods: type | None = None) -> type[Chart[Any]]:
    """The chart in a YAML file. It may name the guards and actions of the class `methods`.

    Raises `InvalidChart`, with the line of the mistake.
    """
    return read_chart(read_text(Path(path), InvalidChart), str(path), methods)


def read_chart(text: str, path: str = "chart.yaml", methods: type | None = None) -> type[Chart[Any]]:
    """The chart in a text. `path` is named in errors, and labels and views are looked for beside it."""
    return _built(text, path, Path(path).resolve(), methods)


@lru_cache(maxsize=64)
def _built(text: str, source: str, path: Path, methods: type | None) -> type[Chart[Any]]:
    # Properties, labels and views are found through a chart's module, so the file stands as one.
    module = ModuleType(_name_for("yaml_chart", text, path, methods))
    builder = _Builder(Document(text, source), methods)
    chart = builder.chart(module.__name__)
    vars(module).update(__file__=str(path), chart=chart, Promises=builder.promises(module.__name__))
    vars(module)["__yaml__"] = builder.document
    sys.modules[module.__name__] = module
    return chart


def _name_for(kind: str, *content: object) -> str:
    """A name for something that the file leaves unnamed. It stays the same while the thing does."""
    return f"{kind}_{hashlib.sha256(ascii(content).encode()).hexdigest()[:12]}"


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [] if given is None else [given]


def _send(given: str | dict[str, Any]) -> Send | str:
    return given if isinstance(given, str) else Send(*next(iter(given.items())))


def _fields(holder: Any) -> dict[str, Any]:
    return attrs.asdict(holder, recurse=False) if attrs.has(type(holder)) else {}


def _values(data: Any, settings: Any, event: Any, moment: Any) -> dict[str, Any]:
    """What each name in an expression stands for."""
    given = {f"event.{name}": value for name, value in _fields(event).items()}
    return _fields(settings) | _fields(data) | given | {"now": moment, "today": moment.date()}


def _evaluate(expression: Expression, chart: Any, event: Any) -> Any:
    return expression(_values(chart.data, chart.settings, event, chart.now.astimezone(chart.zone)))


class _Builder:
    def __init__(self, document: Document, methods: type | None) -> None:
        self.document, self.given, self.methods = document, document.content, methods
        self.states: dict[str, Any] = {}
        self.specs: dict[str, tuple[Place, dict[str, Any]]] = {}
        self.forms: dict[str, Form] = {}
        self.settings = attrs.make_class("Settings", self._each("settings", stored_field), frozen=True)
        self.data = attrs.make_class("Data", self._each("data", stored_field), slots=True)
        self.events: dict[str, Any] = self._each("events", event_class)
        self._find_states(self.given, ())
        self.stored = {*attrs.fields_dict(self.data), *(name for each in self.forms.values() for name in each.fields)}
        for name in self.stored & attrs.fields_dict(self.settings).keys():
            raise document.error(("settings", name), f"{name!r} is both a setting and data; rename one")
        self.names = {*self.stored, *attrs.fields_dict(self.settings)}
        self.wording = self._each("wording", self._wording)

    def _each(self, section: str, build: Callable[[str, Any], Any]) -> dict[str, Any]:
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

    # The chart

    def chart(self, module: str) -> type[Chart[Any]]:
        given = self.given
        top = self._children(given)
        for name, (place, spec) in self.specs.items():
            for number, each in enumerate(spec.get("transitions", ())):
                with self.document.at(*place, "transitions", number):
                    self._transition(name, each, (*place, "transitions", number))
        body = {
            "__module__": module,
            "__doc__": given.get("description", ""),
            "machine": given["name"],
            "accepts": tuple(self.events.values()),
            "settings_type": self.settings,
            "wording": self.wording,
            "rules": self._each("rules", lambda locale, sentences: language_tag(locale) and sentences),
            "conversation": tuple(name for name, (_, spec) in self.specs.items() if spec.get("conversation")),
            "keyed": given.get("keyed", False),
            "without_manners": tuple(given.get("without_manners", ())),
        }
        with self.document.at("floor_limit"):
            body["floor_limit"] = duration(given.get("floor_limit", Chart.floor_limit))
        body |= versions_of(given["migrations"]) if "migrations" in given else {}
        bases = (*filter(None, [self.methods]), Chart[self.data])  # type: ignore[name-defined]
        try:
            for name in body.keys() & {*self.specs, *self.events}:
                raise InvalidChart(f"{name!r} is a name that Chart itself uses; choose another")
            chart: Any = new_class(given["name"], bases, exec_body=lambda namespace: namespace.update(body | top))
            check_catalogue(outline_of(chart))
        except (InvalidChart, InvalidDefinition) as error:
            problem = str(error).removeprefix(f"{given['name']}: ")
            raise self.document.error(self._place_named_in(problem), problem) from None
        return chart  # type: ignore[no-any-return]

    def _place_named_in(self, problem: str) -> Place:
        """The checks of a whole chart know no lines, but they quote the name of what is wrong."""
        places = map(self.document.place_of, re.findall(r"(?:'|say:ask_)([\w-]+)", problem))
        return next(filter(None, places), ("states",))

    def _children(self, parent: Mapping[str, Any]) -> dict[str, Any]:
        for name, depth in parent.get("history", {}).items():
            self.states[name] = HistoryState(type=depth)
        for name in parent.get("states", {}):
            place, spec = self.specs[name]
            options: dict[str, Any] = {
                key: spec[key] for key in ("initial", "final", "parallel", "brief") if key in spec
            }
            options |= {key: [*self._actions(spec.get(key), (*place, key), None)] for key in ("enter", "exit")}
            factory: Any = type(Compound)
            self.states[name] = factory(name, (Compound,), self._children(spec), form=self.forms.get(name), **options)
        return {name: self.states[name] for name in (*parent.get("states", {}), *parent.get("history", {}))}

    def _transition(self, source: str, spec: Mapping[str, Any], place: Place) -> None:
        timed = [key for key in ("after", "every") if key in spec]
        events = _listed(spec.get("event")) or [self._timer_name(source, key, spec[key]) for key in timed]
        if len(timed) > 1 or ("restart" in spec and timed != ["after"]):
            raise ValueError("a transition has `after` or `every`, not both, and `restart` goes with `after`")
        known = {*self.events, *self._implied_events}
        for name in events[bool(timed) :]:
            if name not in known:
                raise self.document.error((*place, "event"), f"{unknown('event', name, known)} Declare it in `events`.")
            self.events |= {name: _SIGNALS[name]} if name in _SIGNALS and name not in self.events else {}
        if "target" in spec and spec["target"] not in self.states:
            raise self.document.error((*place, "target"), unknown("state", spec["target"], self.states))
        if not events and "target" not in spec:
            raise ValueError("a transition needs an `event`, an `after`, an `every` or a `target`")
        guards = {
            key: [self._guard(each, source, spec.get("rule"), events, (*place, key)) for each in _listed(spec.get(key))]
            for key in ("cond", "unless")
        }
        actions = [*self._actions(spec, place, events)]
        made = self.states[source].to(self.states.get(spec.get("target", "")), event=events, on=actions, **guards)
        options = {key: spec[key] for key in ("rule", "proactive", "restart") if key in spec}
        with self.document.at(*place, *timed):
            if "every" in spec:
                every(spec["every"], made, **options)
            elif "after" in spec:
                after(self._wait(spec["after"]), made, **options)

    def _timer_name(self, source: str, key: str, when: str) -> str:
        """The name of a timer that the file leaves unnamed. Transitions with the same wait or schedule share one."""
        unnamed = (each for each in self.specs[source][1]["transitions"] if not each.get("event"))
        number = [*dict.fromkeys(each[key] for each in unnamed if key in each)].index(when) + 1
        return f"{source}_{'timeout' if key == 'after' else 'due'}" + (f"_{number}" if number > 1 else "")

    @cached_property
    def _implied_events(self) -> set[str]:
        """The events that need no entry in `events`: those of manners, timers and forms."""
        transitions = (each for _, spec in self.specs.values() for each in spec.get("transitions", ()))
        timers = (
            name for each in transitions if {"after", "every"} & {*each} for name in _listed(each.get("event"))[:1]
        )
        return {*_SIGNALS, *timers, *(each.name for each in self.forms.values())}

    def _wait(self, wait: str) -> str:
        durations = [each.name for each in attrs.fields(self.settings) if each.type is timedelta]
        if wait in attrs.fields_dict(self.settings) and wait not in durations:
            raise ValueError(f"the setting {wait!r} is not a duration. Write it with a short unit, as in 20m, 2h or 3d")
        if wait.isidentifier() and wait not in (*durations, *vars(self.methods or object)):
            raise ValueError(f'{unknown("duration setting", wait, durations)} Or give a duration such as "2h".')
        return wait

    # Guards and actions

    def _declared(self, kind: type) -> list[str]:
        """The methods that a file may name: the registered class's guards or actions, and those of manners."""
        members = ((name, getattr(each, name)) for each in filter(None, (self.methods, Chart)) for name in dir(each))
        return [n for n, each in members if n[0] != "_" and isinstance(getattr(each, "__declaration__", None), kind)]

    def _compile(self, source: Any, place: Place, events: list[str] | None, *more: str) -> Expression:
        """Compile an expression whose errors, when it runs, name its line."""
        given = (f"event.{name}" for name in self._fields_of(events))
        expression = compile_expression(source, {*self.names, *given, "now", "today", *more})

        def evaluate(values: Mapping[str, Any]) -> Any:
            try:
                return expression(values)
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                raise ChartError(str(self.document.error(place, f"`{source}` failed: {error}"))) from error

        return evaluate

    def _fields_of(self, events: list[str] | None) -> set[str]:
        """The fields that all of these events have."""
        kinds = self.events | {each.name: each.event for each in self.forms.values()}
        fields = [{*attrs.fields_dict(kinds[name])} if name in kinds else set() for name in events or ()]
        return set.intersection(*fields or [set()])

    def _guard(self, source: str, state: str, rule: str | None, events: list[str], place: Place) -> str:
        if source in ("filled", "gave_up") and state in self.forms:
            return getattr(self.forms[state], source)  # type: ignore[no-any-return]
        if source in self._declared(Guard):
            return source
        name = _name_for("cond", source, rule)
        spec = {"cond": source, "text": source, "rule": rule}
        if source in self.given.get("guards", {}):
            name, place, spec = source, ("guards", source, "cond"), self.given["guards"][source]
            if name in (*self.specs, *self.events) or hasattr(Chart, name):
                raise self.document.error(place[:2], f"the name {name!r} is taken; choose another for this guard")
        with self.document.at(*place):
            if str(spec["cond"]).isidentifier() and spec["cond"] not in self.names:
                raise ValueError(unknown("guard", source, [*self.given.get("guards", ()), *self._declared(Guard)]))
            test = self._compile(spec["cond"], place, events)
        declare = guard(str(spec["text"]), rule=spec.get("rule"), otherwise=spec.get("otherwise"))
        if "event." in str(spec["cond"]):
            return Inline(name, declare, lambda chart, event: _evaluate(test, chart, event), spec["cond"])
        return Inline(name, declare, lambda chart: _evaluate(test, chart, None), spec["cond"])

    def _actions(self, given: Any, place: Place, events: list[str] | None) -> Iterator[str]:
        """They run in the order in which they are written."""
        steps = ((key, each) for key, value in (given or {}).items() if key in _ACTIONS for each in _listed(value))
        for key, value in steps:
            rule = given.get("rule")
            with self.document.at(*place, key):
                if key == "set":
                    yield self._setter(value, rule, events, (*place, key))
                elif key == "hand_off":
                    yield hand_off(value, rule=rule)
                elif key == "say":
                    yield self._line(value, rule, events)
                elif value in self._declared(Action):
                    yield value
                else:
                    raise ValueError(unknown("action", value, self._declared(Action)))

    def _line(self, name: str, rule: str | None, events: list[str] | None) -> str:
        worded = {entry.removesuffix(".text") for entries in self.wording.values() for entry in entries}
        if name not in worded or name.endswith(("brief", ".options")):
            raise ValueError(f"{unknown('line', name, worded)} Add it to `wording`.")
        for entries in () if events is None else self.wording.values():
            used = placeholders(entries.get(name) or entries.get(f"{name}.text", ""))
            for field in set(used) - self.names - self._fields_of(events):
                raise ValueError(f"the line {name!r} quotes {{{field}}}, which this event lacks. `set` it in the data")
        return say(*name.split(".", 1), rule=rule)

    def _setter(self, given: Mapping[str, Any], rule: str | None, events: list[str] | None, place: Place) -> str:
        steps = []
        for target, source in given.items():
            names = [each.strip() for each in target.split(",")]
            with self.document.at(*place, target):
                for name in set(names) - self.stored:
                    raise ValueError(f"{unknown('data', name, self.stored)} Declare it in `data`.")
                steps.append((names, self._compile(source, (*place, target), events)))

        def assign(chart: Any, event: Any) -> None:
            for names, expression in steps:
                value = _evaluate(expression, chart, event)
                for name, each in zip(names, value if len(names) > 1 else [value], strict=True):
                    _store(chart.data, name, each)

        assign.__doc__ = "; ".join(
            f"{target} = {source if isinstance(source, str) else to_json(source)}" for target, source in given.items()
        )
        name = _name_for("set", assign.__doc__, rule)
        label = assign.__doc__ if len(assign.__doc__) <= _LONGEST_LABEL else f"set {', '.join(given)}"
        return Inline(name, action(rule=rule), assign, assign.__doc__, label=label)

    # Promises

    def promises(self, module: str) -> type[Properties]:
        body: dict[str, Any] = {"__module__": module, "machine": self.given["name"]}
        for number, spec in enumerate(self.given.get("promises", ())):
            with self.document.at("promises", number):
                body[f"promise_{number + 1}"] = self._promise(spec, ("promises", number))
        for number, spec in enumerate(self.given.get("searches", ())):
            sends = {key: [*map(_send, spec.get(key, ()))] for key in ("events", "setup")}
            body["searches"] = [*body.get("searches", ()), Search(f"search {number + 1}", **spec | sends)]
        return type("Promises", (Properties,), body)

    def _promise(self, spec: Mapping[str, Any], place: Place) -> Any:
        if ("always" in spec) == ("then" in spec) or ("then" in spec and "when" not in spec):
            raise ValueError("a promise has `always`, or else `when` and `then`")
        rule, text, when, then = (
            spec.get("rule", ""),
            spec["text"],
            _listed(spec.get("when")),
            _listed(spec.get("then")),
        )
        lines = {f"say:{entry.partition('.')[0]}" for entries in self.wording.values() for entry in entries}
        for sign in (each for each in (*when, *then) if not each.startswith("handoff:")):
            if sign not in (known := {*self.events, *self._implied_events, *lines, "say"}) and not self.methods:
                raise ValueError(unknown("event or line", sign, known))
        if then:
            return eventually(rule, text, after=when, on=then, within=spec.get("within"))(lambda _, seen: True)
        test = self._compile(spec["always"], place, None, "state")

        def holds(_: Any, seen: Any) -> bool:
            values = _values(seen.data, seen.policy.settings_of(seen.machine, self.settings), None, seen.local)
            state = next(name for name in seen.states if not seen.outline.nodes[name].children)
            return bool(test(values | {"state": state}))

        vars(holds)["__source__"] = spec["always"]
        return always(rule, text, on=when)(holds)


def _store(data: Any, name: str, value: Any) -> None:
    """Refuse a value that would be read back from the store as another. Null stands for the field's first value."""
    kind: Any = attrs.fields_dict(type(data))[name].type
    value = getattr(type(data)(), name) if value is None else value
    if isinstance(value, list):
        to_json(value)
    if not (isinstance(value, kind) or (type(value) is int and isinstance(0.0, kind))):
        raise TypeError(f"`{name}` cannot hold {value!r:.60}")
    setattr(data, name, value)
