"""Many subjects in a few round trips: read together, worked on in memory, and written together."""

from collections.abc import Sequence

from turnchart.store.base import Ledger
from turnchart.store.memory import MemoryLedger
from turnchart.store.records import Changes, Entry, Snapshot, SubjectRow
from turnchart.store.sql import Transaction

_MOST_INSTANCES = 50
"""A subject with more is read as it is needed."""


class BatchLedger:
    """A ledger for subjects that the transaction has locked."""

    def __init__(
        self,
        transaction: Transaction,
        subjects: Sequence[str],
        rows: Sequence[SubjectRow],
        ids: Sequence[tuple[str, str]],
    ) -> None:
        self._transaction = transaction
        self._memory = MemoryLedger({row.subject: row for row in rows}, {subject: {} for subject in subjects})
        self.unwritten: list[Changes] = []
        sql = f"""SELECT name, few.* FROM unnest(?::text[]) AS name, LATERAL (
            SELECT machine, key, state, body, due FROM instances WHERE subject = name LIMIT {_MOST_INSTANCES}
        ) AS few"""
        held = self._memory.instances
        for subject, *fields in transaction.execute(sql, (list(held),)).fetchall():
            held[subject][fields[0], fields[1]] = Snapshot(*fields)
        self._held = {subject for subject in held if len(held[subject]) < _MOST_INSTANCES}
        sql = """SELECT name, given FROM unnest(?::text[], ?::text[]) AS pair (name, given),
            LATERAL (SELECT 1 FROM log WHERE subject = name AND id = given LIMIT 1) AS used"""
        columns = [list(column) for column in zip(*ids, strict=True)]
        self._used = set(transaction.execute(sql, columns).fetchall() if ids else ())

    def subject_row(self, subject: str) -> SubjectRow | None:
        return self._of(subject).subject_row(subject)

    def snapshot(self, subject: str, machine: str, key: str) -> Snapshot | None:
        return self._of(subject).snapshot(subject, machine, key)

    def snapshots(self, subject: str, machine: str, states: Sequence[str], known: Sequence[str] = ()) -> list[Snapshot]:
        return self._of(subject).snapshots(subject, machine, states, known)

    def few_snapshots(self, subject: str) -> list[Snapshot] | None:
        return self._memory.all_snapshots(subject) if subject in self._held else None

    def due_snapshots(self, subject: str, now: int) -> list[Snapshot]:
        return self._of(subject).due_snapshots(subject, now)

    def next_due(self, subject: str, after: int) -> int | None:
        return self._of(subject).next_due(subject, after)

    def entry_with_id(self, subject: str, machine: str, key: str, id: str) -> Entry | None:
        address = subject, machine, key, id
        stored = subject not in self._held or (subject, id) in self._used
        return self._memory.entry_with_id(*address) or (self._transaction.entry_with_id(*address) if stored else None)

    def write(self, changes: Changes) -> None:
        self._of(changes.subject.subject).write(changes)
        if changes.subject.subject in self._held:
            self.unwritten.append(changes)

    def _of(self, subject: str) -> Ledger:
        return self._memory if subject in self._held else self._transaction
