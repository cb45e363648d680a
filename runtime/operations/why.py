"""Why a subject was sent nothing, and when the next chance is."""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name, to_full
from turnchart.machines.core.effects import Say
from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import VirtualHost
from turnchart.store.records import Checkpoint, Entry, Queued
from turnchart.store.sql import Transaction

HORIZON = timedelta(days=15)
_GRACE = timedelta(minutes=5)
_LOOK_BACK = 200
_SHOWN = 6
_MOST_FIRINGS = 2000


@attrs.frozen
class Chance:
    """One occasion to speak first, past or forecast."""

    at: datetime
    machine: str
    event: str
    outcome: str
    """refused; for a message, its place in the outbox (sent, waiting, dropped, dead); or expected, in a forecast."""
    rule: str | None = None
    reason: str | None = None


@attrs.frozen
class Explanation:
    subject: str
    at: datetime
    holds: list[str]
    """What stands in the way now."""
    past: list[Chance]
    ahead: list[Chance]
    """The first refusals to come, and then the next message, if the user stays silent."""
    next_at: datetime | None

    def to_dict(self) -> dict[str, Any]:
        return to_full(self)  # type: ignore[no-any-return]


def explain(runtime: BaseRuntime, subject: str, at: datetime | None = None) -> Explanation:
    """Explain a subject's silence. The forecast runs on a copy of the subject, so nothing is written."""
    with runtime.view(check_name("subject", subject), at) as view:
        ledger, row, zone = view.ledger, view.row, view.zone
        assert isinstance(ledger, Transaction)
        if row is None:
            raise InvalidEvent(f"the database has no subject {subject!r}; its first event adds one")
        entries = ledger.entries(subject, after=max(row.seq - _LOOK_BACK, 0), limit=_LOOK_BACK)
        shown = [each for each in entries if _is_chance(view, each)][-_SHOWN:]
        past = [_chance(each, zone, ledger.queued(subject=subject, seq=each.seq)) for each in shown]
        holds = list(_holds(view, ledger))
        known = [each for each in ledger.all_snapshots(subject) if each.machine in runtime.registry]
    host = VirtualHost(runtime.engine, view.now)
    host.load(subject, Checkpoint.of(row, known))
    ahead = [_chance(entry, zone, None) for entry in _forecast(host, view)]
    speaks = ahead.pop() if ahead and ahead[-1].outcome == "expected" else None
    ahead = ahead[: _SHOWN - 1] + ([speaks] if speaks else [])
    return Explanation(subject, view.now.astimezone(zone), holds, past, ahead, speaks.at if speaks else None)


def _forecast(host: VirtualHost, subject: Subject) -> Iterator[Entry]:
    """Yield the chances to come, up to the first message."""
    end = host.utc + HORIZON
    for _ in range(_MOST_FIRINGS):
        if (due := host.next_timer()) is None or due > end:
            return
        host.outcomes.clear()
        host.run_until(due)
        for outcome in host.outcomes:
            if _is_chance(subject, outcome.entry):
                yield outcome.entry
            if any(isinstance(each, Say) and each.proactive for each in outcome.result.effects):
                return


def _is_chance(subject: Subject, entry: Entry) -> bool:
    if entry.accepted:
        return any(each["type"] == "say" and each["proactive"] for each in entry.effects)
    if entry.machine not in subject.registry:
        return False
    outline = subject.registry[entry.machine]
    return entry.event in outline.events and outline.info(entry.event).proactive


def _chance(entry: Entry, zone: tzinfo, rows: list[Queued] | None) -> Chance:
    what = (from_micros(entry.at).astimezone(zone), entry.machine, entry.event)
    if not entry.accepted:
        return Chance(*what, "refused", entry.rule, entry.reason)
    if rows is None:
        return Chance(*what, "expected")
    unsent = next((row for row in rows if row.channel == "message" and row.status != "done"), None)
    if unsent is None:
        return Chance(*what, "sent")
    return Chance(*what, "waiting" if unsent.status == "pending" else unsent.status, None, unsent.note)


def _holds(subject: Subject, ledger: Transaction) -> Iterator[str]:
    now = subject.now
    for conduct in subject.registry.conducts:
        yield from conduct.reasons_for_silence(subject)
    yield from _unscheduled(subject)
    due = min((each.due for each in ledger.all_snapshots(subject.name) if each.due is not None), default=None)
    if due is not None and now - from_micros(due) > _GRACE:
        since = from_micros(due).astimezone(subject.zone)
        yield f"A timer has been due since {since:%Y-%m-%d %H:%M}: is `turnchart worker` or `turnchart tick` running?"
    for row in ledger.queued(subject=subject.name, statuses=["pending", "dead"], limit=20):
        if row.status == "dead":
            yield f"Delivery {row.id} is a dead letter ({row.note}): see `turnchart outbox retry`."
        elif row.note:
            yield f"Delivery {row.id} has failed {row.attempts} time(s), and will be tried again: {row.note}"
        elif row.channel == "message" and not row.attempts and now - from_micros(row.queued_at) > _GRACE:
            yield f"Delivery {row.id} is waiting in the outbox, and nothing has tried to send it."


def _unscheduled(subject: Subject) -> Iterator[str]:
    """For each chart whose schedule has never been started, its own reason."""
    for outline in subject.registry:
        infos = map(outline.info, outline.events)
        timers = [outline.events[i.name] for i in infos if i.source == "timer" and i.proactive and i.sendable]
        if timers and not outline.chart.keyed and not subject.peer(outline.name).timers:
            refusal = subject.refusal(outline.name, timers[-1])
            yield f"{outline.name} has no timer set" + (f": {refusal.reason}." if refusal else ".")
