"""One subject's copy of a chart, and the snapshot that it is stored as."""

from datetime import datetime
from functools import cache, lru_cache
from typing import Any

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.codec import SCALARS, from_json, from_plain, problems, to_json, to_plain
from turnchart.machines.core.forms import Form
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.questions import Question
from turnchart.machines.core.times import from_micros, to_micros
from turnchart.machines.errors import SnapshotError, unknown


@attrs.define(eq=False)
class Instance:
    outline: Outline
    key: str
    states: tuple[str, ...]
    """The whole configuration, parents too, in document order."""
    data: Any
    history: dict[str, list[str]] = attrs.Factory(dict)
    timers: dict[str, datetime] = attrs.Factory(dict)
    readable: dict[str, Any] = attrs.Factory(dict)
    """Its data as it was last stored, which is known to read back."""
    questions: dict[str, Question] = attrs.Factory(dict)
    """By intent: each `say` that an event answers, as it was last said."""

    @property
    def machine(self) -> str:
        return self.outline.name

    @property
    def state(self) -> str:
        """The active leaf, of the first region where there are several."""
        return self.outline.leaves(self.states)[0]

    @property
    def leaves(self) -> list[str]:
        """The active leaf of each region."""
        return list(self.outline.leaves(self.states))

    @property
    def talking(self) -> bool:
        return any(state in self.states for state in self.outline.chart.conversation)

    @property
    def due(self) -> datetime | None:
        return min(self.timers.values(), default=None)

    @property
    def asking(self) -> tuple[Form, str] | None:
        """The form of an active state, with the field that it has just asked for."""
        forms = filter(None, (self.outline.nodes[name].form for name in self.states))
        return next(((form, field) for form in forms if (field := getattr(self.data, form.asking))), None)

    def briefs(self, policy: BasePolicy) -> list[str]:
        """The briefs of the active states, outermost first."""
        briefs = filter(None, (self.outline.nodes[name].brief for name in self.states))
        return [policy.fill(brief, self.machine) for brief in briefs]

    def dump(self) -> str:
        """Return the snapshot. Raises ValueError or TypeError if it could not be stored, or would not read back."""
        snapshot: dict[str, Any] = {"version": self.outline.chart.version, "states": self.states}
        if self.history:
            snapshot["history"] = self.history
        if self.timers:
            snapshot["timers"] = {name: to_micros(due) for name, due in sorted(self.timers.items())}
        if self.questions:
            snapshot["questions"] = {intent: to_plain(each) for intent, each in sorted(self.questions.items())}
        plain = snapshot["data"] = to_plain(self.data)
        body = to_json(snapshot)
        body.encode()
        if plain != self.readable:
            stored = plain if SCALARS.issuperset(map(type, plain.values())) else from_json(body)["data"]
            _check_reads_back(stored, self.readable, type(self.data))
        return body


@cache
def _checks_itself(kind: Any) -> bool:
    """Whether a class has code that may refuse what its types allow."""
    return hasattr(kind, "__attrs_post_init__") or any(each.validator or each.converter for each in attrs.fields(kind))


def _check_reads_back(stored: dict[str, Any], readable: dict[str, Any], kind: type) -> None:
    """Raise ValueError if data cannot be read back, since its instance would then be lost.

    Where that settles it, only the fields that have changed are tried, and the items that a list has gained.
    """
    changes = {}
    for name, new in stored.items():
        if (old := readable.get(name, attrs.NOTHING)) != new:
            has_grown = type(old) is type(new) is list and new[: len(old)] == old
            changes[name] = new[len(old) :] if has_grown else new
    for part in [stored] if _checks_itself(kind) else [changes, stored]:
        try:
            from_plain(part, kind)
            return
        except Exception as error:
            found = "; ".join(problems(error))
    raise ValueError(found)


def instance_name(machine: str, key: str | None) -> str:
    """Name an instance as messages and reports do."""
    return f"{machine}[{key}]" if key else machine


