"""What the runtime needs of a database."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from turnchart.store.records import Changes, Entry, Snapshot, SubjectRow
from turnchart.store.sql import Transaction


class Ledger(Protocol):
    """What one send reads and writes. A `Transaction` is one, and so is a `MemoryLedger`."""

    def subject_row(self, subject: str) -> SubjectRow | None:
        """Read first. In a writing transaction, the subject is locked from here on."""

    def snapshot(self, subject: str, machine: str, key: str) -> Snapshot | None: ...

    def snapshots(self, subject: str, machine: str, states: Sequence[str]) -> list[Snapshot]: ...

    def due_snapshots(self, subject: str, now: int) -> list[Snapshot]: ...

    def next_due(self, subject: str, after: int) -> int | None: ...

    def entry_with_id(self, subject: str, machine: str, key: str, id: str) -> Entry | None: ...

    def write(self, changes: Changes) -> None: ...


class Store(ABC):
    """A database that threads may share. Its failures are raised as `StoreError`."""

    location: str
    """For messages; it holds no password."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Transaction]:
        """A transaction that commits durably, or not at all."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Transaction]:
        """A consistent view that writes nothing."""

    @abstractmethod
    def close(self) -> None: ...

    def log(self, subject: str) -> Iterator[Entry]:
        """A subject's whole history, a page at a time, with no transaction left open in between."""
        seq = 0
        while True:
            with self.reading() as transaction:
                page = transaction.entries(subject, after=seq, limit=500)
            if not page:
                return
            yield from page
            seq = page[-1].seq

    def subjects(self) -> Iterator[str]:
        last = ""
        while True:
            with self.reading() as transaction:
                page = transaction.subjects(after=last, limit=1000)
            if not page:
                return
            yield from page
            last = page[-1]
