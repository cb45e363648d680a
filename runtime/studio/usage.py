"""How the charts are really used, counted from a database's log. It holds nothing that a user wrote."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import attrs

from turnchart.machines.core.effects import Say
from turnchart.machines.core.instance import restore
from turnchart.machines.core.outline import Outline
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
    exits: defaultdict[str, Counter[str]] = attrs.Factory(lambda: defaultdict(Counter))
    """For each state of a conversation, the events that ended a visit to it."""
    dropouts: Counter[str] = attrs.Factory(Counter)
    """The visits to each state of a conversation that a timer ended: the user said no more."""
    unheard: Counter[str] = attrs.Factory(Counter)
    """Those that a timer ended after a message that never went out. They are in neither count above."""
    refusals: Counter[tuple[str, str, str]] = attrs.Factory(Counter)
    """By rule, event and reason. The rule or the reason may be empty."""


def usage_of(store: Store, registry: Registry) -> dict[str, Any]:
    """Read the whole log, a page at a time. Entries of charts that are not loaded are passed over."""
    charts = {outline.name: ChartUsage() for outline in registry}
    totals, times = Counter(subjects=0, events=0, pruned=0), list[int]()
    declared = cache(partial(_declared_reasons, store, registry))
    for subject in store.subjects():
        with store.reading() as transaction:
            rows = transaction.queued(subject=subject, statuses=UNSENT, limit=10**9)
        unsent = {(row.seq, row.machine, row.key) for row in rows if row.effect["type"] == Say.type}
        origin = store.origin(subject)
        began = {(each.machine, each.key): each.body for each in origin.snapshots} if origin else {}
        walks: dict[tuple[str, str], _Walk] = {}
        totals.update(subjects=1, pruned=origin is not None)
        for entry in store.log(subject):
            totals["events"], times = totals["events"] + 1, [min([entry.at, *times]), max([entry.at, *times])]
            if not entry.accepted and entry.machine in charts:
                reason = entry.reason if _is_fixed(entry) or entry.reason in declared(entry.settings) else ""
                charts[entry.machine].refusals[entry.rule or "", entry.event, reason or ""] += 1
            for machine, key, event, taken in (each for each in entry.path if each[0] in charts):
                if (machine, key) not in walks:
                    walks[machine, key] = _Walk(registry[machine], charts[machine], began.get((machine, key)))
                walks[machine, key].take(
                    taken, registry[machine].event_name(event), (entry.seq, machine, key) not in unsent
                )
        for machine in {machine for machine, _ in walks}:
            charts[machine].subjects += 1
    period = dict(zip(("since", "until"), (from_micros(at).isoformat() for at in times), strict=False))
    return {**totals, **period, "charts": {name: _plain(each) for name, each in charts.items()}}


def _plain(usage: ChartUsage) -> dict[str, Any]:
    names = ("rule", "event", "reason", "count")
    refusals = [dict(zip(names, (*key, count), strict=True)) for key, count in usage.refusals.most_common()]
    return attrs.asdict(usage, recurse=False) | {"refusals": refusals}


class _Walk:
    """Follows one instance, since a transition out of a compound state does not say which of its leaves it left."""

    def __init__(self, outline: Outline, usage: ChartUsage, snapshot: str | None) -> None:
        """`snapshot` is where a pruned log begins."""
        self.outline, self.usage, self.edges = outline, usage, {edge.id: edge for edge in outline.edges}
        self.last_child: dict[str | None, str] = {}
        self.heard = True
        """Whether the user was sent what led to the state that it is in."""
        with suppress(SnapshotError):
            self._enter(restore(outline, "", "", snapshot).states if snapshot else ())

    def take(self, ids: Iterable[str], event: str, was_sent: bool) -> None:
        """Count the transitions that one event took. `was_sent` is whether all that they said went out."""
        outline, usage = self.outline, self.usage
        usage.events += 1
        usage.retired += sum(id not in self.edges for id in ids)
        for edge in (self.edges[id] for id in ids if id in self.edges):
            usage.edges[edge.id] += 1
            left = self._leaves(edge.source, resumed=True) if edge.targets and event in edge.events else ()
            for leaf in (leaf for leaf in left if {*outline.chart.conversation} & {*outline.lineage(leaf)}):
                if timed := outline.info(event).source == "timer":
                    (usage.dropouts if self.heard else usage.unheard)[leaf] += 1
                if self.heard or not timed:
                    usage.exits[leaf][event] += 1
            self._enter([leaf for target in edge.targets for leaf in self._leaves(target, resumed=False)])
            self.heard |= bool(edge.targets)
        self.heard &= was_sent

    def _enter(self, states: Iterable[str]) -> None:
        nodes = self.outline.nodes
        self.last_child |= {nodes[each].parent: each for state in states for each in self.outline.lineage(state)}

    def _leaves(self, state: str, *, resumed: bool) -> list[str]:
        """Return the leaves below a state: those that it was last in if `resumed`, or else those that it starts in."""
        node = self.outline.nodes[state]
        if "history" in node.kind and node.parent:
            inside, resumed = self._children(node.parent, resumed=True), node.kind == "deep_history"
        else:
            inside = self._children(state, resumed=resumed)
        return [leaf for child in inside for leaf in self._leaves(child, resumed=resumed)] or [state]

    def _children(self, state: str, *, resumed: bool) -> list[str]:
        nodes = self.outline.nodes
        if resumed and state in self.last_child and nodes[state].kind != "parallel":
            return [self.last_child[state]]
        return [child for child in nodes[state].children if nodes[child].initial]


def _is_fixed(entry: Entry) -> bool:
    """Whether the reason for a refusal is in the engine's own words."""
    skipped = ("skipped: ",) if entry.source == "timer" else ()
    return (entry.reason or "").startswith((*skipped, f"{entry.event} does not apply while {entry.machine} is "))


def _declared_reasons(store: Store, registry: Registry, settings: str) -> set[str]:
    """Return the reasons that the charts declare. A guard may word any other from what the user said."""
    with store.reading() as transaction:
        policy = registry.recall_policy((transaction.settings(settings) or {}).get("policy", {}))
    conditions = (each for outline in registry for edge in outline.edges for each in edge.conditions)
    fixed = (each.reason for outline in registry for each in outline.chart.refusals.values())
    return {*(policy.fill(each.otherwise) for each in conditions), *fixed}
