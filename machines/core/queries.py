"""How one chart asks another, without reading its data."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import attrs

T = TypeVar("T")


@attrs.frozen(eq=False)
class Query(Generic[T]):
    """A question that the chart `machine` answers with its method `name`, which must change nothing.

    Ask it with `self.world.ask(query)`, or of a keyed chart's instances with `self.world.ask_each(query)`.
    """

    machine: str
    name: str
    default: T
    """The answer when that chart is not loaded, or has no such method."""
    states: Sequence[str] = ()
    """For `ask_each`: only instances in these states are asked."""
