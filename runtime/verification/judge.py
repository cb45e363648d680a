"""Shows one subject's events and effects to the properties. It calls no guard."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.core.events import info_of
from turnchart.machines.core.properties import Properties, Property, Seen
from turnchart.machines.core.times import from_micros, zone_named
from turnchart.machines.errors import InvalidChart
from turnchart.machines.manners.properties import ANY, REST, Everywhere
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.verification.declarations import declared_for, properties_of

Kind = type[Properties]


@attrs.frozen
class Breach:
    chart: str
    """Whose property it is; for a general one, the chart that broke it."""
    rule: str
    text: str
    seen: str = attrs.field(eq=False)
    """What happened instead."""

    def __str__(self) -> str:
        return f"{self.rule} {self.text}".strip()


class Rulebook:
    """Every property of a registry's charts, and how often each has been asked."""

    def __init__(self, registry: Registry) -> None:
        self.kinds: list[Kind] = [Everywhere, *(kind for each in registry for kind in declared_for(each))]
        self.keyed = {each.name for each in registry if each.chart.keyed}
        self.properties = [(kind, each) for kind in self.kinds for each in properties_of(kind)]
        self.asked: Counter[int] = Counter()
        """By place in `properties`."""
        self.refusable = {
            outline.name: {
                sign[1:]
                for kind, each in self.properties
                for sign in each.on
                if sign.startswith("!") and kind.machine in (ANY, outline.name)
            }
            for outline in registry
        }
        """For each chart, the events whose refusal a property judges."""
        self._concerned: dict[object, list[int]] = {}

    def concerned(self, seen: Seen) -> list[int]:
        case = seen.machine, seen.name, seen.accepted, *seen.labels
        if case not in self._concerned:
            types = (label.partition(":")[0] for label in seen.labels)
            signs = {seen.name, *seen.labels, *types} if seen.accepted else {f"!{seen.name}"}
            foreign = {f"{seen.machine}.{sign}" for sign in signs}
            usual = seen.accepted and bool(seen.machine)
            self._concerned[case] = [
                place
                for place, (kind, each) in enumerate(self.properties)
                if foreign.intersection(each.on)
                or (kind.machine in (ANY, seen.machine) and (signs.intersection(each.on) if each.on else usual))
            ]
        return self._concerned[case]


class Judge:
    def __init__(self, rulebook: Rulebook) -> None:
        self.rulebook = rulebook
        self.memories: dict[tuple[Kind, str], Properties] = {
            (kind, ""): kind() for kind in rulebook.kinds if kind.machine not in rulebook.keyed
        }
        self.talking: list[tuple[str, str]] = []
        self.timezone: str | None = None

    def fork(self) -> "Judge":
        twin = object.__new__(Judge)
        twin.__dict__ = vars(self) | {"memories": {name: each.copy() for name, each in self.memories.items()}}
        return twin

    def memory(self, kind: Kind, key: str) -> Properties:
        return self.memories.get((kind, key)) or kind()

    def watch(self, outcomes: list[Outcome], now: datetime, settings: Settings) -> list[Breach]:
        """Judge all that one step of a trace logged."""
        general = self.memories[Everywhere, ""]
        assert isinstance(general, Everywhere)
        breaches: list[Breach] = []
        for seen in self._sights(outcomes, now, settings, general):
            seen.crisis, seen.messages, seen.wrote_at = general.crisis, general.messages, general.wrote_at
            breaches += self._judge(seen)
            if seen.accepted:
                self._teach(seen)
        return breaches

    def _sights(
        self, outcomes: list[Outcome], now: datetime, settings: Settings, general: Everywhere
    ) -> Iterator[Seen]:
        touched = [step.instance for outcome in outcomes for step in outcome.steps if step.refusal is None]
        for outcome in outcomes:
            entry, steps = outcome.entry, outcome.steps
            due = None if entry.due is None else from_micros(entry.due)
            at = due if due and not info_of(steps[0].event).proactive else outcome.result.at
            if entry.source == "user" and "same_message" not in entry.flags:
                general.count_message(at)
            floor = dict.fromkeys(self.talking, True) | {
                (step.instance.machine, step.instance.key): step.instance.talking for step in steps
            }
            self.talking = sorted(address for address, holds in floor.items() if holds)
            if isinstance(steps[0].world.profile.timezone, str):
                self.timezone = steps[0].world.profile.timezone
            zone = zone_named(self.timezone or settings.timezone)
            labels = [[each.label for each in step.effects if each.type != "progress"] for step in steps]
            whole = [label for each in labels for label in each]
            for step, own in zip(steps, labels, strict=True):
                instance, info, refusal = step.instance, info_of(step.event), step.refusal
                yield Seen(
                    *(instance.machine, instance.key, info.name, step.event, info.source),
                    *(refusal is None, refusal.rule if refusal else None, step.effects, own),
                    *(at, due, step is not steps[0], whole),
                    *(instance.states, instance.data, touched.count(instance) <= 1, self.talking),
                    *(settings.policy, zone),
                )
        zone = zone_named(self.timezone or settings.timezone)
        yield Seen(
            *("", "", REST, None, "timer", True, None, [], [], now, None, False, [], (), None, True),
            *(self.talking, settings.policy, zone),
        )

    def _judge(self, seen: Seen) -> Iterator[Breach]:
        rulebook = self.rulebook
        for place in rulebook.concerned(seen):
            kind, each = rulebook.properties[place]
            rulebook.asked[place] += 1
            if kind.machine == seen.machine:
                memories = [self.memory(kind, seen.key)]
            else:
                memories = [memory for (its, _), memory in self.memories.items() if its is kind]
            if not all(_holds(each, memory, seen) for memory in memories):
                culprit = seen.machine or "+".join(dict.fromkeys(machine for machine, _ in seen.talking))
                yield Breach(culprit if kind.machine == ANY else kind.machine, each.rule, each.text, _account(seen))

    def _teach(self, seen: Seen) -> None:
        if seen.key:
            for kind in self.rulebook.kinds:
                if kind.machine == seen.machine:
                    self.memories[kind, seen.key] = self.memory(kind, seen.key)
        for (kind, key), memory in self.memories.items():
            if kind is Everywhere or (kind.machine == seen.machine and key == seen.key):
                run_declared(kind.learn, memory, seen)
            elif seen.machine:
                run_declared(kind.overhear, memory, seen)


def run_declared(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function of a properties file. A mistake in it is that file's, and no finding about the chart."""
    try:
        return function(*arguments)
    except Exception as error:
        code = getattr(function, "__code__", None)
        place = f"{code.co_filename}:{code.co_firstlineno}: {code.co_name}" if code else repr(function)
        raise InvalidChart(f"{place} failed: {type(error).__name__}: {error}") from error


def _holds(each: Property, memory: Properties, seen: Seen) -> bool:
    verdict = run_declared(each.check, memory, seen)
    if verdict is None:
        raise InvalidChart(f"the property {each.check.__qualname__} returned nothing; return whether all is well")
    return bool(verdict)


def _account(seen: Seen) -> str:
    when = f"{seen.local:%a %H:%M}"
    if not seen.machine:
        return f"on {when} the floor is held by {' and '.join(f'{m}[{k}]' if k else m for m, k in seen.talking)}"
    outcome = f"gave {', '.join(seen.labels) or 'no effect'}" if seen.accepted else "was refused"
    return f"on {when}, {seen.machine} {seen.name} {outcome}"
