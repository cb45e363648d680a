"""Deleting old history, and the user's old words in the charts' data."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from functools import partial

import attrs

from turnchart.machines.core.instance import restore
from turnchart.machines.core.retention import drop_old_words
from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import StoreError, TurnchartError
from turnchart.runtime.engine.rebuilding import Diverged, Rebuilder, current
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.runtime import Runtime
from turnchart.store.records import Checkpoint
from turnchart.store.upkeep import Upkeep


@attrs.define
class Pruned:
    entries: int = 0
    subjects: int = 0
    deferred: dict[str, str] = attrs.Factory(dict)
    """The subjects of whom something old had to be left, each with the cause."""


def prune(runtime: Runtime, before: datetime, *, dry_run: bool = False) -> Pruned:
    """Delete the log entries, messages and words from before a moment, and rewrite the database without them."""
    before = check_moment(before, "before")
    rebuilder, pruned = Rebuilder(runtime.store, runtime.registry), Pruned()
    for subject in runtime.store.subjects():
        try:
            _prune_subject(rebuilder, subject, before, dry_run, pruned)
        except StoreError:
            raise
        except TurnchartError as error:
            # A snapshot that cannot be restored keeps the log that it could be rebuilt from.
            pruned.deferred[subject] = str(error)
    if not dry_run:
        runtime.store.purge()
    return pruned


def _prune_subject(rebuilder: Rebuilder, subject: str, before: datetime, dry_run: bool, pruned: Pruned) -> None:
    store, cleaned = rebuilder.store, partial(_cleaned, rebuilder.registry, subject, before)
    with store.reading() as transaction:
        stored, checkpoints = current(transaction, subject), Upkeep(transaction).checkpoints(subject)
        old, last, count = Upkeep(transaction).prunable(subject, to_micros(before))
    if stored is None:
        return
    if last < old:
        pruned.deferred[subject] = "an old delivery is not settled: see `turnchart outbox list`"
    changed = {(machine, key) for each in store.log(subject, old) for machine, key, _, taken in each.path if taken}
    present, start = cleaned(stored, changed), store.replay_start(subject)
    has_work = count or present != stored or any(each != cleaned(each) for each in checkpoints)
    if has_work and not dry_run:
        origin = _origin(rebuilder, subject, before, present, max(last, start.seq if start else 0))
        with store.writing() as transaction:
            if (latest := current(transaction, subject)) is None:
                return
            if latest != stored:
                # Any instance may have been changed meanwhile.
                changed |= {(each.machine, each.key) for each in {*latest.snapshots} - {*stored.snapshots}}
                origin = present = cleaned(latest, changed)
            Upkeep(transaction).cut(subject, last, origin, {*present.snapshots} - {*latest.snapshots})
        store.give_way()
    pruned.entries += count
    pruned.subjects += count > 0


def _origin(rebuilder: Rebuilder, subject: str, before: datetime, present: Checkpoint, seq: int) -> Checkpoint:
    """Return the state after entry `seq` without its old words, if the log leads from there to the present."""
    with suppress(Diverged):
        if 0 < seq < present.seq:
            origin = _cleaned(rebuilder.registry, subject, before, rebuilder.state_after(subject, seq))
            rebuilder.rebuild(subject, present, origin)
            return origin
    return present


def _cleaned(
    registry: Registry, subject: str, before: datetime, state: Checkpoint, changed: Collection[tuple[str, str]] = ()
) -> Checkpoint:
    """Drop the old words. `changed` are the instances that have changed since `before`."""
    snapshots = []
    for each in state.snapshots:
        instance = restore(registry[each.machine], subject, each.key, each.body)
        whole, finished = instance.dump(), instance.outline.finished
        # An open case still needs the answers that it has been given.
        in_use = (each.machine, each.key) in changed or (finished and each.state not in finished)
        instance.data = drop_old_words(instance.data, before, changed_at=before if in_use else None)
        body = instance.dump()
        snapshots.append(each if body == whole else attrs.evolve(each, state=instance.state, body=body))
    return attrs.evolve(state, snapshots=tuple(snapshots))
