"""What the runtime needs of a database."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager

from turnchart.machines.errors import InvalidEvent, StoreError
from turnchart.store.records import Checkpoint, Entry
from turnchart.store.sql import Ledger as Ledger
from turnchart.store.sql import Transaction

FORMAT = 3
"""The number of migrations, which is the same for each kind of database. One with more is from a newer release."""
PATIENCE = 120.0
"""Seconds to wait for other writers."""
NESTED = "this thread is already in a transaction: send and read nothing inside a view, a guard or an action"


class Conflict(StoreError):
    """The database undid a transaction to break a deadlock. Running it again is safe."""


def refuse_half_characters(error: BaseException | None) -> None:
    """Both drivers raise a bare UnicodeEncodeError for a lone surrogate, as in text that was cut inside an emoji."""
    if isinstance(error, UnicodeEncodeError) and "\ud800" <= (half := error.object[error.start]) <= "\udfff":
        raise InvalidEvent(f"a name or text is not valid Unicode: it holds {half!a}, half of a character") from error


class Store(ABC):
    """A database that threads may share. Its failures are raised as `StoreError`."""

    location: str
    """For messages; it holds no password."""
    batch_seconds = 0.05
    """How long one transaction of a long job may work, since a live send may be waiting for it."""

    def __init__(self, location: str, read_only: bool) -> None:
        self.location, self._read_only = location, read_only
        self._process = os.getpid()

    @abstractmethod
    def writing(self) -> AbstractContextManager[Transaction]:
        """A transaction that commits durably, or not at all."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Transaction]:
        """A consistent view that writes nothing."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def give_way(self) -> None:
        """Call between the transactions of a long job, so that those who wait to write get their turn."""

    @abstractmethod
    def damage(self) -> list[str]:
        """What the database's own integrity check finds."""

    @abstractmethod
    def compact(self) -> None:
        """Rewrite the database's files without its deleted rows. Writers wait meanwhile."""

    def origin(self, subject: str) -> Checkpoint | None:
        """The state that the subject's log starts from, if it has been pruned."""
        with self.reading() as transaction:
            return transaction.origin(subject)

    def replay_start(self, subject: str) -> Checkpoint | None:
        """The state that today's rules can be replayed from: a checkpoint inside the log, or else the `origin`."""
        with self.reading() as transaction:
            return transaction.origin(subject, for_replay=True)

    def log(self, subject: str, after: int = 0) -> Iterator[Entry]:
        """A subject's history, a page at a time, with no transaction left open in between."""
        while True:
            with self.reading() as transaction:
                page = transaction.entries(subject, after=after, limit=500)
            if not page:
                return
            yield from page
            after = page[-1].seq

    def subjects(self) -> Iterator[str]:
        last = ""
        while True:
            with self.reading() as transaction:
                page = transaction.subjects(after=last, limit=1000)
            if not page:
                return
            yield from page
            last = page[-1]

    def purge(self) -> None:
        """Leave no trace of deleted rows: delete the shapes that only they used, and rewrite the files."""
        with self.writing() as transaction:
            transaction.lock_shapes()
            transaction.execute("DELETE FROM shapes WHERE id IN (SELECT id FROM shapes EXCEPT SELECT shape FROM log)")
        self.compact()

    def _is_inherited(self) -> bool:
        """A forked child has its parent's sockets and none of its file locks, so using them could corrupt data."""
        return self._process != os.getpid() and self.location != ":memory:"

    def _refuse_inherited(self) -> None:
        if self._is_inherited():
            raise StoreError(f"database {self.location} was opened before a fork: open the runtime in each process")

    def _check_format(self, version: int) -> None:
        if self._read_only and not version:
            raise StoreError(f"database {self.location} is empty; open it for writing once")
        if version > FORMAT:
            raise StoreError(
                f"database {self.location} has format {version}, from a newer release of turnchart, and this one "
                f"reads up to {FORMAT}. It was left untouched: upgrade turnchart."
            )
