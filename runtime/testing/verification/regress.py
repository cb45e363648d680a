"""Checks every history and every snapshot in a database against today's charts. It writes nothing."""

from collections.abc import Callable, Iterable

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.instance import restore
from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import SnapshotError, StoreError, TurnchartError, unknown
from turnchart.runtime.engine.rebuilding import Rebuilder
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.testing.verification.rerun import Behaviour, Divergence, first_divergence
from turnchart.store.base import Store
from turnchart.store.records import Snapshot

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
    unrestorable: dict[tuple[str, str], list[str]] = attrs.Factory(dict)
    """For each chart and cause, the subject of each snapshot that fails."""

    @property
    def diverged(self) -> int:
        return sum(group.subjects for group in self.groups.values())

    def add(self, found: Divergence) -> None:
        behaviours = [
            each and each.accepted and (each.transitions or each.state, each.effects) for each in (found.was, found.now)
        ]
        cause = found.reason.replace(repr(found.subject), "") if found.reason and found.kind == "fails" else None
        group = self.groups.setdefault(
            (found.kind, found.rule, found.machine, found.event, cause, *behaviours), Group()
        )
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
    """Replay these subjects, or else all. `policy` takes the place of the one that each entry was logged under."""
    report, named, rebuilder = Regression(), list(subjects), Rebuilder(store, registry, policy)
    for subject in named or store.subjects():
        # One view of where the subject stands, so that a database in use gives no false alarm.
        with store.reading() as transaction:
            row, snapshots = transaction.subject_row(subject), transaction.all_snapshots(subject)
        if row is None:
            if named:
                raise TurnchartError(f"database {store.location} has no history for the subject {subject!r}")
            continue
        report.subjects += 1
        stored = _restored(snapshots, registry, subject, report)
        end = subject, row.seq, from_micros(row.last_at)
        try:
            ledger, entries = rebuilder.begin(subject, row.seq)
            report.entries += row.seq - (ledger.rows[subject].seq if ledger.rows else 0)
            found = first_divergence(rebuilder, ledger, entries, exact=exact)
            # The log names only the state of the instance that was sent to, and that by its name at the time.
            for (machine, key), states in stored.items():
                snapshot, outline = ledger.snapshot(subject, machine, key), registry[machine]
                again = restore(outline, subject, key, snapshot.body).states if snapshot else outline.initial
                if again != states and not found:
                    was, now = (Behaviour(True, " ".join(each), (), ()) for each in (states, again))
                    found = Divergence(*end, machine, "at the end", "changed", None, None, was, now)
        except StoreError:
            raise
        except TurnchartError as error:
            found = Divergence(*end, "", "reading the history", "fails", None, str(error))
        if found:
            report.add(found)
        progress(report)
    return report


def _restored(snapshots: list[Snapshot], registry: Registry, subject: str, report: Regression) -> States:
    """Return the states of each snapshot that restores. The others go into the report."""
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
            report.unrestorable.setdefault(cause, []).append(subject)
    return states
