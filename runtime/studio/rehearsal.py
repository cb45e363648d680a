"""What a pack lends to the studio's simulator, which plays the host."""

from typing import Any

import attrs

from turnchart.runtime.conversation.delivery.outbox import Delivery


@attrs.frozen
class Move:
    """One thing that the designer does: an event, a message, a move of the clock, or a switch of the host."""

    machine: str | None = None
    key: str | None = None
    event: str | None = None
    data: dict[str, Any] | None = None
    text: str | None = None
    """The user writes this, and the model reports nothing."""
    clock: str | None = None
    """An ISO time, a duration after "+", or "next" for the next timer."""
    delivers: bool | None = None
    """Whether messages reach the user from now on."""
    performs: bool | None = None
    """Whether the rest of the outbox is carried out from now on."""


@attrs.frozen
class Scenario:
    title: str
    moves: list[Move]


class Rehearsal:
    """One is made for each run of a simulation, so it may keep what its effects change."""

    def __init__(self, locale: str) -> None:
        self.locale = locale

    def scenarios(self) -> list[Scenario]:
        """Ready beginnings. One that needs a chart which is not loaded is left out."""
        return []

    def samples(self) -> dict[str, dict[str, str]]:
        """Stand-ins for the host's own data, as they are now: a title, then each field's value."""
        return {}

    def perform(self, delivery: Delivery) -> Move | None:
        """Carry out an effect on the samples, and give the event that answers it."""
        return None
