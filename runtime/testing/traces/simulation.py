"""The real engine on a virtual clock and a ledger in memory. It touches no database and no file."""

from datetime import datetime

import attrs

from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import restore
from turnchart.machines.core.subject_chart import Rewind
from turnchart.machines.core.times import from_micros, to_micros
from turnchart.runtime.engine.engine import Done, Engine
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.subject import Subject
from turnchart.store.memory import MemoryLedger
from turnchart.store.records import Checkpoint, Snapshot


@attrs.define
class Simulation:
    """A failing chart raises here, where a runtime would log it and carry on."""

    engine: Engine
    now: datetime
    ledger: MemoryLedger = attrs.Factory(MemoryLedger)

    def start_from(self, subject: str, origin: Checkpoint) -> None:
        """Begin with a subject as it once was. Raises `SnapshotError` if an instance does not fit its chart."""
        snapshots = []
        for each in origin.snapshots:
            instance = restore(self.engine.registry[each.machine], subject, each.key, each.body)
            due = None if instance.due is None else to_micros(instance.due)
            snapshots.append(Snapshot(each.machine, each.key, instance.state, instance.dump(), due))
        self.ledger.start_from(subject, attrs.evolve(origin, snapshots=tuple(snapshots)))
        self.now = self.view(subject).now

    def fork(self) -> "Simulation":
        return Simulation(self.engine, self.now, self.ledger.copy())

    def view(self, subject: str) -> Subject:
        return self.engine.session(self.ledger, subject, self.now)

    def next_timer(self) -> datetime | None:
        first = self._first_due()
        return from_micros(first[0]) if first else None

    def advance(self, to: datetime, *, before: Request | None = None) -> list[Outcome]:
        """Move the clock, firing each timer on time.

        `before` is the event about to be sent at `to`. If it is a timer's, that moment's timers are left to the send.
        """
        last = to_micros(to) - (before is not None and info_of(before.event).source == "timer")
        outcomes = []
        while (first := self._first_due()) and first[0] <= last:
            self.now = max(self.now, from_micros(first[0]))
            outcomes += self.tick(first[1])
        self.now = max(self.now, to)
        return outcomes

    def tick(self, subject: str) -> list[Outcome]:
        """Fire what is overdue now, as after downtime."""
        return _sound(self.engine.tick(self.ledger, subject, self.now)).outcomes

    def send(self, request: Request) -> Done:
        done = _sound(self.engine.send(self.ledger, request, self.now))
        self.now = request.event.to if isinstance(request.event, Rewind) else self.now
        return done

    def fire(self, subject: str, machine: str, key: str, timer: str, *, writing: bool = False) -> Outcome | None:
        """Fire one timer now, as a log recorded it. None if it is not due."""
        session = self.engine.session(self.ledger, subject, self.now)
        instance, timer = session.instance(machine, key), self.engine.registry.event_name(machine, timer)
        if timer not in instance.timers or instance.timers[timer] > session.at:
            return None
        session.fire(instance, timer, writing=writing)
        session.save()
        return session.outcomes[0]

    def _first_due(self) -> tuple[int, str] | None:
        instances = self.ledger.instances
        dues = ((each.due, subject) for subject in instances for each in instances[subject].values())
        return min(((due, subject) for due, subject in dues if due is not None), default=None)


def _sound(done: Done) -> Done:
    for error in done.failures.values():
        raise error
    return done
