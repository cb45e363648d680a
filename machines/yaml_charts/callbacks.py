"""The guards and actions of a YAML chart."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from turnchart.machines.core.callbacks import Action, Guard, action, guard
from turnchart.machines.core.codec import to_json
from turnchart.machines.core.shorthand import Inline, hand_off, placeholders, say
from turnchart.machines.errors import unknown
from turnchart.machines.manners.chart import Chart
from turnchart.machines.yaml_charts.document import Place
from turnchart.machines.yaml_charts.expressions import Expression
from turnchart.machines.yaml_charts.scope import Scope, listed, name_for, values_of

_ACTIONS = ("set", "say", "hand_off", "on")
_LONGEST_LABEL = 32
"""A picture shows a longer assignment by the names that it sets."""


def _declared(scope: Scope, kind: type) -> list[str]:
    """The methods that a file may name: the registered class's guards or actions, and those of manners."""
    members = ((name, getattr(each, name)) for each in filter(None, (scope.methods, Chart)) for name in dir(each))
    return [n for n, each in members if n[0] != "_" and isinstance(getattr(each, "__declaration__", None), kind)]


def guard_named(scope: Scope, source: str, state: str, rule: str | None, events: list[str], place: Place) -> str:
    """Return the guard that a `cond` stands for: a form's, a method, an entry of `guards`, or an expression."""
    if source in ("filled", "gave_up") and state in scope.forms:
        return getattr(scope.forms[state], source)  # type: ignore[no-any-return]
    if source in _declared(scope, Guard):
        return source
    name = name_for("cond", source, rule)
    spec = {"cond": source, "text": source, "rule": rule}
    if source in scope.given.get("guards", {}):
        name, place, spec = source, ("guards", source, "cond"), scope.given["guards"][source]
        if name in (*scope.specs, *scope.events) or hasattr(Chart, name):
            raise scope.document.error(place[:2], f"the name {name!r} is taken; choose another for this guard")
    with scope.document.at(*place):
        if str(spec["cond"]).isidentifier() and spec["cond"] not in scope.names:
            raise ValueError(unknown("guard", source, [*scope.given.get("guards", ()), *_declared(scope, Guard)]))
        test = scope.compile(spec["cond"], place, events)
    declare = guard(str(spec["text"]), rule=spec.get("rule"), otherwise=spec.get("otherwise"))
    if "event." in str(spec["cond"]):
        return Inline(name, declare, lambda chart, event: _evaluate(test, chart, event), spec["cond"])
    return Inline(name, declare, lambda chart: _evaluate(test, chart, None), spec["cond"])


def actions_of(scope: Scope, given: Any, place: Place, events: list[str] | None) -> Iterator[str]:
    """Yield the actions of a transition, an `enter` or an `exit`, in the order in which they are written."""
    steps = ((key, each) for key, value in (given or {}).items() if key in _ACTIONS for each in listed(value))
    for key, value in steps:
        rule = given.get("rule")
        with scope.document.at(*place, key):
            if key == "set":
                yield _setter(scope, value, rule, events, (*place, key))
            elif key == "hand_off":
                yield hand_off(value, rule=rule)
            elif key == "say":
                yield _line(scope, value, rule, events)
            elif value in _declared(scope, Action):
                yield value
            else:
                raise ValueError(unknown("action", value, _declared(scope, Action)))


def _line(scope: Scope, name: str, rule: str | None, events: list[str] | None) -> str:
    worded = {entry.removesuffix(".text") for entries in scope.wording.values() for entry in entries}
    if name not in worded or name.endswith(("brief", ".options")):
        raise ValueError(f"{unknown('line', name, worded)} Add it to `wording`.")
    for entries in () if events is None else scope.wording.values():
        used = placeholders(entries.get(name) or entries.get(f"{name}.text", ""))
        for field in set(used) - scope.names - scope.fields_of(events):
            raise ValueError(f"the line {name!r} quotes {{{field}}}, which this event lacks. `set` it in the data")
    return say(*name.split(".", 1), rule=rule)


def _setter(scope: Scope, given: Mapping[str, Any], rule: str | None, events: list[str] | None, place: Place) -> str:
    steps = []
    for target, source in given.items():
        names = [each.strip() for each in target.split(",")]
        with scope.document.at(*place, target):
            for name in set(names) - scope.stored:
                raise ValueError(f"{unknown('data', name, scope.stored)} Declare it in `data`.")
            steps.append((names, scope.compile(source, (*place, target), events)))

    def assign(chart: Any, event: Any) -> None:
        for names, expression in steps:
            value = _evaluate(expression, chart, event)
            for name, each in zip(names, value if len(names) > 1 else [value], strict=True):
                _store(chart.data, name, each)

    assign.__doc__ = "; ".join(
        f"{target} = {source if isinstance(source, str) else to_json(source)}" for target, source in given.items()
    )
    name = name_for("set", assign.__doc__, rule)
    label = assign.__doc__ if len(assign.__doc__) <= _LONGEST_LABEL else f"set {', '.join(given)}"
    return Inline(name, action(rule=rule), assign, assign.__doc__, label=label)


def _evaluate(expression: Expression, chart: Any, event: Any) -> Any:
    return expression(values_of(chart.data, chart.settings, event, chart.now.astimezone(chart.zone)))


def _store(data: Any, name: str, value: Any) -> None:
    """Refuse a value that would be read back from the store as another. Null stands for the field's first value."""
    kind: Any = attrs.fields_dict(type(data))[name].type
    value = getattr(type(data)(), name) if value is None else value
    if isinstance(value, list):
        to_json(value)
    if not (isinstance(value, kind) or (type(value) is int and isinstance(0.0, kind))):
        raise TypeError(f"`{name}` cannot hold {value!r:.60}")
    setattr(data, name, value)
