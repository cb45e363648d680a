"""Each subject's state at the upgrade to format 3. Older entries followed other rules, so replay starts from there."""

import attrs


@attrs.frozen
class Dialect:
    """The names by which a database builds JSON."""

    schema: str
    version: str
    """The query for the format."""
    object: str
    array: str

    def checkpoints(self) -> str:
        """Return the query for a row of `checkpoints` for each subject, as it is stored now."""
        # The profile and the snapshots go in as text, so that a damaged one cannot fail the upgrade.
        instance = f"{self.object}('machine', machine, 'key', key, 'state', state, 'due', due, 'snapshot', body)"
        instances = f"SELECT {self.array}({instance}) FROM instances WHERE instances.subject = subjects.subject"
        body = f"{self.object}('seq', seq, 'at', last_at, 'profile', profile, 'instances', ({instances}))"
        return f"SELECT subject, seq, CAST({body} AS text), 1 FROM subjects"

    def add_checkpoints(self) -> str:
        """Return the statement that stores those rows."""
        return f"""INSERT INTO checkpoints (subject, seq, body, upgrade) {self.checkpoints()} WHERE TRUE
            ON CONFLICT (subject, seq) DO UPDATE SET body = excluded.body, upgrade = 1"""


SQLITE = Dialect("main", "PRAGMA user_version", "json_object", "json_group_array")
POSTGRES = Dialect("turnchart", "SELECT version FROM format", "json_build_object", "json_agg")
