"""Guards and actions, with the plain words that diagrams and refusals show."""

import inspect
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any

import attrs

from turnchart.machines.core.events import name_of


@attrs.frozen
class Refusal:
    """Why an event does not apply. A guard may return one, in place of False, to pass on another chart's."""

    rule: str | None
    reason: str


@attrs.frozen
class Guard:
    name: str
    text: str
    """What holds when it passes."""
    otherwise: str
    """What holds when it fails."""
    rule: str | None
    needs_event: bool


@attrs.frozen
class Action:
    name: str
    text: str = ""
    rule: str | None = None
    effects: tuple[str, ...] = ()
    """Labels of what it may yield, main one first: "say:close", "remember", "tell:billing.paid"."""
    timers: tuple[str, ...] = ()
    """Timers that it may set."""
    label: str = ""
    """Its words in a picture, where neither its name nor its first effect says what it does."""


Method = Callable[..., Any]


def guard(text: str, *, rule: str | None = None, otherwise: str | None = None) -> Callable[[Method], Method]:
    """Declare a guard. It takes `self`, and the event if it needs it, and must change nothing.

    `text` and `otherwise` may quote the policy, as in "{pause} have passed".
    """

    def decorate(method: Method) -> Method:
        name, needs_event = method.__name__, _takes_event(method)

        def check(self: Any) -> bool:
            step = self._step
            outcome = method(self, step.payload) if needs_event else method(self)
            step.passed_on = outcome if isinstance(outcome, Refusal) else None
            passed = bool(outcome) and step.passed_on is None
            step.guards.append((name, passed))
            return passed

        return _stand_in(check, method, Guard(name, text, otherwise or f"it is not so that {text}", rule, needs_event))

    return decorate


def action(*effects: str, rule: str | None = None, timers: Sequence[type | str] = ()) -> Callable[[Method], Method]:
    """Declare an action and what it may yield. It takes `self`, and the event if it needs it."""

    def decorate(method: Method) -> Method:
        needs_event = _takes_event(method)
        text = " ".join((method.__doc__ or "").split())
        declaration = Action(method.__name__, text, rule, effects, tuple(map(name_of, timers)))

        def act(self: Any) -> None:
            step = self._step
            # A diagram shows the action that the transition names, so that one answers for any that it calls.
            caller = step.action
            step.action = caller or declaration
            if needs_event:
                method(self, step.payload)
            else:
                method(self)
            step.action = caller

        return _stand_in(act, method, declaration)

    return decorate


def _takes_event(method: Method) -> bool:
    return len(inspect.signature(method).parameters) > 1


def _stand_in(wrapper: Any, method: Method, declaration: Guard | Action) -> Method:
    # With `__wrapped__`, python-statemachine would read the method's signature and inject its own `event`.
    update_wrapper(wrapper, method, ("__name__", "__qualname__", "__doc__"), ())
    wrapper.__declaration__, wrapper.__method__ = declaration, vars(wrapper).pop("__wrapped__")
    return wrapper  # type: ignore[no-any-return]
