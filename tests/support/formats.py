"""The sample of each released format, put into a database of either kind without migrating it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

FORMATS = Path(__file__).parents[1] / "data/formats"


def sample(version, db, name="agent.db"):
    source = FORMATS / f"{version}/{name}"
    if "://" not in str(db):
        Path(db).touch(0o600)
        return str(shutil.copyfile(source, db))
    import psycopg

    from turnchart.store.postgres.schema import MIGRATIONS

    with closing(sqlite3.connect(f"{source.as_uri()}?immutable=1", uri=True)) as file, psycopg.connect(db) as server:
        server.execute("CREATE SCHEMA turnchart; SET search_path = turnchart;" + "".join(MIGRATIONS[:version]))
        server.execute("UPDATE format SET version = %s", (version,))
        for (table,) in file.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB '[a-z]*'"):
            with server.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in file.execute(f"SELECT * FROM {table}"):
                    copy.write_row(row)
    return db
