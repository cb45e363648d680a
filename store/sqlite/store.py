"""Opening a SQLite file safely, and its transactions."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from turnchart.machines.errors import StoreError
from turnchart.store.base import FORMAT, NESTED, PATIENCE, Store, refuse_half_characters
from turnchart.store.sql import Transaction
from turnchart.store.upgrade import SQLITE

APPLICATION_ID = int.from_bytes(b"turn")
_POLL = 0.001
"""SQLite's own waiting backs off to 100 ms, so a writer that has waited long keeps losing to those who have not."""
_LONGEST_GAP = 0.05
_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some space; nothing that was stored is lost",
    sqlite3.SQLITE_IOERR: "The disk may be full or failing",
    sqlite3.SQLITE_READONLY: "It must not be opened read-only, and its folder, -wal and -shm must be writable too",
    sqlite3.SQLITE_CANTOPEN: "The file and its folder must be readable and writable",
    sqlite3.SQLITE_CORRUPT: "Restore a backup, or salvage it with the sqlite3 shell's .recover",
    sqlite3.SQLITE_NOTADB: "It was left untouched",
}


class SqliteStore(Store):
    def __init__(self, location: str, *, synchronous: str = "FULL", read_only: bool = False) -> None:
        if sqlite3.sqlite_version_info < (3, 37):
            raise StoreError(f"turnchart needs SQLite 3.37 or later, and this Python has {sqlite3.sqlite_version}")
        super().__init__(location, read_only)
        self._lock = threading.RLock()
        with self._errors():
            self._uri = location if location == ":memory:" else _file_uri(location, read_only)
            self._connection = sqlite3.connect(
                self._uri, uri=True, timeout=0, isolation_level=None, check_same_thread=False
            )
        self._statements = Transaction(self._connection.execute)
        # IMMEDIATE waits for the write lock. A deferred transaction that loses the race fails at once.
        self._writing = _Scope(self, "BEGIN IMMEDIATE")
        # The first read is the one that can find the file busy.
        self._reading = _Scope(self, "BEGIN", "PRAGMA schema_version")
        try:
            self._prepare(synchronous)
        except BaseException:
            self._connection.close()
            raise

    def writing(self) -> AbstractContextManager[Transaction]:
        return self._writing

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._reading

    def close(self) -> None:
        if not self._is_inherited():
            with self._lock:
                self._connection.close()

    def give_way(self) -> None:
        deadline = time.monotonic() + _LONGEST_GAP
        seen, now = None, self._writes()
        while seen != now and time.monotonic() < deadline:
            time.sleep(2 * _POLL)
            seen, now = now, self._writes()

    def damage(self) -> list[str]:
        with self.reading() as transaction:
            return [line for line in transaction.select(str, "PRAGMA integrity_check(20)") if line != "ok"]

    def compact(self) -> None:
        # secure_delete would not do: a row that moved between pages leaves copies in their unused parts.
        with self._lock, self._errors():
            self._patiently("VACUUM")
            deadline = time.monotonic() + PATIENCE
            while self._patiently("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise StoreError(
                        f"database {self.location}: another program keeps reading it, so its WAL still holds "
                        "deleted rows. Close that program, and run this again."
                    )
                time.sleep(_POLL)

    def backup(self, target: Path) -> None:
        """Copy the file as of one moment into an empty one, without deleted rows, and without holding up any writer."""
        with self._errors(), closing(sqlite3.connect(self._uri, uri=True, timeout=PATIENCE)) as source:
            source.execute("VACUUM INTO ?", (str(target.absolute()),))

    def _writes(self) -> tuple[int, int]:
        """It changes whenever another thread or another process has written."""
        with self._lock, self._errors():
            return self._connection.total_changes, self._patiently("PRAGMA data_version").fetchone()[0]

    def _patiently(self, sql: str) -> sqlite3.Cursor:
        deadline = None
        while True:
            try:
                return self._connection.execute(sql)
            except sqlite3.OperationalError as error:
                deadline = deadline or time.monotonic() + PATIENCE
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            time.sleep(_POLL)

    def _explained(self, error: sqlite3.Error) -> StoreError:
        if _code(error) == sqlite3.SQLITE_BUSY:
            return StoreError(f"database {self.location}: another program has held it for {PATIENCE:.0f} seconds")
        advice = _ADVICE.get(_code(error))
        return StoreError(f"database {self.location}: {error}" + (f". {advice}." if advice else ""))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def _prepare(self, synchronous: str) -> None:
        with self.reading():
            version = self._version()
        if self._read_only:
            if version < FORMAT:
                self._statements = Transaction(partial(SQLITE.execute_unmigrated, self._connection.execute))
            return
        settings = {
            "journal_mode": "WAL",
            "synchronous": synchronous,
            # On macOS, a plain fsync leaves the data in the drive's cache.
            "fullfsync": synchronous == "FULL",
            # Whether erased text is overwritten would otherwise depend on how SQLite was built.
            "secure_delete": "ON",
            "cache_size": -16000,
            "journal_size_limit": 64 * 1024 * 1024,
        }
        with self._errors():
            for name, value in settings.items():
                self._patiently(f"PRAGMA {name} = {value}").fetchall()
        if version < FORMAT:
            from turnchart.store.sqlite.schema import migrate

            with self.writing():
                if self._version() < FORMAT:
                    migrate(self._connection)
                    self._connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                    self._connection.execute(f"PRAGMA user_version = {FORMAT}")

    def _version(self) -> int:
        """The file's format, after refusing one that is not ours to change."""
        application, version, objects = self._connection.execute(
            """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
            FROM pragma_application_id, pragma_user_version"""
        ).fetchone()
        if application != APPLICATION_ID and (application or version or objects):
            raise StoreError(f"database {self.location} belongs to another program; it was left untouched")
        self._check_format(version)
        return int(version)


class _Scope:
    """One transaction at a time on the store's connection. Every send enters one, so it is no generator."""

    def __init__(self, store: SqliteStore, *opening: str) -> None:
        self._store, self._opening = store, opening

    def __enter__(self) -> Transaction:
        store = self._store
        store._refuse_inherited()
        store._lock.acquire()
        nested = False
        try:
            if nested := store._connection.in_transaction:
                raise StoreError(NESTED)
            for statement in self._opening:
                store._patiently(statement).fetchall()
        except BaseException as error:
            if nested:
                store._lock.release()
            else:
                self.__exit__(None, error, None)
            raise
        return store._statements

    def __exit__(self, _kind: Any, error: BaseException | None, _traceback: Any) -> None:
        store = self._store
        connection = store._connection
        try:
            try:
                if error is None:
                    connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
        except sqlite3.Error as failure:
            error = error or failure
        finally:
            store._lock.release()
        if isinstance(error, sqlite3.Error):
            raise store._explained(error) from error
        if error:
            refuse_half_characters(error)


def _file_uri(location: str, read_only: bool) -> str:
    """Return the URI of a file that can be opened, creating the file if need be."""
    path = Path(location).absolute()
    if path.is_dir():
        raise StoreError(f"database {location!r} is a folder; name a file")
    if read_only and not path.exists():
        raise StoreError(f"database {location}: no such file")
    try:
        # Made here so that it is private from its first byte. SQLite gives the WAL the same mode.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        raise StoreError(f"database {location}: cannot create it: {error.strerror}") from None
    # SQLite would open it all the same, and leave a read-only -shm that outlasts a chmod of the file.
    if not (read_only or os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)):
        raise StoreError(f"database {location} is not writable for this user; it was left untouched")
    return path.as_uri() + ("?mode=ro" if read_only else "")


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
