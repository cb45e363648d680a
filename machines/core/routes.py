"""Lets python-statemachine take an event once, and repeats what it did from then on.

Which guards and actions it calls, and where it ends, depend only on the states, the history, the event, and how each
call turned out: a guard's answer and any events raised. So its calls are kept as a tree that branches on those. A send
walks the tree. Where a branch is missing, the library runs, is fed the answers so far, and carries on from there.
"""

import inspect
from collections.abc import Callable, Hashable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import attrs
from statemachine import Event, StateChart
from statemachine.exceptions import TransitionNotAllowed
from statemachine.orderedset import OrderedSet

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.definition import callback_groups, events_of
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.plain_chart import method_name, plain_chart
from turnchart.machines.core.step import Step
from turnchart.machines.errors import ChartError

MAX_TRANSITIONS = 10_000
MAX_CALLS_KEPT = 50_000

_SAME_EACH_TIME = {"event", "source", "state", "target", "transition"}
"""The arguments that python-statemachine injects and that a place in the tree decides."""
_PAYLOAD = "turnchart_payload"


@attrs.frozen
class Destination:
    states: tuple[str, ...]
    history: dict[str, tuple[str, ...]]
    """Of the history states whose parents were left."""
    transitions: tuple[str, ...]
    refused: bool


@attrs.frozen
class _Call:
    method: Callable[[Any], Any]
    configuration: Any
    """As the library had it at that moment, for a callback that looks."""
    payload: int
    """Its event's place in `ChartRunner.payloads`."""
    branches: dict[Hashable, "_Call | Destination"] = attrs.Factory(dict)


class _Routes:
    """One chart's trees. Threads share them: two that add the same branch add the same thing."""

    def __init__(self, outline: Outline) -> None:
        chart = outline.chart
        names = {method_name(chart, spec) for group in callback_groups(chart) for spec in group}
        names |= {each.name for each in outline.actions if hasattr(chart, each.name)}
        names |= {each.guard.name for edge in outline.edges for each in edge.implied}
        methods = {name: inspect.getattr_static(chart, name) for name in names if name and hasattr(chart, name)}
        if methods.get("before_transition") is BaseChart.before_transition:
            del methods["before_transition"]
        self.methods = {name: each for name, each in methods.items() if not isinstance(each, Event)}
        self.repeatable = (
            None not in names
            and "prepare_event" not in methods
            and not chart.catch_errors_as_events
            and all(inspect.isfunction(each) and _arguments(each) <= _SAME_EACH_TIME for each in methods.values())
        )
        self.trees: dict[Hashable, _Call | Destination] = {}
        self.size = 0


_routes_of = cache(_Routes)


@cache
def _arguments(method: Callable[..., Any]) -> set[str]:
    """Return a method's arguments after `self`. One that has no name, such as `**kwargs`, is "*"."""
    _, *rest = inspect.signature(method).parameters.values()
    return {each.name if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) else "*" for each in rest}


@cache
def _configuration(states: tuple[str, ...]) -> Any:
    return OrderedSet(states) if len(states) > 1 else next(iter(states), None)


class _Sender(Event):
    """An event as an action sees it on `self`, where calling it sends it."""

    send: Callable[..., None]

    def __call__(self, *args: Any, **fields: Any) -> None:
        self.send(self.id, *args, **fields)


class ChartRunner:
    """An object of the chart's class, for its guards and actions to run on. It serves one step at a time."""

    step: Step

    def __init__(self, outline: Outline) -> None:
        self.outline, self.routes = outline, _routes_of(outline)
        # A model that already has a state keeps a constructor from running entry actions.
        self.model = SimpleNamespace(state=outline.initial[0])
        self.chart: BaseChart[Any] = outline.chart(model=self.model)  # type: ignore[assignment]
        self.repeats = self.routes.repeatable and not self.chart.active_listeners
        senders: dict[str, Any] = {each.id: _Sender(id=each.id, name=each.name) for each in events_of(outline.chart)}
        for each in senders.values():
            each.send = self._send
        self.attributes = vars(self.chart) | senders | {"send": self._send}
        self.payloads: list[Any] = []
        """The step's event, and then each that was raised. Empty unless an event is being taken."""
        self.raised: list[tuple[str, bool, int]] = []
        self.library: _Library | None = None
        self.release()

    def load(self, step: Step) -> None:
        self.step = self.chart.__dict__["_step"] = step
        self.model.state, step.payload = _configuration(step.instance.states), step.event

    def release(self) -> None:
        """Forget the step, and whatever it has set on `self`, so that it cannot reach another subject."""
        object.__setattr__(self.chart, "__dict__", self.attributes.copy())
        self.__dict__.pop("step", None)

    def run(self, event: str | None) -> Destination:
        """Take an event's transitions. With no event, enter the initial states or take those that need none."""
        step, instance, model = self.step, self.step.instance, self.model
        history = instance.history and [(name, *states) for name, states in instance.history.items()]
        key = instance.states, event, *history
        payloads = self.payloads = [step.event]
        answers: list[Hashable] = []
        node = self.routes.trees.get(key)
        while type(node) is _Call:
            model.state, step.payload = node.configuration, payloads[node.payload]
            answers.append(self.call(node))
            node = node.branches.get(answers[-1])
        if node is None:
            self.library = self.library or _Library(self)
            node = self.library.run(event, key, answers)
        assert isinstance(node, Destination)
        self.payloads, step.payload, model.state = [], step.event, _configuration(node.states)
        return node

    def call(self, call: _Call) -> Hashable:
        """Run a guard or an action. Returns whether it passed, or a tuple of that and the events that it raised."""
        passed = call.method(self.chart) is True
        if not self.raised:
            return passed
        raised, self.raised = self.raised, []
        return passed, *raised

    def _send(
        self, event: str, /, *args: Any, delay: float | None = None, internal: bool | None = None, **fields: Any
    ) -> None:
        """Stands in for the chart's `send`, which `raise_` calls too."""
        if delay:
            raise ChartError(f"{self.outline.name}: delay= does not survive a restart. Use start_timer().")
        if not self.payloads:
            raise ChartError(f"{self.outline.name} raised {event!r} outside an action. Use tell() there.")
        if internal is None:
            internal = bool(getattr(getattr(self.outline.chart, event, None), "internal", False))
        self.payloads.append(self._payload(event, fields))
        if self.repeats:
            self.raised.append((str(event), internal, len(self.payloads) - 1))
        else:
            assert self.library
            fields[_PAYLOAD] = len(self.payloads) - 1
            self.library.chart.send(event, *args, internal=internal, **fields)

    def _payload(self, event: str, given: dict[str, Any]) -> Any:
        """Build a raised event. One that lacks the fields that it needs passes on the event that was sent."""
        kind: Any = self.outline.events.get(event)
        fields = attrs.fields(kind) if kind else ()
        own = {each.alias: given[each.alias] for each in fields if each.alias in given}
        if kind is None or (not own and any(each.default is attrs.NOTHING for each in fields)):
            return self.step.event
        return kind(**own)


