"""What the engine needs of wherever subjects are kept."""

from collections.abc import Sequence
from typing import Protocol

from turnchart.store.records import Changes, Entry, Snapshot, SubjectRow


class Ledger(Protocol):
    """What one send reads and writes. A `Transaction` is one, and so is a `MemoryLedger`."""

    def subject_row(self, subject: str) -> SubjectRow | None:
        """Read first. In a writing transaction, the subject is locked from here on."""

    def snapshot(self, subject: str, machine: str, key: str) -> Snapshot | None: ...

    def snapshots(
        self, subject: str, machine: str, states: Sequence[str], known: Sequence[str] = ()
    ) -> list[Snapshot]: ...

    def few_snapshots(self, subject: str) -> list[Snapshot] | None:
        """All of a subject's, if reading them at once is quicker than asking for each."""

    def due_snapshots(self, subject: str, now: int) -> list[Snapshot]: ...

    def next_due(self, subject: str, after: int) -> int | None: ...

    def entry_with_id(self, subject: str, machine: str, key: str, id: str) -> Entry | None: ...

    def write(self, changes: Changes) -> None: ...
