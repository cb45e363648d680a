"""Shows one subject's events and effects to the properties. It calls no guard."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

import attrs

from turnchart.machines.core.events import info_of
from turnchart.machines.core.general_properties import General, is_a_packs_guard
from turnchart.machines.core.instance import instance_name
from turnchart.machines.core.properties import ANY, LONGEST_WAIT, REST, Properties, Property, Seen
from turnchart.machines.core.step import Step
from turnchart.machines.core.times import from_micros, show_duration, zone_named
from turnchart.machines.errors import InvalidChart
from turnchart.runtime.engine.flags import read_flags
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.testing.judging.checklist import Checklist, Kind, read_value

_EARLIER = frozenset({"same_message", "written", "behind", "words"})
Owner = tuple[Kind, str]
"""A class of properties, and the key of the instance that this copy of it follows."""


@attrs.frozen
class Breach:
    chart: str
    """Whose property it is; for a general one, the chart that broke it."""
    rule: str
    text: str
    seen: str = attrs.field(eq=False)
    """What happened instead."""
    memory: dict[str, str] = attrs.field(factory=dict, eq=False)
    """What the property remembered at the time."""

    def __str__(self) -> str:
        return f"{self.rule} {self.text}".strip()


class Judge:
    def __init__(self, checklist: Checklist) -> None:
        self.checklist = checklist
        self.memories: dict[Owner, Properties] = {
            (kind, ""): kind() for kind in checklist.kinds if kind.machine not in checklist.keyed
        }
        self.owed: dict[tuple[int, str], datetime] = {}
        """Since when each thing that must happen is due, by the property's place and the instance's key."""
        self.talking: list[tuple[str, str]] = []
        self.timezone: str | None = None

    def fork(self) -> "Judge":
        twin = object.__new__(Judge)
        memories = {owner: each.copy() for owner, each in self.memories.items()}
        twin.__dict__ = vars(self) | {"memories": memories, "owed": dict(self.owed)}
        return twin

    def memory(self, kind: Kind, key: str) -> Properties:
        return self.memories.get((kind, key)) or kind()

    def limit(self, place: int, settings: Settings) -> timedelta:
        """Return how long something that must happen may take."""
        kind, each = self.checklist.properties[place]
        outline = None if kind.machine == ANY else self.checklist.registry[kind.machine]
        return read_value(timedelta, each.within, outline, settings.policy) if each.within else LONGEST_WAIT

    def watch(self, outcomes: list[Outcome], now: datetime, settings: Settings) -> list[Breach]:
        """Judge all that one step of a trace logged."""
        general: list[General] = [self.memories[kind, ""] for kind in self.checklist.general]  # type: ignore[misc]
        breaches: list[Breach] = []
        for seen, step in self._sights(outcomes, now, settings, general):
            for each in general:
                each.fill_in(seen)
            breaches += self._overdue(seen, settings) if self.owed else []
            breaches += self._judge(seen, step)
            if seen.accepted:
                self._teach(seen)
        return breaches

    def _sights(
        self, outcomes: list[Outcome], now: datetime, settings: Settings, general: list[General]
    ) -> Iterator[tuple[Seen, Step | None]]:
        touched = [step.instance for outcome in outcomes for step in outcome.steps if step.refusal is None]
        for outcome in outcomes:
            entry, steps = outcome.entry, outcome.steps
            due = None if entry.due is None else from_micros(entry.due)
            at = due if due and not info_of(steps[0].event).proactive else outcome.result.at
            if entry.source == "user" and "same_message" not in entry.flags:
                for each in general:
                    each.count_message(at)
            self._allow_more_time(at, due, outcome.result.at)
            floor = dict.fromkeys(self.talking, True) | {
                (step.instance.machine, step.instance.key): step.instance.talking for step in steps
            }
            self.talking = sorted(address for address, holds in floor.items() if holds)
            if isinstance(steps[0].world.profile.timezone, str):
                self.timezone = steps[0].world.profile.timezone
            zone = zone_named(self.timezone or settings.timezone)
            labels = [[each.label for each in step.effects if not each.routine] for step in steps]
            whole = [label for each in labels for label in each]
            for step, own in zip(steps, labels, strict=True):
                instance, info, refusal = step.instance, info_of(step.event), step.refusal
                seen = self.checklist.seen_type(
                    *(instance.machine, instance.key, info.name, step.event, info.source),
                    *(refusal is None, refusal.rule if refusal else None, step.effects, own),
                    *(at, due, step is not steps[0], whole),
                    *(instance.states, instance.data, touched.count(instance) <= 1, self.talking),
                    *(settings.policy, zone),
                    timers=instance.timers,
                    skipped=bool(due and refusal and info.source == "timer") and _refused_by_a_pack(step),
                    earlier=bool(entry.flags) and not _EARLIER.isdisjoint(read_flags(entry)),
                    outline=instance.outline,
                )
                yield seen, step
        rest = self.checklist.seen_type(
            *("", "", REST, None, "timer", True, None, [], [], now, None, False, [], (), None, True),
            *(self.talking, settings.policy, zone_named(self.timezone or settings.timezone)),
        )
        yield rest, None

    def _allow_more_time(self, at: datetime, due: datetime | None, really_at: datetime) -> None:
        """Restart each wait after downtime, and a wait with no limit whenever an event is sent."""
        for debt, since in self.owed.items():
            if due is not None and really_at > due:
                self.owed[debt] = really_at
            elif due is None and not self.checklist.properties[debt[0]][1].within:
                self.owed[debt] = max(since, at)

    def _overdue(self, seen: Seen, settings: Settings) -> Iterator[Breach]:
        for (place, key), since in list(self.owed.items()):
            if seen.at - since > (limit := self.limit(place, settings)):
                del self.owed[place, key]
                kind, each = self.checklist.properties[place]
                waited = f"within {show_duration(limit)} of" if each.within else f"in {limit.days} days alone from"
                account = f"it had not happened {waited} {_shown(since, seen.zone)}"
                yield Breach(kind.machine, each.rule, each.text, account, _remembered(self.memory(kind, key), seen))

    def _judge(self, seen: Seen, step: Step | None) -> Iterator[Breach]:
        checklist = self.checklist
        to_ask, now_due = checklist.concerned(seen.machine, seen.name, seen.accepted, *seen.labels)
        for place in now_due:
            checklist.asked[place] += 1
            for key in self._keys(checklist.properties[place][0], seen):
                self.owed.setdefault((place, key), seen.at)
        for place in to_ask:
            kind, each = checklist.properties[place]
            checklist.asked[place] += not each.after
            for key in self._keys(kind, seen):
                if each.after:
                    if (place, key) in self.owed and _answer(each, self.memory(kind, key), seen):
                        del self.owed[place, key]
                elif not _answer(each, memory := self.memory(kind, key), seen):
                    culprit = seen.machine or "+".join(dict.fromkeys(machine for machine, _ in seen.talking))
                    chart = culprit if kind.machine == ANY else kind.machine
                    yield Breach(chart, each.rule, each.text, _account(seen, step), _remembered(memory, seen))
                    break

    def _keys(self, kind: Kind, seen: Seen) -> list[str]:
        if kind.machine not in self.checklist.keyed:
            return [""]
        return [seen.key] if kind.machine == seen.machine else [key for its, key in self.memories if its is kind]

    def _teach(self, seen: Seen) -> None:
        for kind in self.checklist.kinds:
            if seen.key and kind.machine == seen.machine:
                self.memories[kind, seen.key] = self.memory(kind, seen.key)
        for (kind, key), memory in self.memories.items():
            if kind.machine == ANY or (kind.machine == seen.machine and key == seen.key):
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


def _answer(each: Property, memory: Properties, seen: Seen) -> bool:
    verdict = run_declared(each.check, memory, seen)
    if verdict is None:
        raise InvalidChart(f"the property {each.check.__qualname__} returned nothing; return True or False")
    return bool(verdict)


def _refused_by_a_pack(step: Step) -> bool:
    return not step.guards or is_a_packs_guard(step.instance.outline.chart, step.guards[-1][0])


def _account(seen: Seen, step: Step | None) -> str:
    when = f"on {seen.local:%a %H:%M}"
    if step is None:
        holders = " and ".join(instance_name(*each) for each in seen.talking)
        return f"{when} the floor is held by {holders or 'nobody'}"
    what = f"{'the timer' if seen.due and not seen.told else 'the event'} {seen.name}"
    what += f" of {instance_name(seen.machine, seen.key)}"
    if step.refusal:
        outcome = f"was refused ({' '.join(filter(None, (step.refusal.rule, step.refusal.reason)))})"
    else:
        outcome = f"was taken, and gave {', '.join(seen.labels) or 'no effect'}"
        outcome += f" (with the charts that it told: {', '.join(seen.whole) or 'none'})" if step.tells else ""
    timers = ", ".join(f"{name} at {_shown(due, seen.zone)}" for name, due in sorted(seen.timers.items()))
    return f"{when}, {what} {outcome}. It is now {' and '.join(step.instance.leaves)}, with {timers or 'no timer'} set"


def _remembered(memory: Properties, seen: Seen) -> dict[str, str]:
    return {name: _shown(value, seen.zone) for name, value in vars(memory).items()}


def _shown(value: Any, zone: tzinfo) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone(zone):%a %Y-%m-%d %H:%M}"
    if isinstance(value, date):
        return f"{value:%a %Y-%m-%d}"
    if isinstance(value, tuple | list):
        return f"[{', '.join(_shown(each, zone) for each in value)}]"
    return repr(value)
