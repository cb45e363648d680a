"""Lists what a step changed in a subject, field by field."""

from collections.abc import Iterator
from typing import Any

import attrs

from turnchart.machines.core.codec import to_full, to_json
from turnchart.machines.core.instance import instance_name
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import instances_of

Picture = dict[tuple[str, str], dict[str, Any]]
"""For each (machine, key), and for ("profile", ""), its fields as JSON values under dotted names."""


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
    addresses = [(each.machine, each.key) for each in instances_of(after)]
    old, new = _picture(before, addresses), _picture(after, addresses)
    return [
        Change(*address, field, old[address].get(field), fields.get(field))
        for address, fields in new.items()
        for field in dict.fromkeys([*fields, *old[address]])
        if old[address].get(field) != fields.get(field)
    ]


def _picture(subject: Subject, addresses: list[tuple[str, str]]) -> Picture:
    picture: Picture = {}
    for address in addresses:
        instance = subject.instance(*address)
        timers = {name: due.astimezone(subject.zone).isoformat() for name, due in instance.timers.items()}
        fields = {"states": instance.leaves, "data": to_full(instance.data), "timers": timers}
        picture[address] = dict(_flat(fields | {"history": instance.history}))
    return picture | {("profile", ""): dict(_flat(to_full(subject.profile)))}


def _flat(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
