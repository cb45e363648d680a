"""What a search keeps of each part of a state, so as to tell which states are alike."""

import copy
import re
import sys
from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime, tzinfo
from enum import Enum
from functools import cache
from operator import is_
from typing import Any

import attrs

from turnchart.machines.core.instance import Instance
from turnchart.machines.core.properties import ANY
from turnchart.machines.core.times import zone_named
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.session import Session
from turnchart.runtime.testing.verification.plans import LAPSED, Plan
from turnchart.runtime.testing.verification.runs import Run
from turnchart.runtime.testing.verification.samples import PROFILE
from turnchart.runtime.testing.verification.uses import Clock, Use
from turnchart.runtime.testing.verification.watched import Count, Measured, Watched, plain, watched
from turnchart.store.records import Snapshot

_AS_THEY_ARE = frozenset({type(None), bool, float})
_CONTAINERS = frozenset({list, tuple, dict})
_UNDATED = _AS_THEY_ARE | {str, int, Count}
_names: Callable[[Any], Iterable[str]] = cache(attrs.fields_dict)
_DATED = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:[\d.]+[+-]\d\d:\d\d)?")


class Field(Use):
    """A place in a chart's data or a property's memory. The items of a list share one."""

    def __init__(self, clock: Clock, name: str, ignored: frozenset[str], caps: dict[str, int]) -> None:
        super().__init__(clock)
        self.name, self.cap, self._ignored, self._caps = name, caps.get(name, sys.maxsize), ignored, caps
        self._children: dict[Any, Field | None] = {}
        self._members: dict[type, list[tuple[str, Field | None]]] = {}
        self.lapses = LAPSED in ignored
        self.timed = False
        """Whether it holds times, and not days or counters."""

    def child(self, name: Any) -> "Field | None":
        if name not in self._children:
            heeded = name not in self._ignored
            self._children[name] = Field(self.clock, str(name), self._ignored, self._caps) if heeded else None
        return self._children[name]

    def members(self, holder: Any) -> "list[tuple[Any, Field | None]]":
        """The places in a record or a dict, with None for those that are ignored."""
        if (known := self._members.get(kind := type(holder))) is not None:
            return known
        is_dict = isinstance(holder, dict)
        names = holder if is_dict else _names(kind)
        members = [(name, self.child(name)) for name in names]
        return members if is_dict else self._members.setdefault(kind, members)


@attrs.define(eq=False)
class Sketch:
    """An instance, a memory or the profile."""

    number: int
    """Equal for those that differ only in their times, days and counters."""
    values: list[tuple[Field, Any]]
    """Those times, days and counters."""
    states: tuple[str, ...] = ()
    timers: dict[str, float] = attrs.Factory(dict)


class Sketcher:
    """Sketches what each move changes, and hands out watched values in the place of plain ones."""

    def __init__(self, plan: Plan, engine: Engine) -> None:
        self.plan, self.clock = plan, Clock(zone_named(engine.settings.timezone))
        self.engine = _WatchingEngine(engine.registry, engine.settings, self)
        unheeded = frozenset({"queued", "held_since", *PROFILE} - {*plan.search.profile})
        unheeded |= {LAPSED} & {*plan.search.ignore}
        self._ignored = plan.ignore | {ANY: unheeded}
        self._roots: dict[Hashable, Field] = {}
        self._numbers: dict[Hashable, int] = {}
        self._sketches: dict[Hashable, Sketch] = {}

    def update(self, run: Run) -> None:
        """After a move."""
        sketches = run.sketches
        sessions: list[Any] = [each.steps[0].world for each in run.outcomes]
        for instance in (each for session in dict.fromkeys(sessions) for each in session.changed.values()):
            if instance.machine in self._ignored:
                history = tuple((name, *states) for name, states in instance.history.items())
                timers = {name: _seconds(instance.timers[name]) for name in sorted(instance.timers)}
                asked = [(name, q.status, bool(q.arrived), q.after_others) for name, q in instance.questions.items()]
                fixed = [instance.states, history, *timers, *asked]
                sketch = self._sketch(instance.data, instance.machine, instance.machine, fixed, *timers.values())
                sketch.states, sketch.timers = instance.states, timers
                sketches[instance.machine, instance.key] = sketch
        if sessions:
            sketches["profile"] = self._sketch(sessions[-1].profile, "profile", ANY, [])
        for owner, memory in run.judge.memories.items():
            self._sketch_memory(run, owner, vars(memory), owner[0], owner[0].machine)
        self._sketch_memory(run, "owed", run.judge.owed, "owed", ANY)

    def watch(self, holder: Any, root: Hashable, machine: str) -> None:
        if machine in self._ignored:
            _take(holder, self._root(root, machine), [], [])
        else:
            _ignore(holder, self.clock.unheeded)

    def _sketch_memory(self, run: Run, part: Any, memory: dict[Any, Any], root: Any, machine: str) -> None:
        last = run.remembered.get(part)
        if last is None or len(memory) != len(last) or not all(map(is_, memory.values(), last)):
            if machine in self._ignored:
                run.sketches[part] = self._sketch(memory, root, machine, [])
            else:
                _ignore(memory, self.clock.unheeded)
            run.remembered[part] = [*memory.values()]

    def _sketch(self, holder: Any, root: Hashable, machine: str, fixed: list[Any], *dues: float) -> Sketch:
        """Equal sketches are one object, so that what is worked out from one can be kept."""
        values: list[tuple[Field, Any]] = []
        _take(holder, self._root(root, machine), fixed, values)
        number = self._numbers.setdefault((root, *fixed), len(self._numbers))
        return self._sketches.setdefault((number, *dues, *values), Sketch(number, values))

    def _root(self, root: Hashable, machine: str) -> Field:
        if root not in self._roots:
            self._roots[root] = field = Field(self.clock, "", self._ignored[machine], self.plan.caps)
            if machine == ANY and (messages := field.child("messages")):
                messages.top = 0
        return self._roots[root]


