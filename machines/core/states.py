"""Nested states, and transitions that stay in one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from statemachine import State
from statemachine.state import NestedStateFactory
from statemachine.transition_list import TransitionList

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
