"""The channel between the agent and the user, which loses and delays what it is told to, and records the rest."""

from collections.abc import Callable
from datetime import datetime, timedelta

import attrs

from turnchart.machines.core.effects import Say
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.testing.host import VirtualHost
from turnchart.runtime.testing.system.actors import Actors
from turnchart.runtime.testing.system.record import Bubble, Message, Record

FATES = ("arrives", "lost", "vanishes", "no_receipt", "delayed", "slow", "printed")
"""What becomes of a bubble. Only `lost` is reported as a failure, and `delayed` waits for the move `arrive`.

A `slow` worker lets time pass between a lease and its sending. A bubble that is `printed` arrives, as from cron.
"""
Receipt = Callable[[], object]


@attrs.define
class Channel:
    host: VirtualHost
    record: Record
    actors: list[Actors]
    """They judge each bubble as it is handed over."""
    delayed: list[tuple[Bubble, Receipt | None]] = attrs.Factory(list)

    def tick(self) -> datetime:
        """Move the clock by an instant, so that the record shows what came first."""
        self.host.utc += timedelta(milliseconds=1)
        return self.host.utc

    def bubble(self, id: str, machine: str, say: Say, cause: Message | datetime) -> Bubble:
        """Record a bubble that the host now holds. `cause` is the message that it answers, or when it was queued."""
        now = self.tick()
        begun, reply_to = (cause.begun or now, cause) if isinstance(cause, Message) else (cause, None)
        bubble = self.record.bubbles.setdefault(id, Bubble(id, machine, say, begun, reply_to, now, now))
        bubble.say = say
        return bubble

    def carry(self, bubble: Bubble, fate: str, delivered: Receipt, failed: Receipt) -> None:
        if fate not in FATES:
            raise TurnchartError(unknown("fate", fate, FATES))
        bubble.handed, bubble.failed = self.tick(), False
        for group in self.actors:
            group.check_bubble(bubble)
        if fate == "lost":
            bubble.failed = True
            failed()
        elif fate == "delayed":
            self.delayed.append((bubble, delivered))
        elif fate != "vanishes":
            self.arrive(bubble, delivered if fate in ("arrives", "slow") else None)

    def arrive(self, bubble: Bubble, receipt: Receipt | None) -> None:
        # A receiver drops a repeat by its id.
        bubble.arrived = bubble.arrived or self.tick()
        if receipt:
            bubble.confirmed, bubble.settled, bubble.failed = bubble.confirmed or self.host.utc, True, False
            receipt()
