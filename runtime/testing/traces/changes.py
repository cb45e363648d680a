"""Lists what a step changed in a subject, field by field."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

import attrs

from turnchart.machines.core.codec import to_full, to_json
from turnchart.machines.core.instance import Instance, instance_name
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import instances_of


@attrs.frozen
class Change:
    machine: str
    """Or "profile"."""
    key: str
    field: str
    """Such as "states", "data.rounds" or "timers.silence"."""
    before: Any
    after: Any

    def __str__(self) -> str:
        name = instance_name(self.machine, self.key)
        return f"{name} {self.field}: {to_json(self.before)} -> {to_json(self.after)}"


def changes(before: Subject, after: Subject) -> list[Change]:
    """Return each field in which a subject differs from an earlier copy of it."""
    found: list[Change] = []
    for each in instances_of(after):
        old, new = (standing(subject.instance(each.machine, each.key), subject.zone) for subject in (before, after))
        found += _differences(each.machine, each.key, old, new)
    return [*found, *_differences("profile", "", to_full(before.profile), to_full(after.profile))]


def standing(instance: Instance, zone: tzinfo) -> dict[str, Any]:
    """Return an instance's states, data, timers and history as JSON values."""
    timers = {name: due.astimezone(zone).isoformat() for name, due in instance.timers.items()}
    return {"states": instance.leaves, "data": to_full(instance.data), "timers": timers, "history": instance.history}


def _differences(machine: str, key: str, before: dict[str, Any], after: dict[str, Any]) -> Iterator[Change]:
    old, new = dict(flat(before)), dict(flat(after))
    for field in new | old:
        if old.get(field) != new.get(field):
            yield Change(machine, key, field, old.get(field), new.get(field))


def flat(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value that is no dict, under its dotted name."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
