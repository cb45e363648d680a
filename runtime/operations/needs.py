"""Who needs a person. The command, the service, the metrics and `doctor` all show this one list."""

from datetime import datetime, timedelta

import attrs

from turnchart.machines.core.effects import label_of
from turnchart.machines.core.times import check_moment, from_micros, to_micros
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.store.records import Queued
from turnchart.store.upkeep import Upkeep

GRACE = timedelta(minutes=10)
"""How long a worker may take to get to something."""
KINDS = {
    "crisis": ("attention", timedelta(hours=1)),
    "danger": ("attention", timedelta(hours=1)),
    "handoff": ("attention", timedelta(hours=1)),
    "erasure": ("attention", timedelta(days=1)),
    "unread": ("attention", timedelta(days=1)),
    "case": ("cases", timedelta(0)),
    "dead_letter": ("outbox", timedelta(0)),
}
"""For each kind of need, the check of `doctor` that it fails, and how long it may wait until then."""


@attrs.frozen
class Need:
    """Something about one subject that only a person can settle."""

    subject: str
    kind: str
    since: datetime
    cause: str
    command: str
    """The command line that settles it."""
    message: str | None = None
    """The text that it is about, while that is stored."""


def attention(runtime: BaseRuntime, *, now: datetime | None = None) -> list[Need]:
    """List who needs a person, the oldest need first, and pass the counts to the metrics hook. Nothing is written."""
    now = runtime.now() if now is None else check_moment(now, "now")
    with runtime.store.reading() as transaction:
        needs = [_undelivered(row) for row in Upkeep(transaction).undelivered(to_micros(now - GRACE))]
    needs += [each for find in runtime.registry.parts("attention") for each in find(runtime, now)]
    for kind in {*KINDS, *(each.kind for each in needs)}:
        waits = [(now - each.since).total_seconds() for each in needs if each.kind == kind]
        runtime.monitor.measure("attention", len(waits), kind=kind)
        runtime.monitor.measure("attention_oldest_seconds", max([0, *waits]), kind=kind)
    return sorted(needs, key=lambda each: (each.since, each.subject))


def _undelivered(row: Queued) -> Need:
    since, label = from_micros(row.queued_at), label_of(row.effect)
    if row.channel == "handoff":
        cause = f"nothing has taken its {label}" + (f": {row.note}" if row.note else "")
        return Need(row.subject, "handoff", since, cause, f"turnchart outbox drop {row.id}")
    cause = f"dead letter {row.id} ({label}, attempts: {row.attempts}): {row.note}"
    return Need(row.subject, "dead_letter", since, cause, f"turnchart outbox retry {row.id}", row.effect.get("text"))
