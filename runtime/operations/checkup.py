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
from turnchart.runtime.operations.needs import GRACE, KINDS, attention
from turnchart.runtime.runtime import Runtime
from turnchart.store.upkeep import Upkeep

CHECKS = ("integrity", "privacy", "snapshots", "timers", "outbox", "cases", "attention")
MOST_SHOWN = 20


@attrs.frozen
class Finding:
    check: str
    problem: str
    subject: str | None = None


@attrs.define
class Health:
    checks: dict[str, int]
    """For each check that ran, how many problems it found."""
    findings: list[Finding] = attrs.Factory(list)
    """The first twenty of each check."""
    counts: dict[str, int] = attrs.Factory(dict)
    warnings: list[str] = attrs.Factory(list)
    """Risks that fail no check."""

    @property
    def ok(self) -> bool:
        return not self.findings


def doctor(runtime: Runtime, *, now: datetime | None = None, grace: timedelta = GRACE, replay: bool = False) -> Health:
    """Check everything. Work that is due counts as overdue after `grace`. With `replay`, every log is run again."""
    now = runtime.now() if now is None else check_moment(now, "now")
    health = Health(dict.fromkeys([*CHECKS, *["replay"] * replay], 0))
    if os.path.isfile(runtime.store.location) and _has_wal_reset_bug(sqlite3.sqlite_version_info):
        health.warnings.append(
            f"this Python has SQLite {sqlite3.sqlite_version}, whose WAL-reset bug can, rarely, corrupt a file that "
            "two processes write at once. Use 3.51.3 or later, 3.50.7 or 3.44.6: https://sqlite.org/wal.html#walresetbug"
        )

    def note(finding: Finding) -> None:
        health.checks[finding.check] += 1
        if health.checks[finding.check] <= MOST_SHOWN:
            health.findings.append(finding)

    try:
        for line in runtime.store.damage():
            note(Finding("integrity", line))
        if health.ok:
            for finding in _examine(runtime, health, now, to_micros(now - grace), replay):
                note(finding)
            return health
    except StoreError as error:
        note(Finding("integrity", str(error)))
    # No other check can be trusted on a damaged file.
    health.checks = {check: count for check, count in health.checks.items() if count}
    return health


def _has_wal_reset_bug(version: tuple[int, int, int]) -> bool:
    return version < {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(version[:2], (3, 51, 3))


def _examine(runtime: Runtime, health: Health, now: datetime, late: int, replay: bool) -> Iterator[Finding]:
    yield from _privacy(runtime.store.location)
    yield from _tables(runtime, health, late)
    unloaded: Counter[str] = Counter()
    rebuilder = Rebuilder(runtime.store, runtime.registry) if replay else None
    for subject in runtime.store.subjects():
        yield from _subject(runtime, subject, now, unloaded, rebuilder)
    for machine, count in unloaded.items():
        yield Finding(
            "snapshots", f"the chart {machine!r} is not loaded (instances: {count}): use --machines or --packs"
        )
    for need in attention(runtime, now=now):
        check, patience = KINDS.get(need.kind, KINDS["handoff"])
        if not patience or now - need.since > patience:
            # The message is left out, since this output tends to end up in a log or a mail.
            yield Finding(check, f"{need.cause}; see `turnchart attention`", need.subject)


def _privacy(location: str) -> Iterator[Finding]:
    for file in (location, f"{location}-wal") if os.name == "posix" else ():
        if os.path.isfile(file) and (mode := os.stat(file).st_mode & 0o777) & 0o077:
            yield Finding("privacy", f"others may read {file} (mode {mode:o}): chmod 600 it")


def _tables(runtime: Runtime, health: Health, late: int) -> list[Finding]:
    with runtime.store.reading() as transaction:
        upkeep = Upkeep(transaction)
        tables, outbox = upkeep.counts(), upkeep.outbox_counts()
        overdue, earliest = upkeep.overdue(late)
        unattended, broken = upkeep.unattended(late), upkeep.broken_logs(1000)
    health.counts = {
        "subjects": tables["subjects"],
        "instances": tables["instances"],
        "events": tables["log"],
        "overdue": overdue,
        "waiting": outbox.get("pending", 0),
        "dead": outbox.get("dead", 0),
    }
    found = [Finding("integrity", "entries are missing from its log", subject) for subject in broken]
    ask = "is `turnchart worker` running?"
    if earliest is not None:
        since = from_micros(earliest).isoformat(timespec="minutes")
        found.append(Finding("timers", f"instances with an overdue timer: {overdue}, the oldest since {since}; {ask}"))
    if unattended:
        found.append(Finding("outbox", f"effects that nothing has tried to deliver: {unattended}; {ask}"))
    return found


def _subject(
    runtime: Runtime, name: str, now: datetime, unloaded: Counter[str], rebuilder: Rebuilder | None
) -> list[Finding]:
    problems: list[tuple[str, object]] = []
    with runtime.store.reading() as transaction:
        stored = current(transaction, name)
        if stored is None:
            return []
        try:
            session = runtime.engine.session(transaction, name, now)
        except StoreError:
            raise
        except TurnchartError as error:
            return [Finding("snapshots", str(error), name)]
        if session.now - now > MOST_AHEAD:
            last = f"its last event, on {session.now:%Y-%m-%d}, is over {MOST_AHEAD.days} days ahead of the clock"
            problems.append(("timers", f"{last}; the worker, or an event with no `at`, will set it back"))
        missing = [each.machine for each in stored.snapshots if each.machine not in runtime.registry]
        unloaded.update(missing)
        for snapshot in (each for each in stored.snapshots if each.machine not in missing):
            try:
                due = session.instance_from(snapshot).due
            except TurnchartError as error:
                problems.append(("snapshots", error))
                continue
            if due and (snapshot.due is None or session.next_due is None or session.next_due > to_micros(due)):
                problems.append(("timers", f"a timer of {snapshot.machine} is not in the index, so it would not fire"))
        if not problems:
            failures: dict[tuple[str, str], TurnchartError] = {}
            runtime.engine.catch_up(session, failures)
            problems += [("timers", f"a timer cannot fire: {error}") for error in failures.values()]
    if rebuilder and not problems and not missing:
        try:
            rebuilder.rebuild(name, stored)
        except StoreError:
            raise
        except TurnchartError as error:
            problems.append(("replay", error))
    return [Finding(check, str(problem), name) for check, problem in problems]
