"""States, transitions that stay in one, and numbers for transitions that look alike."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import statemachine
from statemachine.state import NestedStateFactory
from statemachine.transition_list import TransitionList

from turnchart.machines.core.forms import Form
from turnchart.machines.core.shorthand import tagged
from turnchart.machines.errors import InvalidChart


class State(statemachine.State):
    """python-statemachine's state, which may also have a `brief` that guides the model and a `form` to ask for."""

    def __init__(self, *args: Any, brief: str = "", form: Form | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        vars(self).update(_brief=brief, _form=form)


class _Nested(NestedStateFactory):
    def __new__(cls, *args: Any, brief: str = "", form: Form | None = None, **options: Any) -> Any:
        made = super().__new__(cls, *args, **options)
        if isinstance(made, statemachine.State):
            vars(made).update(_brief=brief, _form=form)
        return made


if TYPE_CHECKING:
    # python-statemachine turns such a class into a State, which a type checker cannot follow.

    class Compound(metaclass=NestedStateFactory):
        to: ClassVar[Callable[..., TransitionList]]
        from_: ClassVar[Callable[..., TransitionList]]

        def __init_subclass__(cls, **options: Any) -> None: ...

    class Parallel(Compound): ...

else:
    Compound = _Nested("Compound", (), {})
    Parallel = _Nested("Parallel", (), {}, parallel=True)


def stay(*states: Any, **options: Any) -> TransitionList:
    """Handle an event in these states without leaving them: no exit or entry action runs."""
    return TransitionList([each for state in states for each in state.to(None, **options).transitions])


def numbered(number: int, transitions: TransitionList) -> TransitionList:
    """Tell apart transitions that share a source, an event and a target, whatever order they are written in.

    Logs name such a transition `source>event>target#number`. Those without a number take the free ones in order.
    """
    if type(number) is not int or number < 1:
        raise InvalidChart(f"numbered() takes a whole number from 1 and then a transition, not {number!r}")
    return tagged(transitions, number=number)
