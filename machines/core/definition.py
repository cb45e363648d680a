"""What a chart's class declares, before any instance of it runs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

from statemachine import Event, StateChart
from statemachine.factory import StateMachineMetaclass
from statemachine.graph import iterate_states
from statemachine.transition import Transition

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.callbacks import Refusal

OPTIONS: dict[str, Any] = {
    "rules": Path | Mapping,
    "settings_type": type | None,
    "policy_type": type,
    "pack": str | None,
    "renamed_events": Mapping,
    "finished": tuple,
}
"""Class attributes whose names a chart may also use for a state, an event or an action. Read them with `option`."""


class _OwnTransitions(StateMachineMetaclass):
    """A subclass shares its parent's `State` objects, so the transitions in its body would be the parent's too."""

    _own_transitions: dict[str, list[Transition]]

    def __init__(cls, name: str, bases: tuple[type], body: dict[str, Any]) -> None:
        parents = [each for each in cls.__mro__[1:] if isinstance(each, _OwnTransitions)]
        # The class that declared a state is the last to have it, and so the one that is kept.
        shared = {id(state): (state, each) for each in parents for state in iterate_states(each.states)}
        for state, declarer in shared.values():
            added = state.transitions.transitions[len(declarer._own_transitions[state.id]) :]
            inherited = (each for parent in reversed(parents) for each in parent._own_transitions.get(state.id, ()))
            state.transitions.transitions = [each for each in dict.fromkeys(inherited) if each.source is state] + added
        try:
            super().__init__(name, bases, body)
            cls._own_transitions = {state.id: list(state.transitions) for state in iterate_states(cls.states)}
        finally:
            for state, declarer in shared.values():
                state.transitions.transitions = list(declarer._own_transitions[state.id])


class ChartDefinition(StateChart[Any], metaclass=_OwnTransitions):
    machine: ClassVar[str]
    """The name it is stored and addressed by."""
    accepts: ClassVar[Sequence[type]] = ()
    """Its event classes. Timers that fall due together fire in this order."""
    keyed: ClassVar[bool] = False
    """Whether a subject has many instances, told apart by a key."""
    wording: ClassVar[Path | Mapping[str, Mapping[str, Any]]] = {}
    conversation: ClassVar[Sequence[str]] = ()
    """The states in which it holds the floor."""
    corrections: ClassVar[Sequence[str]] = ()
    """Events that a message may mean even if it was written before the latest question of the conversation."""
    message_event: ClassVar[type | None] = None
    """Its event for a message that is no other chart's, if it is the chart that takes those."""
    refusals: ClassVar[Mapping[tuple[str, str], Refusal]] = {}
    """Reasons for (state, event) pairs that have no transition, where "does not apply" says too little."""
    rules: ClassVar[Path | Mapping[str, Mapping[str, str]]] = {}
    """A sentence for each rule id that it cites, by locale. A subclass adds to those of its parents."""
    settings_type: ClassVar[type | None] = None
    """An attrs class of its own settings, each with a default."""
    policy_type: ClassVar[type[BasePolicy]] = BasePolicy
    """The policy that it is drawn with where none is given."""
    pack: ClassVar[str | None] = None
    """The pack that the guards and actions of this very class rely on."""
    renamed_events: ClassVar[Mapping[str, str]] = {}
    """From a name that old logs, traces and callers use to today's."""
    finished: ClassVar[tuple[str, ...]] = ()
    """For a keyed chart, leaves in which instances pile up. A search for other states then never reads those."""
    version: ClassVar[int] = 1
    migrations: ClassVar[Mapping[int, Callable[[dict[str, Any]], None]]] = {}
    """For each old version, a function that edits a stored snapshot into the next."""

    catch_errors_as_events = False
    allow_event_without_transition = False
    # The outline checks for dead ends, since it knows of `finished`.
    validate_trap_states = validate_final_reachability = False

    @classmethod
    def _extend(cls, outline: Any) -> None:
        """Lets a pack's base class add to the outline of each chart that is written on it."""


@cache
def option(chart: type, name: str) -> Any:
    """Return one of the `OPTIONS`, passing over anything else of that name."""
    values = (vars(each)[name] for each in chart.__mro__ if name in vars(each))
    return next(each for each in values if isinstance(each, OPTIONS[name]) and not isinstance(each, Event))


def transitions_of(chart: type[ChartDefinition]) -> list[Transition]:
    """Return its own transitions and those that it inherits, state by state, in the order in which they are tried."""
    return [each for transitions in chart._own_transitions.values() for each in transitions]


def events_of(chart: Any) -> list[Event]:
    """Return a chart class's events. They are a property of its metaclass, which a type checker cannot follow."""
    return list(chart.events)


def callback_groups(chart: type[ChartDefinition]) -> list[Any]:
    """Return every list of guards or actions, with the names that python-statemachine looks for by convention."""
    of_states = ((each.enter, each.exit) for each in iterate_states(chart.states))
    of_transitions = ((each.validators, each.cond, each.before, each.on, each.after) for each in transitions_of(chart))
    return [chart.prepare, *chain(*of_states, *of_transitions)]
