"""Connecting to PostgreSQL, migrating it, and its transactions."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolTimeout

from turnchart.machines.errors import InvalidSetting, StoreError
from turnchart.store.base import FORMAT, NESTED, PATIENCE, Conflict, Store, refuse_half_characters
from turnchart.store.postgres.schema import MIGRATIONS, SCHEMA
from turnchart.store.postgres.transaction import Writing, execute
from turnchart.store.sql import Transaction
from turnchart.store.upgrade import POSTGRES
from turnchart.store.upkeep import PERSONAL

Connection = psycopg.Connection[Any]

RECONNECT = 30.0
"""Seconds to wait for a server that is restarting, or for a free connection."""
_DEFAULTS = {"application_name": "turnchart", "connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}


class PostgresStore(Store):
    batch_seconds = 0.25

    def __init__(self, url: str, *, synchronous: str = "FULL", read_only: bool = False) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            # libpq's message quotes the URL, password and all.
            raise InvalidSetting(
                "the database URL is not of the form postgresql://user:password@host:port/name?option=value, with "
                "options that libpq knows and special characters percent-encoded"
            ) from None
        if "@" in str(given.get("host", "")).lstrip("@") or "@" in str(given.get("dbname", "")):
            raise InvalidSetting("in the database URL, write a password's @ as %40 and its / as %2F")
        port = f":{given['port']}" if "port" in given else ""
        super().__init__(f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}", read_only)
        self._synchronous = synchronous
        self._thread = threading.local()
        self._options: dict[str, Any] = {**_DEFAULTS, **given, "autocommit": True, "client_encoding": "utf8"}
        # A pool would keep trying; one plain connection says at once why the server cannot be reached.
        with self._errors(), psycopg.connect(**self._options) as connection:
            self._configure(connection)
            self._format = self._prepare(connection)
        self._pool = ConnectionPool(
            kwargs=self._options,
            min_size=1,
            max_size=_pool_size(),
            timeout=RECONNECT,
            reconnect_timeout=2,
            reconnect_failed=self._try_again,
            configure=self._configure,
            open=True,
        )

    def writing(self) -> AbstractContextManager[Transaction]:
        return self._transaction(b"BEGIN ISOLATION LEVEL READ COMMITTED", Writing)

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction(b"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", self._reader)

    def close(self) -> None:
        if not self._is_inherited():
            self._pool.close()

    def give_way(self) -> None:
        """Nobody waits, but for the very subjects that a transaction holds."""

    def damage(self) -> list[str]:
        sql = """SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
            WHERE relnamespace = current_schema()::regnamespace AND NOT indisvalid"""
        with self.reading() as transaction:
            return [f"the index {name} is invalid" for name in transaction.select(str, sql)]

    def compact(self) -> None:
        skipped: list[str] = []
        tables = [*PERSONAL, "shapes"]

        def hear(notice: psycopg.errors.Diagnostic) -> None:
            # The server only warns of a table that this role may not vacuum, and reports success.
            said = notice.message_primary or ""
            if notice.severity_nonlocalized == "WARNING" and any(table in said for table in tables):
                skipped.append(said)

        with self._errors(), psycopg.connect(**self._options) as connection:
            self._configure(connection)
            connection.add_notice_handler(hear)
            for table in tables:
                _renew_statistics(connection, table)
                # A plain VACUUM would leave the deleted text in the space that it frees.
                connection.execute(f"VACUUM FULL {table}".encode())
        if skipped:
            raise StoreError(
                f"database {self.location}: the rows are deleted, but their text may remain in its files and in "
                f"pg_stats ({skipped[0]}). Run this again as the role that owns the tables."
            )

    def _reader(self, connection: Connection) -> Transaction:
        run = partial(execute, connection)
        return Transaction(run if self._format == FORMAT else partial(POSTGRES.execute_unmigrated, run))

    @contextmanager
    def _transaction(self, begin: bytes, kind: Callable[[Connection], Transaction]) -> Iterator[Transaction]:
        self._refuse_inherited()
        if getattr(self._thread, "busy", False):
            raise StoreError(NESTED)
        with self._errors():
            connection = self._begin(begin)
            try:
                self._thread.busy = True
                yield kind(connection)
                if connection.info.transaction_status == TransactionStatus.INERROR:
                    raise StoreError(f"database {self.location}: a statement failed, so nothing was stored")
                connection.commit()
            finally:
                self._thread.busy = False
                with suppress(psycopg.Error):
                    connection.rollback()
                self._pool.putconn(connection)

    def _begin(self, begin: bytes) -> Connection:
        """After a restart every pooled connection is dead. Nothing has been done yet, so another can be tried."""
        while True:
            connection = self._pool.getconn()
            try:
                connection.execute(begin, prepare=False)
                return connection
            except BaseException as error:
                lost = connection.closed and isinstance(error, psycopg.Error)
                connection.close()
                self._pool.putconn(connection)
                if not lost:
                    raise

    def _try_again(self, pool: ConnectionPool[Any]) -> None:
        """The pool's own back-off doubles without end, and would leave a worker idle long after an outage."""
        with suppress(psycopg.Error):
            pool.check()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            refuse_half_characters(error)
            raise
        except PoolTimeout as error:
            cause = f"no connection in {RECONNECT:.0f} seconds: the server is down, or the whole pool is in use"
            raise StoreError(f"database {self.location}: {cause}") from error
        except psycopg.Error as error:
            # The primary message alone: a detail line may quote a row.
            cause = error.diag.message_primary or " ".join(str(error).split())
            kind = Conflict if isinstance(error, psycopg.errors.DeadlockDetected) else StoreError
            raise kind(f"database {self.location}: {cause}") from error

    def _configure(self, connection: Connection) -> None:
        settings = {
            "search_path": SCHEMA,
            "lock_timeout": f"{PATIENCE:.0f}s",
            # A host that freezes in a transaction must not hold its subjects for ever.
            "idle_in_transaction_session_timeout": f"{PATIENCE / 2:.0f}s",
            # Every statement has its index. A plan made while a table was nearly empty would go on scanning it.
            "enable_seqscan": "off",
            "jit": "off",
        }
        if self._read_only:
            settings["default_transaction_read_only"] = "on"
        if self._synchronous == "NORMAL":
            settings["synchronous_commit"] = "off"
        elif connection.execute("SHOW synchronous_commit").fetchone() == ("off",):
            settings["synchronous_commit"] = "on"
        connection.execute("; ".join(f"SET {name} = '{value}'" for name, value in settings.items()).encode())

    def _prepare(self, connection: Connection) -> int:
        """Migrate the database unless it is opened read-only, and return the format that it then has."""
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            raise StoreError(f"database {self.location} has the encoding {encoding}; create one with ENCODING 'UTF8'")
        if (version := self._version(connection)) == FORMAT or self._read_only:
            return version
        try:
            self._migrate(connection)
        except psycopg.errors.InsufficientPrivilege as error:
            if not version:
                raise
            raise StoreError(
                f"database {self.location} has format {version}, and this role may not migrate it "
                f"({error.diag.message_primary}). It was left untouched: open it once as the role that owns its tables."
            ) from error
        return FORMAT

    def _migrate(self, connection: Connection) -> None:
        # Locked for the session, not the transaction: only a new transaction sees what the last holder created.
        connection.execute("SELECT pg_advisory_lock(hashtextextended('turnchart', 0))")
        with connection.transaction():
            version = self._version(connection)
            if connection.execute("SELECT to_regnamespace(%s)", (SCHEMA,)).fetchone() == (None,):
                connection.execute(f"CREATE SCHEMA {SCHEMA}".encode())
            for migration in MIGRATIONS[version:]:
                connection.execute(migration.encode())
            if version < 3:
                POSTGRES.convert(partial(execute, connection))
            connection.execute("UPDATE format SET version = %s", (FORMAT,))

    def _version(self, connection: Connection) -> int:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = %s", (SCHEMA,)).fetchall()
        if tables and ("format",) not in tables:
            raise StoreError(
                f"database {self.location}: its schema {SCHEMA} belongs to another program; it was left untouched"
            )
        version = execute(connection, "SELECT coalesce(max(version), 0) FROM format").fetchone()[0] if tables else 0
        self._check_format(version)
        return int(version)


def _renew_statistics(connection: Connection, table: str) -> None:
    """They quote rows, and ANALYZE keeps them if the table is empty. So it gets a blank row that nobody else sees."""
    sql = "SELECT atttypid = 'text'::regtype FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0"
    columns = connection.execute(f"{sql} AND NOT attisdropped ORDER BY attnum".encode(), (table,)).fetchall()
    blanks = ", ".join("''" if is_text else "0" for (is_text,) in columns)
    with connection.transaction():
        (place,) = connection.execute(f"INSERT INTO {table} VALUES ({blanks}) RETURNING ctid".encode()).fetchall()
        connection.execute(f"ANALYZE {table}".encode())
        connection.execute(f"DELETE FROM {table} WHERE ctid = %s::tid".encode(), place)


def _pool_size() -> int:
    size = os.environ.get("TURNCHART_POOL_SIZE", "10")
    if not size.isdecimal() or int(size) < 1:
        raise InvalidSetting(f"TURNCHART_POOL_SIZE must be a whole number from 1, not {size!r}")
    return int(size)