class _Library:
    """python-statemachine on the plain chart, with what it calls passed on to a runner."""

    def __init__(self, runner: ChartRunner) -> None:
        self.runner = runner
        kind, self.edge_ids = plain_chart(runner.outline)
        methods, chart = runner.routes.methods, runner.chart
        callbacks = {
            name: self._recorder(methods[name]) if runner.repeats else getattr(chart, name) for name in methods
        }
        watcher = SimpleNamespace(prepare_event=self._prepare, before_transition=self._note)
        runner.model.state = runner.outline.initial[0]
        listeners = [watcher, SimpleNamespace(**callbacks), *chart.active_listeners]
        self.chart: StateChart[Any] = kind(model=runner.model, listeners=listeners)
        self.transitions: list[str] = []
        self.payload = 0

    def run(self, event: str | None, key: Hashable, answers: list[Hashable]) -> Destination:
        runner, chart = self.runner, self.chart
        instance, outline, routes = runner.step.instance, runner.outline, runner.routes
        if routes.size > MAX_CALLS_KEPT:
            routes.trees, routes.size = {}, 0
        self.branches, self.branch, self.answers, self.transitions = routes.trees, key, answers[::-1], []
        runner.model.state = _configuration(instance.states)
        history = {
            name: [chart.states_map[state] for state in outline.entered_through(name, tuple(states))]
            for name, states in (outline.first_history | instance.history).items()
        }
        chart.history_values = dict(history)
        refused = False
        try:
            chart.activate_initial_state() if event is None else chart.send(event)
        except TransitionNotAllowed:
            if self.transitions:
                raise
            refused = True
        if chart.is_terminated:
            runner.library = None
        left = {name: states for name, states in chart.history_values.items() if states is not history.get(name)}
        end = Destination(
            outline.in_order(chart.configuration_values),
            {name: outline.in_order({state.id for state in states}) for name, states in left.items()},
            tuple(self.transitions),
            refused,
        )
        if runner.repeats:
            self._keep(end)
        return end

    def _keep(self, node: _Call | Destination) -> Any:
        self.runner.routes.size += self.branch not in self.branches
        return self.branches.setdefault(self.branch, node)

    def _recorder(self, method: Callable[..., Any]) -> Callable[..., bool]:
        def record(**injected: Any) -> bool:
            runner = self.runner
            wanted = {name: injected[name] for name in _arguments(method)}
            call = self._keep(_Call(partial(method, **wanted) if wanted else method, runner.model.state, self.payload))
            answer: Any = self.answers.pop() if self.answers else runner.call(call)
            self.branches, self.branch = call.branches, answer
            passed, *raised = answer if isinstance(answer, tuple) else (answer,)
            for event, internal, payload in raised:
                self.chart.send(event, internal=internal, **{_PAYLOAD: payload})
            return bool(passed)

        return record

    def _prepare(self, **injected: Any) -> dict[str, Any]:
        self.payload = injected.get(_PAYLOAD, 0)
        self.runner.step.payload = self.runner.payloads[self.payload]
        return {"machine": self.runner.chart}

    def _note(self, transition: Any) -> None:
        self.transitions.append(self.edge_ids[id(transition)])
        if len(self.transitions) > MAX_TRANSITIONS:
            loop = ", ".join(dict.fromkeys(self.transitions[-20:]))
            raise ChartError(f"{self.runner.outline.name} never comes to rest: it keeps taking {loop}")
