"""Every statement that the runtime runs, in SQL that SQLite and PostgreSQL both understand."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar, get_args

import attrs

from turnchart.machines.core.codec import from_json, to_json
from turnchart.machines.core.effects import Channel
from turnchart.store import shapes
from turnchart.store.memory import MemoryLedger
from turnchart.store.records import Changes, Checkpoint, Entry, Line, Queued, Snapshot, Status, SubjectRow

T = TypeVar("T")
Ledger: TypeAlias = "Transaction | MemoryLedger"
"""Where the engine reads and writes a subject."""


def _marks(values: Sequence[object]) -> str:
    # PostgreSQL refuses an empty list, and IN (NULL) matches nothing in either.
    return ", ".join("?" * len(values)) or "NULL"


def _columns(record: type) -> str:
    return ", ".join(field.name for field in attrs.fields(record))


SUBJECT_ROW = f"SELECT {_columns(SubjectRow)} FROM subjects WHERE subject = ?"
_SNAPSHOT = f"SELECT {_columns(Snapshot)} FROM instances WHERE subject = ?"
_FEW = 8
_FEW_SNAPSHOTS = f"{_SNAPSHOT} LIMIT {_FEW}"
_LOG = ", ".join(shapes.COLUMNS)
_ENTRY = f"SELECT {_LOG}, (SELECT body FROM shapes WHERE shapes.id = log.shape) FROM log WHERE subject = ?"
_LINE = f"SELECT {_columns(Line)} FROM conversation WHERE subject = ?"
_LAST_NUMBER = "SELECT coalesce(max(number), 0) FROM conversation WHERE subject = ?"
# It selects from `subjects`, so that nothing is stored for somebody who has just been forgotten.
_ADD_LINE = f"""INSERT INTO conversation ({_columns(Line)})
    SELECT {_marks(attrs.fields(Line)[:-1])}, ({_LAST_NUMBER}) + 1 FROM subjects WHERE subject = ?"""
_SET_FATE = "UPDATE conversation SET status = ? WHERE subject = ? AND id = ? AND role = 'assistant'"
SPOKEN = ("message", "reply")
"""The outbox's lanes whose rows are also in the conversation."""
_ADD_SHAPE = "INSERT INTO shapes (id, body) VALUES (?, ?) ON CONFLICT (id) DO NOTHING"
_ADD_ENTRY = f"INSERT INTO log ({_LOG}) VALUES ({_marks(shapes.COLUMNS)})"
_OUTBOX = [name for name in attrs.fields_dict(Queued) if name != "effect"]
_QUEUED = f"SELECT effect, {', '.join(_OUTBOX)} FROM outbox"
_ADD_QUEUED = f"INSERT INTO outbox (effect, {', '.join(_OUTBOX)}) VALUES (?, {_marks(_OUTBOX)})"
_PUT_SUBJECT = """INSERT INTO subjects (subject, seq, last_at, next_due, profile) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (subject) DO UPDATE
    SET seq = excluded.seq, last_at = excluded.last_at, next_due = excluded.next_due, profile = excluded.profile"""
_TOUCH_SUBJECT = "UPDATE subjects SET seq = ?, last_at = ?, profile = ? WHERE subject = ?"
_PUT_SNAPSHOT = """INSERT INTO instances (subject, machine, key, state, body, due) VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT (subject, machine, key) DO UPDATE
    SET state = excluded.state, body = excluded.body, due = excluded.due"""


