"""What goes into a send, and what comes out."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import attrs

from turnchart.machines.core.effects import Effect, read_effect
from turnchart.machines.core.questions import Words
from turnchart.machines.core.times import from_micros
from turnchart.store.records import Entry
from turnchart.store.sql import Transaction


@attrs.define
class Request:
    """A checked event for one instance."""

    subject: str
    machine: str
    key: str
    event: Any
    id: str | None = None
    at: datetime | None = None
    same_message: bool = False
    """It reports on a user's message that has been counted already, as a tool call in a turn does."""
    before_timers: bool = False
    """It is a fact that overdue timers should be judged by, so they wait."""
    opens_turn: bool = False
    """It is a turn's message, of which nobody has yet said what it means."""
    written: datetime | None = None
    """When the message that it reports on was written. For a user's event, `at` serves otherwise."""
    message_seq: int = 0
    """That message's entry in the log. Unless it is positive, it counts back from the event's own."""
    words: Words | None = None
    """This and the next two are as in `UserMessage`."""
    direct: bool = False
    burst: int = 0
    turn: int | None = None
    """The entry of the message whose reply is to hold what it says."""
    in_reply: bool = False
    """It answers a task while the send that asked for it still waits, so what it says is not queued."""
    then: "Callable[[Transaction, Result], None] | None" = attrs.field(default=None, eq=False)
    """More work for the same transaction. If it raises, the event is not stored."""


@attrs.frozen(slots=False)
class Result:
    accepted: bool
    state: str
    effects: list[Effect]
    rule: str | None
    reason: str | None
    """Why it was refused. On an accepted event, something that the host should see, such as a failed plan change."""
    subject: str
    machine: str
    key: str | None
    event: str
    at: datetime
    seq: int
    """Its place in the subject's log."""
    duplicate: bool = False
    sentence: str | None = attrs.field(default=None, eq=False)
    """What `rule` says, in the subject's language. It is not logged."""

    @classmethod
    def of(
        cls,
        entry: Entry,
        effects: list[Effect] | None = None,
        *,
        duplicate: bool = False,
        at: datetime | None = None,
        sentence: str | None = None,
    ) -> "Result":
        return cls(
            entry.accepted,
            entry.state,
            [read_effect(each) for each in entry.effects] if effects is None else effects,
            entry.rule,
            entry.reason,
            entry.subject,
            entry.machine,
            entry.key or None,
            entry.event,
            at.astimezone(UTC) if at else from_micros(entry.at),
            entry.seq,
            duplicate,
            sentence,
        )

    def to_dict(self) -> dict[str, Any]:
        fields = attrs.asdict(self, recurse=False)
        return fields | {"effects": [each.to_dict() for each in self.effects], "at": self.at.isoformat()}
