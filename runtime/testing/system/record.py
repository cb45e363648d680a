"""All that a judge may know: what the user wrote, what the model made of it, and what the channel carried."""

from datetime import UTC, datetime
from typing import Any

import attrs

from turnchart.machines.core.effects import Say

Move = dict[str, Any]
"""A line of a scenario. One that does not apply does nothing, so any of them can be left out."""

# A judge knows what the user meant by which of these a message is, and never asks the runtime's word lists.
YES = ("Yes", "Yes please", "好的")
NO = ("No.", "No, leave it", "不要")
DOUBT = ("Hmm, I'm not sure",)
SMALL_TALK = ("I had lunch with a friend", "The train was full today")
UNCLEAR = ("Yes!! My team just scored", "My dog could use the exercise")
NO_TEXT = ""


@attrs.define
class Broken(BaseException):
    """A promise that did not hold. It is no `Exception`, so that the code under test cannot catch it."""

    promise: str
    happened: str
    moves: list[Move] = attrs.Factory(list)
    """The scenario up to the move that broke it, once that is known."""


@attrs.define(eq=False)
class Message:
    number: int
    id: str
    """The channel's. An edit has the id of the message that it changes."""
    written: datetime
    text: str
    begun: datetime | None = None
    """When a host first gave it to the runtime."""
    reports: dict[str, datetime] = attrs.Factory(dict)
    """Each tool that the model called for it, and when it first did."""
    taken: set[str] = attrs.Factory(set)
    """Those whose call was not refused."""
    handoffs: set[str] = attrs.Factory(set)
    read_whole: bool = False
    """Whether an `Agent` had it read, so that a tool which was not reported is one that it did not mean."""
    answered: bool = False
    """Whether an `Agent` has sent all of its reply."""


@attrs.define(eq=False)
class Bubble:
    id: str
    machine: str
    say: Say
    begun: datetime
    """When its turn began, or it was queued."""
    reply_to: Message | None
    first_handed: datetime
    handed: datetime
    """When the channel was last given it."""
    arrived: datetime | None = None
    confirmed: datetime | None = None
    """When the host gave its receipt."""
    settled: bool = False
    """Whether the runtime has surely been told that it need not be sent again."""
    failed: bool = False
    """Whether the host said that it was lost."""

    @property
    def asks(self) -> bool:
        return bool(self.say.options) or "?" in self.say.text or "？" in self.say.text


@attrs.define
class Record:
    messages: dict[int, Message] = attrs.Factory(dict)
    bubbles: dict[str, Bubble] = attrs.Factory(dict)
    told: list[tuple[datetime, str]] = attrs.Factory(list)
    """The host's own events."""
    jumped: datetime = datetime.min.replace(tzinfo=UTC)
    """When the host's clock was last wrong."""

    def reported(self, *tools: str) -> list[Message]:
        """List the messages for which one of these tools was called, in the order of writing."""
        found = (each for each in self.messages.values() if not each.reports.keys().isdisjoint(tools))
        return sorted(found, key=lambda each: each.written)

    def may_come_again(self, message: Message) -> bool:
        """Tell whether a channel may deliver it now. A no that comes after its own edit counts as edited back in."""
        edits = (each for each in self.messages.values() if each.id == message.id and each.written > message.written)
        return message.text in (*YES, *SMALL_TALK) or not any(each.begun for each in edits)

    def last_said(self, message: Message) -> list[Bubble]:
        """List the bubbles of which any may have been the last on the user's screen when they wrote.

        One with neither a receipt nor a failure may or may not have arrived, for all that a runtime can know.
        """
        before = [each for each in self.bubbles.values() if each.first_handed < message.written and not each.failed]
        last = max(
            (each.arrived for each in before if each.arrived and each.confirmed and each.confirmed < message.written),
            default=None,
        )
        return [each for each in before if not last or max(each.handed, each.confirmed or each.handed) >= last]
