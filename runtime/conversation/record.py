"""The stored conversation: adding a message to it, and reading it as the user saw it."""

import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name, to_json
from turnchart.machines.core.consent import classify
from turnchart.machines.core.subject_chart import Message, SubjectChart
from turnchart.machines.core.times import check_moment, from_micros, to_micros
from turnchart.machines.errors import ChartError, InvalidEvent, SnapshotError
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.subject import gist, log
from turnchart.store import Store
from turnchart.store.records import Entry, Line, Progress
from turnchart.store.sql import Transaction

RECENT = 20
"""How many of the latest messages a turn looks at."""
SENT = ("arrived", "handed_over")
REJECTED = "rejected"
"""In the details of a message that a provider has refused to read, and would refuse in any later prompt too."""


@attrs.frozen
class StoredMessage:
    """A message of `runtime.conversation`."""

    role: str
    """Either "user" or "assistant"."""
    text: str | None
    """None once it has been erased, or if the host gave none."""
    at: datetime
    id: str
    status: str
    options: list[str]


class OnDemand:
    """Has the reading methods of a transaction, and opens one for each call, so that none stays open."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def __getattr__(self, name: str) -> Any:
        def read(*arguments: Any, **options: Any) -> Any:
            with self._store.reading() as transaction:
                return getattr(transaction, name)(*arguments, **options)

        return read


class _StoredMeanwhile(Exception):
    """Another thread or process has stored a message under the same id."""


def conversation(runtime: BaseRuntime, subject: str, *, unsent: bool = False) -> list[StoredMessage]:
    """Return a subject's messages, oldest first."""
    lines: list[Line] = OnDemand(runtime.store).lines(check_name("subject", subject))
    expired = to_micros(runtime.now() - runtime.policy.keep_text)
    return [
        StoredMessage(
            *(each.role, each.text if each.at > expired else None, from_micros(each.at), each.id, each.status),
            each.details.get("options", []),
        )
        for each in in_order(lines)
        if unsent or each.role == "user" or (each.status in SENT and each.text != "")
    ]


def store_message(
    runtime: BaseRuntime,
    subject: str,
    id: str | None,
    at: datetime | None,
    text: str | None,
    *,
    status: Progress = "open",
    then: Callable[[Transaction, Line], None] | None = None,
) -> tuple[Line, bool]:
    """Store and count a user's message, unless that id has had that text. Return its row, and whether it had.

    `then` is more work for the transaction that stores it.
    """
    text, known = checked_text(text), [] if id is None else find_message(runtime, subject, id)
    checksum, words = _checksum(text), classify(text)
    # An earlier text may be a late copy, but a no must not be lost: it may have been edited back in.
    for line in known[-1:] if words in ("no", "undo", "doubt") else reversed(known):
        if checksum in (None, line.checksum) or line.checksum is None:
            if runtime.connectors and line.status != "answered":
                # Its first turn may have been killed between an event and that event's file effects.
                runtime.tick_subject(subject, check_moment(at or runtime.now()))
            return with_text(runtime, line, text), True
    # Channels date an edit like the message that it changes, but it is the latest word.
    if at is not None and to_micros(at := check_moment(at)) <= (known[-1].at if known else -1):
        at = None
    stored: list[Line] = []

    def add(transaction: Transaction, result: Result) -> None:
        if id is not None and len(transaction.lines_with_id(subject, "user", id)) > len(known):
            raise _StoredMeanwhile
        recent = transaction.last_lines(subject, RECENT)
        missed = list(_said_outside_turns(transaction, runtime.registry, recent, result))
        written = to_micros(min(at or result.at, result.at))
        own: dict[str, Any] = {"checksum": checksum, "number": (recent[-1].number if recent else 0) + len(missed) + 1}
        stored.append(
            Line(subject, "user", id or uuid.uuid4().hex, written, text, status, result.seq, result.seq, **own)
        )
        for each in (*missed, stored[-1]):
            transaction.add_line(each)
        if then:
            then(transaction, stored[-1])

    machine, event = runtime.registry.message()
    request = Request(check_name("subject", subject), machine, "", event, at=at, opens_turn=True, words=words, then=add)
    runtime.erase_old_text()
    try:
        _count(runtime, request)
    except _StoredMeanwhile:
        return store_message(runtime, subject, id, at, text, status=status, then=then)
    return stored[-1], False


def find_message(runtime: BaseRuntime, subject: str, id: str) -> list[Line]:
    """Return the user's message with this id, and then its edits."""
    with runtime.store.reading() as transaction:
        return transaction.lines_with_id(check_name("subject", subject), "user", check_name("id", id))


