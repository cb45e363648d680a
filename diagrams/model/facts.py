"""A description as the facts that a comparison looks at. Each is stated once, under the thing that declares it."""

import json
from typing import Any

from turnchart.diagrams.model.code import GENERATED
from turnchart.diagrams.model.description import Action, Description, State, Transition, in_locale

Facts = dict[str, dict[str, Any]]
"""For each named thing, its aspects."""


def facts_of(chart: Description, kept: set[str]) -> dict[str, Facts]:
    """By kind of thing, causes first. `kept` has the transitions of both versions, which alone have an order."""
    actions = [action for state in chart.states for action in state.enter + state.exit]
    actions += [action for transition in chart.transitions for action in transition.actions]
    guards = (guard for each in chart.transitions for guard in each.guards)
    return {
        # Through JSON, as the saved one went, since a custom setting may be a date or a tuple.
        "policy": {name: {"value": json.loads(json.dumps(e.value, default=str))} for name, e in chart.policy.items()},
        "wording": {
            f"{locale}.{name}": {"text": text}
            for locale, entries in chart.wording.items()
            for name, text in entries.items()
        },
        "chart": {chart.machine: {"summary": chart.summary, "keyed": chart.keyed, "version": chart.version}},
        "state": {state.name: _state(chart, state) for state in chart.states},
        "event": _events(chart),
        "transition": _transitions(chart, kept),
        "guard": {
            each.name: {"text": (each.text if each.expected else each.opposite).get("en"), "rule": each.rule}
            for each in guards
        },
        "action": {
            each.name: {"text": each.text, "effects": each.effects, "timers": each.timers, "rule": each.rule}
            for each in actions
        },
        "refusal": {place: {"text": reason} for place, reason in chart.refusals.items()},
        "rule": {rule: {"text": in_locale(text, "en")} for rule, text in (chart.rules or {}).items()},
    }


def conditions(transition: Transition) -> list[str]:
    """Name each guard. One that a YAML chart spells out in place goes by its expression."""
    return [
        each.text["en"] if GENERATED.fullmatch(each.name) else each.name if each.expected else f"not {each.name}"
        for each in transition.guards
    ]


def _names(actions: list[Action]) -> list[str]:
    return [each.text if GENERATED.fullmatch(each.name) else each.name for each in actions]


def _state(chart: Description, state: State) -> dict[str, Any]:
    place = {"kind": state.kind, "parent": state.parent, "initial": state.initial}
    does = {"entry": _names(state.enter), "exit": _names(state.exit), "brief": state.brief}
    return place | does | {"note": state.note.get("en"), "holds the floor": state.name in chart.conversation}


def _events(chart: Description) -> Facts:
    found: Facts = {}
    for each in chart.events:
        facts: dict[str, Any] = {"source": each.source, "about": each.about, "rule": each.rule}
        facts |= {"fields": each.fields, "when": each.when.get("en")}
        facts |= {f"{name}: {aspect}": fact for name, field in each.details.items() for aspect, fact in field.items()}
        found[each.name] = facts if chart.rules is None else facts | {"speaks first": each.proactive}
    return found


def _transitions(chart: Description, kept: set[str]) -> Facts:
    found: Facts = {}
    tried: dict[object, list[str]] = {}
    for each in chart.transitions:
        earlier = tried.setdefault((each.source, *each.events), [])
        found[each.id] = {"guards": conditions(each), "actions": _names(each.actions), "tried after": list(earlier)}
        earlier += [each.id] if each.id in kept else []
    return found
