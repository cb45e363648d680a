"""The runtime: charts, a store, a clock, and optionally a workspace."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING, Any, Self

from turnchart.machines.core.chart import Chart
from turnchart.machines.core.codec import check_name
from turnchart.machines.core.policy import Policy
from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import InvalidSetting, SnapshotError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.engine.subject import Subject, log
from turnchart.runtime.machine import Machine
from turnchart.runtime.policy_file import PolicySource, load_policy
from turnchart.store import Store, Synchronous, open_store
from turnchart.store.sql import Transaction

if TYPE_CHECKING:
    from turnchart.runtime.delivery import Outbox
    from turnchart.runtime.turns import Turn
    from turnchart.runtime.workspace import WorkspaceLink

Clock = Callable[[], datetime]


def _system_clock() -> datetime:
    return datetime.now(UTC)


def system_timezone() -> str:
    from tzlocal import get_localzone_name

    try:
        return get_localzone_name() or "UTC"
    except (LookupError, ValueError, OSError) as error:
        raise InvalidSetting(f"cannot tell the system's time zone ({error}): name one") from None


class Runtime:
    """Threads may share one. Open it with `Runtime.open`."""

    def __init__(self, store: Store, engine: Engine, clock: Clock | None = None) -> None:
        self.store, self.engine = store, engine
        self.workspace: WorkspaceLink | None = None
        self.observers: list[Callable[[list[Outcome]], None]] = []
        """Called after each commit, with what it logged."""
        self._clock = clock or _system_clock
        self._settings_stored = False

    @classmethod
    def open(
        cls,
        db: str | os.PathLike[str],
        *,
        timezone: str | tzinfo | None = None,
        workspace: str | os.PathLike[str] | None = None,
        policy: PolicySource = None,
        machines: Iterable[type[Chart[Any]]] = (),
        clock: Clock | None = None,
        synchronous: Synchronous = "FULL",
        read_only: bool = False,
    ) -> Self:
        """Open a database, creating it if need be. See docs/api.md."""
        settings = Settings(system_timezone() if timezone is None else str(timezone), load_policy(policy))
        registry = Registry(machines)
        registry.check_wording(settings.policy)
        runtime = cls(open_store(db, synchronous=synchronous, read_only=read_only), Engine(registry, settings), clock)
        if workspace is not None:
            from turnchart.runtime.workspace import WorkspaceLink

            try:
                runtime.workspace = WorkspaceLink(runtime, os.fspath(workspace))
            except BaseException:
                runtime.close()
                raise
        return runtime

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
    def policy(self) -> Policy:
        return self.engine.settings.policy

    def now(self) -> datetime:
        return check_moment(self._clock(), "the clock's time")

    def machine(self, name: str, subject: str, key: str | None = None) -> Machine:
        """One subject's instance of a chart. `negotiation` and `note` need a key."""
        return Machine(self, name, check_name("subject", subject), self.registry.check_key(name, key) or None)

    def turn(
        self, subject: str, *, id: str | None = None, at: datetime | None = None, text: str | None = None
    ) -> "Turn":
        """Wrap one user message. `text` is what they wrote, for recalling notes; it is not stored in the log."""
        from turnchart.runtime.turns import Turn

        return Turn(self, subject, id=id, at=at, text=text)

    @property
    def outbox(self) -> "Outbox":
        from turnchart.runtime.delivery import Outbox

        return Outbox(self)

    def send(self, request: Request) -> Result:
        """What `machine.send` does: `submit`, with the workspace read before it and written after."""
        return self.workspace.send(request) if self.workspace else self.submit(request)

    def submit(self, request: Request) -> Result:
        """One transaction, with no file touched."""
        with self._writing() as transaction:
            # The clock is read under the lock, so that the log's order and its times agree.
            done = self.engine.send(transaction, request, request.at or self.now())
        self._announce(done.outcomes)
        assert done.result is not None
        return done.result

    def catch_up(self, request: Request) -> None:
        """Fire the overdue timers as `submit` would, without sending the event."""
        with self._writing() as transaction:
            session = self.engine.session(transaction, request.subject, request.at or self.now())
            session = self.engine.catch_up(session, {}, request)
            session.save()
        self._announce(session.outcomes)

    def tick(self, now: datetime | None = None) -> list[Result]:
        """Fire every due timer. One that fails is logged, stays due, and holds up no other."""
        return list(self.sweep(now))

    def sweep(self, now: datetime | None = None) -> Iterator[Result]:
        """`tick`, yielding each result once it is stored, for more subjects than a list should hold."""
        now = self.now() if now is None else check_moment(now, "now")
        after = (-1, "")
        while True:
            with self.store.reading() as transaction:
                page = transaction.due_subjects(to_micros(now), after=after, limit=200)
            if not page:
                break
            after = page[-1]
            for subject in dict.fromkeys(subject for _, subject in page):
                try:
                    yield from self.workspace.tick(subject, now) if self.workspace else self.fire(subject, now)
                except SnapshotError as error:
                    log.error("%s", error)
        if self.workspace:
            yield from self.workspace.recover(now)

    def fire(self, subject: str, now: datetime) -> list[Result]:
        """Fire one subject's due timers in one transaction, with no file touched."""
        with self._writing() as transaction:
            outcomes = self.engine.tick(transaction, subject, now).outcomes
        self._announce(outcomes)
        return [outcome.result for outcome in outcomes]

    @contextmanager
    def view(self, subject: str, at: datetime | None = None, *, caught_up: bool = False) -> Iterator[Subject]:
        """Read a subject: its profile, instances, and what would be refused. Send nothing inside the block.

        With `caught_up`, it is as it will be once its overdue timers have fired. Nothing is written.
        """
        with self.store.reading() as transaction:
            session = self.engine.session(transaction, subject, at or self.now())
            yield self.engine.catch_up(session, {}) if caught_up else session

    def _announce(self, outcomes: list[Outcome]) -> None:
        for observer in self.observers if outcomes else ():
            try:
                observer(outcomes)
            except Exception:
                log.exception("an observer failed; the events are stored all the same")

    @contextmanager
    def _writing(self) -> Iterator[Transaction]:
        with self.store.writing() as transaction:
            if not self._settings_stored:
                transaction.add_settings(self.engine.settings.id, self.engine.settings.to_dict())
            yield transaction
        self._settings_stored = True
