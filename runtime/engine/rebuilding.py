"""Runs a subject's log again in memory. `doctor`, `prune` and `regress` all do it this way."""

import json
from collections.abc import Iterator
from itertools import takewhile

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.instance import Instance, instance_name, restore
from turnchart.machines.core.times import from_micros, zone_named
from turnchart.machines.errors import SnapshotError, StoreError, TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.flags import request_of
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.settings import Settings
from turnchart.store.base import Store
from turnchart.store.memory import MemoryLedger
from turnchart.store.records import Checkpoint, Entry
from turnchart.store.sql import Transaction


class Diverged(TurnchartError):
    """The charts that are loaded do not do what the log says was done."""


def current(transaction: Transaction, subject: str) -> Checkpoint | None:
    """Read a subject's stored state, or None if it has none."""
    row = transaction.subject_row(subject)
    return Checkpoint.of(row, transaction.all_snapshots(subject)) if row else None


@attrs.define
class Rebuilder:
    store: Store
    registry: Registry
    policy: BasePolicy | None = None
    """Takes the place of the one that each entry was logged under."""
    _engines: dict[str, Engine] = attrs.Factory(dict)

    def begin(self, subject: str, last: int, origin: Checkpoint | None = None) -> tuple[MemoryLedger, Iterator[Entry]]:
        """Return the state from which a subject's log can be run, and the entries from there up to entry `last`."""
        ledger, origin = MemoryLedger(), origin or self.store.replay_start(subject)
        if origin:
            ledger.start_from(subject, origin)
        log = takewhile(lambda entry: entry.seq <= last, self.store.log(subject, origin.seq if origin else 0))
        return ledger, (attrs.evolve(each, event=self._name_now(each)) for each in log)

    def run(self, ledger: MemoryLedger, entry: Entry) -> Entry | None:
        """Run one entry again, and return what would be logged now. None means that its timer is not due."""
        session = self.engine(entry).session(ledger, entry.subject, from_micros(entry.at))
        if entry.due is None:
            session.handle(self.request(entry))
        else:
            instance = session.instance(entry.machine, entry.key)
            if entry.event not in instance.timers or instance.timers[entry.event] > session.at:
                return None
            session.fire(instance, entry.event, writing="writing" in entry.flags.split())
        session.save()
        ledger.identified.clear()
        return session.outcomes[0].entry

    def request(self, entry: Entry) -> Request:
        """Make the request that an entry records. Raises `InvalidEvent` if it no longer fits its chart."""
        zone = zone_named(self.engine(entry).settings.timezone)
        return request_of(entry, self.registry.event(entry.machine, entry.event, entry.data, zone=zone))

    def engine(self, entry: Entry) -> Engine:
        """Return an engine with the settings that an entry was logged under."""
        if entry.settings not in self._engines:
            with self.store.reading() as transaction:
                stored = transaction.settings(entry.settings)
            if stored is None:
                raise Diverged(f"the settings {entry.settings} that its log names are missing")
            policy = self.policy or self.registry.recall_policy(stored["policy"])
            self._engines[entry.settings] = Engine(self.registry, Settings(stored["timezone"], policy))
        return self._engines[entry.settings]

    def state_after(self, subject: str, seq: int, origin: Checkpoint | None = None) -> Checkpoint:
        """Run the log up to an entry, from `origin` or from where it starts. Raises `Diverged`."""
        ledger, entries = self.begin(subject, seq, origin)
        for entry in entries:
            place = f"entry {entry.seq} ({entry.machine} {entry.event})"
            try:
                again = self.run(ledger, entry)
            except StoreError:
                raise
            except TurnchartError as error:
                raise Diverged(f"{place} cannot be run again: {error}") from error
            if not again or (again.seq, again.accepted, again.state) != (entry.seq, entry.accepted, entry.state):
                raise Diverged(f"{place} has another outcome when it is run again")
        if subject not in ledger.rows:
            raise Diverged("its log is missing")
        return Checkpoint.of(ledger.rows[subject], ledger.all_snapshots(subject))

    def rebuild(self, subject: str, stored: Checkpoint, origin: Checkpoint | None = None) -> None:
        """Check that the log leads to `stored`. Raises `Diverged`."""
        rebuilt = self.state_after(subject, stored.seq, origin)
        if rebuilt != stored:
            ours, theirs = dict(self._parts(subject, rebuilt)), dict(self._parts(subject, stored))
            if odd := sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name)):
                raise Diverged(f"its log does not lead to what is stored of {', '.join(odd[:5])}")

    def _name_now(self, entry: Entry) -> str:
        return self.registry[entry.machine].event_name(entry.event) if entry.machine in self.registry else entry.event

    def _parts(self, subject: str, state: Checkpoint) -> Iterator[tuple[str, object]]:
        """Yield each part in today's spelling, so that a snapshot which only awaits its migration compares equal."""
        yield "its last event", (state.seq, state.at)
        try:
            yield "its profile", json.loads(state.profile) | {"rosters": None}
        except ValueError:
            raise SnapshotError(f"the profile of subject {subject!r} is damaged") from None
        for each in state.snapshots:
            instance = restore(self.registry[each.machine], subject, each.key, each.body)
            yield instance_name(each.machine, each.key), (_comparable(instance), each.due)


def _comparable(instance: Instance) -> object:
    """Leave out what a migration can only estimate: the questions, and the fields of the data that have `eq=False`."""
    snapshot = json.loads(instance.dump())
    if instance.outline.chart.migrations:
        snapshot.pop("questions", None)
        for field in attrs.fields(type(instance.data)):
            if not field.eq:
                snapshot["data"].pop(field.name, None)
    return snapshot
