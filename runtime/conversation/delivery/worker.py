"""The long-running half of an agent: it fires timers, and drains the outbox into a sink."""

import asyncio
import inspect
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

import attrs

from turnchart.machines.core.times import show_duration
from turnchart.machines.errors import InvalidSetting, TurnchartError
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox, at_least_one, duration_field
from turnchart.runtime.conversation.delivery.sinks import Sink, SinkFailed, SinkGone
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log

T = TypeVar("T")

_BETWEEN_LOOKS = 0.2
"""Seconds after which a long sweep of timers, or a long backlog, makes way for a look at the whole outbox."""


class Withdrawn(Exception):
    """Between its lease and its sending, a delivery went stale or was settled by somebody else."""


@attrs.frozen(kw_only=True)
class Pace:
    interval: timedelta = duration_field("1s")
    """Between looks for due timers and new deliveries."""
    timeout: timedelta = duration_field("30s")
    """How long a sink may take. It must be shorter than the lease."""
    concurrency: int = attrs.field(default=32, validator=at_least_one)
    """How many subjects are delivered to at once."""


def due_work(runtime: BaseRuntime, now: datetime | None = None, skip: Collection[str] = ()) -> Iterator[Result]:
    """Fire the due timers, and give each connector its turn. The subjects in `skip` are left alone."""
    yield from runtime.sweep(now, skip=skip)
    yield from _upkeep(runtime, now, skip)


def _upkeep(runtime: BaseRuntime, now: datetime | None = None, skip: Collection[str] = ()) -> Iterator[Result]:
    for connector in runtime.connectors:
        yield from connector.work(now, skip)


