"""Deleting old history, so that what remains still replays."""

from datetime import datetime

import attrs

from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import StoreError, TurnchartError
from turnchart.runtime.operations.rebuilding import Rebuilder, current
from turnchart.runtime.runtime import Runtime
from turnchart.store.records import Checkpoint
from turnchart.store.upkeep import Upkeep

_BATCH = 100


@attrs.define
class Pruned:
    entries: int = 0
    subjects: int = 0
    deferred: dict[str, str] = attrs.Factory(dict)
    """Subjects whose log no longer replays, with the cause. Each now has a checkpoint that a later prune can cut at."""


@attrs.frozen
class _Plan:
    subject: str
    seen: Checkpoint
    last: int
    """The last entry to delete."""
    entries: int
    checkpoints: list[Checkpoint]
    """The ones to add."""


def prune(runtime: Runtime, before: datetime, *, dry_run: bool = False) -> Pruned:
    """Delete the log entries from before a moment, with their finished outbox rows. No snapshot or timer changes."""
    limit = to_micros(check_moment(before, "before"))
    rebuilder, pruned, plans = Rebuilder(runtime.store, runtime.registry), Pruned(), []
    for subject in runtime.store.subjects():
        if plan := _plan(rebuilder, subject, limit, pruned):
            plans.append(plan)
        if len(plans) == _BATCH:
            _carry_out(runtime, plans, pruned, dry_run)
            plans = []
    _carry_out(runtime, plans, pruned, dry_run)
    if not dry_run:
        runtime.store.drop_unused_shapes()
    return pruned


def _plan(rebuilder: Rebuilder, subject: str, before: int, pruned: Pruned) -> _Plan | None:
    with rebuilder.store.reading() as transaction:
        last = Upkeep(transaction).prunable(subject, before)
        stored = current(transaction, subject) if last else None
        if stored is None:
            return None
        try:
            checkpoints, upgrade = Upkeep(transaction).checkpoints(subject), transaction.upgrade_checkpoint(subject)
            start = transaction.entries(subject, after=0, limit=1)[0].seq - 1
            # A damaged snapshot must keep the log that it could be rebuilt from.
            Checkpoint.from_dict(stored.to_dict())
        except (TurnchartError, ValueError):
            pruned.deferred[subject] = "its stored state is damaged: run `turnchart doctor`"
            return None
    added: list[Checkpoint | None] = []
    try:
        if not (upgrade and last <= upgrade.seq):
            added = [stored if last == stored.seq else rebuilder.rebuild(subject, stored, keep=last)]
    except StoreError:
        raise
    except TurnchartError as error:
        # After a chart has changed, only a state that was really stored is a true place to start from.
        last = max((each.seq for each in checkpoints if start < each.seq <= last), default=start)
        pruned.deferred[subject], added = str(error), [stored]
    return _Plan(subject, stored, last, last - start, [each for each in added if each])


def _carry_out(runtime: Runtime, plans: list[_Plan], pruned: Pruned, dry_run: bool) -> None:
    if plans and not dry_run:
        with runtime.store.writing() as transaction:
            upkeep = Upkeep(transaction)
            transaction.lock([plan.subject for plan in plans])
            # A subject that was forgotten meanwhile must not come back as a checkpoint.
            plans = [
                plan
                for plan in plans
                if [each.at for each in transaction.entries(plan.subject, after=plan.seen.seq - 1, limit=1)]
                == [plan.seen.at]
            ]
            for plan in plans:
                for checkpoint in plan.checkpoints:
                    upkeep.add_checkpoint(plan.subject, checkpoint)
                upkeep.cut(plan.subject, plan.last)
        runtime.store.give_way()
    pruned.entries += sum(plan.entries for plan in plans)
    pruned.subjects += sum(plan.entries > 0 for plan in plans)
