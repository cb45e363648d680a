"""Runs an event on an instance. python-statemachine decides every transition: see `routes`.

Building a chart costs more than an event does, so each class keeps a few idle ones, and an instance is loaded into one
for the length of an event.
"""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from datetime import datetime
from typing import Any, TypeVar

import attrs

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Condition, Edge, Outline
from turnchart.machines.core.routes import MAX_TRANSITIONS, ChartRunner, Destination
from turnchart.machines.core.step import Step, World
from turnchart.machines.errors import ChartError

T = TypeVar("T")

_idle: defaultdict[Outline, list[ChartRunner]] = defaultdict(list)


def begin(outline: Outline, key: str, world: World) -> Step:
    """Make a new instance in its initial states, with whatever their entry actions did."""
    instance = Instance(outline, key, (), outline.data_type())
    step = Step(world, instance, None)
    if outline.starts_quietly:
        instance.states = outline.initial
    else:
        _with_runner(step, "its initial state", lambda runner, *_: _record_result(step, runner.run(None)))
    return step


def run(instance: Instance, event: Any, world: World) -> Step:
    """Take the event. If no transition does, the step has a refusal and the instance is as it was."""
    name, outline = info_of(event).name, instance.outline
    step, is_handled = Step(world, instance, event), name in outline.handled(instance.states)
    if name in outline.fallbacks and not is_handled:
        _with_runner(step, name, _apply_fallback)
    elif is_handled or outline.eventless(instance.states):
        _with_runner(step, name, _apply_event)
    else:
        step.refusal = _no_transition(instance, name)
    return step


def miss(step: Step, refusal: Refusal, due: datetime) -> None:
    """Let the chart know that a timer of its own was refused."""
    _with_runner(step, "a missed timer", lambda runner, *_: runner.chart.missed(step.event, refusal, due))
    step.yielded.clear()


def consult(instance: Instance, world: World, method: Callable[[Any], T]) -> T:
    """Call a method of the chart on an instance, and return its answer."""
    step = Step(world, instance, None)
    return _with_runner(step, f"the query {method.__name__}", lambda runner, *_: method(runner.chart))


def probe(instance: Instance, event: Any, world: World) -> Refusal | None:
    """Return why the event would be refused, or None. Nothing is changed.

    Given an event class, it passes over the guards that need a payload.
    """
    name, outline = info_of(event).name, instance.outline
    if name in outline.handled(instance.states) or outline.eventless(instance.states):
        return _with_runner(Step(world, instance, event), name, _probe_event)
    return _no_transition(instance, name)


def _with_runner(step: Step, doing: str, work: Callable[[ChartRunner, Step, str], T]) -> T:
    """Load the step's instance into an idle runner, and call `work`. A runner that has failed is not used again."""
    outline = step.instance.outline
    idle = _idle[outline]
    try:
        try:
            runner = idle.pop()
        except IndexError:
            runner = ChartRunner(outline)
        runner.load(step)
        outcome = work(runner, step, doing)
    except ChartError:
        raise
    except Exception as error:
        raise ChartError(f"{outline.name} failed on {doing}: {type(error).__name__}: {error}") from error
    runner.release()
    idle.append(runner)
    return outcome


def _apply_event(runner: ChartRunner, step: Step, event: str) -> None:
    """Take the event's transitions, and then restart timeouts and run the packs' watchers."""
    instance, outline = step.instance, step.instance.outline
    undo = _apply_eventless(runner, step, event) if outline.eventless(instance.states) else None
    states, timers = instance.states, dict(instance.timers) if outline.restarts or outline.watchers else {}
    # Left to itself, the library would go on to the next transition when a pack holds one back.
    held_back = event in outline.may_be_held_back and _guard_refusal(runner, step, event)
    if held_back or event not in outline.handled(states) or (end := runner.run(event)).refused:
        step.refusal = _guard_refusal(runner, step, event) or _no_transition(instance, event)
        if undo:
            undo()
        return
    _record_result(step, end)
    for state, start in outline.restarts if info_of(step.event).source == "user" else ():
        # A timer that an action has just moved or cancelled stays as the action left it.
        (timer,) = start.timers
        if state in end.states and timers.get(timer) == instance.timers.get(timer):
            getattr(runner.chart, start.name)()
    _finish_step(runner, step)
    for watch in outline.watchers:
        watch(runner.chart, states, timers)


