"""The rows that a store keeps. Times are whole microseconds since 1970, UTC."""

from typing import Any, Literal

import attrs

from turnchart.machines.core.effects import Channel
from turnchart.machines.core.events import Source

Status = Literal["pending", "done", "dropped", "dead"]


@attrs.frozen
class SubjectRow:
    subject: str
    seq: int
    """The number of its last log entry."""
    last_at: int
    next_due: int | None
    """No timer of the subject falls due before this, so most sends need not look for one."""
    profile: str


@attrs.frozen
class Snapshot:
    machine: str
    key: str
    state: str
    body: str
    """JSON: the configuration, history, timers and data."""
    due: int | None
    """Its earliest timer."""


@attrs.frozen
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
    """Any of "same_message", "before_timers" and "writing", with spaces between."""
    accepted: bool
    rule: str | None
    reason: str | None
    state: str
    effects: list[dict[str, Any]]
    path: list[list[Any]]
    """[machine, key, event, [transition ids]] for the event, then for each that it told."""


@attrs.frozen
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
    """Why the messages that were already waiting are stale, if they are (G1)."""