class Transaction:
    skip_locked = ""
    """What a database with row locks adds to a SELECT, so that workers pass over each other's rows."""

    def __init__(self, execute: Callable[..., Any]) -> None:
        self.execute = execute
        """Runs a statement, which has `?` for each parameter, and returns a cursor."""

    def select(self, record: Callable[..., T], sql: str, *parameters: object) -> list[T]:
        """Run a query, and make a record of each row's columns."""
        return [record(*row) for row in self.execute(sql, parameters).fetchall()]

    def value(self, sql: str, *parameters: object) -> Any:
        """Run a query, and return the first column of its first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def lock(self, subjects: Sequence[str]) -> None:
        """Wait for several subjects at once, in the same order as everyone. SQLite's one lock covers them all."""

    def lock_shapes(self) -> None:
        """Wait for, and then hold off, everyone who writes log entries."""

    def claim(self, subjects: Sequence[str]) -> Sequence[str]:
        """Lock, and return, those of these subjects that no other transaction holds."""
        return subjects

    def batch(
        self, subjects: Sequence[str], ids: Sequence[tuple[str, str]] = ()
    ) -> AbstractContextManager[Callable[[str], Ledger]]:
        """Lock these subjects, and give each one's ledger, for just these ids. It may write only at the end."""
        return nullcontext(lambda _: self)

    def insert_rows(self, table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        for row in rows:
            self.execute(f"INSERT INTO {table} ({columns}) VALUES ({_marks(row)})", row)

    # One send

    def subject_row(self, subject: str) -> SubjectRow | None:
        """Read this first. In a writing transaction, the subject is locked from here on."""
        row = self.execute(SUBJECT_ROW, (subject,)).fetchone()
        return SubjectRow(*row) if row else None

    def snapshot(self, subject: str, machine: str, key: str) -> Snapshot | None:
        row = self.execute(f"{_SNAPSHOT} AND machine = ? AND key = ?", (subject, machine, key)).fetchone()
        return Snapshot(*row) if row else None

    def snapshots(self, subject: str, machine: str, states: Sequence[str], known: Sequence[str] = ()) -> list[Snapshot]:
        """Return a chart's instances in these states. With `known`, a state that is not among those counts too."""
        sql = f"{_SNAPSHOT} AND machine = ? AND (state IN ({_marks(states)}) OR state NOT IN ({_marks(known)}))"
        return self.select(Snapshot, sql, subject, machine, *states, *known)

    def few_snapshots(self, subject: str) -> list[Snapshot] | None:
        """Return all of a subject's, if reading them at once is quicker than asking for each."""
        rows = self.execute(_FEW_SNAPSHOTS, (subject,)).fetchall()
        return [Snapshot(*row) for row in rows] if len(rows) < _FEW else None

    def due_snapshots(self, subject: str, now: int) -> list[Snapshot]:
        return self.select(Snapshot, f"{_SNAPSHOT} AND due <= ?", subject, now)

    def next_due(self, subject: str, after: int) -> int | None:
        return self.value("SELECT min(due) FROM instances WHERE subject = ? AND due > ?", subject, after)  # type: ignore[no-any-return]

    def entry_with_id(self, subject: str, machine: str, key: str, id: str) -> Entry | None:
        row = self.execute(f"{_ENTRY} AND id = ? AND machine = ? AND key = ?", (subject, id, machine, key)).fetchone()
        return shapes.from_row(*row) if row else None

    def write(self, changes: Changes) -> None:
        execute, row = self.execute, changes.subject
        if changes.same_next_due:
            execute(_TOUCH_SUBJECT, (row.seq, row.last_at, row.profile, row.subject))
        else:
            execute(_PUT_SUBJECT, (row.subject, row.seq, row.last_at, row.next_due, row.profile))
        for each in changes.snapshots:
            execute(_PUT_SNAPSHOT, (row.subject, each.machine, each.key, each.state, each.body, each.due))
        for shape, entry in map(shapes.to_rows, changes.entries):
            execute(_ADD_SHAPE, shape)
            execute(_ADD_ENTRY, entry)
        if changes.drop_messages:
            sql = """UPDATE outbox SET status = 'dropped', note = ?
                WHERE subject = ? AND status = 'pending' AND channel = 'message' RETURNING id"""
            for (id,) in execute(sql, (changes.drop_messages, row.subject)).fetchall():
                execute(_SET_FATE, ("dropped", row.subject, id))
        for queued in changes.queued:
            execute(_ADD_QUEUED, (to_json(queued.effect), *_queued_fields(queued)))
            if queued.channel in SPOKEN and queued.status == "pending":
                self.add_line(Line.of_queued(queued))

    # Looking around

    def subjects(self, *, after: str, limit: int) -> list[str]:
        return self.select(str, "SELECT subject FROM subjects WHERE subject > ? ORDER BY subject LIMIT ?", after, limit)

    def all_snapshots(self, subject: str) -> list[Snapshot]:
        return self.select(Snapshot, f"{_SNAPSHOT} ORDER BY machine, key", subject)

    def entries(self, subject: str, *, after: int, limit: int) -> list[Entry]:
        return self.select(shapes.from_row, f"{_ENTRY} AND seq > ? ORDER BY seq LIMIT ?", subject, after, limit)

    def due_subjects(self, now: int, *, after: tuple[int, str], limit: int) -> list[tuple[int, str]]:
        """(next_due, subject) for each subject that may have an overdue timer, in that order."""
        sql = """SELECT next_due, subject FROM subjects WHERE next_due <= ? AND (next_due, subject) > (?, ?)
            ORDER BY next_due, subject LIMIT ?"""
        return [(due, subject) for due, subject in self.execute(sql, (now, *after, limit)).fetchall()]

    def subjects_after(self, moment: int) -> list[str]:
        """Those with a timer whose last event is later than this. The timer lets the index do the search."""
        sql = "SELECT subject FROM subjects WHERE next_due > ? AND last_at > ? ORDER BY next_due, subject"
        return self.select(str, sql, moment, moment)

    def first_due(self, after: int) -> int | None:
        """When anyone's next timer falls due. It reads every instance, so it is for a test's clock and not a sweep."""
        return self.value("SELECT min(due) FROM instances WHERE due > ?", after)  # type: ignore[no-any-return]

    def origin(self, subject: str, *, for_replay: bool = False) -> Checkpoint | None:
        """Return the checkpoint that a pruned log starts from. `for_replay` prefers one inside the log."""
        sql = f"""SELECT body FROM checkpoints WHERE subject = ? AND ({"upgrade = 1 OR" * for_replay}
            NOT EXISTS (SELECT 1 FROM log WHERE log.subject = checkpoints.subject AND log.seq <= checkpoints.seq))
            ORDER BY seq DESC LIMIT 1"""
        return next(iter(self.select(Checkpoint.from_json, sql, subject)), None)

    def settings(self, id: str) -> dict[str, Any] | None:
        return next(iter(self.select(json.loads, "SELECT body FROM settings WHERE id = ?", id)), None)

    def add_settings(self, id: str, body: dict[str, Any]) -> None:
        self.execute("INSERT INTO settings (id, body) VALUES (?, ?) ON CONFLICT (id) DO NOTHING", (id, to_json(body)))

    def was_forgotten(self, subject: str) -> bool:
        return bool(self.value("SELECT 1 FROM forgotten WHERE digest = ?", digest_of(subject)))

    # The conversation. Lock the subject before adding to it.

    def add_line(self, line: Line) -> None:
        self.execute(_ADD_LINE, (*_line_fields(line), line.subject, line.subject))

    def update_lines(self, lines: Iterable[Line], **changes: Any) -> None:
        sql = f"UPDATE conversation SET {' = ?, '.join(changes)} = ? WHERE subject = ? AND number = ? AND id = ?"
        for each in lines:
            self.execute(sql, (*changes.values(), each.subject, each.number, each.id))

    def drop_unsent(self, lines: Iterable[Line], turns: Collection[int]) -> None:
        """Drop those of these rows that are unsent bubbles of these turns."""
        self.update_lines((e for e in lines if e.turn in turns and e.status in ("waiting", "failed")), status="dropped")

    def move_to_end(self, line: Line, behind: int) -> None:
        """Give a row the next number, if over `behind` rows have been stored since. The subject must be locked."""
        sql = f"""UPDATE conversation SET number = ({_LAST_NUMBER}) + 1
            WHERE subject = ? AND number = ? AND number + ? < ({_LAST_NUMBER})"""
        self.execute(sql, (line.subject, line.subject, line.number, behind, line.subject))

    def lines(self, subject: str, *, after: int = 0) -> list[Line]:
        return self.select(Line, f"{_LINE} AND number > ? ORDER BY number", subject, after)

    def last_lines(self, subject: str, count: int) -> list[Line]:
        return self.select(Line, f"{_LINE} ORDER BY number DESC LIMIT ?", subject, count)[::-1]

    def lines_with_id(self, subject: str, role: str, id: str) -> list[Line]:
        # Sorted here, since ORDER BY would tempt a planner to read all of the subject's rows.
        return sorted(
            self.select(Line, f"{_LINE} AND id = ? AND role = ?", subject, id, role), key=attrgetter("number")
        )

    def last_taken_up(self, subject: str) -> int:
        """The number of the user's latest message that is not waiting for an `Agent`, or 0."""
        sql = """SELECT number FROM conversation WHERE subject = ? AND status IN ('open', 'answered')
            ORDER BY number DESC LIMIT 1"""
        return self.value(sql, subject) or 0

    def has_text(self, until: int) -> bool:
        return bool(self.value("SELECT 1 FROM conversation WHERE text IS NOT NULL AND at <= ? LIMIT 1", until))

    def erase_text(self, until: int, unfinished_until: int) -> None:
        """Erase the text of everyone's messages up to a moment. Those of unfinished turns have an earlier limit."""
        sql = """UPDATE conversation SET text = NULL, detail = CASE role WHEN 'user' THEN '' ELSE detail END
            WHERE text IS NOT NULL AND at <= ?
            AND (status IN ('answered', 'handed_over', 'arrived', 'dropped') OR at <= ?)"""
        self.execute(sql, (until, unfinished_until))

    def holder(self, subject: str, now: int) -> str | None:
        """Who has claimed the right to answer the subject's messages, unless that claim has run out."""
        return self.value("SELECT holder FROM claims WHERE subject = ? AND until > ?", subject, now) or None

    def hold(self, subject: str, holder: str, until: int) -> None:
        sql = """INSERT INTO claims (subject, holder, until) VALUES (?, ?, ?)
            ON CONFLICT (subject) DO UPDATE SET holder = excluded.holder, until = excluded.until"""
        self.execute(sql, (subject, holder, until))

    def release(self, subject: str, holder: str) -> None:
        self.execute("DELETE FROM claims WHERE subject = ? AND holder = ?", (subject, holder))

    # The outbox

    def lease(
        self,
        now: int,
        until: int,
        channels: Sequence[Channel],
        *,
        limit: int,
        subject: str | None = None,
        claimed: Collection[str] = (),
        for_claimant: bool = False,
    ) -> list[Queued]:
        """Take each subject's first waiting task and first other row, up to `limit` rows, counting an attempt.

        Tasks are in an order of their own, so that a slow one holds up no message. A dead task or file effect holds
        back those of its kind behind it. `claimed` are types of effect to pass over, or `for_claimant` to take.
        """
        openings = [to_json({"type": name})[:-1] for name in claimed]
        # An effect's JSON opens with its type, and looking at that needs none of either database's JSON functions.
        is_claimed = " OR ".join(f"substr({{0}}.effect, 1, {len(each)}) = ?" for each in openings) or "FALSE"
        wanted = f"{{0}}.channel IN ({_marks(channels)}) AND {'' if for_claimant else 'NOT'} ({is_claimed})"
        # `+ 0` keeps the planner on one subject's rows, and off the index of everyone's. Each order is that of its
        # index, so the search ends as soon as it has enough.
        sql = f"""{_QUEUED} AS head
            WHERE status = 'pending' AND {wanted.format("head")}
            AND {"available_at <= ?" if subject is None else "available_at + 0 <= ? AND subject = ?"}
            AND NOT EXISTS (
                SELECT 1 FROM outbox AS ahead
                WHERE ahead.subject = head.subject AND ahead.status IN ('pending', 'dead')
                AND (ahead.seq, ahead.position) < (head.seq, head.position) AND {wanted.format("ahead")}
                AND (ahead.channel = 'task') = (head.channel = 'task')
                AND (ahead.status = 'pending' OR (ahead.channel = head.channel AND head.channel IN ('file', 'task'))))
            ORDER BY {"available_at" if subject is None else "seq, position"} LIMIT ? {self.skip_locked}"""
        lanes = (*channels, *openings)
        heads = self.select(_queued, sql, *lanes, now, *([] if subject is None else [subject]), *lanes, limit)
        leased = [attrs.evolve(head, available_at=until, attempts=head.attempts + 1) for head in heads]
        for each in leased:
            self.update_queued(each)
        return leased

    def update_queued(self, row: Queued, *, if_attempts: int | None = None) -> bool:
        """Store a row's status, attempts, note, memo and times.

        With `if_attempts`, only while it is pending under that lease, and no later holder has taken it.
        """
        sql = """UPDATE outbox SET status = ?, attempts = ?, note = ?, memo = ?, queued_at = ?, available_at = ?
            WHERE id = ?"""
        # A note is often another program's error, which may hold what neither database takes as text.
        note = row.note and row.note.replace("\0", " ").encode(errors="replace").decode()
        parameters = [row.status, row.attempts, note, row.memo, row.queued_at, row.available_at, row.id]
        if if_attempts is not None:
            sql, parameters = f"{sql} AND status = 'pending' AND attempts = ?", [*parameters, if_attempts]
        updated = bool(self.execute(sql, parameters).rowcount)
        if updated and row.channel in SPOKEN and row.status in ("dropped", "dead"):
            self.execute(_SET_FATE, ("dropped" if row.status == "dropped" else "failed", row.subject, row.id))
        return updated

    def queued(
        self,
        *,
        id: str | None = None,
        subject: str | None = None,
        seq: int | None = None,
        statuses: Sequence[Status] = (),
        limit: int = 1000,
    ) -> list[Queued]:
        """Rows of the outbox, in each subject's order."""
        if seq is not None:
            # The index has the status ahead of seq, so without one it would read all that the subject was ever sent.
            statuses = statuses or get_args(Status)
        given = {name: value for name, value in {"id": id, "subject": subject, "seq": seq}.items() if value is not None}
        tests = [f"{name} = ?" for name in given] + ([f"status IN ({_marks(statuses)})"] if statuses else [])
        sql = f"{_QUEUED} WHERE {' AND '.join(tests) or 'TRUE'} ORDER BY subject, seq, position LIMIT ?"
        return self.select(_queued, sql, *given.values(), *statuses, limit)


def digest_of(subject: str) -> str:
    """What is kept of a forgotten subject's name."""
    return hashlib.sha256(subject.encode()).hexdigest()


_line_fields = attrgetter(*list(attrs.fields_dict(Line))[:-1])
_queued_fields = attrgetter(*_OUTBOX)


def _queued(text: str, *others: Any) -> Queued:
    try:
        effect = from_json(text)
    except ValueError:
        # It must still be leased, so that it fails alone and ends as a dead letter.
        effect = {"type": "damaged"}
    return Queued(effect=effect, **dict(zip(_OUTBOX, others, strict=True)))
