"""Copies of a whole database, taken while it is in use."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from turnchart.machines.errors import StoreError
from turnchart.runtime.runtime import Runtime
from turnchart.store import open_store
from turnchart.store.sqlite import SqliteStore
from turnchart.store.upkeep import Upkeep


def copy(runtime: Runtime, target: str | os.PathLike[str]) -> dict[str, int]:
    """Copy everything, as of one moment, into an empty database of either kind. Returns each table's rows."""
    with closing(open_store(target)) as store, runtime.store.reading() as reading, store.writing() as writing:
        if writing.subjects(after="", limit=1):
            raise StoreError(f"database {store.location} holds subjects already; copy into an empty one")
        Upkeep(reading).copy_into(writing)
        counts = Upkeep(reading).counts()
        if Upkeep(writing).counts() != counts:
            raise StoreError(f"database {store.location} was written to during the copy, so nothing was copied")
    return counts


def backup(runtime: Runtime, file: str | os.PathLike[str]) -> dict[str, int]:
    """Write a new SQLite file, which appears only once it is whole and checked. Returns each table's rows."""
    if "://" in os.fspath(file):
        raise StoreError("a backup is a file. To fill another server, use `turnchart copy`.")
    path = Path(file)
    # A WAL left by an earlier database of this name would be played into the new one.
    for taken in (path, Path(f"{path}-wal")):
        if os.path.lexists(taken):
            raise StoreError(f"{taken} exists already; a backup never overwrites, so name a new file")
    try:
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
            partial = Path(folder, "partial")
            partial.touch(0o600)
            counts = _write(runtime, partial)
            _flush(partial)
            partial.rename(path)
        _flush(path.parent)
    except OSError as error:
        raise StoreError(f"cannot write the backup {path}: {error.strerror}") from None
    return counts


def _write(runtime: Runtime, file: Path) -> dict[str, int]:
    source = runtime.store
    if isinstance(source, SqliteStore) and source.location != ":memory:":
        source.backup(file)
    else:
        copy(runtime, file)
    with closing(open_store(file, read_only=os.path.isfile(source.location))) as store:
        if damage := store.damage():
            raise StoreError(f"database {source.location} is damaged, so no backup was made: {damage[0]}")
        with store.reading() as transaction:
            return Upkeep(transaction).counts()


def _flush(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
