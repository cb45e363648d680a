"""The order of a send: the duplicate check, the subject's overdue timers, then the event."""

from datetime import datetime

import attrs

from turnchart.machines.core.subject_chart import MOST_AHEAD, Rewind
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.engine.overdue import fire_overdue
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.rewinding import SubjectAhead
from turnchart.runtime.engine.session import Failures, Outcome, Session
from turnchart.runtime.engine.settings import Settings
from turnchart.store.base import Ledger


@attrs.define
class Done:
    """What one send or one subject's tick did."""

    subject: str
    result: Result | None = None
    """The event's own, for a send."""
    outcomes: list[Outcome] = attrs.Factory(list)
    """All that was logged: the timers' firings, then the event. A duplicate has none."""
    failures: Failures = attrs.Factory(dict)
    """Instances that raised when told something, or whose timers could not fire. Those stay due."""


class Engine:
    """Runs events and timers on a ledger, with one set of charts and settings."""

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self.registry, self.settings = registry, attrs.evolve(settings, policy=registry.fit(settings.policy))

    def session(self, ledger: Ledger, subject: str, at: datetime) -> Session:
        return Session(ledger, subject, self.registry, self.settings, at)

    def send(self, ledger: Ledger, request: Request, at: datetime) -> Done:
        """Fire the subject's overdue timers, take the event, and write it all to the ledger."""
        session = Session(ledger, request.subject, self.registry, self.settings, at)
        if first := session.duplicate(request):
            return Done(request.subject, first)
        if request.turn and request.turn >= session.next_seq:
            raise InvalidEvent(f"subject {request.subject!r} has been forgotten since this turn began")
        if request.at is None and session.now - at > MOST_AHEAD and not isinstance(request.event, Rewind):
            raise SubjectAhead(request.subject)
        failures: Failures = {}
        if not request.before_timers:
            session = self.catch_up(session, failures, request)
        if failures and (error := failures.get((request.machine, request.key))):
            raise error
        return _save(session, session.handle(request), failures)

    def tick(
        self, ledger: Ledger, subject: str, at: datetime, request: Request | None = None, *, most: int | None = None
    ) -> Done:
        """Fire the overdue timers; with a request, just as sending it would. `most` limits instances that can wait."""
        failures: Failures = {}
        return _save(self.catch_up(self.session(ledger, subject, at), failures, request, most=most), None, failures)

    def catch_up(
        self, session: Session, failures: Failures, request: Request | None = None, *, most: int | None = None
    ) -> Session:
        """Fire the overdue timers, unsaved. When one fails, start again without its instance: it harms no other."""
        is_overdue = session.next_due is not None and session.next_due <= session.micros
        while is_overdue and not fire_overdue(session, failures, request, most):
            session = self.session(session.ledger, session.name, session.at)
        return session


def _save(session: Session, result: Result | None, failures: Failures) -> Done:
    session.save()
    # Each step points back at the session. Letting go of them spares the garbage collector a cycle for every send.
    outcomes, session.outcomes = session.outcomes, []
    return Done(session.name, result, outcomes, failures | session.failed)
