"""One subject's log, run again on today's code, up to the first place where it goes another way."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import Literal

import attrs

from turnchart.machines.core.effects import labels_of
from turnchart.machines.core.times import from_micros, to_micros, zone_named
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.flags import sent_again
from turnchart.runtime.testing.traces.simulation import Simulation
from turnchart.store.records import Entry

Kind = Literal["lost", "added", "changed", "fails"]
Timer = tuple[str, str, str, int]
"""Its machine, key, name and due time."""


@attrs.frozen
class Course:
    """What came of an event, as far as a comparison goes."""

    accepted: bool
    state: str
    effects: tuple[str, ...]
    transitions: tuple[str, ...]

    @classmethod
    def of(cls, entry: Entry) -> "Course":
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
    was: Course | None
    now: Course | None


@attrs.define
class Rerun:
    simulation: Simulation
    subject: str
    engine_for: Callable[[Entry], Engine]
    exact: bool = False
    """Compare the effects' every field, wording included."""

    def first_divergence(self, entries: Iterable[Entry]) -> Divergence | None:
        for _, group in groupby(map(self._under_todays_name, entries), key=lambda entry: entry.at):
            moment = list(group)
            start = self.simulation.fork()
            try:
                found = self._run(moment)
                if found and found.kind == "added" and found.was is None:
                    # The log lacks this timer, so the runtime's lateness is no guide: see what it does on time.
                    self.simulation = start
                    found = next(self._fire_unlogged(moment), None) or self._run(moment)
            except TurnchartError as error:
                found = self._divergence(moment[0], "fails", None, str(error), None)
            if found:
                return found
        return None

    def _under_todays_name(self, entry: Entry) -> Entry:
        registry = self.simulation.engine.registry
        name = registry.event_name(entry.machine, entry.event) if entry.machine in registry else entry.event
        return entry if name == entry.event else attrs.evolve(entry, event=name)

    def _run(self, moment: list[Entry]) -> Divergence | None:
        """The entries of one moment, with each timer fired when the log says that it was."""
        simulation = self.simulation
        simulation.now = from_micros(moment[0].at)
        for entry in moment:
            simulation.engine = self.engine_for(entry)
            try:
                found = self._send(entry) if entry.due is None else self._fire(entry)
            except TurnchartError as error:
                found = self._divergence(entry, "fails", None, str(error), None)
            if found:
                return found
        if moment[-1].due is not None and (due := simulation.next_timer()) and due <= simulation.now:
            return self._unlogged(moment[-1])
        return None

    def _send(self, entry: Entry) -> Divergence | None:
        engine = self.simulation.engine
        event = engine.registry.event(entry.machine, entry.event, entry.data, zone=zone_named(engine.settings.timezone))
        outcomes = self.simulation.send(sent_again(entry, event)).outcomes
        return self._unlogged(entry) if len(outcomes) > 1 else self._compare(entry, outcomes[0].entry)

    def _fire(self, entry: Entry) -> Divergence | None:
        view = self.simulation.view(self.subject)
        instance = view.instance(entry.machine, entry.key)
        due = instance.timers.get(entry.event)
        if due is not None and due <= view.now:
            if to_micros(due) != entry.due and due < view.now:
                return self._unlogged(entry)
            writing = "writing" in entry.flags
            fired = self.simulation.fire(self.subject, entry.machine, entry.key, entry.event, writing=writing)
            assert fired is not None
            return self._compare(entry, fired.entry)
        if not entry.accepted:
            return None
        kind = instance.outline.events.get(entry.event)
        refusal = view.refusal(entry.machine, kind(), entry.key) if kind else None
        rule = refusal.rule if refusal else instance.outline.info(entry.event).rule if kind else None
        return self._divergence(entry, "lost", rule, refusal.reason if refusal else "it is not due then", None)

    def _fire_unlogged(self, moment: list[Entry]) -> Iterator[Divergence]:
        """Fire on time each timer that falls due by this moment and is not among its entries."""
        simulation = self.simulation
        simulation.engine = self.engine_for(moment[0])
        logged = {(each.machine, each.key, each.event, each.due) for each in moment}
        while unlogged := [each for each in self._timers() if each[3] <= moment[0].at and each not in logged]:
            machine, key, name, due = min(unlogged, key=lambda each: each[3])
            simulation.now = max(simulation.now, from_micros(due))
            fired = simulation.fire(self.subject, machine, key, name)
            assert fired is not None
            logged.add((machine, key, name, due))
            if fired.entry.accepted:
                rule = simulation.engine.registry[machine].info(name).rule
                place = self.subject, moment[0].seq, simulation.now, machine, name
                yield Divergence(*place, "added", rule, "it falls due then", None, Course.of(fired.entry))

    def _timers(self) -> Iterator[Timer]:
        view = self.simulation.view(self.subject)
        for snapshot in self.simulation.ledger.all_snapshots(self.subject):
            instance = view.adopt(snapshot)
            for name in instance.outline.events:
                if name in instance.timers:
                    yield snapshot.machine, snapshot.key, name, to_micros(instance.timers[name])

    def _compare(self, entry: Entry, again: Entry) -> Divergence | None:
        was, now = Course.of(entry), Course.of(again)
        outline = self.simulation.engine.registry[entry.machine]
        # The log keeps a renamed state's old name.
        same_state = was.state == now.state or was.state not in outline.nodes
        same_effects = entry.effects == again.effects if self.exact else was.effects == now.effects
        if was.accepted != now.accepted:
            remark = again if was.accepted else entry
            return self._divergence(entry, "lost" if was.accepted else "added", remark.rule, remark.reason, now)
        if same_state and same_effects:
            return None
        return self._divergence(entry, "changed", self._rule_of(entry, again), None, now)

    def _rule_of(self, entry: Entry, again: Entry) -> str | None:
        """The rule of a guard on a transition that only one of the two took, else of the event."""
        registry = self.simulation.engine.registry
        was, now = ([(step[0], edge) for step in each.path for edge in step[3]] for each in (entry, again))
        differing = [each for each in (*was, *now) if (each in was) != (each in now) and each[0] in registry]
        edges = (edge for machine, id in differing for edge in registry[machine].edges if edge.id == id)
        rules = (each.guard.rule for edge in edges for each in edge.conditions)
        return next(filter(None, rules), None) or registry[entry.machine].info(entry.event).rule

    def _unlogged(self, entry: Entry) -> Divergence:
        return attrs.evolve(self._divergence(entry, "added", None, "a timer is due that was not", None), was=None)

    def _divergence(
        self, entry: Entry, kind: Kind, rule: str | None, reason: str | None, now: Course | None
    ) -> Divergence:
        place = self.subject, entry.seq, from_micros(entry.at), entry.machine, entry.event
        return Divergence(*place, kind, rule, reason, Course.of(entry), now)
