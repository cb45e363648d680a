"""What is kept: the database, and the files of a workspace."""

import os
import re
from typing import Literal

from turnchart.machines.errors import InvalidSetting, StoreError, needing
from turnchart.store.base import Store

__all__ = ["Store", "Synchronous", "open_store"]

Synchronous = Literal["FULL", "NORMAL"]

# Keywords, as libpq and ODBC take them, or a URL whose // was folded by a `Path`.
_CONNECTION_STRING = re.compile(r"(?i)\b(dbname|password) *=|\b(host|server|user)=.*[ ;]\w+=|\bpostgres(ql)?:[/\\]")


def open_store(db: str | os.PathLike[str], *, synchronous: Synchronous = "FULL", read_only: bool = False) -> Store:
    """Open a SQLite file, ":memory:" or a postgresql:// URL, creating and migrating it unless `read_only`."""
    if synchronous not in ("FULL", "NORMAL"):
        raise InvalidSetting(f'synchronous must be "FULL" or "NORMAL", not {synchronous!r}')
    if not isinstance(db, str | os.PathLike) or not os.fspath(db):
        raise InvalidSetting(f'a database is a file\'s path, ":memory:" or a postgresql:// URL, not {db!r}')
    location = os.fspath(db)
    scheme, is_url, _ = location.partition("://")
    if not is_url:
        refuse_connection_string(location)
        from turnchart.store.sqlite import SqliteStore

        return SqliteStore(location, synchronous=synchronous, read_only=read_only)
    if scheme not in ("postgresql", "postgres"):
        raise InvalidSetting(f"a database URL starts with postgresql://, not {scheme}://. For SQLite, give a path.")
    with needing("postgres", StoreError):
        from turnchart.store.postgres import PostgresStore
    return PostgresStore(location, synchronous=synchronous, read_only=read_only)


def refuse_connection_string(location: str) -> None:
    """As a file's name it would give an empty database, and show its password. So the error does not quote it."""
    if _CONNECTION_STRING.search(location) and not os.path.isfile(location):
        raise InvalidSetting(
            "the database looks like a connection string, and no file has that name. For PostgreSQL, give a URL as "
            "text: postgresql://user@host:port/name"
        )
