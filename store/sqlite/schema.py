"""The tables, as migrations. A released migration never changes: a new one goes at the end."""

import sqlite3

from sqlite_utils import Database, Migrations

from turnchart.store.upgrade import SQLITE

migrations = Migrations("turnchart")


@migrations(name="1_create_tables")
def create_tables(db: Database) -> None:
    # An instance's timers live in its row, so a snapshot cannot disagree with them. Only a subject's `next_due` is
    # indexed. A timer that is put off or cancelled leaves it early, so that most sends write no page of that index.
    for statement in (
        """CREATE TABLE subjects (
            subject TEXT PRIMARY KEY, seq INTEGER NOT NULL, last_at INTEGER NOT NULL, next_due INTEGER,
            profile TEXT NOT NULL
        ) STRICT, WITHOUT ROWID""",
        "CREATE INDEX subjects_due ON subjects (next_due, subject) WHERE next_due IS NOT NULL",
        """CREATE TABLE instances (
            subject TEXT NOT NULL, machine TEXT NOT NULL, key TEXT NOT NULL, state TEXT NOT NULL, due INTEGER,
            body TEXT NOT NULL, PRIMARY KEY (subject, machine, key)
        ) STRICT""",
        """CREATE TABLE log (
            subject TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL, machine TEXT NOT NULL,
            key TEXT NOT NULL, event TEXT NOT NULL, source TEXT NOT NULL, data TEXT NOT NULL, id TEXT,
            settings TEXT NOT NULL, due INTEGER, flags TEXT NOT NULL, accepted INTEGER NOT NULL, rule TEXT,
            reason TEXT, state TEXT NOT NULL, effects TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (subject, seq)
        ) STRICT""",
        "CREATE UNIQUE INDEX log_id ON log (subject, id, machine, key) WHERE id IS NOT NULL",
        """CREATE TABLE outbox (
            id TEXT PRIMARY KEY, subject TEXT NOT NULL, seq INTEGER NOT NULL, position INTEGER NOT NULL,
            machine TEXT NOT NULL, key TEXT NOT NULL, channel TEXT NOT NULL, effect TEXT NOT NULL,
            queued_at INTEGER NOT NULL, available_at INTEGER NOT NULL, status TEXT NOT NULL,
            attempts INTEGER NOT NULL, note TEXT, memo TEXT
        ) STRICT""",
        "CREATE INDEX outbox_subject ON outbox (subject, status, seq, position)",
        "CREATE INDEX outbox_waiting ON outbox (available_at) WHERE status = 'pending'",
        """CREATE TABLE checkpoints (
            subject TEXT NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (subject, seq)
        ) STRICT""",
    ):
        db.execute(statement)
    db.table("settings").create({"id": str, "body": str}, pk="id", not_null={"body"}, strict=True)


@migrations(name="2_share_shapes")
def share_shapes(db: Database) -> None:
    db.execute("CREATE TABLE shapes (id INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT")
    db.execute("ALTER TABLE log ADD COLUMN shape INTEGER")


@migrations(name="3_store_conversations")
def store_conversations(db: Database) -> None:
    db.execute("ALTER TABLE checkpoints ADD COLUMN upgrade INTEGER NOT NULL DEFAULT 0")
    db.execute(SQLITE.add_checkpoints())


def migrate(connection: sqlite3.Connection) -> None:
    """Apply what is missing, inside the caller's transaction."""
    migrations.apply(Database(connection, execute_plugins=False, recursive_triggers=False))
