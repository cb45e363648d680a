"""What a turn has done so far. It is read from the log, so another process, or a retry, sees the same turn."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote

import attrs

from turnchart.machines.core.instance import Instance
from turnchart.machines.core.questions import Moment
from turnchart.machines.core.times import from_micros
from turnchart.runtime.engine.flags import written_at
from turnchart.runtime.engine.subject import Subject
from turnchart.store.records import Entry
from turnchart.store.sql import Transaction

PREFIX = "turn/"
MESSAGE = "message"
_LOOKS_BACK = (4, 16, 40)
"""How many earlier entries each read takes. The first nearly always holds what was last said."""
_PAGE = 500


def prefix_of(turn_id: str) -> str:
    """What the id of each of a turn's events starts with. These ids are stored, so their form must not change."""
    name = quote(turn_id, safe=":@+=,")
    return f"{PREFIX}{name if len(name) <= 100 else hashlib.sha256(turn_id.encode()).hexdigest()}/"


@attrs.frozen
class Journal:
    prefix: str
    first: int
    """The message's place in the log."""
    since: list[Entry]
    """The message, and all that anyone has logged after it."""

    @classmethod
    def read(cls, subject: Subject, prefix: str, first: int) -> "Journal":
        ledger, entries = subject.ledger, []
        assert isinstance(ledger, Transaction)
        after = first - 1
        while after + 1 < subject.next_seq and (page := ledger.entries(subject.name, after=after, limit=_PAGE)):
            entries += page
            after = page[-1].seq
        return cls(prefix, first, entries)

    def earlier(self, subject: Subject) -> Iterator[Entry]:
        """The end of the log as it was when the message came, the latest first. Use it up inside the view."""
        ledger, end = subject.ledger, self.first
        assert isinstance(ledger, Transaction)
        for count in _LOOKS_BACK:
            if end > 1:
                page = ledger.entries(subject.name, after=end - count - 1, limit=count)
                yield from (each for each in reversed(page) if each.seq < end)
                end -= count

    @property
    def written(self) -> Moment:
        """When the message was written. One that a prune has taken from the log is older than all that is left."""
        message = self.since[0] if self.since and self.since[0].id == self.prefix + MESSAGE else None
        return Moment(written_at(message), message.seq) if message else Moment(from_micros(0), 1)

    def is_own(self, entry: Entry) -> bool:
        return (entry.id or "").startswith(self.prefix)

    @cached_property
    def own(self) -> list[Entry]:
        return list(filter(self.is_own, self.since))

    @cached_property
    def overtaken(self) -> bool:
        """Whether the turn of a newer message has begun."""
        ids = (entry.id or "" for entry in self.since if not self.is_own(entry))
        return any(id.startswith(PREFIX) and id.endswith(f"/{MESSAGE}") for id in ids)

    @property
    def handed_off(self) -> bool:
        return any(effect["type"] == "handoff" for entry in self.since for effect in entry.effects)

    def taken_by(self, machine: str, key: str) -> list[Entry]:
        """The events that an instance has accepted since the message, from anyone."""
        return [each for each in self.since if each.accepted and (each.machine, each.key) == (machine, key)]

    def opened(self, instance: Instance) -> bool:
        """Whether its conversation began after the message was written, which so cannot be an answer to it."""
        conversation = set(instance.outline.chart.conversation)
        return instance.talking and any(
            not conversation & set(instance.outline.lineage(source))
            and any(conversation & set(instance.outline.lineage(target)) for target in targets)
            for entry in self.since
            for source, targets in moves(entry, instance)
        )


def moves(entry: Entry, instance: Instance) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The source and targets of each transition that an entry made an instance take."""
    for machine, key, _, taken in entry.path:
        if (machine, key) == (instance.machine, instance.key):
            yield from ((edge.source, edge.targets) for id in taken for edge in instance.outline.edges if edge.id == id)
