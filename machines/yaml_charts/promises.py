"""The promises and searches of a YAML chart, as `Properties` for `verify`."""

from collections.abc import Mapping
from typing import Any

from turnchart.machines.core.properties import Properties, Search, Send, always, eventually
from turnchart.machines.errors import unknown
from turnchart.machines.yaml_charts.document import Place
from turnchart.machines.yaml_charts.scope import Scope, listed, values_of


def properties_of(scope: Scope, module: str) -> type[Properties]:
    body: dict[str, Any] = {"__module__": module, "machine": scope.given["name"]}
    for number, spec in enumerate(scope.given.get("promises", ())):
        with scope.document.at("promises", number):
            body[f"promise_{number + 1}"] = _promise(scope, spec, ("promises", number))
    for number, spec in enumerate(scope.given.get("searches", ())):
        sends = {key: [*map(_send, spec.get(key, ()))] for key in ("events", "setup")}
        body["searches"] = [*body.get("searches", ()), Search(f"search {number + 1}", **spec | sends)]
    return type("Promises", (Properties,), body)


def _promise(scope: Scope, spec: Mapping[str, Any], place: Place) -> Any:
    if ("always" in spec) == ("then" in spec) or ("then" in spec and "when" not in spec):
        raise ValueError("a promise has `always`, or else `when` and `then`")
    rule, text = spec.get("rule", ""), spec["text"]
    when, then = listed(spec.get("when")), listed(spec.get("then"))
    lines = {f"say:{entry.partition('.')[0]}" for entries in scope.wording.values() for entry in entries}
    for sign in (each for each in (*when, *then) if not each.startswith("handoff:")):
        if sign not in (known := {*scope.events, *scope.implied_events, *lines, "say"}) and not scope.methods:
            raise ValueError(unknown("event or line", sign, known))
    if then:
        return eventually(rule, text, after=when, on=then, within=spec.get("within"))(lambda _, seen: True)
    test = scope.compile(spec["always"], place, None, "state")

    def holds(_: Any, seen: Any) -> bool:
        values = values_of(seen.data, seen.policy.settings_of(seen.machine, scope.settings), None, seen.local)
        return bool(test(values | {"state": seen.outline.leaves(seen.states)[0]}))

    vars(holds)["__source__"] = spec["always"]
    return always(rule, text, on=when)(holds)


def _send(given: str | dict[str, Any]) -> Send | str:
    return given if isinstance(given, str) else Send(*next(iter(given.items())))
