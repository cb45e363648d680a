"""The order of a send: the duplicate check, the subject's overdue timers, then the event."""

import heapq
from collections.abc import Iterable
from datetime import datetime
from functools import cache

import attrs

from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.subject_chart import MOST_AHEAD, Rewind
from turnchart.machines.errors import (
    ChartError,
    InvalidEvent,
    InvalidSetting,
    SnapshotError,
    TurnchartError,
)
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.rewinding import Ahead
from turnchart.runtime.engine.session import Outcome, Session
from turnchart.runtime.engine.settings import Settings
from turnchart.store.base import Ledger
from turnchart.store.records import Snapshot

Address = tuple[str, str]
Failures = dict[Address, TurnchartError]
_MOST_REPEATS = 100
_CROWD = 20
"""With more instances than this overdue, timers that can wait are left to a tick."""


@attrs.frozen(slots=False)
class Done:
    """What one send or one subject's tick did."""

    result: Result | None
    """The event's own, for a send."""
    outcomes: list[Outcome]
    """All that was logged: the timers' firings, then the event. A duplicate has none."""
    failures: Failures
    """Instances that raised when told something, or whose timers could not fire. Those stay due."""


class _TimerFailed(Exception):
    def __init__(self, address: Address, error: TurnchartError) -> None:
        self.address, self.error = address, error


@attrs.frozen
class Engine:
    registry: Registry
    settings: Settings

    def __attrs_post_init__(self) -> None:
        if (policy := self.registry.fit(self.settings.policy)) is not self.settings.policy:
            object.__setattr__(self, "settings", attrs.evolve(self.settings, policy=policy))

    def session(self, ledger: Ledger, subject: str, at: datetime) -> Session:
        return Session(ledger, subject, self.registry, self.settings, at)

    def send(self, ledger: Ledger, request: Request, at: datetime, *, check_each_firing: bool = False) -> Done:
        session = self.session(ledger, request.subject, at)
        if first := session.duplicate(request):
            return Done(first, [], {})
        if request.turn and request.turn >= session.next_seq:
            raise InvalidEvent(f"subject {request.subject!r} has been forgotten since this turn began")
        if request.at is None and session.now - at > MOST_AHEAD and not isinstance(request.event, Rewind):
            raise Ahead(request.subject)
        failures: Failures = {}
        if not request.before_timers:
            session = self.catch_up(session, failures, request, check_each_firing=check_each_firing)
        if failures and (error := failures.get((request.machine, request.key))):
            raise error
        result = session.handle(request)
        try:
            session.save()
        except ChartError:
            if check_each_firing or len(session.outcomes) == 1:
                raise
            return self.send(ledger, request, at, check_each_firing=True)
        return Done(result, session.hand_over(), failures | session.failed)

    def tick(
        self,
        ledger: Ledger,
        subject: str,
        at: datetime,
        request: Request | None = None,
        *,
        most: int | None = None,
        check_each_firing: bool = False,
    ) -> Done:
        """Fire the overdue timers; with a request, just as sending it would. `most` limits instances that can wait."""
        failures: Failures = {}
        session = self.catch_up(
            self.session(ledger, subject, at), failures, request, most=most, check_each_firing=check_each_firing
        )
        try:
            session.save()
        except ChartError:
            if check_each_firing:
                raise
            return self.tick(ledger, subject, at, request, most=most, check_each_firing=True)
        return Done(None, session.hand_over(), failures | session.failed)

    def catch_up(
        self,
        session: Session,
        failures: Failures,
        request: Request | None = None,
        *,
        most: int | None = None,
        check_each_firing: bool = False,
    ) -> Session:
        """Fire the overdue timers, unsaved. When one fails, start again without its instance: it harms no other.

        `check_each_firing` also tries each firing's snapshots, to find the one that leaves data which cannot be stored.
        """
        while session.next_due is not None and session.next_due <= session.micros:
            try:
                self._fire_due(session, failures, request, most, check_each_firing)
                break
            except _TimerFailed as failed:
                failures[failed.address] = failed.error
                session = self.session(session.ledger, session.name, session.at)
        return session

    def _fire_due(
        self, session: Session, failures: Failures, request: Request | None, most: int | None, check_each_firing: bool
    ) -> None:
        snapshots, later = session.timed(session.micros)
        queue = _Queue(session.at, failures, _stand_in(request))
        # Another process may run a chart that this one has not loaded; its timers are left for it.
        firing = [
            each for each in snapshots if each.machine in self.registry and (each.machine, each.key) not in failures
        ]
        for snapshot in self._without_crowd(firing, request, most) if len(firing) > _CROWD else firing:
            try:
                queue.add([session.adopt(snapshot)])
            except SnapshotError as error:
                raise _TimerFailed((snapshot.machine, snapshot.key), error) from None
        writing = request is not None and info_of(request.event).source == "user"
        while due := queue.pop():
            try:
                session.fire(*due, writing=writing)
                if check_each_firing:
                    session.snapshots()
            except (ChartError, InvalidEvent, InvalidSetting, SnapshotError) as error:
                raise _TimerFailed((due[0].machine, due[0].key), error) from error
            queue.add(step.instance for step in session.outcomes[-1].steps)
        left = [each.due for each in snapshots if (each.machine, each.key) not in session.changed]
        session.next_due = min((due for due in (*left, later) if due is not None), default=None)

    def _without_crowd(self, snapshots: list[Snapshot], request: Request | None, most: int | None) -> list[Snapshot]:
        """A send fires all of a crowd or none, as a share of it would differ when its log is played as a trace."""
        patient = {each.name for each in self.registry if _can_wait(each)}
        crowd = [each for each in snapshots if each.machine in patient]
        if request and len(crowd) > _CROWD:
            crowd = [each for each in crowd if each.key == request.key and each.machine == request.machine]
        elif most:
            crowd = heapq.nsmallest(most, crowd, key=lambda each: each.due or 0)
        return [each for each in snapshots if each.machine not in patient] + crowd


