"""Builds a chart class from a YAML document, out of the same parts as a chart in Python."""

import re
import sys
from collections.abc import Mapping
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from types import ModuleType, new_class
from typing import Any

import attrs
from statemachine import HistoryState
from statemachine.exceptions import InvalidDefinition

from turnchart.machines.core.decoding import read_text
from turnchart.machines.core.outline import outline_of
from turnchart.machines.core.setting_kinds import duration, language_tag
from turnchart.machines.core.shorthand import after, every
from turnchart.machines.core.states import Compound
from turnchart.machines.core.wording_check import check_catalogue
from turnchart.machines.errors import InvalidChart, unknown
from turnchart.machines.manners.chart import Chart
from turnchart.machines.yaml_charts.callbacks import actions_of, guard_named
from turnchart.machines.yaml_charts.declarations import versions_of
from turnchart.machines.yaml_charts.document import Document, Place
from turnchart.machines.yaml_charts.promises import properties_of
from turnchart.machines.yaml_charts.scope import SIGNALS, Scope, listed, name_for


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
    module = ModuleType(name_for("yaml_chart", text, path, methods))
    scope = Scope(Document(text, source), methods)
    chart = _Builder(scope).chart(module.__name__)
    vars(module).update(
        __file__=str(path), __yaml__=scope.document, chart=chart, Promises=properties_of(scope, module.__name__)
    )
    sys.modules[module.__name__] = module
    return chart


class _Builder:
    """Makes the states and transitions, and then the class."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.document = scope, scope.document
        self.states: dict[str, Any] = {}

    def chart(self, module: str) -> type[Chart[Any]]:
        given = self.scope.given
        top = self._children(given)
        for name, (place, spec) in self.scope.specs.items():
            for number, each in enumerate(spec.get("transitions", ())):
                with self.document.at(*place, "transitions", number):
                    self._transition(name, each, (*place, "transitions", number))
        body = {
            "__module__": module,
            "__doc__": given.get("description", ""),
            "machine": given["name"],
            "accepts": tuple(self.scope.events.values()),
            "settings_type": self.scope.settings,
            "wording": self.scope.wording,
            "rules": self.scope.each("rules", lambda locale, sentences: language_tag(locale) and sentences),
            "conversation": tuple(name for name, (_, spec) in self.scope.specs.items() if spec.get("conversation")),
            "keyed": given.get("keyed", False),
            "without_manners": tuple(given.get("without_manners", ())),
            **(versions_of(given["migrations"]) if "migrations" in given else {}),
        }
        with self.document.at("floor_limit"):
            body["floor_limit"] = duration(given.get("floor_limit", Chart.floor_limit))
        bases = (*filter(None, [self.scope.methods]), Chart[self.scope.data])  # type: ignore[name-defined]
        try:
            for name in {*body, "states"} & {*self.scope.specs, *self.scope.events}:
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
            place, spec = self.scope.specs[name]
            options: dict[str, Any] = {
                key: spec[key] for key in ("initial", "final", "parallel", "brief") if key in spec
            }
            options |= {key: [*actions_of(self.scope, spec.get(key), (*place, key), None)] for key in ("enter", "exit")}
            factory: Any = type(Compound)
            self.states[name] = factory(
                name, (Compound,), self._children(spec), form=self.scope.forms.get(name), **options
            )
        return {name: self.states[name] for name in (*parent.get("states", {}), *parent.get("history", {}))}

    def _transition(self, source: str, spec: Mapping[str, Any], place: Place) -> None:
        timed = [key for key in ("after", "every") if key in spec]
        events = listed(spec.get("event")) or [self._timer_name(source, key, spec[key]) for key in timed]
        if len(timed) > 1 or ("restart" in spec and timed != ["after"]):
            raise ValueError("a transition has `after` or `every`, not both, and `restart` goes with `after`")
        known = {*self.scope.events, *self.scope.implied_events}
        for name in events[bool(timed) :]:
            if name not in known:
                raise self.document.error((*place, "event"), f"{unknown('event', name, known)} Declare it in `events`.")
            self.scope.events |= {name: SIGNALS[name]} if name in SIGNALS and name not in self.scope.events else {}
        if "target" in spec and spec["target"] not in self.states:
            raise self.document.error((*place, "target"), unknown("state", spec["target"], self.states))
        if not events and "target" not in spec:
            raise ValueError("a transition needs an `event`, an `after`, an `every` or a `target`")
        guards = {
            key: [
                guard_named(self.scope, each, source, spec.get("rule"), events, (*place, key))
                for each in listed(spec.get(key))
            ]
            for key in ("cond", "unless")
        }
        actions = [*actions_of(self.scope, spec, place, events)]
        made = self.states[source].to(self.states.get(spec.get("target", "")), event=events, on=actions, **guards)
        options = {key: spec[key] for key in ("rule", "proactive", "restart") if key in spec}
        with self.document.at(*place, *timed):
            if "every" in spec:
                every(spec["every"], made, **options)
            elif "after" in spec:
                after(self._wait(spec["after"]), made, **options)

    def _timer_name(self, source: str, key: str, when: str) -> str:
        """The name of a timer that the file leaves unnamed. Transitions with the same wait or schedule share one."""
        unnamed = (each for each in self.scope.specs[source][1]["transitions"] if not each.get("event"))
        number = [*dict.fromkeys(each[key] for each in unnamed if key in each)].index(when) + 1
        return f"{source}_{'timeout' if key == 'after' else 'due'}" + (f"_{number}" if number > 1 else "")

    def _wait(self, wait: str) -> str:
        durations = [each.name for each in attrs.fields(self.scope.settings) if each.type is timedelta]
        if wait in attrs.fields_dict(self.scope.settings) and wait not in durations:
            raise ValueError(f"the setting {wait!r} is not a duration. Write it with a short unit, as in 20m, 2h or 3d")
        if wait.isidentifier() and wait not in (*durations, *vars(self.scope.methods or object)):
            raise ValueError(f'{unknown("duration setting", wait, durations)} Or give a duration such as "2h".')
        return wait
