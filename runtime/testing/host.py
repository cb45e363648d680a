"""The one host on a virtual clock: a real runtime whose timers fire on time as the clock is moved.

Traces, the pytest fixture, the studio, the demo, `play`, `why`, `eval` and `verify --system` all run on it. It decides
nothing itself, so what happens here is what happens in production.
"""

import weakref
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any

from turnchart.machines.core.effects import Say
from turnchart.machines.core.instance import Instance, restore
from turnchart.machines.core.pack import Pack
from turnchart.machines.core.times import check_moment, from_micros, read_duration, read_moment, to_micros, zone_named
from turnchart.machines.errors import InvalidEvent, TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.monitoring import Monitor
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.runtime import Runtime
from turnchart.store import open_store
from turnchart.store.memory import MemoryLedger
from turnchart.store.records import Changes, Checkpoint, Snapshot, SubjectRow

MONDAY_MORNING = "2026-03-02T10:00"


class VirtualHost:
    """A clock and the runtime that reads it, for one thread.

    Given an engine, it runs that in memory, and a timer that fails raises. Without one, `open` gives it any runtime.
    `worker` is called whenever a real worker would look at the outbox: after timers fire, and where the clock stops.
    """

    runtime: Runtime

    def __init__(
        self, engine: Engine | None = None, start: datetime | None = None, worker: Callable[[], object] = lambda: None
    ) -> None:
        self.zone: tzinfo = zone_named(engine.settings.timezone) if engine else UTC
        self.utc = start or read_moment(MONDAY_MORNING, self.zone)
        """The time. Setting it fires no timer."""
        self.worker = worker
        self.confirms = False
        """Whether `send` reports that its replies reached the user."""
        self.outcomes: list[Outcome] = []
        """What the runtime has logged, for whoever drives the host to read and clear."""
        if engine:
            self._store = open_store(":memory:")
            weakref.finalize(self, self._store.close)
            self.restart(engine)

    @property
    def now(self) -> datetime:
        """The time, in the runtime's zone."""
        return self.utc.astimezone(self.zone)

    @property
    def engine(self) -> Engine:
        return self.runtime.engine

    def open(self, db: Any = ":memory:", *, timezone: str = "UTC", **options: Any) -> Runtime:
        """Call `Runtime.open` with this clock. From here on the clock fires that runtime's timers."""
        if self.utc == read_moment(MONDAY_MORNING, self.zone):
            self.utc = read_moment(MONDAY_MORNING, zone_named(timezone))
        self.zone = zone_named(timezone)
        self.runtime = Runtime.open(db, timezone=timezone, clock=lambda: self.utc, **options)
        return self.runtime

    def restart(self, engine: Engine, packs: Iterable[Pack] = (), workspace: Path | None = None) -> None:
        """Put a new runtime on the same database in memory. Only the connectors of `packs` perform effects."""
        self.zone = zone_named(engine.settings.timezone)
        self.runtime = Runtime(self._store, engine, lambda: self.utc)
        self.runtime.monitor = _RaisingMonitor()
        self.runtime.observers.append(self.outcomes.extend)
        for connect in (part for pack in packs for part in pack.parts("connector")):
            if connector := connect(self.runtime, workspace and str(workspace)):
                self.runtime.connect(connector)

    def load(self, subject: str, state: Checkpoint) -> None:
        """Store a subject as it once was. Raises `SnapshotError` if an instance does not fit its chart."""
        snapshots = []
        for each in state.snapshots:
            instance = restore(self.engine.registry[each.machine], subject, each.key, each.body)
            due = None if instance.due is None else to_micros(instance.due)
            snapshots.append(Snapshot(each.machine, each.key, instance.state, instance.dump(), due))
        first = min((each.due for each in snapshots if each.due is not None), default=None)
        with self._store.writing() as transaction:
            row = SubjectRow(subject, state.seq, state.at, first, state.profile)
            transaction.write(Changes(row, snapshots, [], []))
        self.utc = max(self.utc, self.view(subject).now)

    def view(self, subject: str) -> Subject:
        """Return the subject as it is now. Read it before the next send."""
        with self.runtime.view(subject) as view:
            return view

    def copy_of(self, subject: str) -> Subject:
        """Return the subject as it is now, in a copy that later sends leave alone."""
        ledger = MemoryLedger()
        with self.runtime.store.reading() as transaction:
            if row := transaction.subject_row(subject):
                ledger.start_from(subject, Checkpoint.of(row, transaction.all_snapshots(subject)))
        return self.engine.session(ledger, subject, self.utc)

    def send(self, request: Request) -> Result:
        """Send an event as a host's own code would."""
        result = self.runtime.send(request)
        replies = (each for each in result.effects if isinstance(each, Say) and not each.channel)
        for receipt in (say.receipt for say in replies if say.receipt and self.confirms and not result.duplicate):
            self.runtime.machine(receipt.machine, request.subject, receipt.key or None).send(
                receipt.event, receipt.data
            )
        return result

    def next_timer(self, after: datetime | None = None) -> datetime | None:
        """Return when the first timer of any subject falls due."""
        with self.runtime.store.reading() as transaction:
            due = transaction.first_due(to_micros(after) if after else -1)
        return None if due is None else from_micros(due)

    def read_time(self, text: str, zone: tzinfo | None = None) -> datetime:
        """Return the moment that a person means by "+2h", an ISO time, or "next" for the next timer."""
        try:
            if text.startswith("+"):
                return check_moment(self.utc + read_duration(text[1:]))
        except ValueError as error:
            raise InvalidEvent(str(error)) from None
        moment = self.next_timer(self.utc) if text == "next" else read_moment(text, zone or self.zone, "the time")
        if moment is None or moment < self.utc:
            raise InvalidEvent("the clock only moves forward; undo goes back" if moment else "no timer is set")
        return moment

    def run_until(self, moment: datetime) -> list[Result]:
        """Let time pass, fire each timer when it is due, and return their results. The clock never goes back."""
        results: list[Result] = []
        stuck = None
        while (due := self.next_timer(stuck)) and due <= moment:
            self.utc = max(self.utc, due)
            results += (fired := self.runtime.tick())
            # A timer that fails stays due, and must not hold the clock.
            stuck = None if fired else self.utc
            self.worker()
        self.utc = max(self.utc, moment)
        self.worker()
        return results

    def advance(self, duration: str | timedelta, *, down: bool = False) -> list[Result]:
        """Let time pass, such as "25h". See `move_to`."""
        later = self.read_time("+" + duration.removeprefix("+")) if isinstance(duration, str) else self.utc + duration
        return self.move_to(later, down=down)

    def move_to(self, moment: str | datetime, *, down: bool = False) -> list[Result]:
        """Set the clock and return the results of the timers on the way. With `down`, none fires: they are overdue."""
        to = read_moment(moment, self.zone) if isinstance(moment, str) else check_moment(moment)
        results = self.run_until(to) if hasattr(self, "runtime") and not down else []
        self.utc = to
        return results


def configured(engine: Engine, timezone: str | None, changes: Mapping[str, Any] | None) -> Engine:
    """Return an engine with another default zone, or with changes to its policy."""
    policy = engine.settings.policy
    if changes:
        policy = policy.changed(changes)
        engine.registry.check_wording(policy)
    return Engine(engine.registry, Settings(timezone or engine.settings.timezone, policy))


def instances_of(subject: Subject) -> list[Instance]:
    """Return every instance that the subject has."""
    return [each for outline in subject.registry for each in subject.peers(outline.name, list(outline.nodes))]


class _RaisingMonitor(Monitor):
    """Raises a timer's failure, where a runtime in production logs it and carries on."""

    def timer_failed(self, subject: str, error: TurnchartError, machine: str = "", key: str = "") -> None:
        raise error
