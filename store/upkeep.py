"""The statements that operating a database takes, in SQL that SQLite and PostgreSQL both understand."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.store import shapes
from turnchart.store.records import Checkpoint, Line, Queued, Snapshot, SubjectRow
from turnchart.store.sql import Transaction, digest_of

_TABLES: dict[str, tuple[Sequence[str], Sequence[str]]] = {
    "settings": (("id", "body"), ("id",)),
    "shapes": (("id", "body"), ("id",)),
    "subjects": (tuple(attrs.fields_dict(SubjectRow)), ("subject",)),
    "instances": (("subject", *attrs.fields_dict(Snapshot)), ("subject", "machine", "key")),
    "log": (shapes.COLUMNS, ("subject", "seq")),
    "outbox": (tuple(attrs.fields_dict(Queued)), ("id",)),
    "checkpoints": (("subject", "seq", "body", "upgrade"), ("subject", "seq")),
    "conversation": (tuple(attrs.fields_dict(Line)), ("subject", "number")),
    "claims": (("subject", "holder", "until"), ("subject",)),
    "forgotten": (("digest",), ("digest",)),
}
"""Each table's columns, and its primary key."""
PERSONAL = [table for table, (columns, _) in _TABLES.items() if "subject" in columns]
_PAGE = 2000


@attrs.frozen
class Upkeep:
    transaction: Transaction

    def counts(self) -> dict[str, int]:
        return {table: self._value(f"SELECT count(*) FROM {table}") for table in _TABLES}

    def outbox_counts(self) -> dict[str, int]:
        return dict(self._rows("SELECT status, count(*) FROM outbox GROUP BY status"))

    def overdue(self, before: int) -> tuple[int, int | None]:
        """How many instances have a timer that was due by then, and the earliest."""
        count, earliest = self._rows("SELECT count(*), min(due) FROM instances WHERE due <= ?", before)[0]
        return count, earliest

    def unattended(self, before: int) -> int:
        """Rows of the outbox that have waited since then, of subjects for whom no delivery has been tried."""
        sql = """SELECT count(*) FROM outbox AS head WHERE status = 'pending' AND available_at <= ? AND NOT EXISTS (
            SELECT 1 FROM outbox WHERE subject = head.subject AND status IN ('pending', 'dead')
            AND (available_at > ? OR status = 'dead') AND attempts > 0)"""
        return self._value(sql, before, before)

    def broken_logs(self, limit: int) -> list[str]:
        """Subjects whose log has a gap, or does not reach from its origin to their last event."""
        sql = """SELECT subjects.subject FROM subjects LEFT JOIN (
                SELECT subject, min(seq) AS low, max(seq) AS high, count(*) AS entries FROM log GROUP BY subject
            ) AS span ON span.subject = subjects.subject
            WHERE high <> seq OR entries <> high - low + 1 OR (coalesce(low - 1, seq) > 0 AND NOT EXISTS (
                SELECT 1 FROM checkpoints
                WHERE checkpoints.subject = subjects.subject AND (checkpoints.seq = coalesce(low - 1, subjects.seq)
                    OR upgrade = 1 AND checkpoints.seq >= low)))
            LIMIT ?"""
        return [subject for (subject,) in self._rows(sql, limit)]

    def erase(self, subject: str) -> dict[str, int]:
        """Delete all that is a subject's, and count the rows of each table."""
        self.transaction.lock([subject])
        execute = self.transaction.execute
        execute("INSERT INTO forgotten (digest) VALUES (?) ON CONFLICT (digest) DO NOTHING", (digest_of(subject),))
        return {table: execute(f"DELETE FROM {table} WHERE subject = ?", (subject,)).rowcount for table in PERSONAL}

    def prunable(self, subject: str, before: int) -> int:
        """The last entry that may go, or 0: it is old enough, and no effect up to it is waiting or dead."""
        held = self._value(
            "SELECT coalesce(min(seq), ?) FROM outbox WHERE subject = ? AND status IN ('pending', 'dead')",
            2**62,
            subject,
        )
        sql = "SELECT coalesce(max(seq), 0) FROM log WHERE subject = ? AND seq < ? AND at < ?"
        return self._value(sql, subject, held, before)

    def checkpoints(self, subject: str) -> list[Checkpoint]:
        rows = self._rows("SELECT body FROM checkpoints WHERE subject = ? ORDER BY seq", subject)
        return [Checkpoint.from_dict(json.loads(body)) for (body,) in rows]

    def add_checkpoint(self, subject: str, checkpoint: Checkpoint) -> None:
        sql = "INSERT INTO checkpoints (subject, seq, body) VALUES (?, ?, ?) ON CONFLICT (subject, seq) DO NOTHING"
        self.transaction.execute(sql, (subject, checkpoint.seq, to_json(checkpoint.to_dict())))

    def cut(self, subject: str, last: int) -> int:
        """Delete the entries up to `last`, and count them. A checkpoint at or after it must take their place."""
        execute, place = self.transaction.execute, (subject, last)
        execute("DELETE FROM checkpoints WHERE subject = ? AND seq < ?", place)
        execute("DELETE FROM outbox WHERE subject = ? AND status IN ('done', 'dropped') AND seq <= ?", place)
        execute("DELETE FROM conversation WHERE subject = ? AND seq <= ?", place)
        return execute("DELETE FROM log WHERE subject = ? AND seq <= ?", place).rowcount

    def copy_into(self, target: Transaction) -> None:
        """The target holds no subject, so any settings or shapes in it serve nobody."""
        for table in ("settings", "shapes", "forgotten"):
            target.execute(f"DELETE FROM {table}")
        for table, (columns, _) in _TABLES.items():
            for page in self._pages(table):
                target.insert_rows(table, ", ".join(columns), page)

    def _pages(self, table: str) -> Iterator[list[Any]]:
        columns, key = _TABLES[table]
        select, order = f"SELECT {', '.join(columns)} FROM {table}", ", ".join(key)
        page = self._rows(f"{select} ORDER BY {order} LIMIT {_PAGE}")
        while page:
            yield page
            last = [page[-1][columns.index(name)] for name in key]
            after = f"({order}) > ({', '.join('?' * len(key))})"
            page = self._rows(f"{select} WHERE {after} ORDER BY {order} LIMIT {_PAGE}", *last)

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.transaction.execute(sql, parameters).fetchall()

    def _value(self, sql: str, *parameters: object) -> int:
        return int(self._rows(sql, *parameters)[0][0])