def _seconds(moment: datetime) -> float:
    return (moment.plain if isinstance(moment, Watched) else moment).timestamp()


def _take(holder: Any, field: Field, fixed: list[Any], values: list[tuple[Field, Any]]) -> None:
    """Sort a record's or a dict's contents into `fixed` and `values`, and have the latter watched where they lie."""
    is_dict = isinstance(holder, dict)
    for name, inner in field.members(holder):
        value = holder[name] if is_dict else getattr(holder, name)
        kind = type(value)
        if inner is None:
            if kind not in _UNDATED and value:
                _put(holder, name, _ignore(value, field.clock.unheeded))
            continue
        if kind in _AS_THEY_ARE or (kind is str and value[4:5] != "-"):
            if value is not None or not inner.lapses:
                fixed += name, value
            continue
        if kind in _CONTAINERS and not value:
            fixed += name, ()
            continue
        into = [] if inner.lapses and isinstance(value, date) else fixed
        into.append(name)
        if (taken := _taken(value, inner, into, values)) is not value:
            _put(holder, name, taken)


def _put(holder: Any, name: Any, value: Any) -> None:
    holder.__setitem__(name, value) if isinstance(holder, dict) else object.__setattr__(holder, name, value)


def _ignore(value: Any, use: Use) -> Any:
    """The value, with each time and day in it watched by `use`, which learns nothing."""
    kind = type(value)
    if isinstance(value, date):
        return value if getattr(value, "use", None) is use else watched(plain(value), use)
    if kind is list or kind is tuple:
        return kind([each if type(each) in _UNDATED else _ignore(each, use) for each in value])
    # A frozen record may be shared with an event.
    if kind is dict or (kind.__hash__ is None and attrs.has(kind)):
        for name in value if kind is dict else _names(kind):
            inner = value[name] if kind is dict else getattr(value, name)
            if type(inner) not in _UNDATED and inner:
                _put(value, name, _ignore(inner, use))
    return value


def _taken(value: Any, field: Field, fixed: list[Any], values: list[tuple[Field, Any]]) -> Any:
    if isinstance(value, Watched):
        if isinstance(value, Measured):
            value.use.note_other()
        elif value.use is field and not value.offset:
            values.append((field, value.plain))
            fixed.append(field)
            return value
        else:
            field.copied_from(value.use, value.offset)
        value = value.plain
    kind = type(value)
    if kind is int or isinstance(value, date):
        field.timed = isinstance(value, datetime)
        values.append((field, value))
        fixed.append(field)
        return watched(value, field)
    if kind is list or kind is tuple:
        first = max(0, len(value) - field.cap)
        fixed.append(len(value) - first)
        return value[:first] + kind([_taken(item, field, fixed, values) for item in value[first:]]) if value else value
    if kind is str and (dated := _read_dated(value)):
        field.note_other()
        _taken(dated, field, fixed, values)
    elif kind is str or kind in _AS_THEY_ARE or isinstance(value, Enum):
        fixed.append(value)
    elif isinstance(value, dict) or attrs.has(kind):
        # A frozen record is shared between paths, and perhaps with an event.
        value = value if kind.__hash__ is None else copy.copy(value)
        _take(value, field, fixed, values)
        fixed.append(...)
    elif isinstance(value, set | frozenset | tuple):
        field.note_other()
        _taken(sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value), field, fixed, values)
    else:
        fixed.append(value if isinstance(value, Hashable) else repr(value))
    return value


def _read_dated(text: str) -> date | None:
    if dated := _DATED.fullmatch(text):
        try:
            return datetime.fromisoformat(text) if dated[1] else date.fromisoformat(text)
        except ValueError:
            return None
    return None


class _WatchingSession(Session):
    sketcher: Sketcher

    @property
    def zone(self) -> tzinfo:
        self.sketcher.clock.calendar = True
        return super().zone

    def save(self) -> None:
        """What storing asks of a value is no decision of the chart's."""
        clock = self.sketcher.clock
        learning, clock.learning = clock.learning, False
        try:
            super().save()
        finally:
            clock.learning = learning

    def adopt(self, snapshot: Snapshot) -> Instance:
        is_new = self.loaded.get((snapshot.machine, snapshot.key)) is None
        instance = super().adopt(snapshot)
        if is_new:
            self.sketcher.watch(instance.data, instance.machine, instance.machine)
        return instance


@attrs.frozen
class _WatchingEngine(Engine):
    sketcher: Sketcher

    def session(self, ledger: Any, subject: str, at: datetime) -> Session:
        session = _WatchingSession(ledger, subject, self.registry, self.settings, at)
        session.sketcher = self.sketcher
        self.sketcher.watch(session.profile, "profile", ANY)
        return session