def restore(outline: Outline, subject: str, key: str, body: str) -> Instance:
    """Rebuild an instance from `Instance.dump`, migrating it if it is of an older version of its chart."""
    try:
        snapshot = from_json(body)
        if snapshot["version"] != outline.chart.version:
            _migrate(outline, snapshot)
        history, timers = snapshot.get("history", {}), snapshot.get("timers", {})
        if not timers.keys() <= outline.events.keys():
            timers = {outline.event_name(name): due for name, due in timers.items()}
        remembered = tuple(name for owner, names in history.items() for name in (owner, *names)) if history else ()
        return Instance(
            outline,
            key,
            _known_states(outline, tuple(snapshot["states"]), remembered, tuple(timers)),
            from_plain(snapshot["data"], outline.data_type),
            history,
            {name: from_micros(due) for name, due in timers.items()},
            snapshot["data"],
            {intent: from_plain(each, Question) for intent, each in snapshot.get("questions", {}).items()},
        )
    except SnapshotError as mismatch:
        cause = str(mismatch)
    except ExceptionGroup as error:
        cause = f"its data does not fit: {'; '.join(problems(error))} {_how_to_fix(outline, 'edits the data')}"
    except Exception as error:
        cause = f"it is damaged ({type(error).__name__}: {error})"
    raise SnapshotError(f"cannot restore {instance_name(outline.name, key)} of subject {subject!r}: {cause}")


def rename_state(snapshot: dict[str, Any], old: str, new: str) -> None:
    """For a chart's `migrations`: rename a state wherever a snapshot names it."""

    def renamed(names: list[str]) -> list[str]:
        return [new if name == old else name for name in names]

    snapshot["states"] = renamed(snapshot["states"])
    history = snapshot.get("history", {})
    snapshot["history"] = dict(zip(renamed(list(history)), map(renamed, history.values()), strict=True))


def _how_to_fix(outline: Outline, what: str) -> str:
    version = outline.chart.version
    return (
        f"To fix it, set version = {version + 1} on {outline.chart.__name__}, with migrations[{version}] that {what}."
        " For a chart in YAML, add an entry to `migrations`."
    )


def _migrate(outline: Outline, snapshot: dict[str, Any]) -> None:
    chart = outline.chart
    if snapshot["version"] > chart.version:
        raise SnapshotError(f"version {snapshot['version']} of the chart wrote it, and this is version {chart.version}")
    for version in range(snapshot["version"], chart.version):
        if version not in chart.migrations:
            raise SnapshotError(f"it is of version {version}, and {chart.__name__}.migrations has no entry {version}")
        chart.migrations[version](snapshot)


@lru_cache(maxsize=4096)
def _known_states(
    outline: Outline, states: tuple[str, ...], remembered: tuple[str, ...], timers: tuple[str, ...]
) -> tuple[str, ...]:
    """Return the configuration in document order, once every stored name is known to fit the chart."""
    nodes = outline.nodes
    for name in (each for each in (*states, *remembered) if each not in nodes):
        fix = _how_to_fix(outline, f"calls rename_state(snapshot, {name!r}, NEW)")
        raise SnapshotError(f"{unknown('state', name, nodes)} {fix}")
    for name in (each for each in timers if each not in outline.events):
        raise SnapshotError(f"{unknown('timer', name, outline.events)} {_how_to_fix(outline, 'renames or drops it')}")
    for node in map(nodes.__getitem__, outline.in_order(states)):
        regions = [child for child in node.children if "history" not in nodes[child].kind]
        wanted = len(regions) if node.kind == "parallel" else min(len(regions), 1)
        if sum(child in states for child in node.children) != wanted or node.parent not in (None, *states):
            fix = _how_to_fix(outline, "edits its list of states")
            raise SnapshotError(f"the states around {node.name!r} have changed. {fix}")
    if (roots := sum(nodes[name].parent is None for name in set(states))) != 1:
        raise SnapshotError(f"it is in {roots} top-level states")
    return outline.in_order(states)
