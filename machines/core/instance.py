"""One subject's copy of a chart, and the snapshot that it is stored as."""

from datetime import datetime
from functools import cache, lru_cache
from typing import Any, get_origin

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.codec import from_json, from_plain, problems, to_json, to_plain
from turnchart.machines.core.definition import option
from turnchart.machines.core.forms import Form
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.questions import Question
from turnchart.machines.core.times import from_micros, to_micros
from turnchart.machines.errors import SnapshotError, unknown

_SURVIVE_JSON = frozenset((str, int, float, bool, type(None)))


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
        return _leaves(self.outline, self.states)[0]

    @property
    def leaves(self) -> list[str]:
        """The active leaf of each region."""
        return list(_leaves(self.outline, self.states))

    @property
    def talking(self) -> bool:
        return any(state in self.states for state in self.outline.chart.conversation)

    @property
    def due(self) -> datetime | None:
        return min(self.timers.values()) if self.timers else None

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
        snapshot: dict[str, Any] = {"version": self.outline.chart.version, "states": self.states}
        if self.history:
            snapshot["history"] = self.history
        if self.timers:
            snapshot["timers"] = {name: to_micros(due) for name, due in sorted(self.timers.items())}
        if self.questions:
            snapshot["questions"] = {intent: to_plain(each) for intent, each in sorted(self.questions.items())}
        plain = snapshot["data"] = to_plain(self.data)
        body = to_json(snapshot)
        if not body.isascii():
            body.encode()
        if plain != self.readable and not _changes_read_back(plain, self.readable, type(self.data)):
            _check_reads_back(plain, type(self.data))
        return body


@cache
def _plain_fields(kind: Any) -> dict[str, tuple[Any, bool]] | None:
    """Each field's type, and whether it is a list. None if the class has code that may refuse what its types allow."""
    fields = attrs.fields(kind)
    if hasattr(kind, "__attrs_post_init__") or any(each.validator or each.converter for each in fields):
        return None
    return {each.name: (each.type or Any, get_origin(each.type) is list) for each in fields}


def _changes_read_back(plain: dict[str, Any], readable: dict[str, Any], kind: type) -> bool:
    """The quick check, of the fields that have changed and the items that a list has gained. False if in doubt."""
    if (fields := _plain_fields(kind)) is None:
        return False
    try:
        for name, new in plain.items():
            if (old := readable.get(name, attrs.NOTHING)) != new:
                own_type, is_list = fields[name]
                if is_list and type(old) is list and new[: len(old)] == old:
                    new = new[len(old) :]
                from_plain(new if type(new) in _SURVIVE_JSON else from_json(to_json(new)), own_type)
    except Exception:
        return False
    return True


def _check_reads_back(plain: dict[str, Any], kind: type) -> None:
    """Data that is stored and cannot be read back would lose the instance."""
    try:
        from_plain(from_json(to_json(plain)), kind)
    except ExceptionGroup as error:
        raise ValueError("; ".join(problems(error))) from None
    except Exception as error:
        raise ValueError(str(error)) from None


def instance_name(machine: str, key: str | None) -> str:
    """How messages and reports name an instance."""
    return f"{machine}[{key}]" if key else machine


def restore(outline: Outline, subject: str, key: str, body: str) -> Instance:
    """Rebuild an instance from `Instance.dump`, migrating it if it is of an older version of its chart."""
    try:
        snapshot = from_json(body)
        if snapshot["version"] != outline.chart.version:
            _migrate(outline, snapshot)
        history = snapshot.get("history", {})
        timers = snapshot.get("timers", {})
        if not timers.keys() <= outline.events.keys():
            renamed = option(outline.chart, "renamed_events")
            timers = {renamed.get(name, name): due for name, due in timers.items()}
        remembered = tuple(name for owner, names in history.items() for name in (owner, *names)) if history else ()
        states = _known_states(outline, tuple(snapshot["states"]), remembered, tuple(timers))
        data = from_plain(snapshot["data"], outline.data_type)
        dues = {name: from_micros(due) for name, due in timers.items()}
        instance = Instance(outline, key, states, data, history, dues, snapshot["data"])
        for intent, question in snapshot.get("questions", {}).items():
            instance.questions[intent] = from_plain(question, Question)
        return instance
    except _SnapshotMismatch as mismatch:
        cause = str(mismatch)
    except ExceptionGroup as error:
        cause = f"its data does not fit: {'; '.join(problems(error))} {_how_to_fix(outline, 'edits the data')}"
    except Exception as error:
        cause = f"it is damaged ({type(error).__name__}: {error})"
    name = instance_name(outline.name, key)
    raise SnapshotError(f"cannot restore {name} of subject {subject!r}: {cause}")


def rename_state(snapshot: dict[str, Any], old: str, new: str) -> None:
    """For a chart's `migrations`: rename a state wherever a snapshot names it."""

    def renamed(names: list[str]) -> list[str]:
        return [new if name == old else name for name in names]

    snapshot["states"] = renamed(snapshot["states"])
    history = snapshot.get("history", {})
    snapshot["history"] = dict(zip(renamed(list(history)), map(renamed, history.values()), strict=True))


class _SnapshotMismatch(Exception):
    pass


def _how_to_fix(outline: Outline, what: str) -> str:
    version = outline.chart.version
    return (
        f"To fix it, set version = {version + 1} on {outline.chart.__name__}, with migrations[{version}] that {what}."
        " For a chart in YAML, add an entry to `migrations`."
    )


def _migrate(outline: Outline, snapshot: dict[str, Any]) -> None:
    chart = outline.chart
    if snapshot["version"] > chart.version:
        raise _SnapshotMismatch(
            f"version {snapshot['version']} of the chart wrote it, and this is version {chart.version}"
        )
    for version in range(snapshot["version"], chart.version):
        if version not in chart.migrations:
            raise _SnapshotMismatch(
                f"it is of version {version}, and {chart.__name__}.migrations has no entry {version}"
            )
        chart.migrations[version](snapshot)


@cache
def _leaves(outline: Outline, states: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in states if not outline.nodes[name].children)


@lru_cache(maxsize=4096)
def _known_states(
    outline: Outline, states: tuple[str, ...], remembered: tuple[str, ...], timers: tuple[str, ...]
) -> tuple[str, ...]:
    """The configuration in document order, once every stored name is known to fit the chart."""
    for name in (*states, *remembered):
        if name not in outline.nodes:
            fix = _how_to_fix(outline, f"calls rename_state(snapshot, {name!r}, NEW)")
            raise _SnapshotMismatch(f"{unknown('state', name, outline.nodes)} {fix}")
    for name in timers:
        if name not in outline.events:
            raise _SnapshotMismatch(
                f"{unknown('timer', name, outline.events)} {_how_to_fix(outline, 'renames or drops it')}"
            )
    ordered = outline.in_order(states)
    _check_configuration(outline, ordered)
    return ordered


def _check_configuration(outline: Outline, states: tuple[str, ...]) -> None:
    roots = 0
    for name in states:
        node = outline.nodes[name]
        roots += node.parent is None
        active = sum(child in states for child in node.children)
        regions = [child for child in node.children if "history" not in outline.nodes[child].kind]
        wanted = len(regions) if node.kind == "parallel" else min(len(regions), 1)
        if active != wanted or (node.parent is not None and node.parent not in states):
            raise _SnapshotMismatch(
                f"the states around {name!r} have changed. {_how_to_fix(outline, 'edits its list of states')}"
            )
    if roots != 1:
        raise _SnapshotMismatch(f"it is in {roots} top-level states")
