"""python-statemachine's own engine, with a memory.

For every event, it works out afresh which transitions could match, which states they leave and enter, and which
arguments each callback wants. None of that changes for a given chart and configuration, so these subclasses keep its
answers. Its loop still takes every event, and its `microstep` every transition.

They override private methods, so they serve only the releases that the tests have compared them with. Any other runs
as it is, at about half the speed.
"""

from collections.abc import Callable, Iterable
from heapq import heappush
from itertools import chain
from typing import Any

import statemachine
from statemachine import State
from statemachine.callbacks import CallbacksRegistry
from statemachine.configuration import Configuration
from statemachine.engines.base import EventQueue
from statemachine.engines.sync import SyncEngine
from statemachine.invoke import InvokeManager
from statemachine.orderedset import OrderedSet
from statemachine.transition import Transition

from turnchart.machines.core.base_chart import BaseChart

COMPARED_WITH = ("3.2.2",)


def take_shortcuts(chart: BaseChart[Any]) -> None:
    """Refit a chart that has just been built."""
    if statemachine.__version__ in COMPARED_WITH:
        chart._config = _Configuration(chart._config)
        if _wants_no_arguments(chart):
            chart._callbacks = _Callbacks(chart)
            chart._engine = _DirectEngine(chart)
        else:
            chart._engine = _Engine(chart)
        # It would ask of each result whether to await it. A chart that has a coroutine is refused when registered.
        vars(chart)["_processing_loop"] = lambda _future: chart._engine.processing_loop()
        # Each look-up of an event would bind it anew.
        vars(chart).update({name: getattr(chart, name) for name in map(str, chart._events)})


class _Known:
    """One configuration, and what has been worked out for it."""

    def __init__(self, names: tuple[str, ...], states: Iterable[State]) -> None:
        self.values, self.states = OrderedSet(names), OrderedSet(states)
        self.value = self.values if len(names) > 1 else next(iter(names), None)
        self.adding: dict[str, _Known] = {}
        self.discarding: dict[str, _Known] = {}
        self.candidates: dict[str | None, list[list[Transition]]] = {}
        self.exits: dict[tuple[Transition, ...], Any] = {}
        self.entries: dict[tuple[Transition, ...], Any] = {}


class _Configuration(Configuration):
    now: _Known

    def __init__(self, plain: Configuration) -> None:
        super().__init__(plain._instance_states, plain._model, plain._state_field, plain._states_map)
        self._known: dict[tuple[str, ...], _Known] = {}
        self._write_to_model(plain.values)

    @property
    def value(self) -> Any:
        return self.now.value

    @value.setter
    def value(self, value: Any) -> None:
        self._write_to_model((value,) if isinstance(value, str) else value or ())

    @property
    def states(self) -> OrderedSet[State]:
        return self.now.states

    @states.setter
    def states(self, states: OrderedSet[State]) -> None:
        self._write_to_model(state.value for state in states)

    def add(self, state: State) -> None:
        before = self.now
        if state.value not in before.adding:
            super().add(state)
            before.adding[state.value] = self.now
        self.now = before.adding[state.value]

    def discard(self, state: State) -> None:
        before = self.now
        if state.value not in before.discarding:
            super().discard(state)
            before.discarding[state.value] = self.now
        self.now = before.discarding[state.value]

    def _read_from_model(self) -> OrderedSet[Any]:
        return self.now.values

    def _write_to_model(self, values: Iterable[str]) -> None:
        names = tuple(values)
        if names not in self._known:
            self._known[names] = _Known(names, (self._instance_states[name] for name in names))
        self.now = self._known[names]


class _Queue(EventQueue):
    """One thread at a time has a chart, so nothing needs waking."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.heap: list[Any] = self.queue.queue

    def is_empty(self) -> bool:
        return not self.heap or (self.heap[0].cancelled and super().is_empty())  # type: ignore[no-untyped-call]

    def put(self, trigger_data: Any) -> None:
        heappush(self.heap, trigger_data)


_NOTHING: Any = "".format
"""Takes any arguments and does nothing, at a fraction of a Python function's cost."""


class _NoInvokes(InvokeManager):
    """A chart that has one is refused when it is registered."""

    spawn_pending_sync = handle_external_event = cancel_for_state = _NOTHING


