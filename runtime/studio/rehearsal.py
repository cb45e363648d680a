"""What a pack lends to the studio's simulator, which plays the host."""

from pathlib import Path
from typing import Any

import attrs


@attrs.frozen
class Move:
    """One thing that the designer does: an event, a message, a move of the clock, or a switch of the host."""

    machine: str | None = None
    key: str | None = None
    event: str | None = None
    data: dict[str, Any] | None = None
    text: str | None = None
    """The user writes this, and the agent reads it."""
    option: int | None = None
    """The user writes this option of the agent's last message, counting from 0."""
    tool: str | None = None
    """What the message is read as, with `data`, in place of the agent's reading. "" is for nothing."""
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
    """Sample data and scenarios. One is made for each run of a simulation.

    It writes its samples into `folder`, which is the workspace of its pack's real connector.
    """

    def __init__(self, locale: str, folder: Path) -> None:
        self.locale, self.folder = locale, folder

    def scenarios(self) -> list[Scenario]:
        """Return ready beginnings. One that needs a chart which is not loaded is left out."""
        return []

    def samples(self) -> dict[str, dict[str, str]]:
        """Return the stand-ins for the host's own data, as they are now: a title, then each field's value."""
        return {}