class Worker:
    """Each delivery has a thread of its own, so a sink that hangs for one subject delays no other.

    Timers have one too, and so has the connectors' upkeep: either may have to wait for a subject's files.
    """

    def __init__(self, outbox: Outbox, sink: Sink, pace: Pace | None = None) -> None:
        self.outbox, self.sink, self.pace = outbox, sink, pace or Pace()
        if self.pace.timeout >= outbox.retries.lease:
            raise InvalidSetting(
                f"the timeout ({show_duration(self.pace.timeout)}) must be shorter than the lease "
                f"({show_duration(outbox.retries.lease)}), or a slow delivery is sent twice"
            )
        self.counts: Counter[str] = Counter()
        """How many timers fired, and how many attempts were "sent" or "failed"."""
        self._stopping = False
        self._fatal: BaseException | None = None
        self._flying: dict[tuple[str, int], tuple[Delivery, float]] = {}
        self._acking: set[str] = set()
        self._freed: list[str] = []
        """The subjects of what has gone out since the last lease."""
        self._next_look = 0.0
        self._jobs: set[threading.Thread] = set()
        self._counting, self._last_errors = threading.Lock(), dict[object, str]()
        self._stopped = threading.Event()
        # A SimpleQueue, because `stop` runs in signal handlers, where a lock could deadlock.
        self._landed: queue.SimpleQueue[tuple[Delivery, BaseException | None] | None] = queue.SimpleQueue()

    def stop(self) -> None:
        """Take no more, and let `run` return once what is in flight has landed. Safe in a signal handler."""
        self._stopping = True
        self._landed.put(None)

    def run(self) -> None:
        """Work until `stop`. A database that is away for a while is waited for."""
        runtime, interval = self.outbox.runtime, self.pace.interval.total_seconds()
        self._start(self._repeat, runtime.sweep)
        if runtime.connectors:
            self._start(self._repeat, partial(_upkeep, runtime))
        try:
            while not self._stopping or self._flying or self._jobs:
                if self._stopping:
                    self._stopped.set()
                with self._logging_errors("lease"):
                    self._launch()
                with self._logging_errors("settle"):
                    self._land(interval)
        finally:
            self._stopping = True
            self._stopped.set()
        if self._fatal:
            raise self._fatal

    def run_once(self) -> None:
        """Fire what is due, deliver what is ready, and return. What is backing off waits for a later run."""
        self._start(self._count_fired, due_work(self.outbox.runtime))
        # Jobs are looked at first: one that ends after the lease may have queued more.
        while (bool(self._jobs) | self._launch()) or self._flying:
            self._land(self.pace.interval.total_seconds())
        if self._fatal:
            raise self._fatal

    def _start(self, job: Callable[[T], None], argument: T) -> None:
        def run() -> None:
            try:
                job(argument)
            except BaseException as error:
                self._fatal = self._fatal or error
                self.stop()
            finally:
                self._jobs.discard(thread)
                self._landed.put(None)

        self._jobs.add(thread := threading.Thread(target=run, name="turnchart-work", daemon=True))
        thread.start()

    def _repeat(self, work: Callable[[], Iterator[Result]]) -> None:
        while not self._stopping:
            next_time = time.monotonic() + self.pace.interval.total_seconds()
            with self._logging_errors(work):
                self._count_fired(work())
            self._stopped.wait(next_time - time.monotonic())

    def _count_fired(self, results: Iterator[Result]) -> None:
        announced, waiting = time.monotonic(), False
        for _ in results:
            self._count("fired")
            if self._stopping:
                return
            if not (waiting := time.monotonic() - announced < _BETWEEN_LOOKS):
                self._landed.put(None)
                announced = time.monotonic()
        if waiting:
            self._landed.put(None)

    def _count(self, what: str) -> None:
        with self._counting:
            self.counts[what] += 1

    def _launch(self) -> bool:
        room = 0 if self._stopping else self.pace.concurrency - len(self._flying)
        acking = set(self._acking)
        leased = self._lease(room)
        # One whose lease ran out while its receipt was waiting has gone out already.
        for delivery in (each for each in leased if each.id not in acking):
            self._flying[delivery.id, delivery.attempt] = delivery, time.monotonic() + self.pace.timeout.total_seconds()
            threading.Thread(target=self._deliver, args=(delivery,), name="turnchart-delivery", daemon=True).start()
        return bool(leased)

    def _lease(self, room: int) -> list[Delivery]:
        """A look at the whole outbox reads every backlog, so while nobody else waits, a subject's next is asked for."""
        freed, self._freed = self._freed[:room], []
        if time.monotonic() < self._next_look and (
            leased := [each for subject in freed for each in self.outbox.lease(1, subject=subject)]
        ):
            return leased
        leased = self.outbox.lease(room)
        self._next_look = time.monotonic() + _BETWEEN_LOOKS if len(leased) < room else 0
        return leased

    def _deliver(self, delivery: Delivery) -> None:
        try:
            if not self.outbox.recheck(delivery):
                raise Withdrawn
            if inspect.isawaitable(sending := self.sink(delivery)):
                asyncio.run(asyncio.wait_for(sending, None))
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
                else:
                    self._next_look = 0
                landed = self._landed.get_nowait()
        for delivery, deadline in list(self._flying.values()):
            if deadline <= time.monotonic() and self._landed.empty():
                self._settle(delivery, SinkFailed(f"no answer in {show_duration(self.pace.timeout)}"))

    def _settle(self, delivery: Delivery, error: BaseException | None) -> None:
        expected = self._flying.pop((delivery.id, delivery.attempt), None)
        if error is None:
            # Even one that had timed out: it did go out, and need not go again.
            if "receipt" in delivery.payload:
                self._acking.add(delivery.id)
                self._start(self._ack_aside, delivery)
            else:
                self._ack(delivery)
                self._freed.append(delivery.subject)
        elif expected and not isinstance(error, Withdrawn):
            failed = self.outbox.fail(delivery, error)
            self._count("failed")
            fate = {"dead": "it is a dead letter", "pending": "it will be tried again"}.get(failed.status, "it is over")
            log.warning("delivery %s failed on attempt %d, and %s: %s", failed.id, delivery.attempt, fate, failed.note)
            if isinstance(error, SinkGone):
                self._fatal = error
                self.stop()

    def _ack(self, delivery: Delivery) -> None:
        self.outbox.ack(delivery, confirmed=getattr(self.sink, "confirms", True))
        self._count("sent")

    def _ack_aside(self, delivery: Delivery) -> None:
        """A receipt is a send, which waits for whoever holds the subject's files."""
        with self._logging_errors("receipt"):
            self._ack(delivery)
        self._acking.discard(delivery.id)

    @contextmanager
    def _logging_errors(self, task: object) -> Iterator[None]:
        """Carry on after an error of the database or a file. One that a task keeps meeting is logged once."""
        last = self._last_errors.pop(task, None)
        try:
            yield
        except (TurnchartError, OSError) as error:
            self._last_errors[task] = str(error)
            if str(error) != last:
                log.error("the worker will try again: %s", error)
