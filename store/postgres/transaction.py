"""The shared statements on psycopg, and the locks that let many writers run at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import psycopg

from turnchart.store.base import Ledger
from turnchart.store.postgres.batch import BatchLedger
from turnchart.store.records import Changes, SubjectRow
from turnchart.store.sql import SUBJECT_ROW, Cursor, Transaction, Unmigrated
from turnchart.store.upgrade import POSTGRES


@lru_cache(maxsize=512)
def _numbered(sql: str) -> bytes:
    first, *rest = sql.split("?")
    return (first + "".join(f"${number}{part}" for number, part in enumerate(rest, 1))).encode()


class _Connection:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection

    def execute(self, sql: str, parameters: Any = (), /) -> Cursor:
        # PostgreSQL's text holds no NUL. JSON has escaped its own; this is for a refusal that quotes one.
        values = [each.replace("\0", "\ufffd") if type(each) is str else each for each in parameters]
        return psycopg.RawCursor(self._connection).execute(_numbered(sql), values)


class Reading(Transaction):
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        super().__init__(_Connection(connection))
        self._connection = connection

    def insert_rows(self, table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._connection.cursor().copy(f"COPY {table} ({columns}) FROM STDIN".encode()) as copy:
            for row in rows:
                copy.write_row([each.replace("\0", "\ufffd") if type(each) is str else each for each in row])


class ReadingUnmigrated(Reading):
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        super().__init__(connection)
        self.execute = Unmigrated(_Connection(connection), POSTGRES).execute


class Writing(Reading):
    """It runs at READ COMMITTED, so whatever it reads of a subject after locking it is current."""

    skip_locked = "FOR UPDATE SKIP LOCKED"

    def subject_row(self, subject: str) -> SubjectRow | None:
        row = self.execute(f"{SUBJECT_ROW} FOR UPDATE", (subject,)).fetchone()
        return SubjectRow(*row) if row else next(iter(self._lock_new([subject])), None)

    def lock(self, subjects: Sequence[str]) -> None:
        self._lock_all(subjects)

    def lock_shapes(self) -> None:
        self.execute("LOCK TABLE shapes IN SHARE ROW EXCLUSIVE MODE")

    @contextmanager
    def batch(self, subjects: Sequence[str], ids: Sequence[tuple[str, str]] = ()) -> Iterator[Ledger]:
        batch = BatchLedger(self, subjects, self._lock_all(subjects), ids)
        yield batch
        with self._connection.pipeline():
            for changes in batch.unwritten:
                super().write(changes)

    def claim(self, subjects: Sequence[str]) -> Sequence[str]:
        sql = f"SELECT subject FROM subjects WHERE subject = ANY(?) {self.skip_locked}"
        free = {subject for (subject,) in self.execute(sql, (list(subjects),)).fetchall()}
        return [subject for subject in subjects if subject in free]

    def write(self, changes: Changes) -> None:
        with self._connection.pipeline():
            super().write(changes)

    def _lock_all(self, subjects: Sequence[str]) -> list[SubjectRow]:
        rows = self._lock_rows(subjects)
        new = sorted(set(subjects) - {row.subject for row in rows})
        return rows + self._lock_new(new) if new else rows

    def _lock_rows(self, subjects: Sequence[str]) -> list[SubjectRow]:
        sql = SUBJECT_ROW.replace("?", "ANY(?) ORDER BY subject FOR UPDATE")
        return [SubjectRow(*row) for row in self.execute(sql, (list(subjects),)).fetchall()]

    def _lock_new(self, subjects: list[str]) -> list[SubjectRow]:
        """A new subject has no row to lock, so those who would create it queue on its name, and then look again."""
        sql = "SELECT pg_advisory_xact_lock(hashtextextended('turnchart/' || name, 0)) FROM unnest(?::text[]) AS name"
        self.execute(sql, (subjects,))
        return self._lock_rows(subjects)
