"""What is wrong with a database, or with the way that it is being run. Nothing is written."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

import attrs

from turnchart.machines.core.subject_chart import MOST_AHEAD
from turnchart.machines.core.times import check_moment, from_micros, to_micros
from turnchart.machines.errors import StoreError, TurnchartError
from turnchart.runtime.engine.rebuilding import Rebuilder, current
from turnchart.runtime.engine.session import Failures, Session
from turnchart.runtime.operations.needs import GRACE, KINDS, attention
from turnchart.runtime.runtime import Runtime
from turnchart.store.records import Snapshot
from turnchart.store.upkeep import Upkeep

CHECKS = ("integrity", "privacy", "snapshots", "timers", "outbox", "cases", "attention")
MOST_SHOWN = 20


@attrs.frozen
class Finding:
    check: str
    problem: str
    subject: str | None = None


@attrs.frozen
class Health:
    checks: dict[str, int]
    """For each check that ran, how many problems it found."""
    findings: list[Finding]
    """The first twenty of each check."""
    counts: dict[str, int]
    warnings: list[str]
    """Risks that fail no check."""

    @property
    def ok(self) -> bool:
        return not self.findings


def doctor(runtime: Runtime, *, now: datetime | None = None, grace: timedelta = GRACE, replay: bool = False) -> Health:
    """Check everything. Work that is due counts as overdue after `grace`. With `replay`, every log is run again."""
    now = runtime.now() if now is None else check_moment(now, "now")
    checks, counts = ["integrity"], dict[str, int]()
    try:
        found = [Finding("integrity", line) for line in runtime.store.damage()]
        # No other check can be trusted on a damaged file.
        if not found:
            counts, found = _tables(runtime, to_micros(now - grace))
            found += [*_privacy(runtime.store.location), *_subjects(runtime, now, replay), *_waiting(runtime, now)]
            checks = [*CHECKS, *["replay"] * replay]
    except StoreError as error:
        found = [Finding("integrity", str(error))]
    by_check = {check: [each for each in found if each.check == check] for check in checks}
    return Health(
        checks={check: len(findings) for check, findings in by_check.items()},
        findings=[each for findings in by_check.values() for each in findings[:MOST_SHOWN]],
        counts=counts,
        warnings=list(_warnings(runtime.store.location)),
    )


def _warnings(location: str) -> Iterator[str]:
    version = sqlite3.sqlite_version_info
    if os.path.isfile(location) and version < {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(version[:2], (3, 51, 3)):
        yield (
            f"this Python has SQLite {sqlite3.sqlite_version}, whose WAL-reset bug can, rarely, corrupt a file that "
            "two processes write at once. Use 3.51.3 or later, 3.50.7 or 3.44.6: https://sqlite.org/wal.html#walresetbug"
        )


def _waiting(runtime: Runtime, now: datetime) -> Iterator[Finding]:
    for need in attention(runtime, now=now):
        check, patience = KINDS.get(need.kind, KINDS["handoff"])
        if not patience or now - need.since > patience:
            # The message is left out, since this output tends to end up in a log or a mail.
            yield Finding(check, f"{need.cause}; see `turnchart attention`", need.subject)


def _privacy(location: str) -> Iterator[Finding]:
    for file in (location, f"{location}-wal") if os.name == "posix" else ():
        if os.path.isfile(file) and (mode := os.stat(file).st_mode & 0o777) & 0o077:
            yield Finding("privacy", f"others may read {file} (mode {mode:o}): chmod 600 it")


def _tables(runtime: Runtime, late: int) -> tuple[dict[str, int], list[Finding]]:
    with runtime.store.reading() as transaction:
        upkeep = Upkeep(transaction)
        counts, earliest = upkeep.figures(late), transaction.first_due(-1)
        unattended, broken = upkeep.unattended(late), upkeep.broken_logs(1000)
    found = [Finding("integrity", "entries are missing from its log", subject) for subject in broken]
    ask = "is `turnchart worker` running?"
    if earliest is not None and (overdue := counts["overdue"]):
        since = from_micros(earliest).isoformat(timespec="minutes")
        found.append(Finding("timers", f"instances with an overdue timer: {overdue}, the oldest since {since}; {ask}"))
    if unattended:
        found.append(Finding("outbox", f"effects that nothing has tried to deliver: {unattended}; {ask}"))
    return counts, found


def _subjects(runtime: Runtime, now: datetime, replay: bool) -> Iterator[Finding]:
    unloaded: Counter[str] = Counter()
    rebuilder = Rebuilder(runtime.store, runtime.registry)
    for name in runtime.store.subjects():
        check = "snapshots"
        try:
            with runtime.store.reading() as transaction:
                if (stored := current(transaction, name)) is None:
                    continue
                session = runtime.engine.session(transaction, name, now)
                missing = [each.machine for each in stored.snapshots if each.machine not in runtime.registry]
                loaded = [each for each in stored.snapshots if each.machine not in missing]
                found = list(_stored_state(session, loaded, now)) or _failing_timers(runtime, session)
            unloaded.update(missing)
            yield from found
            if replay and not found and not missing:
                check = "replay"
                rebuilder.rebuild(name, stored)
        except StoreError:
            raise
        except TurnchartError as error:
            yield Finding(check, str(error), name)
    for machine, count in unloaded.items():
        yield Finding(
            "snapshots", f"the chart {machine!r} is not loaded (instances: {count}): use --machines or --packs"
        )


def _stored_state(session: Session, snapshots: list[Snapshot], now: datetime) -> Iterator[Finding]:
    if session.now - now > MOST_AHEAD:
        last = f"its last event, on {session.now:%Y-%m-%d}, is over {MOST_AHEAD.days} days ahead of the clock"
        yield Finding("timers", f"{last}; the worker, or an event with no `at`, will set it back", session.name)
    for each in snapshots:
        try:
            due = session.instance_from(each).due
            if due and (each.due is None or session.next_due is None or session.next_due > to_micros(due)):
                yield Finding(
                    "timers", f"a timer of {each.machine} is not in the index, so it would not fire", session.name
                )
        except TurnchartError as error:
            yield Finding("snapshots", str(error), session.name)


def _failing_timers(runtime: Runtime, session: Session) -> list[Finding]:
    failures: Failures = {}
    runtime.engine.catch_up(session, failures)
    return [Finding("timers", f"a timer cannot fire: {error}", session.name) for error in failures.values()]
