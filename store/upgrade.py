"""Databases of formats 1 and 2: what the upgrade makes of their rows, and how they are read until then."""

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import attrs

from turnchart.store.records import Entry, Line

_ARCHIVE = "machine = 'note' AND key = '.archive'"
"""The instance that has become a chart of its own."""
_WEEK = 7 * 86_400_000_000


@attrs.frozen
class Dialect:
    """The names by which a database builds JSON and searches text."""

    schema: str
    version: str
    """The query for the format."""
    object: str
    array: str
    find: str

    def checkpoints(self) -> str:
        """Return the query for a row of `checkpoints` for each subject, as it is stored now."""
        # The profile and the snapshots go in as text, so that a damaged one cannot fail the upgrade.
        instance = f"{self.object}('machine', machine, 'key', key, 'state', state, 'due', due, 'snapshot', body)"
        instances = f"SELECT {self.array}({instance}) FROM instances WHERE instances.subject = subjects.subject"
        # Recent SQLite forgets that a subquery's result is JSON, and would quote it.
        body = f"{self.object}('seq', seq, 'at', last_at, 'profile', profile, 'instances', json(({instances})))"
        return f"SELECT subject, seq, CAST({body} AS text), 1 FROM subjects"

    def convert(self, execute: Callable[..., Any]) -> None:
        """Fill the new tables. Older entries followed other rules, so replay starts from the checkpoints."""
        execute(f"UPDATE instances SET machine = 'recall_schedule', key = '' WHERE {_ARCHIVE}")
        execute(f"""INSERT INTO checkpoints (subject, seq, body, upgrade) {self.checkpoints()} WHERE TRUE
            ON CONFLICT (subject, seq) DO UPDATE SET body = excluded.body, upgrade = 1""")
        # Older formats gave a turn's events ids under turn/ID/, and noted its sent bubbles in the outbox.
        prefix = f"substr(log.id, 1, {self.find}(substr(log.id, 6), '/') + 5)"
        execute(f"""UPDATE log SET turn = (
                SELECT seq FROM log AS first WHERE first.subject = log.subject AND first.id = {prefix} || 'message')
            WHERE id LIKE 'turn/%' AND at >= (SELECT last_at FROM subjects WHERE subject = log.subject) - {_WEEK}""")
        execute("""INSERT INTO conversation (subject, role, id, at, status, seq, turn, position, number)
            SELECT *, row_number() OVER (PARTITION BY subject ORDER BY seq, position) FROM (
                SELECT subject, 'user', substr(id, 6, length(id) - 13), at, 'open', seq, turn,
                    CAST(NULL AS integer) AS position FROM log WHERE turn = seq
                UNION ALL SELECT subject, 'assistant', seq || '.' || position, queued_at, 'arrived', seq, turn, position
                FROM outbox JOIN log USING (subject, seq) WHERE channel = 'turn' AND turn IS NOT NULL
            ) AS found""")
        execute("DELETE FROM outbox WHERE channel = 'turn'")
        escaped = execute(f"SELECT subject, number, id FROM conversation WHERE {self.find}(id, '%') > 0").fetchall()
        for subject, number, id in escaped:
            execute("UPDATE conversation SET id = ? WHERE subject = ? AND number = ?", (unquote(id), subject, number))

    def execute_unmigrated(self, execute: Callable[..., Any], sql: str, parameters: Any = ()) -> Any:
        """Run a statement on a read-only database, which looks like today's until somebody migrates it."""
        if sql.startswith("SELECT") and (version := execute(self.version).fetchone()[0]) < 3:
            sql = f"{self._todays_tables(version)} {sql}"
        return execute(sql, parameters)

    def _todays_tables(self, version: int) -> str:
        """Return a WITH clause that stands in for the tables which are new or have changed."""
        older = ", ".join(name for name in attrs.fields_dict(Entry) if name != "turn")
        texts = ("subject", "role", "id", "text", "status", "intent")
        blanks = ", ".join(f"{repr('') if name in texts else 0} AS {name}" for name in attrs.fields_dict(Line))
        return f"""WITH {"shapes AS (SELECT 0 AS id, '' AS body WHERE FALSE)," if version == 1 else ""}
            log AS NOT MATERIALIZED (
                SELECT {older}, CAST(NULL AS bigint) AS turn,
                {"CAST(NULL AS bigint)" if version == 1 else "shape"} AS shape FROM {self.schema}.log),
            outbox AS NOT MATERIALIZED (SELECT * FROM {self.schema}.outbox WHERE channel <> 'turn'),
            instances AS NOT MATERIALIZED (
                SELECT subject, CASE WHEN {_ARCHIVE} THEN 'recall_schedule' ELSE machine END AS machine,
                CASE WHEN {_ARCHIVE} THEN '' ELSE key END AS key, state, due, body FROM {self.schema}.instances),
            conversation AS (SELECT {blanks} WHERE FALSE),
            claims AS (SELECT '' AS subject, '' AS holder, 0 AS until WHERE FALSE),
            forgotten AS (SELECT '' AS digest, 0 AS at WHERE FALSE),
            addresses AS (SELECT '' AS subject, '' AS address WHERE FALSE),
            checkpoints (subject, seq, body, upgrade) AS NOT MATERIALIZED (
                SELECT subject, old.seq, body, 0 FROM {self.schema}.checkpoints AS old JOIN subjects USING (subject)
                WHERE old.seq < subjects.seq UNION ALL {self.checkpoints()})"""


SQLITE = Dialect("main", "PRAGMA user_version", "json_object", "json_group_array", "instr")
POSTGRES = Dialect("turnchart", "SELECT version FROM format", "json_build_object", "json_agg", "strpos")
