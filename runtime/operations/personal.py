"""All that is kept about one person: handing it over, and erasing it."""

import json
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name
from turnchart.machines.core.times import from_micros, to_micros
from turnchart.machines.errors import InvalidSetting, TurnchartError
from turnchart.runtime.runtime import Runtime
from turnchart.store.records import Checkpoint, Entry, Line, Queued
from turnchart.store.upkeep import Upkeep

FORMAT = 1
_TIMES = ("at", "due", "queued_at", "available_at")


def export(runtime: Runtime, subject: str) -> Iterator[dict[str, Any]]:
    """Every row of a subject as of one moment, as JSON objects. It needs no chart, and leaves out nothing damaged."""
    with runtime.store.reading() as transaction:
        row = transaction.subject_row(check_name("subject", subject))
        if row is None:
            raise TurnchartError(f"database {runtime.store.location} holds nothing of the subject {subject!r}")
        state = Checkpoint.of(row, transaction.all_snapshots(subject))
        checkpoints = Upkeep(transaction).checkpoints(subject)
        outbox = transaction.queued(subject=subject, limit=2**31 - 1)
        lines, addresses = transaction.lines(subject), Upkeep(transaction).addresses(subject)
    yield {"export": FORMAT, "record": "subject", "subject": subject, "profile": _parsed(state.profile)}
    yield from ({"record": "address", "address": each} for each in addresses)
    for instance in _instances(state):
        yield {"record": "instance", **instance}
    for each in checkpoints:
        fields = {"seq": each.seq, "at": _iso(each.at), "profile": _parsed(each.profile)}
        yield {"record": "checkpoint", **fields, "instances": list(_instances(each))}
    for entry in runtime.store.log(subject):
        if entry.seq > row.seq:
            break
        yield _record("event", entry)
    for queued in outbox:
        yield _record("outbox", queued)
    for line in lines:
        yield _record("message", line) | {"detail": line.details}


def forget(runtime: Runtime, *subjects: str, delete_workspace: bool = False) -> dict[str, int]:
    """Erase subjects from the database, its WAL and the packs' files, and count each stored one's log entries.

    Running it again is harmless, and finishes a run that was cut short.
    """
    given = {check_name("subject", subject) for subject in subjects}
    caretakers = [kind(runtime) for kind in runtime.registry.parts("upkeep")]
    others = {name for each in caretakers for name in each.other_names(given)}
    with runtime.store.reading() as transaction:
        stored = {name for name in given | others if transaction.peek(name) or Upkeep(transaction).addresses(name)}
        # A name that the database has never known may be a slip, so no folder is deleted for it.
        known = stored | set(filter(transaction.was_forgotten, given))
    if delete_workspace and not runtime.workspace:
        raise InvalidSetting("there is no workspace to delete: name it with --workspace")
    for name in sorted(known & given) if runtime.workspace else ():
        runtime.workspace.owners.leave(name, delete=delete_workspace)
    with runtime.store.writing() as transaction:
        erased = {name: Upkeep(transaction).erase(name, to_micros(runtime.now())) for name in sorted(stored | others)}
    for caretaker, name in product(caretakers, given | others):
        caretaker.erase(name)
    runtime.store.purge()
    return {name: count for name, count in erased.items() if name in stored}


def account_of(runtime: Runtime, asked: Sequence[str], erased: dict[str, int]) -> dict[str, Any]:
    """Say what `forget` did, and which folders it left."""
    link = runtime.workspace
    folders = [link.folder(name) for name in asked if link and link.owners.is_owner(name)]
    unknown = [name for name in dict.fromkeys(asked) if name not in erased]
    return {"erased": erased, "unknown": unknown, "workspaces": sorted({str(f) for f in folders if f.exists()})}


def _instances(state: Checkpoint) -> Iterator[dict[str, Any]]:
    for each in state.snapshots:
        fields = {"machine": each.machine, "key": each.key, "state": each.state, "due": _iso(each.due)}
        yield fields | {"snapshot": _parsed(each.body)}


def _record(kind: str, row: Entry | Queued | Line) -> dict[str, Any]:
    fields = attrs.asdict(row, recurse=False)
    del fields["subject"]
    return {"record": kind} | {name: _iso(value) if name in _TIMES else value for name, value in fields.items()}


def _iso(micros: int | None) -> str | None:
    return None if micros is None else from_micros(micros).isoformat()


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
