"""Writes a subject's log as a trace."""

from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import Any

from turnchart.machines.core.effects import labels_of
from turnchart.machines.core.times import from_micros, zone_named
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.flags import read_flags
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.testing.traces.format import FORMAT
from turnchart.store.base import Store
from turnchart.store.records import Entry


def export_trace(store: Store, subject: str) -> Iterator[dict[str, Any]]:
    """Yield the header, then a step for each event and each timer's firing, which expects what happened.

    Entries from before an upgrade followed other rules. They are marked, and the replay starts after them.
    """
    start = store.replay_start(subject)
    last_old = start.seq if start else 0
    first = next(store.log(subject, last_old), None)
    if not (start or first):
        raise TurnchartError(f"database {store.location} has no history for the subject {subject!r}")
    # Settings of a user's own pack have no default here, so they are all spelt out.
    defaults = Registry().policy_type().to_dict()

    @cache
    def settings(id: str) -> dict[str, Any]:
        with store.reading() as transaction:
            logged = transaction.settings(id) or {"timezone": "UTC", "policy": {}}
        changed = {name: value for name, value in logged["policy"].items() if (name, value) not in defaults.items()}
        return {"timezone": logged["timezone"], "policy": changed}

    header = {"trace": FORMAT, "title": f"History of {subject}", "subject": subject, "timers": "recorded"}
    in_force = settings(first.settings) if first else {}
    yield header | in_force | ({"start": start.to_dict()} if start else {})
    for entry in takewhile(lambda entry: entry.seq <= last_old, store.log(subject)):
        yield step_of(entry, settings(entry.settings)["timezone"]) | {"before_upgrade": True}
    if start and not first:
        yield {"at": from_micros(start.at).isoformat(), "note": "Nothing has been logged since the start."}
    for entry in store.log(subject, last_old):
        before, in_force = in_force, settings(entry.settings)
        yield step_of(entry, in_force["timezone"]) | ({} if in_force == before else in_force)


def step_of(entry: Entry, timezone: str) -> dict[str, Any]:
    """Write a log entry as a step that expects what happened."""
    step: dict[str, Any] = {
        "at": from_micros(entry.at).astimezone(zone_named(timezone)).isoformat(),
        "machine": entry.machine,
        "key": entry.key,
        "event" if entry.due is None else "timer": entry.event,
        "data": entry.data,
        "id": entry.id,
        **read_flags(entry),
    }
    if "written" in step:
        step["written"] = step["written"].astimezone(zone_named(timezone)).isoformat()
    rule = {"rule": entry.rule} if entry.rule else {}
    expect = {"accepted": entry.accepted, "state": entry.state, **rule, "effects": labels_of(entry.effects)}
    return {name: value for name, value in step.items() if value} | {"expect": expect}
