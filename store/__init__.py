"""What is kept: the database, and the files of a workspace."""

import os
from typing import Literal

from turnchart.machines.errors import InvalidSetting, StoreError
from turnchart.store.base import Store

__all__ = ["Store", "Synchronous", "open_store"]

Synchronous = Literal["FULL", "NORMAL"]


def open_store(db: str | os.PathLike[str], *, synchronous: Synchronous = "FULL", read_only: bool = False) -> Store:
    """Open a SQLite file, ":memory:" or a postgresql:// URL, creating and migrating it unless `read_only`."""
    if synchronous not in ("FULL", "NORMAL"):
        raise InvalidSetting(f'synchronous must be "FULL" or "NORMAL", not {synchronous!r}')
    if not isinstance(db, str | os.PathLike) or not os.fspath(db):
        raise InvalidSetting(f'a database is a file\'s path, ":memory:" or a postgresql:// URL, not {db!r}')
    location = os.fspath(db)
    scheme, is_url, _ = location.partition("://")
    if not is_url:
        from turnchart.store.sqlite import SqliteStore

        return SqliteStore(location, synchronous=synchronous, read_only=read_only)
    if scheme not in ("postgresql", "postgres"):
        raise InvalidSetting(f"a database URL starts with postgresql://, not {scheme}://. For SQLite, give a path.")
    try:
        from turnchart.store.postgres import PostgresStore
    except ImportError as error:
        raise StoreError(f"PostgreSQL needs the extra: pip install 'turnchart[postgres]' ({error})") from None
    return PostgresStore(location, synchronous=synchronous, read_only=read_only)
