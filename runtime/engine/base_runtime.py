"""Sends and timers, on a store and a clock. Turns, the outbox and packs are built on this."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, takewhile
from typing import Any, Self, TypeVar, cast

from turnchart.machines.core.base_policy import PacksPolicy
from turnchart.machines.core.codec import check_name
from turnchart.machines.core.questions import Unread
from turnchart.machines.core.subject_chart import MOST_AHEAD, SubjectChart
from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import InvalidEvent, StoreError, TurnchartError
from turnchart.runtime.engine.connector import Connector, Send, Tick
from turnchart.runtime.engine.engine import Done, Engine
from turnchart.runtime.engine.machine import Machine
from turnchart.runtime.engine.monitoring import Metrics, Monitor
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.rewinding import SubjectAhead, plan_rewind, rewind_messages
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.subject import Subject, log
from turnchart.store import Store
from turnchart.store.base import Conflict
from turnchart.store.sql import Transaction

Clock = Callable[[], datetime]
T = TypeVar("T")

_BATCH = 200
_BETWEEN_LOOKS = timedelta(minutes=10)
_LONGEST_TURN = timedelta(days=1)


class BaseRuntime:
    def __init__(
        self, store: Store, engine: Engine, clock: Clock | None = None, metrics: Metrics | None = None
    ) -> None:
        self.store, self.engine = store, engine
        self.connectors: list[Connector] = []
        self.workspace: Any = None
        """The connector that serves `Runtime.open`'s `workspace`, if a pack has one."""
        self.send: Send = self.submit
        """What `machine.send` calls: `submit`, with each connector around it."""
        self.tick_subject: Tick = self.fire
        """`tick`, for one subject: `fire`, with each connector around it."""
        self.observers: list[Callable[[list[Outcome]], None]] = []
        """Called after each commit, with what it logged."""
        self._clock = clock or (lambda: datetime.now(UTC))
        self.monitor = Monitor(metrics)
        self._settings_stored = False
        self._looked_ahead: datetime | None = None
        self._erased_at: datetime | None = None

    def connect(self, connector: Connector) -> None:
        """Put a connector around every later send and tick, and around the connectors before it."""
        self.connectors.append(connector)
        self.send = partial(connector.send, onward=self.send)
        self.tick_subject = partial(connector.tick, onward=self.tick_subject)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    @property
    def registry(self) -> Registry:
        return self.engine.registry

    @property
    def policy(self) -> PacksPolicy:
        return self.engine.settings.policy

    def now(self) -> datetime:
        return check_moment(self._clock(), "the clock's time")

    def machine(self, name: str, subject: str, key: str | None = None) -> Machine:
        """Return a handle on one subject's instance of a chart. A keyed chart needs a key."""
        return Machine(self, name, check_name("subject", subject), self.registry.check_key(name, key) or None)

    def configure(
        self, subject: str, *, timezone: str | None = None, locale: str | None = None, at: datetime | None = None
    ) -> Result:
        """Set a subject's zone, locale or both. It is logged like any event, and recurring timers follow it."""
        given = {"timezone": None if timezone is None else str(timezone), "locale": locale}
        return self.machine(SubjectChart.machine, subject).send("configure", given, at=at)

    def unread(self, subject: str, *, at: datetime | None = None) -> list[Result]:
        """Say that messages may have gone unseen, as while the host was down. Call it before the timers run again."""
        with self.view(check_name("subject", subject), at) as view:
            listeners = self.registry.listeners(Unread)
            told = [each for outline, states in listeners for each in view.peers(outline.name, states)]
        return [self.machine(each.machine, subject, each.key or None).send(Unread(), at=at) for each in told]

    def stored_key(self, subject: str, machine: str, key: str) -> str:
        for connector in self.connectors:
            key = connector.key(subject, machine, key)
        return key

    def submit(self, request: Request) -> Result:
        """Send an event in one transaction, past the connectors."""
        (done,) = self._commit("send", lambda transaction: [self._send_in(transaction, request)])
        return cast(Result, done.result)

    def submit_together(self, requests: Sequence[Request]) -> list[Result]:
        """`submit` each in turn, in one transaction: if one raises, none is stored."""
        dones = self._commit("send", lambda transaction: [self._send_in(transaction, each) for each in requests])
        return [done.result for done in dones if done.result]

    def send_many(self, requests: Iterable[Request]) -> list[Result]:
        """Send each `machine.request(...)` in turn, many to a commit.

        As in a loop of sends, when one raises, those before it are stored and those after it are not.
        """
        listed, results = list(requests), list[Result]()
        if odd := next((type(each) for each in listed if not isinstance(each, Request)), None):
            raise InvalidEvent(f"send_many takes what machine.request(...) returns, not {odd.__name__}")
        try:
            while (sent := len(results)) < len(listed):
                if self.connectors:
                    results.append(self.send(listed[sent]))
                    continue
                if sent:
                    self.store.give_way()
                dones = self._commit("send_many", partial(self._send_batch, listed[sent : sent + _BATCH]))
                results += [done.result for done in dones if done.result]
        except TurnchartError as error:
            error.args = (f"request {len(results) + 1} of {len(listed)}: {error}. Those before it are stored.",)
            raise
        return results

    def catch_up(self, request: Request) -> None:
        """Fire the overdue timers as `submit` would, without sending the event."""
        at = request.at or self.now()
        self._commit("tick", lambda ledger: [self.engine.tick(ledger, request.subject, at, request)])

    def tick(self, now: datetime | None = None) -> list[Result]:
        """Fire every due timer. One that fails is logged, stays due, and holds up no other."""
        return list(self.sweep(now))

    def sweep(self, now: datetime | None = None, *, skip: Collection[str] = ()) -> Iterator[Result]:
        """`tick`, yielding each result once it is stored, for more subjects than a list should hold.

        The timers of the subjects in `skip` stay due.
        """
        fixed = None if now is None else check_moment(now, "now")
        yield from self._find_rewinds(explicit=fixed is not None)
        self.erase_old_text(fixed)
        limit, after = to_micros(fixed or self.now()), (-1, "")
        while True:
            with self.store.reading() as transaction:
                page = transaction.due_subjects(limit, after=after, limit=_BATCH)
            if not page:
                break
            if after[0] >= 0:
                self.store.give_way()
            # A long sweep judges each proactive timer at the real time.
            at, subjects = fixed or self.now(), [subject for _, subject in page]
            if self.connectors:
                after = page[-1]
                yield from self._try_each(self.tick_subject, (each for each in subjects if each not in skip), at)
            else:
                dones = self._commit("tick", partial(self._tick_batch, subjects, skip, at))
                after = page[len(dones) - 1]
                yield from _results(dones)
        for connector in self.connectors:
            yield from connector.recover(fixed or self.now(), skip)

    def fire(self, subject: str, now: datetime) -> list[Result]:
        """Fire one subject's due timers, past the connectors. Only many that can wait take several transactions."""
        results: list[Result] = []
        while True:
            fired = _results(self._commit("tick", lambda ledger: [self.engine.tick(ledger, subject, now, most=_BATCH)]))
            results += fired
            if len(fired) < _BATCH:
                return results
            self.store.give_way()

    def erase_old_text(self, now: datetime | None = None) -> None:
        """Erase the messages' text that is older than `keep_text`. Ticks and turns call it, so no host has to."""
        now, keep = now or self.now(), self.policy.keep_text
        if self._erased_at is not None and abs(now - self._erased_at) < min(keep, _BETWEEN_LOOKS):
            return
        self._erased_at = now
        # A host's clock may be a little ahead of ours.
        until = to_micros(now - keep if keep else now + _LONGEST_TURN)

        def erase(transaction: Transaction) -> list[Done]:
            transaction.erase_text(until, to_micros(now - max(keep, _LONGEST_TURN)))
            return []

        with self.store.reading() as transaction:
            due = transaction.has_text(until)
        if due:
            self._commit("erase", erase)

    @contextmanager
    def view(self, subject: str, at: datetime | None = None, *, caught_up: bool = False) -> Iterator[Subject]:
        """Read a subject: its profile, instances, and what would be refused. Send nothing inside the block.

        With `caught_up`, it is as it will be once its overdue timers have fired. Nothing is written.
        """
        with self.store.reading() as transaction:
            session = self.engine.session(transaction, subject, at or self.now())
            yield self.engine.catch_up(session, {}) if caught_up else session

    def _find_rewinds(self, *, explicit: bool) -> Iterator[Result]:
        """Now and then, set back the subjects that are far ahead of the real clock. Their timers never fall due."""
        if explicit:
            self._looked_ahead = None
        elif self._looked_ahead is None or abs(self.now() - self._looked_ahead) >= _BETWEEN_LOOKS:
            self._looked_ahead = self.now()
            with self.store.reading() as transaction:
                subjects = transaction.subjects_after(to_micros(self._looked_ahead + MOST_AHEAD))
            yield from self._try_each(self._rewind, subjects, self._looked_ahead)

    def _rewind(self, subject: str, now: datetime) -> list[Result]:
        """Set a subject back to now, if they are far ahead of it."""

        def work(transaction: Transaction) -> list[Done]:
            if (event := plan_rewind(transaction, subject, now)) is None:
                return []
            rewind_messages(transaction, subject, now)
            request = Request(subject, SubjectChart.machine, "", event, at=now, before_timers=True)
            return [self._send_in(transaction, request)]

        if results := _results(self._commit("rewind", work)):
            log.warning(
                "subject %r was over %d days ahead of the clock, and has been set back", subject, MOST_AHEAD.days
            )
        return results

    def _try_each(self, tick: Tick, subjects: Iterable[str], at: datetime) -> Iterator[Result]:
        """Call `tick` for each subject. One that fails is logged, and holds up no other."""
        for subject in subjects:
            try:
                yield from tick(subject, at)
            except StoreError:
                raise
            except TurnchartError as error:
                self.monitor.timer_failed(subject, error)

    def _send_in(self, transaction: Transaction, request: Request) -> Done:
        # The clock is read in the transaction, so that the log's order and its times agree.
        done = self.engine.send(transaction, request, request.at or self.now())
        if request.then and done.result:
            request.then(transaction, done.result)
        return done

    def _send_batch(self, requests: list[Request], transaction: Transaction) -> list[Done]:
        """Send as many as one transaction has time for, up to the first that raises.

        That one has written nothing. It begins the next batch, and raises there.
        """
        dones: list[Done] = []
        ids = [(request.subject, request.id) for request in requests if request.id]
        with transaction.batch([request.subject for request in requests], ids) as ledger_of:
            try:
                for request in self._while_in_time(requests):
                    dones.append(self.engine.send(ledger_of(request.subject), request, request.at or self.now()))
            except TurnchartError as error:
                if isinstance(error, StoreError) or not dones:
                    raise
        return dones

    def _tick_batch(
        self, subjects: list[str], skip: Collection[str], at: datetime, transaction: Transaction
    ) -> list[Done]:
        """Tick as many as one transaction has time for. One that another worker holds is passed over."""
        dones: list[Done] = []
        claimed = transaction.claim([each for each in subjects if each not in skip])
        with transaction.batch(claimed) as ledger_of:
            for subject in self._while_in_time(subjects):
                try:
                    dones.append(
                        self.engine.tick(ledger_of(subject), subject, at) if subject in claimed else Done(subject)
                    )
                except StoreError:
                    raise
                except TurnchartError as error:
                    dones.append(Done(subject, failures={("", ""): error}))
        return dones

    def _while_in_time(self, items: list[T]) -> Iterator[T]:
        """Yield the first item, and then others until a batch has had its time."""
        deadline = time.perf_counter() + self.store.batch_seconds
        return chain(items[:1], takewhile(lambda _: time.perf_counter() < deadline, items[1:]))

    def _commit(self, kind: str, work: Callable[[Transaction], list[Done]], tries: int = 5) -> list[Done]:
        """Do some work in a transaction, and then tell the monitor and the observers what it logged."""
        began = time.perf_counter()
        try:
            with self.store.writing() as transaction:
                if not self._settings_stored:
                    transaction.add_settings(self.engine.settings.id, self.engine.settings.to_dict())
                dones = work(transaction)
        except TurnchartError as error:
            if isinstance(error, SubjectAhead) and self._rewind(error.subject, self.now()):
                return self._commit(kind, work, tries)
            if isinstance(error, Conflict | SubjectAhead) and tries > 1:
                return self._commit(kind, work, tries - 1)
            self.monitor.measure("errors", kind=kind, error=type(error).__name__)
            raise
        self._settings_stored = True
        if self.monitor.metrics:
            self.monitor.measure("transaction_seconds", time.perf_counter() - began, kind=kind)
        for done in dones:
            self.monitor.committed(done)
            for observer in self.observers if done.outcomes else ():
                try:
                    observer(done.outcomes)
                except Exception:
                    log.exception("an observer failed; the events are stored all the same")
        return dones


def _results(dones: list[Done]) -> list[Result]:
    return [outcome.result for done in dones for outcome in done.outcomes]
