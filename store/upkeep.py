"""The statements that operating a database takes, in SQL that SQLite and PostgreSQL both understand."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.store import shapes
from turnchart.store.records import Checkpoint, Entry, Line, Queued, Snapshot, SubjectRow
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
    "forgotten": (("digest", "at"), ("digest",)),
    "addresses": (("subject", "address"), ("subject",)),
}
"""Each table's columns, and its primary key."""
PERSONAL = [table for table, (columns, _) in _TABLES.items() if "subject" in columns]
_PAGE = 2000


@attrs.frozen
class Upkeep:
    transaction: Transaction

    def counts(self) -> dict[str, int]:
        """Count each table's rows."""
        return {table: self.transaction.value(f"SELECT count(*) FROM {table}") for table in _TABLES}

    def figures(self, late: int) -> dict[str, int]:
        """Count what `doctor` shows. An instance is overdue if it has a timer that was due by `late`."""
        counted = {
            "subjects": "subjects",
            "instances": "instances",
            "events": "log",
            "overdue": f"instances WHERE due <= {late:d}",
            "waiting": "outbox WHERE status = 'pending'",
            "dead": "outbox WHERE status = 'dead'",
        }
        return {name: self.transaction.value(f"SELECT count(*) FROM {rows}") for name, rows in counted.items()}

    def unattended(self, before: int) -> int:
        """Rows of the outbox that have waited since then, of subjects for whom no delivery has been tried."""
        sql = """SELECT count(*) FROM outbox AS head WHERE status = 'pending' AND available_at <= ? AND NOT EXISTS (
            SELECT 1 FROM outbox WHERE subject = head.subject AND status IN ('pending', 'dead')
            AND (available_at > ? OR status = 'dead') AND attempts > 0)"""
        return int(self.transaction.value(sql, before, before))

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
        return self.transaction.select(str, sql, limit)

    def undelivered(self, before: int) -> list[Queued]:
        """Return the dead letters, and the handoffs that have waited since then."""
        sql = """SELECT id FROM outbox
            WHERE status = 'dead' OR (status = 'pending' AND channel = 'handoff' AND queued_at <= ?)"""
        return [row for id in self.transaction.select(str, sql, before) for row in self.transaction.queued(id=id)]

    def add_dead_handoff(self, entry: Entry, position: int, note: str) -> None:
        """Put a turn's handoff that nothing took among the dead letters, once, unless its subject has been erased."""
        id = digest_of(f"{entry.at}/{entry.seq}/{position}/{entry.subject}")[:20]
        sql = """INSERT INTO outbox
            (id, position, effect, note, channel, status, attempts, subject, seq, machine, key, queued_at, available_at)
            SELECT ?, ?, ?, ?, 'handoff', 'dead', 1, subject, seq, machine, key, at, at
            FROM log WHERE subject = ? AND seq = ? ON CONFLICT (id) DO NOTHING"""
        self.transaction.execute(sql, (id, position, to_json(entry.effects[position]), note, entry.subject, entry.seq))

    def flagged_subjects(self, signs: Sequence[str]) -> list[str]:
        """Return the subjects whose stored profile holds one of these texts, or who have an unread message."""
        sql = f"""SELECT subject FROM subjects WHERE {" OR ".join(["profile LIKE ?"] * len(signs))}
            UNION SELECT subject FROM conversation WHERE intent <> '' AND role = 'user' """
        return self.transaction.select(str, sql, *(f"%{each}%" for each in signs))

    def last_settings(self) -> dict[str, Any]:
        """Return the zone and policy of the newest log entry, or nothing if there is none."""
        for subject, seq in self.transaction.execute(
            "SELECT subject, seq FROM subjects ORDER BY last_at DESC LIMIT 1"
        ).fetchall():
            for entry in self.transaction.entries(subject, after=seq - 1, limit=1):
                return self.transaction.settings(entry.settings) or {}
        return {}

    def put_settings(self, id: str, body: dict[str, Any]) -> None:
        """Store a row of `settings` that may change, unlike those that the log names."""
        sql = "INSERT INTO settings (id, body) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body"
        self.transaction.execute(sql, (id, to_json(body)))

    def delete_settings(self, id: str) -> None:
        self.transaction.execute("DELETE FROM settings WHERE id = ?", (id,))

    def erase(self, subject: str, now: int) -> int:
        """Delete all that is a subject's, mark them as forgotten, and count their log entries."""
        self.transaction.lock([subject])
        execute = self.transaction.execute
        sql = "INSERT INTO forgotten (digest, at) VALUES (?, ?) ON CONFLICT (digest) DO UPDATE SET at = excluded.at"
        execute(sql, (digest_of(subject), now))
        counts = {table: execute(f"DELETE FROM {table} WHERE subject = ?", (subject,)).rowcount for table in PERSONAL}
        return int(counts["log"])

    def prunable(self, subject: str, before: int) -> tuple[int, int, int]:
        """Return the last entry that is old enough, the last that may go, and how many go. Each is 0 for none.

        An effect that may yet be delivered keeps its entry, and those after it.
        """
        old = self.transaction.value(
            "SELECT coalesce(max(seq), 0) FROM log WHERE subject = ? AND at < ?", subject, before
        )
        sql = """SELECT coalesce(min(seq) - 1, ?) FROM outbox WHERE subject = ? AND seq <= ?
            AND (status = 'pending' OR (status = 'dead' AND channel NOT IN ('message', 'reply')))"""
        last = self.transaction.value(sql, old, subject, old)
        return (
            old,
            last,
            self.transaction.value("SELECT count(*) FROM log WHERE subject = ? AND seq <= ?", subject, last),
        )

    def addresses(self, subject: str) -> list[str]:
        return self.transaction.select(str, "SELECT address FROM addresses WHERE subject = ?", subject)

    def checkpoints(self, subject: str) -> list[Checkpoint]:
        return self.transaction.select(
            Checkpoint.from_json, "SELECT body FROM checkpoints WHERE subject = ? ORDER BY seq", subject
        )

    def cut(self, subject: str, last: int, origin: Checkpoint, snapshots: Iterable[Snapshot]) -> None:
        """Delete the entries up to `last`, make `origin` the state that replay starts from, and store the snapshots."""
        execute = self.transaction.execute
        for table in ("outbox", "conversation", "log"):
            execute(f"DELETE FROM {table} WHERE subject = ? AND seq <= ?", (subject, last))
        execute("DELETE FROM checkpoints WHERE subject = ?", (subject,))
        sql = """INSERT INTO checkpoints (subject, seq, body, upgrade)
            VALUES (?, ?, ?, (SELECT count(*) FROM log WHERE subject = ? AND seq = ?))"""
        execute(sql, (subject, origin.seq, to_json(origin.to_dict()), subject, origin.seq))
        for each in snapshots:
            sql = "UPDATE instances SET state = ?, body = ? WHERE subject = ? AND machine = ? AND key = ?"
            execute(sql, (each.state, each.body, subject, each.machine, each.key))

    def copy_into(self, target: Transaction) -> None:
        """The target holds no subject, so any settings or shapes in it serve nobody."""
        for table in ("settings", "shapes", "forgotten"):
            target.execute(f"DELETE FROM {table}")
        for table, (columns, key) in _TABLES.items():
            names, order = ", ".join(columns), ", ".join(key)
            where, last = "TRUE", list[Any]()
            while page := self.transaction.execute(
                f"SELECT {names} FROM {table} WHERE {where} ORDER BY {order} LIMIT {_PAGE}", last
            ).fetchall():
                target.insert_rows(table, names, page)
                where = f"({order}) > ({', '.join('?' * len(key))})"
                last = [page[-1][columns.index(name)] for name in key]
