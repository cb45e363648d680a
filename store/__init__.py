"""What is kept: the database, and the files of a workspace."""

import os
from typing import Literal

from turnchart.store.base import Store

__all__ = ["Store", "Synchronous", "open_store"]

Synchronous = Literal["FULL", "NORMAL"]


def open_store(db: str | os.PathLike[str], *, synchronous: Synchronous = "FULL", read_only: bool = False) -> Store:
    """Open a SQLite file or ":memory:", creating and migrating it unless `read_only`."""
    from turnchart.store.sqlite import SqliteStore

    return SqliteStore(os.fspath(db), synchronous=synchronous, read_only=read_only)
