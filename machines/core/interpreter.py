"""Runs an event on an instance. python-statemachine selects and takes every transition.

Building a `StateChart` costs more than an event does, so each class keeps a few idle ones, and an instance is
loaded into one for the length of an event.
"""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from statemachine.exceptions import TransitionNotAllowed
from statemachine.orderedset import OrderedSet

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Edge, Outline
from turnchart.machines.core.shortcuts import take_shortcuts
from turnchart.machines.core.step import Step, World
from turnchart.machines.errors import ChartError

T = TypeVar("T")

_idle: defaultdict[Outline, list[BaseChart[Any]]] = defaultdict(list)


class _Holder:
    def __init__(self, state: Any) -> None:
        self.state = state


def begin(outline: Outline, key: str, world: World) -> Step:
    """A new instance in its initial states, with whatever their entry actions did."""
    instance = Instance(outline, key, (), outline.data_type())
    step = Step(world, instance, None)
    if outline.starts_quietly:
        instance.states = outline.initial
    else:
        _on_chart(step, "its initial state", _enter)
    return step


def run(instance: Instance, event: Any, world: World) -> Step:
    """Take the event. If no transition does, the step has a refusal and the instance is as it was."""
    name = info_of(event).name
    step = Step(world, instance, event)
    if name in instance.outline.handled(instance.states):
        _on_chart(step, name, _take)
    else:
        step.refusal = _out_of_place(instance, name)
    return step


def miss(step: Step, refusal: Refusal, due: datetime) -> None:
    """Let the chart know that a timer of its own was refused."""
    _on_chart(step, "a missed timer", lambda chart, *_: chart.missed(step.event, refusal, due))


def consult(instance: Instance, world: World, method: Callable[[Any], T]) -> T:
    """What a method of the chart says of an instance."""
    return _on_chart(Step(world, instance, None), f"the query {method.__name__}", lambda chart, *_: method(chart))


def probe(instance: Instance, event: Any, world: World) -> Refusal | None:
    """Why the event would be refused, or None, changing nothing.

    Given an event class, it passes over the guards that need a payload.
    """
    name = info_of(event).name
    if name not in instance.outline.handled(instance.states):
        return _out_of_place(instance, name)
    return _on_chart(Step(world, instance, event), name, _first_obstacle)


def _on_chart(step: Step, doing: str, work: Callable[[BaseChart[Any], Step, str], T]) -> T:
    """Load the step's instance into a chart. One that has failed or has finished is not used again."""
    instance = step.instance
    outline = instance.outline
    idle = _idle[outline]
    try:
        try:
            chart = idle.pop()
        except IndexError:
            # A model that already has a state keeps the constructor from running entry actions.
            chart = outline.chart(model=_Holder(next(iter(outline.nodes))))
            take_shortcuts(chart)
        vars(chart)["_step"] = step
        chart._config.value = _as_set(instance.states)
        chart.history_values.clear()
        for name, values in (outline.first_history | instance.history).items():
            chart.history_values[name] = [chart.states_map[state] for state in values]
        outcome = work(chart, step, doing)
    except ChartError:
        raise
    except Exception as error:
        raise ChartError(f"{outline.name} failed on {doing}: {type(error).__name__}: {error}") from error
    if not chart.is_terminated:
        del vars(chart)["_step"]
        idle.append(chart)
    return outcome


def _enter(chart: BaseChart[Any], step: Step, _doing: str) -> None:
    chart.activate_initial_state()
    _read_back(chart, step.instance)


def _take(chart: BaseChart[Any], step: Step, event: str) -> None:
    instance = step.instance
    try:
        chart.send(event)
    except TransitionNotAllowed:
        if step.transitions:
            raise
        step.refusal = _first_obstacle(chart, step, event) or _out_of_place(instance, event)
        return
    _read_back(chart, instance)
    chart.settled()
    if instance.timers:
        handled = instance.outline.handled(instance.states)
        instance.timers = {timer: due for timer, due in instance.timers.items() if timer in handled}


def _read_back(chart: BaseChart[Any], instance: Instance) -> None:
    outline = instance.outline
    instance.states = _in_order(outline, tuple(chart.configuration_values))
    if chart.history_values:
        instance.history = {
            history: list(_in_order(outline, tuple(state.id for state in states)))
            for history, states in sorted(chart.history_values.items())
        }


@cache
def _in_order(outline: Outline, states: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in outline.nodes if name in states)


@cache
def _as_set(states: tuple[str, ...]) -> OrderedSet[str]:
    return OrderedSet(states)


def _first_obstacle(chart: BaseChart[Any], step: Step, event: str) -> Refusal | None:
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


def _try(chart: BaseChart[Any], step: Step, edge: Edge) -> tuple[int, Refusal | None]:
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
    where = " and ".join(instance.leaves)
    return Refusal(outline.info(event).rule, f"{event} does not apply while {outline.name} is {where}")
