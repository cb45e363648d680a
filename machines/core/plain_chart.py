"""A chart's states and transitions again, as a plain `StateChart` that finds its callbacks on a listener.

The chart's own class cannot be the one that runs: it shares its states with its parent, and it would call its guards
and actions with nobody looking on.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

from statemachine import Event, HistoryState, State, StateChart
from statemachine.callbacks import CallbackPriority

from turnchart.machines.core.definition import transitions_of
from turnchart.machines.core.outline import Outline

_SWITCHES = (
    "allow_event_without_transition",
    "atomic_configuration_update",
    "catch_errors_as_events",
    "enable_self_transition_entries",
    "start_configuration_values",
)
_CHECKED_ALREADY = ("validate_disconnected_states", "validate_trap_states", "validate_final_reachability")


@cache
def plain_chart(outline: Outline) -> tuple[type[StateChart[Any]], dict[int, str]]:
    """Build the class. Also returns the edge that each of its transitions stands for, by `id`."""
    chart = outline.chart
    states: dict[str, State] = {}
    body: dict[str, Any] = {each.id: _copy_state(chart, each, states) for each in chart.states}
    edge_ids, edges = {}, {id(edge.transition): edge for edge in outline.edges}
    for original in transitions_of(chart):
        targets: Any = [states[each.id] for each in original.targets]
        events = [Event(id=each.id, name=each.name) for each in original.events]
        (copy,) = states[original.source.id].to(
            targets, event=events, internal=original.internal, initial=original.initial
        )
        _copy_callbacks(chart, original, copy, ("validators", "cond", "before", "on", "after"))
        if not original.initial:
            edge = edges[id(original)]
            edge_ids[id(copy)] = edge.id
            implied = [each.guard.name for each in edge.implied]
            copy.cond.add(implied, priority=CallbackPriority.AFTER, expected_value=True)
    for node in outline.nodes.values():
        states[node.name].enter.add([each.name for each in node.timeouts], priority=CallbackPriority.GENERIC)
        states[node.name].enter.add(node.form and node.form.open, priority=CallbackPriority.AFTER)
    for edge in (each for each in outline.edges if each.transition is None):
        (added,) = states[edge.source].to(None, event=edge.events, on=[each.name for each in edge.actions])
        edge_ids[id(added)] = edge.id
    body |= {name: getattr(chart, name) for name in _SWITCHES} | dict.fromkeys(_CHECKED_ALREADY, False)
    return type(f"Plain{chart.__name__}", (StateChart,), body), edge_ids


def method_name(chart: type, spec: Any) -> str | None:
    """Return the chart's name for a callback, or None for a function that is not one of its methods."""
    is_method = isinstance(spec.func, str) or getattr(chart, spec.attr_name, None) is spec.func
    return spec.attr_name if is_method else None


def _copy_state(chart: type, original: Any, states: dict[str, State]) -> State:
    if original.is_history:
        copy: Any = HistoryState(original.name, type=original.type)
    else:
        children = {each.id: _copy_state(chart, each, states) for each in (*original.states, *original.history)}
        flags = {"initial": original.initial, "final": original.final, "parallel": original.parallel}
        factory: Any = type(State.Compound)
        copy = factory(original.id, (State.Compound,), children, name=original.name, **flags)
    _copy_callbacks(chart, original, copy, ("enter", "exit"))
    states[original.id] = copy
    return states[original.id]


def _copy_callbacks(chart: type, original: Any, copy: Any, groups: Iterable[str]) -> None:
    for group in groups:
        for spec in getattr(original, group):
            if not spec.is_convention:
                callback = method_name(chart, spec) or spec.func
                getattr(copy, group).add(callback, priority=spec.priority, expected_value=spec.expected_value)
