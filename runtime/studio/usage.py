"""How the charts are really used, counted from a database's log. It holds nothing that a user wrote."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.effects import Say
from turnchart.machines.core.instance import restore
from turnchart.machines.core.outline import Edge, Outline
from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import SnapshotError
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.studio.frames import UNSENT
from turnchart.store.base import Store
from turnchart.store.records import Entry


@attrs.define
class ChartUsage:
    subjects: int = 0
    events: int = 0
    edges: Counter[str] = attrs.Factory(Counter)
    """How often each transition was taken, by id."""
    retired: int = 0
    """How often a transition was taken that the chart no longer has."""
    visits: Counter[str] = attrs.Factory(Counter)
    """How often each leaf state was entered by a transition."""
    exits: defaultdict[str, Counter[str]] = attrs.Factory(lambda: defaultdict(Counter))
    """For each state of a conversation, the events that ended a visit to it."""
    dropouts: Counter[str] = attrs.Factory(Counter)
    """The visits to each state of a conversation that a timer ended: the user said no more."""
    unheard: Counter[str] = attrs.Factory(Counter)
    """Those that a timer ended after a message that never went out. They are in neither count above."""
    refusals: Counter[tuple[str, str, str]] = attrs.Factory(Counter)
    """By rule, event and reason. The rule or the reason may be empty."""

    def to_dict(self) -> dict[str, Any]:
        refusals = [
            {"rule": rule, "event": event, "reason": reason, "count": count}
            for (rule, event, reason), count in self.refusals.most_common()
        ]
        return attrs.asdict(self, recurse=False) | {"refusals": refusals}


@attrs.define
class Usage:
    charts: dict[str, ChartUsage]
    subjects: int = 0
    events: int = 0
    pruned: int = 0
    """The subjects whose log lacks its beginning."""
    first_at: int | None = None
    last_at: int | None = None

    def to_dict(self) -> dict[str, Any]:
        since, until = (None if at is None else from_micros(at).isoformat() for at in (self.first_at, self.last_at))
        charts = {name: each.to_dict() for name, each in self.charts.items()}
        counts = {"subjects": self.subjects, "events": self.events, "pruned": self.pruned}
        return counts | {"since": since, "until": until, "charts": charts}


def usage_of(store: Store, registry: Registry) -> Usage:
    """Read the whole log, a page at a time. Entries of charts that are not loaded are passed over."""
    usage = Usage({outline.name: ChartUsage() for outline in registry})
    edges = {outline.name: {edge.id: edge for edge in outline.edges} for outline in registry}
    reasons = _Reasons(store, registry)
    for subject in store.subjects():
        walks: dict[tuple[str, str], _Walk] = {}
        with store.reading() as transaction:
            rows = transaction.queued(subject=subject, statuses=UNSENT, limit=10**9)
        unsent = {(row.seq, row.machine, row.key) for row in rows if row.effect["type"] == Say.type}
        origin = store.origin(subject)
        began = {(each.machine, each.key): each.body for each in origin.snapshots} if origin else {}
        usage.pruned += origin is not None
        for entry in store.log(subject):
            usage.events += 1
            usage.first_at = entry.at if usage.first_at is None else min(usage.first_at, entry.at)
            usage.last_at = max(usage.last_at or 0, entry.at)
            if not entry.accepted and entry.machine in registry:
                usage.charts[entry.machine].refusals[entry.rule or "", entry.event, reasons.of(entry)] += 1
            for machine, key, event, taken in entry.path:
                if machine in registry:
                    chart = usage.charts[machine]
                    chart.events += 1
                    if (machine, key) not in walks:
                        walks[machine, key] = _Walk(registry[machine], chart)
                        walks[machine, key].resume(subject, key, began.get((machine, key)))
                    walk = walks[machine, key]
                    for id in taken:
                        walk.take(edges[machine].get(id), registry.event_name(machine, event))
                    if (entry.seq, machine, key) in unsent:
                        walk.heard = False
        usage.subjects += 1
        for machine in {machine for machine, _ in walks}:
            usage.charts[machine].subjects += 1
    return usage


class _Walk:
    """Follows one instance, since a transition out of a compound state does not say which of its leaves it left."""

    def __init__(self, outline: Outline, usage: ChartUsage) -> None:
        self.outline, self.usage = outline, usage
        self.last_child: dict[str, str] = {}
        self.heard = True
        """Whether the user was sent what led to the state that it is in."""

    def resume(self, subject: str, key: str, snapshot: str | None) -> None:
        """Begin where a pruned log does."""
        with suppress(SnapshotError):
            for state in restore(self.outline, subject, key, snapshot).states if snapshot else ():
                self._enter(state)

    def take(self, edge: Edge | None, event: str) -> None:
        outline, usage = self.outline, self.usage
        if edge is None:
            usage.retired += 1
            return
        usage.edges[edge.id] += 1
        for leaf in self._leaves(edge.source, resumed=True) if edge.targets and event in edge.events else ():
            if any(state in outline.chart.conversation for state in outline.lineage(leaf)):
                timed = outline.info(event).source == "timer"
                if timed and not self.heard:
                    usage.unheard[leaf] += 1
                    continue
                usage.exits[leaf][event] += 1
                if timed:
                    usage.dropouts[leaf] += 1
        for leaf in [leaf for target in edge.targets for leaf in self._leaves(target, resumed=False)]:
            usage.visits[leaf] += 1
            self.heard = True
            self._enter(leaf)

    def _enter(self, leaf: str) -> None:
        for state in self.outline.lineage(leaf):
            if parent := self.outline.nodes[state].parent:
                self.last_child[parent] = state

    def _leaves(self, state: str, *, resumed: bool) -> Iterator[str]:
        """The leaves below a state: those it was last in, or else those it starts in."""
        nodes = self.outline.nodes
        node = nodes[state]
        if "history" in node.kind and node.parent:
            yield from self._leaves(self._child(node.parent, True), resumed=node.kind == "deep_history")
        elif node.kind == "parallel":
            for region in node.children:
                if "history" not in nodes[region].kind:
                    yield from self._leaves(region, resumed=resumed)
        elif node.children:
            yield from self._leaves(self._child(state, resumed), resumed=resumed)
        else:
            yield state

    def _child(self, state: str, resumed: bool) -> str:
        nodes = self.outline.nodes
        initial = next((child for child in nodes[state].children if nodes[child].initial), nodes[state].children[0])
        return self.last_child.get(state, initial) if resumed else initial


class _Reasons:
    """A guard may word a refusal from what the user said, so only reasons that the charts declare are let through."""

    def __init__(self, store: Store, registry: Registry) -> None:
        self.store, self.registry = store, registry
        self.declared: dict[str, set[str]] = {}

    def of(self, entry: Entry) -> str:
        if entry.settings not in self.declared:
            with self.store.reading() as transaction:
                stored = transaction.settings(entry.settings)
            self.declared[entry.settings] = self._under(self.registry.recall_policy(stored["policy"] if stored else {}))
        reason = entry.reason or ""
        from_the_engine = (entry.source == "timer" and reason.startswith("skipped: ")) or reason.startswith(
            f"{entry.event} does not apply while {entry.machine} is "
        )
        return reason if from_the_engine or reason in self.declared[entry.settings] else ""

    def _under(self, policy: BasePolicy) -> set[str]:
        conditions = (each for outline in self.registry for edge in outline.edges for each in edge.conditions)
        fixed = (each.reason for outline in self.registry for each in outline.chart.refusals.values())
        return {*(policy.fill(each.otherwise) for each in conditions), *fixed}
