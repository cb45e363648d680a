"""The rows that a store keeps. Times are whole microseconds since 1970, UTC.

No row is changed once it is made. Those that every send makes are not frozen, since that makes them slower to build.
"""

import json
from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, Literal

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.effects import Channel
from turnchart.machines.core.events import Source
from turnchart.machines.errors import SnapshotError

Status = Literal["pending", "done", "dropped", "dead"]
Fate = Literal["waiting", "handed_over", "arrived", "failed", "dropped"]
"""What became of a message from the agent."""
Progress = Literal["open", "queued", "read", "answered"]
"""How far the answer to a user's message has got. `open` is in a host's hands, and the next two in an `Agent`'s."""


@attrs.define(unsafe_hash=True)
class SubjectRow:
    subject: str
    seq: int
    """The number of its last log entry."""
    last_at: int
    next_due: int | None
    """No timer of the subject falls due before this, so most sends need not look for one."""
    profile: str


@attrs.define(unsafe_hash=True)
class Snapshot:
    machine: str
    key: str
    state: str
    body: str
    """JSON: the configuration, history, timers and data."""
    due: int | None
    """Its earliest timer."""

    def is_in(self, states: Sequence[str], known: Sequence[str] = ()) -> bool:
        """Say whether it is in one of `states`. With `known`, a state that is not among those counts too."""
        return self.state in states or (bool(known) and self.state not in known)


@attrs.define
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
    turn: int | None = None
    """The entry of the user's message that it is, or that it was sent for."""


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


@attrs.frozen(slots=False)
class Line:
    """A row of the conversation: one message, from the user or from the agent."""

    subject: str
    role: Literal["user", "assistant"]
    id: str
    """The channel's id for a user's message, which its edits share."""
    at: int
    """When it was written, or when it went out."""
    text: str | None
    """None once it has been erased, or if the host gave none."""
    status: Fate | Progress
    seq: int
    """The log entry that counted it or said it. For words that are no chart's, the entry that they follow."""
    turn: int | None = None
    """The entry of the user's message that it is, or that it answers."""
    position: int | None = None
    """Its place among that entry's effects, if a chart said it."""
    machine: str = ""
    key: str = ""
    intent: str = ""
    asks: int = 0
    """1 for a chart's question."""
    checksum: int | None = None
    """Of a user's text. It tells an edit from a repeat after the text has been erased."""
    detail: str = ""
    """JSON: a bubble's options and the effects that it stands for, or the questions of a message's reading."""
    number: int = 0
    """Counts the subject's rows as they are stored."""

    @cached_property
    def details(self) -> dict[str, Any]:
        return json.loads(self.detail) if self.detail else {}

    @classmethod
    def of_say(cls, say: dict[str, Any], **fields: Any) -> "Line":
        """Make the row of a `say` that is in `to_dict` form."""
        say = {"text": "", "intent": ""} | say
        detail = {name: say[name] for name in ("options", "verbatim", "receipt") if say.get(name)}
        own = {"text": say["text"], "intent": say["intent"], "asks": int(is_question(say)), "status": "waiting"}
        return cls(**{"role": "assistant", "detail": to_json(detail) if detail else "", **own, **fields})

    @classmethod
    def of_queued(cls, row: Queued) -> "Line":
        place = {"seq": row.seq, "position": row.position, "machine": row.machine, "key": row.key}
        return cls.of_say(row.effect, subject=row.subject, id=row.id, at=row.queued_at, **place)


def is_question(say: dict[str, Any]) -> bool:
    """Whether a `say` in `to_dict` form asks something. One that is left to a model to word may."""
    text = say["text"]
    return bool(say.get("options") or say.get("receipt", {}).get("data") or not text or has_question(text))


def has_question(text: str) -> bool:
    return "?" in text or "？" in text or "؟" in text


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
        """Return it as plain data, in which a damaged profile or snapshot stays the text that it is."""
        instances = [
            {"machine": s.machine, "key": s.key, "state": s.state, "due": s.due, "snapshot": _parsed(s.body)}
            for s in self.snapshots
        ]
        return {"seq": self.seq, "at": self.at, "profile": _parsed(self.profile), "instances": instances}

    @classmethod
    def from_json(cls, text: str) -> "Checkpoint":
        return cls.from_dict(json.loads(text))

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


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _as_json(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


def _micros(value: Any) -> int:
    if not (isinstance(value, int) and 0 <= value < 2.3e17):
        raise ValueError(f"{value!r:.40} is not a time in microseconds since 1970")
    return value
