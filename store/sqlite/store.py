"""Opening a SQLite file safely, and its transactions."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from turnchart.machines.errors import InvalidSetting, StoreError
from turnchart.store.base import Store
from turnchart.store.sql import Transaction

APPLICATION_ID = int.from_bytes(b"turn")
FORMAT = 1
"""The number of migrations. A file that has more is from a newer release."""
PATIENCE = 120.0
"""Seconds to wait for other writers."""


class SqliteStore(Store):
    def __init__(self, location: str, *, synchronous: str = "FULL", read_only: bool = False) -> None:
        if synchronous not in ("FULL", "NORMAL"):
            raise InvalidSetting(f'synchronous must be "FULL" or "NORMAL", not {synchronous!r}')
        if sqlite3.sqlite_version_info < (3, 37):
            raise StoreError(f"turnchart needs SQLite 3.37 or later, and this Python has {sqlite3.sqlite_version}")
        self.location = location
        self._lock = threading.Lock()
        with self._errors():
            self._connection = self._connect(read_only)
        try:
            self._prepare(synchronous, read_only)
        except BaseException:
            self._connection.close()
            raise

    def writing(self) -> AbstractContextManager[Transaction]:
        # IMMEDIATE waits for the write lock. A deferred transaction that loses the race fails at once.
        return self._transaction("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with self._lock, self._errors():
            connection = self._connection
            connection.execute(begin)
            try:
                yield Transaction(connection)
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"database {self.location}: {error}") from error

    def _connect(self, read_only: bool) -> sqlite3.Connection:
        target = self.location
        if target != ":memory:":
            path = Path(target).absolute()
            if path.is_dir():
                raise StoreError(f"database {target!r} is a folder; name a file")
            if read_only and not path.exists():
                raise StoreError(f"database {target}: no such file")
            try:
                # Made here so that it is private from its first byte. SQLite gives the WAL the same mode.
                with suppress(FileExistsError):
                    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            except OSError as error:
                raise StoreError(f"database {target}: cannot create it: {error.strerror}") from None
            target = path.as_uri() + ("?mode=ro" if read_only else "")
        return sqlite3.connect(target, uri=True, timeout=PATIENCE, isolation_level=None, check_same_thread=False)

    def _prepare(self, synchronous: str, read_only: bool) -> None:
        with self.reading():
            version = self._version()
        if read_only:
            if version < FORMAT:
                raise StoreError(f"database {self.location} is empty or of an older format; open it for writing once")
            return
        with self._errors():
            self._use_wal()
            self._connection.execute(f"PRAGMA synchronous = {synchronous}")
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
        if version > FORMAT:
            raise StoreError(
                f"database {self.location} has format {version}, from a newer release of turnchart, and this one "
                f"reads up to {FORMAT}. It was left untouched: upgrade turnchart."
            )
        return int(version)

    def _use_wal(self) -> None:
        # Switching to WAL ignores the busy timeout when several processes open a new file at once.
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)