def with_text(runtime: BaseRuntime, line: Line, text: str | None) -> Line:
    """Give a message the text that it lacks. It is stored only if the message never had any."""
    if text is None or line.text is not None:
        return line
    if line.checksum is None:
        update_lines(runtime, [line], text=text, checksum=_checksum(text))
    return attrs.evolve(line, text=text, checksum=_checksum(text))


def update_lines(runtime: BaseRuntime, lines: Iterable[Line], **changes: Any) -> None:
    with runtime.store.writing() as transaction:
        transaction.update_lines(lines, **changes)


def add_details(runtime: BaseRuntime, lines: Iterable[Line], **details: Any) -> None:
    for each in lines:
        update_lines(runtime, [each], detail=to_json(each.details | details))


def store_words(runtime: BaseRuntime, subject: str, text: str, id: str | None, at: datetime | None) -> None:
    """Store what the host's own model has said to the user. Under the same id, it is stored once."""
    words, id = checked_text(text), "said/" + (uuid.uuid4().hex if id is None else check_name("id", id))
    if not (words and words.strip()):
        return
    if OnDemand(runtime.store).subject_row(check_name("subject", subject)) is None:
        runtime.configure(subject, at=at)
    when = to_micros(runtime.now() if at is None else check_moment(at))
    with runtime.store.writing() as transaction:
        if (row := transaction.subject_row(subject)) and not transaction.lines_with_id(subject, "assistant", id):
            transaction.add_line(Line(subject, "assistant", id, when, words, "arrived", row.seq))


def checked_text(text: object) -> str | None:
    """Return a message as valid text. A channel may cut a message inside an emoji, and it must still be answered."""
    if not isinstance(text, str | None):
        raise InvalidEvent(f"text: expected a message as text, got {type(text).__name__}")
    return text and text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")


def in_order(lines: Iterable[Line]) -> list[Line]:
    return sorted(lines, key=lambda each: (each.at, each.number))


def as_seen(lines: Iterable[Line]) -> list[Line]:
    """Return the messages that the user's screen may show: an edit hides what it replaced.

    A bubble that a host has been given counts, since it may have gone out before its receipt comes.
    """
    latest = {(each.role, each.id): each for each in lines}
    return in_order(
        each
        for each in latest.values()
        if each.role == "user" or each.status in SENT or (each.status == "waiting" and each.turn is not None)
    )


def as_shown(line: Line) -> str:
    """Return a message's text, with its options under it."""
    return "\n".join([line.text or "", *line.details.get("options", ())]).strip()


def speaker(registry: Registry, entry: Entry, position: int) -> tuple[str, str]:
    """Return the machine and key of the instance that yielded a `say`. For another effect, return the entry's."""
    effect = entry.effects[position]
    if effect["type"] == "say" and effect.get("receipt", {}).get("data"):
        return effect["receipt"]["machine"], effect["receipt"]["key"]  # A question's receipt goes to whoever asks.
    moved = [(machine, key) for machine, key, _, taken in entry.path if taken and machine in registry]
    if effect["type"] != "say" or not moved or "notice_of" in effect:
        return tuple(effect.get("notice_of", (entry.machine, entry.key)))
    labels = {"say", f"say:{effect['intent']}"}
    saying = (each for each in moved if any(labels.intersection(it.effects) for it in registry[each[0]].actions))
    return next(saying, moved[0])


def _checksum(text: str | None) -> int | None:
    return None if text is None else zlib.crc32(text.encode()) & 0xFFFFFF


def _count(runtime: BaseRuntime, request: Request) -> None:
    """Send the message's event. If the chart that counts messages is broken, the message is stored all the same."""
    try:
        runtime.send(request)
    except (ChartError, SnapshotError) as error:
        log.error("%s cannot count a message: %s", request.machine, gist(error))
        runtime.send(attrs.evolve(request, machine=SubjectChart.machine, event=Message()))


def _said_outside_turns(
    transaction: Transaction, registry: Registry, recent: list[Line], message: Result
) -> Iterator[Line]:
    """Make rows of what `machine.send` has returned since the last message. That keeps a bare send cheap."""
    after = max([message.seq - RECENT, *(each.seq for each in recent if each.role == "user")])
    stored = {(each.seq, each.position) for each in recent}
    for entry in transaction.entries(message.subject, after=after, limit=RECENT):
        for position, effect in enumerate(entry.effects if entry.turn is None else ()):
            if effect["type"] == "say" and not effect["proactive"] and (entry.seq, position) not in stored:
                machine, key = speaker(registry, entry, position)
                place = {"id": f"{entry.seq}.{position}", "seq": entry.seq, "position": position, "at": entry.at}
                yield Line.of_say(
                    effect, subject=entry.subject, status="handed_over", machine=machine, key=key, **place
                )