class _Engine(SyncEngine):
    def __init__(self, chart: BaseChart[Any]) -> None:
        super().__init__(chart)
        assert isinstance(chart._config, _Configuration)
        self._config = chart._config
        self.external_queue, self.internal_queue = _Queue(), _Queue()
        self._internal = self.internal_queue.heap
        self._invoke_manager = _NoInvokes(self)
        self.clear_cache = self._cache.clear  # type: ignore[method-assign]
        self._debug = self._debug if hasattr(self._debug, "__self__") else _NOTHING
        # Where a transition leads then depends on more than the configuration, and leaving has an effect.
        self._has_history = any(state.history for state in chart.states_map.values())

    def select_transitions(self, trigger_data: Any) -> Any:
        enabled = []
        for candidates in self._candidates(trigger_data.event):
            for transition in candidates:
                if self._conditions_match(transition, trigger_data):
                    enabled.append(transition)
                    break
        return self._filter_conflicting_transitions(OrderedSet(enabled)) if len(enabled) > 1 else enabled

    select_eventless_transitions = select_transitions

    def _candidates(self, event: str | None) -> list[list[Transition]]:
        """For each active leaf, the transitions that the event matches, in the order in which they are tried."""
        now = self._config.now
        if event not in now.candidates:
            lineages = (chain([state], state.ancestors()) for state in now.states if state.is_atomic)
            found = (
                [
                    transition
                    for state in lineage
                    for transition in state.transitions
                    if not transition.initial
                    and (transition.is_eventless if event is None else transition.match(event))
                ]
                for lineage in lineages
            )
            now.candidates[event and str(event)] = [each for each in found if each]
        return now.candidates[event]

    def _run_macrostep(self) -> bool:
        return bool(self._candidates(None) or self._internal) and super()._run_macrostep()

    def _prepare_exit_states(self, enabled_transitions: list[Transition]) -> Any:
        self._left, key = self._config.now, tuple(enabled_transitions)
        if self._has_history or key not in self._left.exits:
            self._left.exits[key] = super()._prepare_exit_states(enabled_transitions)
        return self._left.exits[key]

    def _prepare_entry_states(self, enabled_transitions: list[Transition], states_to_exit: Any, previous: Any) -> Any:
        if self._has_history or not previous:
            return super()._prepare_entry_states(enabled_transitions, states_to_exit, previous)
        entries, key = self._left.entries, tuple(enabled_transitions)
        if key not in entries:
            entries[key] = super()._prepare_entry_states(enabled_transitions, states_to_exit, previous)
        return entries[key]


def _wants_no_arguments(chart: BaseChart[Any]) -> bool:
    """Whether every callback is a declared guard or action. Those find their event for themselves."""

    def is_plain(spec: Any) -> bool:
        method = getattr(type(chart), spec.func, None) if isinstance(spec.func, str) else None
        return spec.cond is None and (hasattr(method, "__declaration__") or method is BaseChart.before_transition)

    executors = chart._callbacks._registry.values()
    plain = all(is_plain(each.meta) for executor in executors for each in executor)
    return plain and not chart._listeners and not chart.catch_errors_as_events


class _Callbacks(CallbacksRegistry):
    def __init__(self, chart: BaseChart[Any]) -> None:
        super().__init__()
        self._registry = chart._callbacks._registry
        self.bound: dict[str, list[tuple[Callable[..., Any], Any]]] = {
            key: [(getattr(chart, each.meta.attr_name), each.expected_value) for each in executor]
            for key, executor in self._registry.items()
        }

    def call(self, key: str, *_args: Any, on_error: Any = None, **_kwargs: Any) -> list[Any]:
        return [method() for method, _ in self.bound[key]] if key in self.bound else []


class _DirectEngine(_Engine):
    """Calls each guard and action with no arguments, in place of matching a dozen against its signature."""

    def __init__(self, chart: BaseChart[Any]) -> None:
        super().__init__(chart)
        assert isinstance(chart._callbacks, _Callbacks)
        self._bound, self._before = chart._callbacks.bound, chart.before_transition

    def _get_args_kwargs(self, transition: Any, trigger_data: Any, target: Any = None, source: Any = None) -> Any:
        return (), {}

    def _conditions_match(self, transition: Transition, trigger_data: Any) -> bool:
        for method, _ in self._bound.get(transition.validators.key, ()):
            method()
        for method, expected in self._bound.get(transition.cond.key, ()):  # noqa: SIM110 (a generator is slower)
            if method() != expected:
                return False
        return True

    def _execute_transition_content(
        self, enabled_transitions: Any, trigger_data: Any, get_key: Any, set_target_as_state: bool = False, **_: Any
    ) -> list[Any]:
        for transition in enabled_transitions:
            for method, _expected in self._bound.get(get_key(transition), ()):
                if method == self._before:
                    method(transition)
                else:
                    method()
        return []
