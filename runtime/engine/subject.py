"""One subject's instances and profile, loaded as they are needed. It is the `World` that charts see."""

import logging
import traceback
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from operator import attrgetter
from typing import Any, TypeVar

from turnchart.machines.core import answering, interpreter
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.codec import from_json, from_plain
from turnchart.machines.core.instance import Instance, restore
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.queries import Query
from turnchart.machines.core.questions import Moment, UserMessage
from turnchart.machines.core.times import from_micros, to_micros, zone_named
from turnchart.machines.errors import ChartError, SnapshotError
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.store.base import Ledger
from turnchart.store.records import Snapshot

T = TypeVar("T")

log = logging.getLogger("turnchart")


class Subject:
    def __init__(self, ledger: Ledger, name: str, registry: Registry, settings: Settings, at: datetime) -> None:
        self.ledger, self.name, self.registry, self.settings = ledger, name, registry, settings
        self.policy = settings.policy
        self.row = row = ledger.subject_row(name)
        try:
            stored = from_json(row.profile) if row else {}
            self.other_packs_fields = {name: stored.pop(name) for name in stored.keys() - registry.profile_fields}
            """The profile's fields that belong to packs which are not loaded. They are kept as they are."""
            self.profile: Any = from_plain(stored, registry.profile_type)
        except (ValueError, TypeError, AttributeError, ExceptionGroup):
            raise SnapshotError(f"cannot restore the profile of subject {name!r}: it is damaged") from None
        self.now, self.micros = at, to_micros(at)
        if row and row.last_at > self.micros:  # A subject's time never runs backwards.
            self.now, self.micros = from_micros(row.last_at), row.last_at
        self.proactive = False
        self.next_seq = row.seq + 1 if row else 1
        self.about: UserMessage | None = None
        """The message that events are about, where that is not one written just now."""
        self.loaded: dict[tuple[str, str], Instance | None] = {}
        """None for an instance that is known not to exist."""
        few = [] if row is None else None if self.profile.rosters else ledger.few_snapshots(name)
        self._few = None if few is None else {(each.machine, each.key): each for each in few}
        """Every snapshot of a subject that has only a few, so that one query serves a send."""

    @property
    def zone(self) -> tzinfo:
        return zone_named(self.profile.timezone or self.settings.timezone)

    @property
    def locale(self) -> str:
        return str(self.profile.locale or self.policy.locale)

    @property
    def moment(self) -> Moment:
        return Moment(self.now, self.next_seq)

    @property
    def written(self) -> Moment:
        return self.about.written if self.about else self.moment

    @property
    def message(self) -> UserMessage:
        return self.about or UserMessage(self.moment)

    def stored(self, machine: str, key: str = "") -> Instance | None:
        """Return the instance, if it has ever taken an event. Raises `SnapshotError`."""
        if (machine, key) not in self.loaded:
            few = self._few
            snapshot = self.ledger.snapshot(self.name, machine, key) if few is None else few.get((machine, key))
            self.loaded[machine, key] = self.instance_from(snapshot) if snapshot else None
        return self.loaded[machine, key]

    def instance_from(self, snapshot: Snapshot) -> Instance:
        """Return the instance that a snapshot is of, restoring it unless it is loaded. Raises `SnapshotError`."""
        machine, key = snapshot.machine, snapshot.key
        instance = self.loaded.get((machine, key)) or restore(self.registry[machine], self.name, key, snapshot.body)
        self.loaded[machine, key] = instance
        return instance

    def instance(self, machine: str, key: str = "") -> Instance:
        """Return the instance, or one as it would begin. Raises `SnapshotError`."""
        return self.stored(machine, key) or _blank(self.registry[machine], key)

    def peer(self, machine: str, key: str = "") -> Instance:
        """Like `instance`, but one that cannot be restored reads as new, so that it harms no other."""
        try:
            return self.instance(machine, key)
        except SnapshotError as error:
            log_unrestorable(error)
            return _blank(self.registry[machine], key)

    def peers(self, machine: str, states: Sequence[str]) -> list[Instance]:
        """Return the existing instances of a chart that are in any of these states, by key."""
        if machine in self.registry.left_out:
            return []
        outline = self.registry[machine]
        may_be_stored = self._few is None or (machine, "") in self._few
        if outline.chart.keyed or (may_be_stored and (machine, "") not in self.loaded):
            self._load(outline, outline.stored_states(tuple(states)))
        own = [each for each in self.loaded.values() if each and each.outline is outline]
        return own and sorted((each for each in own if not set(each.states).isdisjoint(states)), key=attrgetter("key"))

    def latest(self, machine: str) -> Iterator[Instance]:
        """Yield a keyed chart's instances, the latest first if there are many, without those long finished."""
        if (roster := self.profile.rosters.get(machine)) is None:
            return iter(self.peers(machine, list(self.registry[machine].nodes)))
        return (self.peer(machine, key) for key in reversed(roster))

    def ask(self, query: Query[T], key: str = "") -> T:
        method = (
            getattr(self.registry[query.machine].chart, query.name, None) if query.machine in self.registry else None
        )
        try:
            return interpreter.consult(self.peer(query.machine, key), self, method) if method else query.default
        except ChartError as error:
            log.error("%s cannot answer a query: %s", query.machine, gist(error))
            return query.default

    def ask_each(self, query: Query[T]) -> dict[str, T]:
        """Return the answer of each existing instance, by key."""
        if query.machine not in self.registry:
            return {}
        asked = self.peers(query.machine, query.states or list(self.registry[query.machine].nodes))
        return {each.key: self.ask(query, each.key) for each in asked}

    def overdue_snapshots(self) -> tuple[list[Snapshot], int | None]:
        """Return the stored snapshots that have a timer due by now, and when the first of the others falls due."""
        now = self.micros
        if self._few is None:
            return self.ledger.due_snapshots(self.name, now), self.ledger.next_due(self.name, now)
        timed = [(each.due, each) for each in self._few.values() if each.due is not None]
        return [each for due, each in timed if due <= now], min((due for due, _ in timed if due > now), default=None)

    def talking(self) -> list[Instance]:
        """Return every instance that holds the floor."""
        return [each for machine, states in self.registry.conversations for each in self.peers(machine, states)]

    def refusal(self, machine: str, event: Any, key: str = "") -> Refusal | None:
        """Return why an event, or any event of a class, would be refused now."""
        if machine in self.registry.left_out:
            return Refusal(None, f"the chart {machine} has been left out")
        try:
            return answering.probe(self.instance(machine, key), event, self)
        except SnapshotError as error:
            return Refusal(None, str(error))
        except ChartError as error:
            log.error("a guard of %s failed: %s", machine, gist(error))
            return Refusal(None, f"a guard of {machine} failed: {gist(error)}")

    def _load(self, outline: Outline, leaves: Sequence[str]) -> None:
        """Load those of a chart's instances that may be in these states, and can be restored."""
        machine, snapshots = outline.name, []
        # A snapshot of an older version may be stored under a state's former name.
        known = list(outline.nodes) if outline.chart.migrations else ()
        roster = self.profile.rosters.get(machine) if outline.finished else None
        if roster is not None and outline.finished.isdisjoint(leaves):
            for key, state in roster.items():
                if state in leaves or state not in outline.nodes:
                    self.peer(machine, key)
        elif self._few is None:
            snapshots = self.ledger.snapshots(self.name, machine, leaves, known)
        else:
            snapshots = [each for each in self._few.values() if each.machine == machine and each.is_in(leaves, known)]
        for snapshot in snapshots:
            try:
                self.instance_from(snapshot)
            except SnapshotError as error:
                log_unrestorable(error)


def log_unrestorable(error: SnapshotError) -> None:
    """Log that an instance cannot be restored. The cause may quote stored data, so it is left out."""
    log.warning("%s, so it is passed over; `turnchart doctor` says why", str(error).partition(": ")[0])


def gist(error: BaseException) -> str:
    """Describe an error for the log. Its own words may quote the user, so only its kind and its place are given."""
    cause = error.__cause__ or error
    if isinstance(error, SnapshotError):
        return "a snapshot cannot be restored"
    frames = traceback.extract_tb(cause.__traceback__)
    return type(cause).__name__ + (f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else "")


def _blank(outline: Outline, key: str) -> Instance:
    return Instance(outline, key, outline.initial, outline.data_type())
