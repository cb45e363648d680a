"""The long-running half of an agent: it fires timers, and drains the outbox into a sink."""

import asyncio
import inspect
import queue
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

import attrs

from turnchart.machines.core.times import show_duration
from turnchart.machines.errors import InvalidSetting, TurnchartError
from turnchart.runtime.base import BaseRuntime
from turnchart.runtime.delivery.outbox import Delivery, Outbox, at_least_one, duration_field
from turnchart.runtime.delivery.sinks import Sink, SinkFailed, SinkGone
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log

_BETWEEN_TIMERS = 0.2
"""Seconds that a long sweep of timers may keep deliveries waiting."""


@attrs.frozen(kw_only=True)
class Pace:
    interval: timedelta = duration_field("1s")
    """Between looks for due timers and new deliveries."""
    timeout: timedelta = duration_field("30s")
    """How long a sink may take. It must be shorter than the lease."""
    concurrency: int = attrs.field(default=32, validator=at_least_one)
    """How many subjects are delivered to at once."""


def due_work(runtime: BaseRuntime, now: datetime | None = None) -> Iterator[Result]:
    """Fire the due timers, and give each connector its turn."""
    yield from runtime.sweep(now)
    for connector in runtime.connectors:
        yield from connector.work(now)


class Worker:
    """Each delivery has a thread of its own, so a sink that hangs for one subject delays no other."""

    def __init__(self, outbox: Outbox, sink: Sink, pace: Pace | None = None) -> None:
        self.outbox, self.sink, self.pace = outbox, sink, pace or Pace()
        if self.pace.timeout >= outbox.retries.lease:
            spans = f"the timeout ({show_duration(self.pace.timeout)}) must be shorter than the lease"
            raise InvalidSetting(f"{spans} ({show_duration(outbox.retries.lease)}), or a slow delivery is sent twice")
        self.counts: Counter[str] = Counter()
        """How many timers fired, and how many attempts were "sent" or "failed"."""
        self._stopping = False
        self._gone: SinkGone | None = None
        self._flying: dict[tuple[str, int], tuple[Delivery, float]] = {}
        # A SimpleQueue, because `stop` runs in signal handlers, where a lock could deadlock.
        self._landed: queue.SimpleQueue[tuple[Delivery, BaseException | None] | None] = queue.SimpleQueue()

    def stop(self) -> None:
        """Take no more, and let `run` return once what is in flight has landed. Safe in a signal handler."""
        self._stopping = True
        self._landed.put(None)

    def run(self) -> None:
        """Work until `stop`. A database that is away for a while is waited for."""
        complaint, next_sweep = None, 0.0
        while not self._stopping or self._flying:
            try:
                if not self._stopping and time.monotonic() >= next_sweep:
                    next_sweep = time.monotonic() + self.pace.interval.total_seconds()
                    self._sweep()
                self._launch()
                self._land(self.pace.interval.total_seconds() if self._stopping else next_sweep - time.monotonic())
                complaint = None
            except (TurnchartError, OSError) as error:
                if str(error) != complaint:
                    log.error("the worker will try again: %s", complaint := str(error))
                with suppress(TurnchartError, OSError):
                    self._land(self.pace.interval.total_seconds())
        if self._gone:
            raise self._gone

    def run_once(self) -> None:
        """Fire what is due, deliver what is ready, and return. What is backing off waits for a later run."""
        self._sweep()
        while self._launch() or self._flying:
            self._land(self.pace.timeout.total_seconds())
        if self._gone:
            raise self._gone

    def _sweep(self) -> None:
        served = time.monotonic()
        for _ in due_work(self.outbox.runtime):
            self.counts["fired"] += 1
            if self._stopping:
                return
            if time.monotonic() - served > _BETWEEN_TIMERS:
                self._land(0)
                self._launch()
                served = time.monotonic()

    def _launch(self) -> bool:
        room = 0 if self._stopping else self.pace.concurrency - len(self._flying)
        leased = self.outbox.lease(room)
        for delivery in leased:
            self._flying[delivery.id, delivery.attempt] = delivery, time.monotonic() + self.pace.timeout.total_seconds()
            threading.Thread(target=self._deliver, args=(delivery,), name="turnchart-delivery", daemon=True).start()
        return bool(leased)

    def _deliver(self, delivery: Delivery) -> None:
        try:
            if inspect.isawaitable(sending := self.sink(delivery)):
                asyncio.run(_awaited(sending))
        except BaseException as error:
            self._landed.put((delivery, error))
        else:
            self._landed.put((delivery, None))

    def _land(self, wait: float) -> None:
        """Wait for a sink to return or time out, and store the outcome of each that has."""
        now = time.monotonic()
        wait = min([wait, *(deadline - now for _, deadline in self._flying.values())])
        with suppress(queue.Empty):
            landed = self._landed.get(timeout=max(wait, 0))
            while True:
                if landed:
                    self._settle(*landed)
                landed = self._landed.get_nowait()
        for delivery, deadline in list(self._flying.values()):
            if deadline <= time.monotonic() and self._landed.empty():
                self._settle(delivery, SinkFailed(f"no answer in {show_duration(self.pace.timeout)}"))

    def _settle(self, delivery: Delivery, error: BaseException | None) -> None:
        expected = self._flying.pop((delivery.id, delivery.attempt), None)
        if error is None:
            # Even one that had timed out: it did go out, and need not go again.
            self.outbox.ack(delivery)
            self.counts["sent"] += 1
        elif expected:
            failed = self.outbox.fail(delivery, error)
            self.counts["failed"] += 1
            fate = "it is a dead letter" if failed.status == "dead" else "it will be tried again"
            log.warning("delivery %s failed on attempt %d, and %s: %s", failed.id, delivery.attempt, fate, failed.note)
            if isinstance(error, SinkGone):
                self._gone = error
                self.stop()


async def _awaited(sending: Awaitable[object]) -> None:
    await sending
