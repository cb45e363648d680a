"""Runs an event on an instance. python-statemachine selects and takes every transition.

Building a `StateChart` costs more than an event does, so each class keeps a few idle ones, and an instance is
loaded into one for the length of an event.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from statemachine.exceptions import TransitionNotAllowed
from statemachine.orderedset import OrderedSet

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.chart import Chart
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Edge, Outline
from turnchart.machines.core.step import Step, World
from turnchart.machines.errors import ChartError

_idle: defaultdict[Outline, list[Chart[Any]]] = defaultdict(list)


class _Holder:
    def __init__(self, state: Any) -> None:
        self.state = state


def begin(outline: Outline, key: str, world: World) -> Step:
    """A new instance in its initial states, with whatever their entry actions did."""
    instance = Instance(outline, key, (), outline.data_type())
    step = Step(world, instance, None)
    if outline.starts_quietly:
        instance.states = outline.initial
        return step
    with _loaded(step, "its initial state") as chart:
        chart.activate_initial_state()
        _read_back(chart, instance)
    return step


def run(instance: Instance, event: Any, world: World) -> Step:
    """Take the event. If no transition does, the step has a refusal and the instance is as it was."""
    name = info_of(event).name
    step = Step(world, instance, event)
    if name not in instance.outline.handled(instance.states):
        step.refusal = _out_of_place(instance, name)
        return step
    with _loaded(step, name) as chart:
        try:
            chart.send(name)
        except TransitionNotAllowed:
            if step.transitions:
                raise
            step.refusal = _first_obstacle(chart, step, name) or _out_of_place(instance, name)
        else:
            _read_back(chart, instance)
            chart.settled()
            handled = instance.outline.handled(instance.states)
            instance.timers = {timer: due for timer, due in instance.timers.items() if timer in handled}
    return step


def miss(step: Step, refusal: Refusal, due: datetime) -> None:
    """Let the chart know that a timer of its own was refused."""
    with _loaded(step, "a missed timer") as chart:
        chart.missed(step.event, refusal, due)


def probe(instance: Instance, event: Any, world: World) -> Refusal | None:
    """Why the event would be refused, or None, changing nothing.

    Given an event class, it passes over the guards that need a payload.
    """
    name = info_of(event).name
    if name not in instance.outline.handled(instance.states):
        return _out_of_place(instance, name)
    step = Step(world, instance, event)
    with _loaded(step, name) as chart:
        return _first_obstacle(chart, step, name)


@contextmanager
def _loaded(step: Step, doing: str) -> Iterator[Chart[Any]]:
    instance = step.instance
    outline = instance.outline
    idle = _idle[outline]
    try:
        try:
            chart = idle.pop()
        except IndexError:
            # A model that already has a state keeps the constructor from running entry actions.
            chart = outline.chart(model=_Holder(next(iter(outline.nodes))))
        chart._step = step
        states = instance.states
        chart.model.state = OrderedSet(states) if len(states) > 1 else states[0] if states else None
        chart.history_values = {
            name: [chart.states_map[state] for state in values] for name, values in instance.history.items()
        }
        yield chart
    except ChartError:
        raise
    except Exception as error:
        raise ChartError(f"{outline.name} failed on {doing}: {type(error).__name__}: {error}") from error
    if not chart.is_terminated:
        del chart._step
        idle.append(chart)


def _read_back(chart: Chart[Any], instance: Instance) -> None:
    nodes = instance.outline.nodes
    active = chart.configuration_values
    instance.states = tuple(name for name in nodes if name in active)
    instance.history = {
        history: [name for name in nodes if any(state.id == name for state in states)]
        for history, states in sorted(chart.history_values.items())
    }


def _first_obstacle(chart: Chart[Any], step: Step, event: str) -> Refusal | None:
    """What stops the candidate that got furthest, and of those the last; None if one passes."""
    guards, step.guards = step.guards, []
    furthest: tuple[int, Refusal | None] = (-1, None)
    for edge in step.instance.outline.handled(step.instance.states)[event]:
        passed, refusal = _try(chart, step, edge)
        if refusal is None or passed >= furthest[0]:
            furthest = passed, refusal
        if refusal is None:
            break
    step.guards = guards
    return furthest[1]


def _try(chart: Chart[Any], step: Step, edge: Edge) -> tuple[int, Refusal | None]:
    for passed, condition in enumerate(edge.conditions):
        if condition.guard.needs_event and isinstance(step.event, type):
            continue
        if getattr(chart, condition.guard.name)() != condition.expected:
            return passed, step.passed_on or Refusal(condition.guard.rule, step.world.policy.fill(condition.otherwise))
    return len(edge.conditions), None


def _out_of_place(instance: Instance, event: str) -> Refusal:
    outline = instance.outline
    for state in reversed(instance.states):
        if (state, event) in outline.chart.refusals:
            return outline.chart.refusals[state, event]
    where = " and ".join(name for name in instance.states if not outline.nodes[name].children)
    return Refusal(outline.info(event).rule, f"{event} does not apply while {outline.name} is {where}")
