"""The tables, as migrations. A released migration never changes: a new one goes at the end."""

import sqlite3

from sqlite_utils import Database, Migrations

from turnchart.store.upgrade import SQLITE

migrations = Migrations("turnchart")

_TIME = "strftime('%Y-%m-%dT%H:%M:%fZ', at / 1e6, 'unixepoch') AS at"
_EVENTS = f"""SELECT subject, seq, {_TIME}, machine, key,
    coalesce(json_extract(body, '$[0]'), event) AS event, coalesce(json_extract(body, '$[1]'), source) AS source,
    data, accepted, rule, reason, coalesce(json_extract(body, '$[3]'), state) AS state,
    CASE WHEN body IS NULL THEN effects WHEN effects = '' THEN json_extract(body, '$[4]') ELSE (
        SELECT json_group_array(json_patch(common.value, json_extract(log.effects, '$[' || common.key || ']')))
        FROM json_each(body, '$[4]') AS common
    ) END AS effects, log.id, turn
    FROM log LEFT JOIN shapes ON shapes.id = log.shape"""
_MESSAGES = f"""SELECT subject, number, {_TIME}, role, text, status, id, turn, seq, machine, key, intent
    FROM conversation"""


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
    for statement in (
        "ALTER TABLE checkpoints ADD COLUMN upgrade INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE log ADD COLUMN turn INTEGER",
        """CREATE TABLE conversation (
            subject TEXT NOT NULL, role TEXT NOT NULL, id TEXT NOT NULL, at INTEGER NOT NULL, text TEXT,
            status TEXT NOT NULL, seq INTEGER NOT NULL, turn INTEGER, position INTEGER,
            machine TEXT NOT NULL DEFAULT '', key TEXT NOT NULL DEFAULT '', intent TEXT NOT NULL DEFAULT '',
            asks INTEGER NOT NULL DEFAULT 0, checksum INTEGER, detail TEXT NOT NULL DEFAULT '',
            number INTEGER NOT NULL, PRIMARY KEY (subject, number)
        ) STRICT""",
        "CREATE INDEX conversation_id ON conversation (subject, id, role)",
        "CREATE INDEX conversation_text ON conversation (at) WHERE text IS NOT NULL",
        "CREATE INDEX conversation_unread ON conversation (subject) WHERE intent <> '' AND role = 'user'",
        """CREATE TABLE claims (
            subject TEXT PRIMARY KEY, holder TEXT NOT NULL, until INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID""",
        "CREATE TABLE forgotten (digest TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID",
        "CREATE TABLE addresses (subject TEXT PRIMARY KEY, address TEXT NOT NULL) STRICT, WITHOUT ROWID",
    ):
        db.execute(statement)
    SQLITE.convert(db.conn.execute)
    db.create_view("events", _EVENTS)
    db.create_view("messages", _MESSAGES)


def migrate(connection: sqlite3.Connection) -> None:
    """Apply what is missing, inside the caller's transaction."""
    migrations.apply(Database(connection, execute_plugins=False, recursive_triggers=False))
