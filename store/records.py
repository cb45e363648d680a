"""The rows that a store keeps. Times are whole microseconds since 1970, UTC."""

import json
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, Literal

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.effects import Channel
from turnchart.machines.core.events import Source
from turnchart.machines.errors import SnapshotError

Status = Literal["pending", "done", "dropped", "dead"]


@attrs.frozen(slots=False)
class SubjectRow:
    subject: str
    seq: int
    """The number of its last log entry."""
    last_at: int
    next_due: int | None
    """No timer of the subject falls due before this, so most sends need not look for one."""
    profile: str


@attrs.frozen(slots=False)
class Snapshot:
    machine: str
    key: str
    state: str
    body: str
    """JSON: the configuration, history, timers and data."""
    due: int | None
    """Its earliest timer."""

    def is_in(self, states: Sequence[str], known: Sequence[str] = ()) -> bool:
        """With `known`, a state that is not among those counts too."""
        return self.state in states or (bool(known) and self.state not in known)


@attrs.frozen(slots=False)
class Entry:
    """One event from outside, or one timer's firing, with all that followed from it."""

    subject: str
    seq: int
    at: int
    machine: str
    key: str
    event: str
    source: Source
    data: dict[str, Any]
    id: str | None
    settings: str
    """Names the default zone and the policy that were in force."""
    due: int | None
    """Set for a timer that fired by itself."""
    flags: str
    """How it was sent, as words with spaces between: "same_message", "written=MICROS" and the like."""
    accepted: bool
    rule: str | None
    reason: str | None
    state: str
    effects: list[dict[str, Any]]
    path: list[list[Any]]
    """[machine, key, event, [transition ids]] for the event, then for each that it told."""


@attrs.frozen(slots=False)
class Queued:
    """A row of the outbox."""

    id: str
    subject: str
    seq: int
    position: int
    """Its place among the effects of log entry `seq`."""
    machine: str
    key: str
    channel: Channel
    effect: dict[str, Any]
    queued_at: int
    available_at: int
    """When it may next be leased: after a lease ends, or a back-off."""
    status: Status = "pending"
    attempts: int = 0
    note: str | None = None
    """The last error, or why it was dropped."""
    memo: str | None = None
    """What whoever performs it must know again after a crash, such as the values that it is about to overwrite."""


@attrs.define
class Changes:
    """All that a subject's sends and timers wrote in one transaction."""

    subject: SubjectRow
    snapshots: list[Snapshot]
    entries: list[Entry]
    queued: list[Queued]
    drop_messages: str | None = None
    """Why the messages that were already waiting are stale, if they are."""
    same_next_due: bool = False
    """The subject's row exists with this `next_due`. Naming it in an UPDATE would rewrite its index all the same."""


@attrs.frozen
class Checkpoint:
    """A whole subject as it was after log entry `seq`. A pruned history starts from one."""

    seq: int
    at: int
    profile: str
    snapshots: tuple[Snapshot, ...]

    @classmethod
    def of(cls, row: SubjectRow, snapshots: list[Snapshot]) -> "Checkpoint":
        return cls(row.seq, row.last_at, row.profile, tuple(sorted(snapshots, key=lambda s: (s.machine, s.key))))

    def to_dict(self) -> dict[str, Any]:
        instances = [
            {"machine": s.machine, "key": s.key, "state": s.state, "due": s.due, "snapshot": json.loads(s.body)}
            for s in self.snapshots
        ]
        return {"seq": self.seq, "at": self.at, "profile": json.loads(self.profile), "instances": instances}

    @classmethod
    def from_dict(cls, plain: dict[str, Any]) -> "Checkpoint":
        try:
            snapshots = tuple(
                Snapshot(
                    str(each["machine"]),
                    str(each["key"]),
                    str(each["state"]),
                    _as_json(each["snapshot"]),
                    None if each["due"] is None else _micros(each["due"]),
                )
                for each in sorted(plain["instances"] or (), key=itemgetter("machine", "key"))
            )
            return cls(int(plain["seq"]), _micros(plain["at"]), _as_json(plain["profile"]), snapshots)
        except KeyError as error:
            raise SnapshotError(f"the state that the history starts from lacks the field {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise SnapshotError(f"the state that the history starts from is damaged: {error}") from None


def _as_json(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def _micros(value: Any) -> int:
    if not (isinstance(value, int) and 0 <= value < 2.3e17):
        raise ValueError(f"{value!r:.40} is not a time in microseconds since 1970")
    return value
