"""What the upgrade to format 3 makes of older rows: a checkpoint for each subject, and rows for its latest turns."""

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import attrs

ARCHIVE = "machine = 'note' AND key = '.archive'"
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
        body = f"{self.object}('seq', seq, 'at', last_at, 'profile', profile, 'instances', ({instances}))"
        return f"SELECT subject, seq, CAST({body} AS text), 1 FROM subjects"

    def convert(self, execute: Callable[..., Any]) -> None:
        """Fill the new tables. Older entries followed other rules, so replay starts from the checkpoints."""
        execute(f"UPDATE instances SET machine = 'recall_schedule', key = '' WHERE {ARCHIVE}")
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


SQLITE = Dialect("main", "PRAGMA user_version", "json_object", "json_group_array", "instr")
POSTGRES = Dialect("turnchart", "SELECT version FROM format", "json_build_object", "json_agg", "strpos")
