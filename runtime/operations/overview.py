"""A subject at a glance, for `turnchart show` and the service."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import SnapshotError, TurnchartError, unknown
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.runtime import Runtime
from turnchart.store.records import Entry, Snapshot


def overview(runtime: Runtime, name: str, limit: int) -> dict[str, Any]:
    """Its profile, states, timers and last `limit` events."""
    with runtime.store.reading() as transaction:
        subject = runtime.engine.session(transaction, name, runtime.now())
        if subject.row is None:
            nearest = unknown("subject", name, transaction.subjects(after="", limit=1000))
            raise TurnchartError(f"database {runtime.store.location}: {nearest}")
        instances = [_instance(subject, snapshot) for snapshot in transaction.all_snapshots(name)]
        entries = transaction.entries(name, after=subject.row.seq - limit, limit=limit)
    profile, zone = to_full(subject.profile) | {"timezone": str(subject.zone), "locale": subject.locale}, subject.zone
    return {
        "subject": name,
        "profile": profile,
        "instances": instances,
        "timers": list(_timers(subject, zone)),
        "events": [_event(entry, zone) for entry in entries],
    }


def _instance(subject: Subject, snapshot: Snapshot) -> dict[str, Any]:
    shown = {"machine": snapshot.machine, "key": snapshot.key or None, "state": snapshot.state}
    if snapshot.machine not in subject.registry:
        return shown | {"error": f"{snapshot.state} (load its chart with --machines to see more)"}
    try:
        instance = subject.instance_from(snapshot)
    except SnapshotError as error:
        return shown | {"error": str(error)}
    return shown | {"states": instance.leaves, "data": to_full(instance.data)}


def _timers(subject: Subject, zone: tzinfo) -> Iterator[dict[str, Any]]:
    instances = filter(None, subject.loaded.values())
    for due, machine, key, timer in sorted((d, i.machine, i.key, n) for i in instances for n, d in i.timers.items()):
        yield {"due": due.astimezone(zone).isoformat(), "machine": machine, "key": key or None, "timer": timer}


def _event(entry: Entry, zone: tzinfo) -> dict[str, Any]:
    names = ("machine", "event", "source", "data", "id", "accepted", "state", "rule", "reason", "effects")
    shown = {"at": from_micros(entry.at).astimezone(zone).isoformat(), "key": entry.key or None}
    return shown | {name: getattr(entry, name) for name in names}
