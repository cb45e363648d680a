"""A subject's state, worked out again from its log."""

import json
from collections.abc import Iterator

import attrs

from turnchart.machines.core.codec import from_plain
from turnchart.machines.core.instance import Instance, instance_name, restore
from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import SnapshotError, TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.flags import sent_again
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.store.base import Store
from turnchart.store.memory import MemoryLedger
from turnchart.store.records import Checkpoint, Entry
from turnchart.store.sql import Transaction


class Diverged(TurnchartError):
    """The charts that are loaded do not do what the log says was done."""


def current(transaction: Transaction, subject: str) -> Checkpoint | None:
    row = transaction.subject_row(subject)
    return Checkpoint.of(row, transaction.all_snapshots(subject)) if row else None


@attrs.define
class Rebuilder:
    store: Store
    registry: Registry
    _engines: dict[str, Engine] = attrs.Factory(dict)

    def rebuild(self, subject: str, stored: Checkpoint, *, keep: int = 0) -> Checkpoint | None:
        """Check that the log leads to `stored`, and return the state after entry `keep`. Raises `Diverged`."""
        ledger, kept = MemoryLedger(), None
        origin = self.store.replay_start(subject)
        if origin:
            ledger.start_from(subject, origin)
        for entry in self.store.log(subject, origin.seq if origin else 0):
            if entry.seq > stored.seq:
                break
            self._run(ledger, entry)
            ledger.identified.clear()
            if entry.seq == keep:
                kept = Checkpoint.of(ledger.rows[subject], ledger.all_snapshots(subject))
        if subject not in ledger.rows:
            raise Diverged("its log is missing")
        rebuilt = Checkpoint.of(ledger.rows[subject], ledger.all_snapshots(subject))
        if rebuilt != stored:
            ours, theirs = dict(self._parts(subject, rebuilt)), dict(self._parts(subject, stored))
            if odd := sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name)):
                raise Diverged(f"its log does not lead to what is stored of {', '.join(odd[:5])}")
        return kept

    def _run(self, ledger: MemoryLedger, entry: Entry) -> None:
        session = self._engine(entry.settings).session(ledger, entry.subject, from_micros(entry.at))
        place, flags = f"entry {entry.seq} ({entry.machine} {entry.event})", entry.flags.split()
        try:
            name = self.registry.event_name(entry.machine, entry.event)
            if entry.due is None:
                event: object = from_plain(entry.data, self.registry[entry.machine].events[name])
                result = session.handle(sent_again(entry, event))
            else:
                result = session.fire(session.instance(entry.machine, entry.key), name, writing="writing" in flags)
            session.save()
        except TurnchartError as error:
            raise Diverged(f"{place} cannot be run again: {error}") from error
        except (KeyError, ExceptionGroup) as error:
            raise Diverged(f"{place} does not fit the chart as it is now") from error
        if (result.seq, result.accepted, result.state) != (entry.seq, entry.accepted, entry.state):
            raise Diverged(f"{place} has another outcome when it is run again")

    def _engine(self, settings: str) -> Engine:
        if settings not in self._engines:
            with self.store.reading() as transaction:
                stored = transaction.settings(settings)
            if stored is None:
                raise Diverged(f"the settings {settings} that its log names are missing")
            self._engines[settings] = Engine(self.registry, Settings.from_dict(stored, self.registry))
        return self._engines[settings]

    def _parts(self, subject: str, state: Checkpoint) -> Iterator[tuple[str, object]]:
        """Each part in today's spelling, so that a snapshot which only awaits its migration compares equal."""
        yield "its last event", (state.seq, state.at)
        try:
            yield "its profile", json.loads(state.profile) | {"rosters": None}
        except ValueError:
            raise SnapshotError(f"the profile of subject {subject!r} is damaged") from None
        for each in state.snapshots:
            instance = restore(self.registry[each.machine], subject, each.key, each.body)
            yield instance_name(each.machine, each.key), (_comparable(instance), each.due)


def _comparable(instance: Instance) -> object:
    """Without what a migration can only estimate: its questions, and the fields of its data that have `eq=False`."""
    snapshot = json.loads(instance.dump())
    if instance.outline.chart.migrations:
        snapshot.pop("questions", None)
        for field in attrs.fields(type(instance.data)):
            if not field.eq:
                snapshot["data"].pop(field.name, None)
    return snapshot