def _apply_fallback(runner: ChartRunner, step: Step, event: str) -> None:
    if step.instance.outline.fallbacks[event](runner.chart):
        runner.load(step)
        _finish_step(runner, step)
    else:
        step.refusal = _no_transition(step.instance, event)


def _finish_step(runner: ChartRunner, step: Step) -> None:
    """Run the chart's `settled`, and end the timers that no active state takes."""
    instance, by_actions = step.instance, len(step.yielded)
    runner.chart.settled()
    del step.yielded[by_actions:]
    if instance.timers:
        handled = instance.outline.handled(instance.states)
        instance.timers = {timer: due for timer, due in instance.timers.items() if timer in handled}


def _record_result(step: Step, end: Destination) -> None:
    instance = step.instance
    instance.states = end.states
    step.transitions += end.transitions
    if end.history or instance.outline.first_history:
        history = instance.outline.first_history | instance.history | end.history
        instance.history = {name: list(history[name]) for name in sorted(history)}


def _probe_event(runner: ChartRunner, step: Step, event: str) -> Refusal | None:
    undo = _apply_eventless(runner, step, event)
    try:
        return _guard_refusal(runner, step, event)
    finally:
        if undo:
            undo()


def _apply_eventless(runner: ChartRunner, step: Step, event: str) -> Callable[[], None] | None:
    """Take the eventless transitions whose guards have come true since the last event, and say how to undo that."""
    undo = None
    while _has_enabled_eventless(runner, step, event):
        undo = undo or _checkpoint(step)
        end = runner.run(None)
        _record_result(step, end)
        if not end.transitions:
            break
        if len(step.transitions) > MAX_TRANSITIONS:
            raise ChartError(f"{step.instance.machine} never comes to rest: it keeps taking {end.transitions[-1]}")
    return undo


def _has_enabled_eventless(runner: ChartRunner, step: Step, event: str) -> bool:
    outline, states = step.instance.outline, step.instance.states
    # A guard that reads the event is shown only those that these states expect.
    may_read = event in outline.handled(states) and not isinstance(step.event, type)
    asked = len(step.guards)

    def holds(each: Condition) -> bool:
        return (may_read or not each.guard.needs_event) and getattr(runner.chart, each.guard.name)() == each.expected

    is_enabled = any(all(map(holds, edge.conditions + edge.implied)) for edge in outline.eventless(states))
    del step.guards[asked:]
    return is_enabled


def _checkpoint(step: Step) -> Callable[[], None]:
    """Return a function that puts the instance and the profile back as they are now."""
    instance, profile = step.instance, step.world.profile
    before = [
        (instance, {name: deepcopy(getattr(instance, name)) for name in ("states", "data", "history", "timers")}),
        (profile, deepcopy(attrs.asdict(profile, recurse=False))),
    ]

    def undo() -> None:
        for owner, fields in before:
            for name, value in fields.items():
                setattr(owner, name, value)
        step.effects, step.tells, step.transitions, step.yielded, step.report = [], [], [], [], None

    return undo


def _guard_refusal(runner: ChartRunner, step: Step, event: str) -> Refusal | None:
    """Return why the event's guards refuse it, or None. The reason is that of the transition that passed the most."""
    if (candidates := step.instance.outline.handled(step.instance.states).get(event)) is None:
        return _no_transition(step.instance, event)
    asked, most_passed, reason = len(step.guards), 0, None
    for edge in candidates:
        passed, refusal = _check_guards(runner, step, edge)
        if passed >= min(most_passed, len(edge.conditions)):
            most_passed, reason = passed, refusal
        if passed >= len(edge.conditions):
            break
    del step.guards[asked:]
    return reason


def _check_guards(runner: ChartRunner, step: Step, edge: Edge) -> tuple[int, Refusal | None]:
    """Return how many of a transition's guards pass, and the refusal of the first that does not."""
    for passed, condition in enumerate(edge.conditions + edge.implied):
        if condition.guard.needs_event and isinstance(step.event, type):
            continue
        if getattr(runner.chart, condition.guard.name)() != condition.expected:
            return passed, step.passed_on or Refusal(condition.guard.rule, step.world.policy.fill(condition.otherwise))
    return len(edge.conditions), None


def _no_transition(instance: Instance, event: str) -> Refusal:
    outline = instance.outline
    for state in reversed(instance.states):
        if (state, event) in outline.chart.refusals:
            return outline.chart.refusals[state, event]
    where = " and ".join(instance.leaves)
    return Refusal(outline.info(event).rule, f"{event} does not apply while {outline.name} is {where}")
