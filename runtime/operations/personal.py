"""All that is kept about one person: handing it over, and erasing it."""

from collections.abc import Iterator, Sequence
from itertools import product, takewhile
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
        state = _plain(Checkpoint.of(row, transaction.all_snapshots(subject)))
        checkpoints = Upkeep(transaction).checkpoints(subject)
        outbox = transaction.queued(subject=subject, limit=2**31 - 1)
        lines, addresses = transaction.lines(subject), Upkeep(transaction).addresses(subject)
    yield {"export": FORMAT, "record": "subject", "subject": subject, "profile": state["profile"]}
    yield from ({"record": "address", "address": each} for each in addresses)
    yield from ({"record": "instance", **each} for each in state["instances"])
    yield from ({"record": "checkpoint", **_plain(each)} for each in checkpoints)
    entries = takewhile(lambda entry: entry.seq <= row.seq, runtime.store.log(subject))
    yield from (_record("event", each) for each in entries)
    yield from (_record("outbox", each) for each in outbox)
    yield from (_record("message", each) | {"detail": each.details} for each in lines)


def forget(runtime: Runtime, *subjects: str, delete_workspace: bool = False) -> dict[str, int]:
    """Erase subjects from the database, its WAL and the packs' files, and count each stored one's log entries.

    Running it again is harmless, and finishes a run that was cut short.
    """
    given = {check_name("subject", subject) for subject in subjects}
    others = {name for find in runtime.registry.parts("other_names") for name in find(runtime, given)}
    with runtime.store.reading() as transaction:
        stored = {
            name for name in given | others if transaction.subject_row(name) or Upkeep(transaction).addresses(name)
        }
        # A name that the database has never known may be a slip, so no folder is deleted for it.
        known = stored | set(filter(transaction.was_forgotten, given))
    if delete_workspace and not runtime.workspace:
        raise InvalidSetting("there is no workspace to delete: name it with --workspace")
    for name in sorted(known & given) if runtime.workspace else ():
        runtime.workspace.owners.leave(name, delete=delete_workspace)
    with runtime.store.writing() as transaction:
        erased = {name: Upkeep(transaction).erase(name, to_micros(runtime.now())) for name in sorted(stored | others)}
    for erase, name in product(runtime.registry.parts("erase"), given | others):
        erase(runtime, name)
    runtime.store.purge()
    return {name: count for name, count in erased.items() if name in stored}


def account_of(runtime: Runtime, asked: Sequence[str], erased: dict[str, int]) -> dict[str, Any]:
    """Say what `forget` did, and which folders it left."""
    link = runtime.workspace
    folders = [link.folder(name) for name in asked if link and link.owners.is_owner(name)]
    unknown = [name for name in dict.fromkeys(asked) if name not in erased]
    return {"erased": erased, "unknown": unknown, "workspaces": sorted({str(f) for f in folders if f.exists()})}


def _plain(state: Checkpoint) -> dict[str, Any]:
    plain = _with_iso_times(state.to_dict())
    return plain | {"instances": [_with_iso_times(each) for each in plain["instances"]]}


def _record(kind: str, row: Entry | Queued | Line) -> dict[str, Any]:
    return {"record": kind} | _with_iso_times(attrs.asdict(row, recurse=False, filter=attrs.filters.exclude("subject")))


def _with_iso_times(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {name: from_micros(fields[name]).isoformat() for name in _TIMES if fields.get(name) is not None}
