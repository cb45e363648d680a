"""All that a judge may know: what the user wrote, what the model made of it, and what the channel carried."""

from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.core.effects import Say

Move = dict[str, Any]
"""A line of a scenario. One that does not apply does nothing, so any of them can be left out."""


class Broken(Exception):
    """A promise that did not hold."""

    def __init__(self, promise: str, happened: str) -> None:
        super().__init__(f"{promise}: {happened}")
        self.promise, self.happened = promise, happened


@attrs.define
class Message:
    number: int
    written: datetime
    text: str = ""
    begun: datetime | None = None
    """When a host first started its turn."""
    reports: dict[str, datetime] = attrs.Factory(dict)
    """Each tool that the model called for it, and when it first did."""
    taken: set[str] = attrs.Factory(set)
    """Those whose call was not refused."""
    handoffs: set[str] = attrs.Factory(set)


@attrs.define
class Bubble:
    id: str
    machine: str
    say: Say
    handed: datetime
    """When the channel was last given it."""
    first_handed: datetime
    begun: datetime
    """When its turn began, or it was queued."""
    reply_to: Message | None
    arrived: datetime | None = None
    confirmed: datetime | None = None
    """When the host gave its receipt."""
    printed: bool = False
    """Whether the host said that it has no receipt to give."""
    failed: bool = False
    """Whether the host said that it was lost."""


@attrs.define
class Record:
    messages: dict[int, Message] = attrs.Factory(dict)
    bubbles: dict[str, Bubble] = attrs.Factory(dict)
    told: list[tuple[datetime, str]] = attrs.Factory(list)
    """The host's own events."""

    def reported(self, *tools: str) -> list[Message]:
        """In the order of writing."""
        found = (each for each in self.messages.values() if not each.reports.keys().isdisjoint(tools))
        return sorted(found, key=lambda each: each.written)
