"""Finds the first place where a subject's log goes another way on today's code."""

from collections.abc import Iterable
from datetime import datetime
from itertools import groupby
from typing import Literal

import attrs

from turnchart.machines.core.effects import labels_of
from turnchart.machines.core.times import from_micros
from turnchart.machines.errors import StoreError, TurnchartError
from turnchart.runtime.engine.rebuilding import Rebuilder
from turnchart.runtime.engine.registry import Registry
from turnchart.store.memory import MemoryLedger
from turnchart.store.records import Entry

Kind = Literal["lost", "added", "changed", "fails"]


@attrs.frozen
class Behaviour:
    """What came of an event, as far as a comparison goes."""

    accepted: bool
    state: str
    effects: tuple[str, ...]
    transitions: tuple[str, ...]

    @classmethod
    def of(cls, entry: Entry) -> "Behaviour":
        labels = tuple(labels_of(entry.effects))
        return cls(entry.accepted, entry.state, labels, tuple(each for step in entry.path for each in step[3]))

    @property
    def messages(self) -> int:
        return sum(label.startswith("say") for label in self.effects)


@attrs.frozen
class Divergence:
    subject: str
    seq: int
    """The log entry at which it shows."""
    at: datetime
    machine: str
    event: str
    kind: Kind
    """lost: it happened and now would not. added: the reverse."""
    rule: str | None
    reason: str | None
    was: Behaviour | None = None
    now: Behaviour | None = None

    @classmethod
    def of(cls, was: Entry, kind: Kind, rule: str | None, reason: str | None, now: Entry | None = None) -> "Divergence":
        place = was.subject, was.seq, from_micros(was.at), was.machine, was.event
        return cls(*place, kind, rule, reason, Behaviour.of(was), Behaviour.of(now) if now else None)


def first_divergence(
    rebuilder: Rebuilder, ledger: MemoryLedger, entries: Iterable[Entry], *, exact: bool
) -> Divergence | None:
    """Run the entries on the ledger until one diverges. With `exact`, every field of an effect counts."""
    for _, group in groupby(entries, key=lambda entry: entry.at):
        moment = list(group)
        for entry in moment:
            try:
                found = _fire_unlogged(rebuilder, ledger, moment) if entry is moment[0] else None
                found = found or _compare(rebuilder, ledger, entry, exact)
            except StoreError:
                raise
            except TurnchartError as error:
                found = Divergence.of(entry, "fails", None, str(error))
            if found:
                return found
    return None


def _fire_unlogged(rebuilder: Rebuilder, ledger: MemoryLedger, moment: list[Entry]) -> Divergence | None:
    """Fire the timers that the runtime would have fired by this moment and the log lacks, until one is accepted.

    Each fires on time, since the log cannot say how late the runtime would have been.
    """
    first, engine = moment[0], rebuilder.engine(moment[0])
    known = {(each.machine, each.key, each.event, due) for each in moment if each.due for due in (each.due, each.at)}
    request = next((rebuilder.request(each) for each in moment if each.due is None), None)
    while ledger.due_snapshots(first.subject, first.at) and not (request and request.before_timers):
        trial = engine.tick(ledger.copy(), first.subject, from_micros(first.at), request)
        for error in trial.failures.values():
            raise error
        firings = (each.entry for each in trial.outcomes)
        timer = next((each for each in firings if (each.machine, each.key, each.event, each.due) not in known), None)
        if timer is None or timer.due is None:
            break
        known.add((timer.machine, timer.key, timer.event, timer.due))
        if (
            fired := rebuilder.run(ledger, attrs.evolve(timer, at=timer.due, flags="", settings=first.settings))
        ) and fired.accepted:
            rule = engine.registry[timer.machine].info(timer.event).rule
            found = Divergence.of(fired, "added", rule, "it falls due then", fired)
            return attrs.evolve(found, seq=first.seq, was=None)
    return None


def _compare(rebuilder: Rebuilder, ledger: MemoryLedger, entry: Entry, exact: bool) -> Divergence | None:
    """Run an entry, and compare what comes of it with what was logged."""
    again, outline = rebuilder.run(ledger, entry), rebuilder.registry[entry.machine]
    if again is None:
        kind = outline.events.get(entry.event)
        view = rebuilder.engine(entry).session(ledger, entry.subject, from_micros(entry.at))
        refusal = view.refusal(entry.machine, kind(), entry.key) if kind else None
        rule = refusal.rule if refusal else outline.info(entry.event).rule if kind else None
        reason = refusal.reason if refusal else "it is not due then"
        return Divergence.of(entry, "lost", rule, reason) if entry.accepted else None
    if entry.accepted != again.accepted:
        refused = again if entry.accepted else entry
        return Divergence.of(entry, "lost" if entry.accepted else "added", refused.rule, refused.reason, again)
    # The log keeps a renamed state's old name.
    same_state = entry.state == again.state or entry.state not in outline.nodes
    if same_state and (
        entry.effects == again.effects if exact else Behaviour.of(entry).effects == Behaviour.of(again).effects
    ):
        return None
    return Divergence.of(entry, "changed", _rule_of(rebuilder.registry, entry, again), None, again)


def _rule_of(registry: Registry, entry: Entry, again: Entry) -> str | None:
    """Find the rule of a guard on a transition that only one of the two took, or else the event's."""
    was, now = ([(step[0], edge) for step in each.path for edge in step[3]] for each in (entry, again))
    differing = [each for each in (*was, *now) if (each in was) != (each in now) and each[0] in registry]
    edges = (edge for machine, id in differing for edge in registry[machine].edges if edge.id == id)
    rules = (each.guard.rule for edge in edges for each in edge.conditions)
    return next(filter(None, rules), None) or registry[entry.machine].info(entry.event).rule
