"""A subject's log as a trace."""

from collections.abc import Iterable, Iterator
from functools import cache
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
    """The header, then a step for each event and each timer's firing, expecting what happened."""
    origin = store.origin(subject)
    lines = trace_of(store.log(subject), store)
    header = next(lines, None)
    if origin is None:
        if header is None:
            raise TurnchartError(f"database {store.location} has no history for the subject {subject!r}")
        yield header
    elif header is None:
        yield _header(subject) | {"start": origin.to_dict()}
        yield {"at": from_micros(origin.at).isoformat(), "note": "The whole log was pruned."}
    else:
        yield header | {"start": origin.to_dict()}
    yield from lines


def _header(subject: str) -> dict[str, Any]:
    return {"trace": FORMAT, "title": f"History of {subject}", "subject": subject, "timers": "recorded"}


def trace_of(entries: Iterable[Entry], store: Store) -> Iterator[dict[str, Any]]:
    settings_id, timezone = None, "UTC"
    for entry in entries:
        change: dict[str, Any] = {}
        if entry.settings != settings_id:
            first, settings_id = settings_id is None, entry.settings
            with store.reading() as transaction:
                logged = transaction.settings(settings_id) or {"timezone": timezone, "policy": {}}
            timezone = logged["timezone"]
            change = {"timezone": timezone, "policy": _overrides(logged["policy"])}
            if first:
                yield _header(entry.subject) | change
                change = {}
        yield step_of(entry, timezone) | change


def _overrides(policy: dict[str, Any]) -> dict[str, Any]:
    """A setting of someone's own pack is always spelt out, since exporting does not need that pack."""
    defaults = _defaults()
    return {name: value for name, value in policy.items() if (name, value) not in defaults.items()}


@cache
def _defaults() -> dict[str, Any]:
    return Registry().policy_type().to_dict()


def step_of(entry: Entry, timezone: str) -> dict[str, Any]:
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
    expect: dict[str, Any] = {"accepted": entry.accepted, "state": entry.state}
    if entry.rule:
        expect["rule"] = entry.rule
    expect["effects"] = labels_of(entry.effects)
    return {name: value for name, value in step.items() if value} | {"expect": expect}
