"""A ledger in plain dictionaries, for replay and exploration. It keeps no history but the entries with ids."""

from collections.abc import Sequence

import attrs

from turnchart.store.records import Changes, Checkpoint, Entry, Snapshot, SubjectRow


@attrs.define
class MemoryLedger:
    rows: dict[str, SubjectRow] = attrs.Factory(dict)
    instances: dict[str, dict[tuple[str, str], Snapshot]] = attrs.Factory(dict)
    identified: dict[tuple[str, str, str, str], Entry] = attrs.Factory(dict)

    def copy(self) -> "MemoryLedger":
        instances = {subject: dict(each) for subject, each in self.instances.items()}
        return MemoryLedger(dict(self.rows), instances, dict(self.identified))

    def start_from(self, subject: str, origin: Checkpoint) -> None:
        due = min((each.due for each in origin.snapshots if each.due is not None), default=None)
        self.rows[subject] = SubjectRow(subject, origin.seq, origin.at, due, origin.profile)
        self.instances[subject] = {(each.machine, each.key): each for each in origin.snapshots}

    def subject_row(self, subject: str) -> SubjectRow | None:
        return self.rows.get(subject)

    def snapshot(self, subject: str, machine: str, key: str) -> Snapshot | None:
        return self.instances.get(subject, {}).get((machine, key))

    def all_snapshots(self, subject: str) -> list[Snapshot]:
        return list(self.instances.get(subject, {}).values())

    def snapshots(self, subject: str, machine: str, states: Sequence[str], known: Sequence[str] = ()) -> list[Snapshot]:
        return [each for each in self.all_snapshots(subject) if each.machine == machine and each.is_in(states, known)]

    def few_snapshots(self, subject: str) -> list[Snapshot] | None:
        return None

    def due_snapshots(self, subject: str, now: int) -> list[Snapshot]:
        return [each for each in self.all_snapshots(subject) if each.due is not None and each.due <= now]

    def next_due(self, subject: str, after: int) -> int | None:
        dues = (each.due for each in self.all_snapshots(subject))
        return min((due for due in dues if due is not None and due > after), default=None)

    def entry_with_id(self, subject: str, machine: str, key: str, id: str) -> Entry | None:
        return self.identified.get((subject, machine, key, id))

    def write(self, changes: Changes) -> None:
        subject = changes.subject.subject
        self.rows[subject] = changes.subject
        self.instances.setdefault(subject, {}).update({(each.machine, each.key): each for each in changes.snapshots})
        for entry in changes.entries:
            if entry.id is not None:
                self.identified[subject, entry.machine, entry.key, entry.id] = entry
