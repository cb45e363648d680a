"""Every property of a registry's charts and packs, and which of them an event concerns."""

from collections import Counter
from collections.abc import Iterator
from datetime import time, timedelta
from functools import cache
from typing import Any, TypeVar

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.general_properties import General
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import ANY, Properties, Property
from turnchart.machines.core.setting_kinds import time_of_day
from turnchart.machines.core.times import read_duration
from turnchart.machines.errors import InvalidChart, unknown
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.testing.judging.declarations import declared_for, properties_of

Kind = type[Properties]
T = TypeVar("T", time, timedelta)


class Checklist:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        given: list[Kind] = [General, *registry.parts("properties")]
        # A pack's subclass takes the place of its parents.
        shared = [each for each in dict.fromkeys(given) if not any(each in other.__mro__[1:] for other in given)]
        self.general = [each for each in shared if issubclass(each, General)]
        self.seen_type = max((each.seen_type for each in self.general), key=lambda kind: len(kind.__mro__))
        self.kinds = [*shared, *(kind for each in registry for kind in declared_for(each))]
        self.keyed = {each.name for each in registry if each.chart.keyed}
        self.properties = [(kind, each) for kind in self.kinds for each in properties_of(kind)]
        self.asked: Counter[int] = Counter()
        """How often each has been asked, by its place in `properties`."""
        self.refusable = {
            outline.name: {
                sign[1:]
                for kind, each in self.properties
                for sign in (*each.on, *each.after)
                if sign.startswith("!") and kind.machine in (ANY, outline.name)
            }
            for outline in registry
        }
        """For each chart, the events whose refusal a property judges."""
        self.concerned = cache(self._concerned)

    def _concerned(self, machine: str, event: str, accepted: bool, *labels: str) -> tuple[list[int], list[int]]:
        """Return the places of the properties to ask, and of those that this makes due."""
        types = (label.partition(":")[0] for label in labels)
        names = {event, ANY} if machine else {event}
        signs = {*names, *labels, *types} if accepted else {f"!{name}" for name in names}
        foreign = {f"{machine}.{sign}" for sign in signs}

        def meets(kind: Kind, named: tuple[str, ...]) -> bool:
            own = kind.machine in (ANY, machine) and not signs.isdisjoint(named)
            return own or not foreign.isdisjoint(named)

        return (
            [place for place, (kind, each) in enumerate(self.properties) if meets(kind, each.on or (ANY,))],
            [place for place, (kind, each) in enumerate(self.properties) if meets(kind, each.after)],
        )

    def check_names(self) -> None:
        """Raise if a property names an unknown event or state, since it would pass for ever."""
        for place, (kind, each) in enumerate(self.properties):
            if kind.machine != ANY:
                # An effect need not be declared, so a property that was asked is trusted with its `on`.
                for problem in self._misnamed(kind, each, trusted=bool(self.asked[place]) and not each.states):
                    name = next(name for name in dir(kind) if getattr(kind, name, None) is each.check)
                    raise InvalidChart(f"{kind.__name__}.{name}: {problem}")

    def _misnamed(self, kind: Kind, each: Property, *, trusted: bool) -> Iterator[str]:
        nodes = self.registry[kind.machine].nodes
        yield from (unknown("state", state, nodes) for state in each.states if state not in nodes)
        for trigger in () if trusted else (*each.on, *each.after):
            machine, _, sign = trigger.rpartition(".")
            if machine in self.registry.left_out:
                continue
            known = _signs(self.registry[machine or kind.machine])
            if sign.removeprefix("!") not in {ANY, *known}:
                yield unknown("event or effect", sign, known)


def _signs(outline: Outline) -> set[str]:
    labels = {label for action in outline.actions for label in action.effects}
    return {*outline.events, *labels, *(label.partition(":")[0] for label in labels)}


def settings_of(outline: Outline, policy: BasePolicy, *, own: bool = False) -> dict[str, Any]:
    """Return a chart's settings by name, and unless `own` the policy's too."""
    kind = outline.chart.settings_type
    values = attrs.asdict(policy.settings_of(outline.name, kind), recurse=False) if kind else {}
    return values if own else policy.custom | attrs.asdict(policy, recurse=False) | values


def read_value(kind: type[T], text: str, outline: Outline | None, policy: BasePolicy) -> T:
    """Read a duration or a time of day that is written out, or is the name of a setting."""
    own = outline and outline.chart.settings_type and policy.settings_of(outline.name, outline.chart.settings_type)
    if isinstance(value := getattr(own, text, getattr(policy, text, None)), kind):
        return value
    read: Any = read_duration if kind is timedelta else time_of_day
    try:
        return read(text)  # type: ignore[no-any-return]
    except ValueError as error:
        where = f"the properties of {outline.name}" if outline else "a search"
        raise InvalidChart(f"in {where}: {error}, or the name of a setting that is one") from None