@cache
def _can_wait(outline: Outline) -> bool:
    return all(info.can_wait for info in map(outline.info, outline.events) if info.source == "timer")


def _stand_in(request: Request | None) -> tuple[Address, str] | None:
    """A host that sends a timer's event sends it in place of that timer."""
    if request is None or info_of(request.event).source != "timer":
        return None
    return (request.machine, request.key), info_of(request.event).name


class _Queue:
    """Overdue timers in firing order. Deadlines go first: they fire as of the past, proactive timers as of now."""

    def __init__(self, now: datetime, failures: Iterable[Address], stand_in: tuple[Address, str] | None) -> None:
        self._now, self._failures, self._stand_in = now, failures, stand_in
        self._heap: list[tuple[bool, datetime, str, str, int, str]] = []
        self._instances: dict[Address, Instance] = {}
        self._firings: dict[object, int] = {}

    def add(self, instances: Iterable[Instance]) -> None:
        for instance in instances:
            address = instance.machine, instance.key
            self._instances[address] = instance
            for name, due in instance.timers.items():
                if due <= self._now and address not in self._failures and not self._waits(instance, name):
                    proactive, order = instance.outline.info(name).proactive, list(instance.outline.events)
                    heapq.heappush(self._heap, (proactive, due, *address, order.index(name), name))

    def pop(self) -> tuple[Instance, str] | None:
        while self._heap:
            place = _, due, machine, key, _, name = heapq.heappop(self._heap)
            instance = self._instances[machine, key]
            if instance.timers.get(name) == due:
                self._firings[place] = self._firings.get(place, 0) + 1
                if self._firings[place] > _MOST_REPEATS:
                    raise _TimerFailed(
                        (machine, key), ChartError(f"{machine} keeps setting {name} for the same moment")
                    )
                return instance, name
        return None

    def _waits(self, instance: Instance, name: str) -> bool:
        """The timer that the host stands in for waits, and so do the proactive ones that come after it."""
        if self._stand_in is None or self._stand_in[0] != (instance.machine, instance.key):
            return False
        sent = self._stand_in[1]
        if name == sent:
            return True
        order, timers = list(instance.outline.events), instance.timers
        later = sent in timers and (timers[name], order.index(name)) > (timers[sent], order.index(sent))
        return later and instance.outline.info(name).proactive
