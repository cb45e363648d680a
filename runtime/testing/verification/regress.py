"""Every history in a database against today's code, and every snapshot against today's charts. It writes nothing."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import takewhile

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.instance import restore
from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import SnapshotError, StoreError, TurnchartError, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.testing.traces.simulation import Simulation
from turnchart.runtime.testing.verification.rerun import Course, Divergence, Rerun
from turnchart.store.base import Store
from turnchart.store.records import Entry, Snapshot, SubjectRow

MOST_EXAMPLES = 5
States = dict[tuple[str, str], tuple[str, ...]]


@attrs.define
class Group:
    """First divergences with the same rule and transitions."""

    examples: list[Divergence] = attrs.Factory(list)
    subjects: int = 0
    messages_lost: int = 0
    messages_added: int = 0


@attrs.define
class Regression:
    subjects: int = 0
    entries: int = 0
    snapshots: int = 0
    groups: dict[object, Group] = attrs.Factory(dict)
    unrestorable: Counter[tuple[str, str]] = attrs.Factory(Counter)
    """How many snapshots of each chart fail for each cause."""
    examples: dict[tuple[str, str], str] = attrs.Factory(dict)
    """One subject for each of those."""

    @property
    def diverged(self) -> int:
        return sum(group.subjects for group in self.groups.values())

    def add(self, found: Divergence) -> None:
        courses = [
            each and each.accepted and (each.transitions or each.state, each.effects) for each in (found.was, found.now)
        ]
        cause = found.reason.replace(repr(found.subject), "") if found.reason and found.kind == "fails" else None
        group = self.groups.setdefault((found.kind, found.rule, found.machine, found.event, cause, *courses), Group())
        was, now = (each.messages if each else 0 for each in (found.was, found.now))
        group.subjects += 1
        if found.kind != "fails":
            group.messages_lost += max(0, was - now)
            group.messages_added += max(0, now - was)
        group.examples = [*group.examples, found][:MOST_EXAMPLES]


def regress(
    store: Store,
    registry: Registry,
    *,
    policy: BasePolicy | None = None,
    subjects: Iterable[str] = (),
    exact: bool = False,
    progress: Callable[[Regression], None] = lambda _: None,
) -> Regression:
    """`policy` takes the place of the one that each entry was logged under."""

    @cache
    def engine(settings_id: str) -> Engine:
        with store.reading() as transaction:
            logged = transaction.settings(settings_id) or {"timezone": "UTC", "policy": {}}
        return Engine(registry, Settings(logged["timezone"], policy or registry.recall_policy(logged["policy"])))

    report, named = Regression(), list(subjects)
    for subject in named or store.subjects():
        # One view of where the subject stands, so that a database in use gives no false alarm.
        with store.reading() as transaction:
            row, snapshots = transaction.peek(subject), transaction.all_snapshots(subject)
        if row is None:
            if named:
                raise TurnchartError(f"database {store.location} has no history for the subject {subject!r}")
            continue
        report.subjects += 1
        stored = _restored(snapshots, registry, subject, report)
        simulation = Simulation(Engine(registry, Settings()), from_micros(0))
        rerun = Rerun(simulation, subject, lambda entry: engine(entry.settings), exact)
        try:
            origin = store.replay_start(subject)
            start = origin.seq if origin else 0
            report.entries += row.seq - start
            if origin:
                simulation.start_from(subject, origin)
            found = rerun.first_divergence(_log(store, row, start)) or _ends_elsewhere(rerun.simulation, row, stored)
        except StoreError:
            raise
        except TurnchartError as error:
            found = Divergence(*_place(row), "", "reading the history", "fails", None, str(error), None, None)
        if found:
            report.add(found)
        progress(report)
    return report


def _log(store: Store, row: SubjectRow, after: int) -> Iterator[Entry]:
    return takewhile(lambda entry: entry.seq <= row.seq, store.log(row.subject, after))


def _place(row: SubjectRow) -> tuple[str, int, datetime]:
    return row.subject, row.seq, from_micros(row.last_at)


def _ends_elsewhere(simulation: Simulation, row: SubjectRow, stored: States) -> Divergence | None:
    """The log names only the state of the instance that was sent to, and that by its name at the time."""
    view = simulation.view(row.subject)
    for (machine, key), states in stored.items():
        if (again := view.instance(machine, key).states) != states:
            was, now = (Course(True, " ".join(each), (), ()) for each in (states, again))
            return Divergence(*_place(row), machine, "at the end", "changed", None, None, was, now)
    return None


def _restored(snapshots: list[Snapshot], registry: Registry, subject: str, report: Regression) -> States:
    """The states of each snapshot that restores. The others go into the report."""
    states = {}
    for each in snapshots:
        report.snapshots += 1
        try:
            if each.machine not in registry:
                names = (outline.name for outline in registry)
                raise SnapshotError(f"{unknown('machine', each.machine, names)} Load it with --machines.")
            states[each.machine, each.key] = restore(registry[each.machine], subject, each.key, each.body).states
        except SnapshotError as error:
            cause = each.machine, str(error).rpartition(f"{subject!r}: ")[2]
            report.unrestorable[cause] += 1
            report.examples.setdefault(cause, subject)
    return states
