"""The shared statements on psycopg, and the locks that let many writers run at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import attrs
import psycopg

from turnchart.store.memory import MemoryLedger
from turnchart.store.records import Changes, Entry, Snapshot, SubjectRow
from turnchart.store.sql import SUBJECT_ROW, Ledger, Transaction

_MOST_INSTANCES = 50
"""In a batch, a subject with this many is read as it is needed."""


@lru_cache(maxsize=512)
def _numbered(sql: str) -> bytes:
    first, *rest = sql.split("?")
    return (first + "".join(f"${number}{part}" for number, part in enumerate(rest, 1))).encode()


def _without_nul(values: Sequence[Any]) -> list[Any]:
    # PostgreSQL's text holds no NUL. JSON has escaped its own; this is for a refusal that quotes one.
    return [each.replace("\0", "\ufffd") if type(each) is str else each for each in values]


def execute(connection: psycopg.Connection[Any], sql: str, parameters: Sequence[Any] = ()) -> Any:
    """Run a statement that has `?` for each parameter, and return its cursor."""
    return psycopg.RawCursor(connection).execute(_numbered(sql), _without_nul(parameters))


@attrs.define(kw_only=True)
class _BatchLedger(MemoryLedger):
    """Subjects that were read together, and whose changes are kept to be written together."""

    transaction: Transaction
    used_ids: set[tuple[str, str]]
    unwritten: list[Changes] = attrs.Factory(list)

    def entry_with_id(self, subject: str, machine: str, key: str, id: str) -> Entry | None:
        stored = self.transaction.entry_with_id(subject, machine, key, id) if (subject, id) in self.used_ids else None
        return stored or super().entry_with_id(subject, machine, key, id)

    def write(self, changes: Changes) -> None:
        super().write(changes)
        self.unwritten.append(changes)


class Writing(Transaction):
    """It runs at READ COMMITTED, so whatever it reads of a subject after locking it is current."""

    skip_locked = "FOR UPDATE SKIP LOCKED"

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        super().__init__(partial(execute, connection))
        self._connection = connection

    def insert_rows(self, table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._connection.cursor().copy(f"COPY {table} ({columns}) FROM STDIN".encode()) as copy:
            for row in rows:
                copy.write_row(_without_nul(row))

    def subject_row(self, subject: str) -> SubjectRow | None:
        row = self.execute(f"{SUBJECT_ROW} FOR UPDATE", (subject,)).fetchone()
        return SubjectRow(*row) if row else next(iter(self._lock_new([subject])), None)

    def lock(self, subjects: Sequence[str]) -> None:
        self._lock_all(subjects)

    def lock_shapes(self) -> None:
        self.execute("LOCK TABLE shapes IN SHARE ROW EXCLUSIVE MODE")

    @contextmanager
    def batch(self, subjects: Sequence[str], ids: Sequence[tuple[str, str]] = ()) -> Iterator[Callable[[str], Ledger]]:
        """Read the subjects together, let them be worked on in memory, and write them together."""
        rows = {row.subject: row for row in self._lock_all(subjects)}
        held: dict[str, dict[tuple[str, str], Snapshot]] = {subject: {} for subject in subjects}
        sql = f"""SELECT name, few.* FROM unnest(?::text[]) AS name, LATERAL (
            SELECT machine, key, state, body, due FROM instances WHERE subject = name LIMIT {_MOST_INSTANCES}
        ) AS few"""
        for subject, *fields in self.execute(sql, (list(held),)).fetchall():
            held[subject][fields[0], fields[1]] = Snapshot(*fields)
        large = {subject for subject in held if len(held[subject]) == _MOST_INSTANCES}
        sql = """SELECT name, given FROM unnest(?::text[], ?::text[]) AS pair (name, given),
            LATERAL (SELECT 1 FROM log WHERE subject = name AND id = given LIMIT 1) AS used"""
        used = self.execute(sql, [list(column) for column in zip(*ids, strict=True)]).fetchall() if ids else ()
        batch = _BatchLedger(rows, held, transaction=self, used_ids=set(used))
        yield lambda subject: self if subject in large else batch
        with self._connection.pipeline():
            for changes in batch.unwritten:
                super().write(changes)

    def claim(self, subjects: Sequence[str]) -> Sequence[str]:
        sql = f"SELECT subject FROM subjects WHERE subject = ANY(?) {self.skip_locked}"
        free = set(self.select(str, sql, list(subjects)))
        return [subject for subject in subjects if subject in free]

    def write(self, changes: Changes) -> None:
        with self._connection.pipeline():
            super().write(changes)

    def _lock_all(self, subjects: Sequence[str]) -> list[SubjectRow]:
        rows = self._lock_rows(subjects)
        new = sorted(set(subjects) - {row.subject for row in rows})
        return rows + self._lock_new(new) if new else rows

    def _lock_rows(self, subjects: Sequence[str]) -> list[SubjectRow]:
        return self.select(SubjectRow, SUBJECT_ROW.replace("?", "ANY(?) ORDER BY subject FOR UPDATE"), list(subjects))

    def _lock_new(self, subjects: list[str]) -> list[SubjectRow]:
        """A new subject has no row to lock, so those who would create it queue on its name, and then look again."""
        sql = "SELECT pg_advisory_xact_lock(hashtextextended('turnchart/' || name, 0)) FROM unnest(?::text[]) AS name"
        self.execute(sql, (subjects,))
        return self._lock_rows(subjects)
