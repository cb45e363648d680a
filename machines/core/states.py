"""Nested states, transitions that stay in one, and numbers for transitions that look alike."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from statemachine import State
from statemachine.state import NestedStateFactory
from statemachine.transition_list import TransitionList

from turnchart.machines.errors import InvalidChart

if TYPE_CHECKING:
    # python-statemachine turns such a class into a State, which a type checker cannot follow.

    class Compound(metaclass=NestedStateFactory):
        to: ClassVar[Callable[..., TransitionList]]
        from_: ClassVar[Callable[..., TransitionList]]

        def __init_subclass__(cls, **options: Any) -> None: ...

    class Parallel(Compound): ...

else:
    Compound = State.Compound
    Parallel = State.Parallel


def stay(*states: Any, **options: Any) -> TransitionList:
    """Handle an event in these states without leaving them: no exit or entry action runs."""
    transitions = TransitionList()
    for state in states:
        transitions |= state.to(None, **options)
    return transitions


def numbered(number: int, transitions: TransitionList) -> TransitionList:
    """Tell apart transitions that share a source, an event and a target, whatever order they are written in.

    Logs name such a transition `source>event>target#number`. Those without a number take the free ones in order.
    """
    if type(number) is not int or number < 1:
        raise InvalidChart(f"numbered() takes a whole number from 1 and then a transition, not {number!r}")
    for transition in transitions.transitions:
        vars(transition)["number"] = number
    return transitions
