"""Events and timer firings for one subject, gathered in memory until they are written together."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.core import answering, interpreter
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.codec import to_json, to_plain
from turnchart.machines.core.effects import Channel, Effect, Handoff, Say
from turnchart.machines.core.events import Configured, EventInfo, UserWrote, info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.questions import Moment, UnclearYes, Unread, UserMessage
from turnchart.machines.core.step import Step, Tell
from turnchart.machines.core.subject_chart import Configure, Rewind, SubjectChart
from turnchart.machines.core.times import to_micros
from turnchart.machines.errors import ChartError, InvalidEvent, SnapshotError
from turnchart.runtime.engine import recurring, roster
from turnchart.runtime.engine.flags import flags_of
from turnchart.runtime.engine.notices import notice_before
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.rewinding import rewind
from turnchart.runtime.engine.subject import Subject, pass_over
from turnchart.store.records import Changes, Entry, Queued, Snapshot, SubjectRow

MAX_TELLS = 100


@attrs.frozen(slots=False)
class Outcome:
    """A result, with its log entry and every chart's part in it."""

    result: Result
    entry: Entry
    steps: list[Step]


class Session(Subject):
    """Nothing reaches the ledger before `save`, so a session that raised is simply let go."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.at = self.now
        """The real time. `now` differs from it while a deadline fires."""
        self.next_due = self.row.next_due if self.row else None
        self.outcomes: list[Outcome] = []
        self.changed: dict[tuple[str, str], Instance] = {}
        self.failed: dict[tuple[str, str], ChartError] = {}
        """The instances that raised when they were told something. Each is left as it was."""
        self._queued: list[Queued] = []
        self._stale: str | None = None

    def duplicate(self, request: Request) -> Result | None:
        """The first result, if the request's id has been used on its instance."""
        if request.id is None or self.row is None:
            return None
        first = self.ledger.entry_with_id(self.name, request.machine, request.key, request.id)
        if first is None:
            return None
        name = info_of(request.event).name
        first_name = self.registry.event_name(first.machine, first.event)
        if (first_name, first.data) != (name, to_plain(request.event)):
            other = "other data" if first_name == name else f"the event {first.event}"
            raise InvalidEvent(f"the id {request.id!r} was already used on {request.machine}, with {other}")
        return self._with_sentence(Result.of(first, duplicate=True))

    def handle(self, request: Request) -> Result:
        """Take an event from outside."""
        if isinstance(request.event, Rewind):
            self.changed |= {(each.machine, each.key): each for each in rewind(self, request.event)}
            self.at = self.now
        info = info_of(request.event)
        counts = info.source == "user" and not request.same_message
        if counts:
            self.profile.messages += 1
            self.profile.wrote_at = self.at
            self._drop_messages(user_wrote=True)
        self.about = self._message_of(request, info)
        zone = self.profile.timezone
        steps: list[Step] = []
        self.proactive = info.proactive or info.source == "timer"
        if info.source == "timer":
            step = self._timer_step(request.machine, request.key, request.event, self.at, False, steps)
        else:
            step = self._step(request.machine, request.key, request.event, steps)
        self._tell_all(steps)
        if counts:
            self._tell_listeners(UserWrote(), steps, type(request.event))
        before_unread = len(steps)
        if request.opens_turn:
            self._tell_listeners(Unread(), steps)
        unread = len(steps) > before_unread
        configured = isinstance(request.event, (Configure, Rewind)) or self.profile.timezone != zone
        if configured and step.instance.outline is self.registry.subject_chart:
            self._tell_listeners(Configured(), steps)
        if self.registry.recurring and configured:
            for each in recurring.set_afresh(self, self.at):
                self.loaded[each.machine, each.key] = self.changed[each.machine, each.key] = each
        # The log keeps when a message was written only where something may depend on it.
        matters = request.opens_turn or any(each.instance.outline.questions for each in steps)
        flags = flags_of(request, self.about if matters else None, self, turn=unread)
        self.about = None
        return self._record(step, steps, request, due=None, flags=flags)

    def fire(self, instance: Instance, timer: str, *, writing: bool = False) -> Result:
        """Fire a timer that is due. `writing` says that a user's message is arriving at this very moment."""
        due = instance.timers[timer]
        event = instance.outline.events[timer]()
        proactive = info_of(event).proactive
        self.now, self.proactive = self.at if proactive else due, True
        steps: list[Step] = []
        step = self._timer_step(instance.machine, instance.key, event, due, writing, steps)
        self._tell_all(steps)
        self.now = self.at
        return self._record(step, steps, None, due=to_micros(due), flags="writing" if writing and proactive else "")

    def snapshots(self) -> list[Snapshot]:
        return [_snapshot(instance) for instance in self.changed.values()]

    def save(self) -> None:
        if not self.outcomes and (self.row is None or self.next_due == self.row.next_due):
            return
        snapshots = self.snapshots()
        self._update_rosters()
        due = self.next_due
        for each in snapshots:
            if each.due is not None and (due is None or each.due < due):
                due = each.due
        last = self.outcomes[-1].entry if self.outcomes else None
        assert last or self.row
        seq, last_at = (last.seq, last.at) if last else (self.row.seq, self.row.last_at)  # type: ignore[union-attr]
        profile = to_json(to_plain(self.profile) | self.foreign)
        row = SubjectRow(self.name, seq, last_at, due, profile)
        entries, same = [each.entry for each in self.outcomes], bool(self.row and self.row.next_due == row.next_due)
        self.ledger.write(Changes(row, snapshots, entries, self._queued, self._stale, same))

    def hand_over(self) -> list[Outcome]:
        """Each step points back here. Letting go of them spares the garbage collector a cycle for every send."""
        outcomes, self.outcomes = self.outcomes, []
        return outcomes

    def _update_rosters(self) -> None:
        rosters = self.profile.rosters
        for (machine, _), instance in self.changed.items():
            if machine in rosters:
                roster.enter(rosters[machine], instance)
            elif self._few is None and instance.outline.finished:
                rosters[machine] = roster.first_roster(self.latest(machine))

    def _message_of(self, request: Request, info: EventInfo) -> UserMessage | None:
        """None for an event that is about no earlier moment than its own."""
        written = request.written or (request.at if info.source == "user" else None) or self.at
        if written >= self.at and not (request.message_seq or request.words):
            return None
        seq = request.message_seq if request.message_seq > 0 else self.next_seq + request.message_seq
        return UserMessage(Moment(min(written, self.at), seq), request.words, request.direct, request.burst)

    def _step(self, machine: str, key: str, event: Any, steps: list[Step]) -> Step:
        instance = self.stored(machine, key)
        birth = None if instance else interpreter.begin(self.registry[machine], key, self)
        step = answering.run(birth.instance if birth else instance, event, self)  # type: ignore[arg-type]
        if step.refusal is None and step.instance.outline is not self.registry.subject_chart:
            self.loaded[machine, key] = self.changed[machine, key] = step.instance
            if machine in self.registry.recurring:
                recurring.set_again(self, step.instance, self.at)
            if birth:
                step.effects[:0], step.tells[:0], step.transitions[:0] = birth.effects, birth.tells, birth.transitions
                step.yielded[:0] = birth.yielded
        steps.append(step)
        return step

    def _timer_step(self, machine: str, key: str, event: Any, due: datetime, writing: bool, steps: list[Step]) -> Step:
        """A timer's event uses up that timer if it is due, whether it fired or the host sent it."""
        instance, info = self.instance(machine, key), info_of(event)
        used_up = info.name in instance.timers and instance.timers[info.name] <= self.at
        if used_up:
            del instance.timers[info.name]
            self.changed[machine, key] = instance
        skipped = self._reason_to_skip(due, writing) if info.proactive else None
        if skipped is None:
            step = self._step(machine, key, event, steps)
        else:
            steps.append(step := Step(self, instance, event, refusal=skipped))
        if used_up and step.refusal is not None:
            interpreter.miss(step, step.refusal, due)
            if machine in self.registry.recurring:
                recurring.set_again(self, instance, self.at, due)
        return step

    def _reason_to_skip(self, due: datetime, writing: bool) -> Refusal | None:
        return next(filter(None, (each.skips(self, due, writing) for each in self.registry.conducts)), None)

    def _tell_listeners(self, event: Any, steps: list[Step], besides: type | None = None) -> None:
        """`besides` is an event that stands for this one in the chart whose `message_event` it is."""
        told = len(steps)
        for outline, states in self.registry.listeners(type(event)):
            if besides is None or besides is not outline.chart.message_event:
                for each in self.peers(outline.name, states):
                    self._tell(each.machine, each.key, event, steps)
        if len(steps) > told:
            self._tell_all(steps, told)

    def _tell_all(self, steps: list[Step], start: int = 0) -> None:
        waiting = [(step.instance, tell) for step in steps[start:] for tell in step.tells]
        for told, (sender, tell) in enumerate(waiting):
            if told >= MAX_TELLS:
                raise ChartError(f"one send led to over {MAX_TELLS} tells, the last from {sender.machine}: a loop?")
            for machine, key in list(self._addressees(sender, tell)):
                if step := self._tell(machine, key, tell.event, steps):
                    waiting += [(step.instance, each) for each in step.tells]

    def _tell(self, machine: str, key: str, event: Any, steps: list[Step]) -> Step | None:
        """Pass an event on to an instance. One that raises, or cannot be restored, misses it and harms no other."""
        address, profile = (machine, key), vars(self.profile).copy()
        unsaved = _snapshot(self.changed[address]) if address in self.changed else None
        try:
            return self._step(machine, key, event, steps)
        except SnapshotError as error:
            pass_over(error)
        except ChartError as error:
            self.failed[address] = error
            vars(self.profile).update(profile)
            del self.loaded[address]
            if unsaved:
                self.changed[address] = self.adopt(unsaved)
        return None

    def _addressees(self, sender: Instance, tell: Tell) -> Iterator[tuple[str, str]]:
        name = info_of(tell.event).name
        if tell.machine in self.registry.left_out:
            return
        if tell.machine is not None:
            if type(tell.event) not in (self.registry[tell.machine].events.get(name), UnclearYes):
                raise ChartError(f"{sender.machine} told {tell.machine} {name}, which that chart does not accept")
            yield tell.machine, self.registry.check_key(tell.machine, tell.key)
            return
        for outline in self.registry:
            if states := outline.states_with(name, moving=True):
                found = self.peers(outline.name, states)
                if not outline.chart.keyed and any(state in outline.initial for state in states):
                    found = [self.peer(outline.name)]
                for each in found:
                    if each is not sender and any(state in each.states for state in states):
                        yield each.machine, each.key

    def _record(self, step: Step, steps: list[Step], request: Request | None, *, due: int | None, flags: str) -> Result:
        info, instance = info_of(step.event), step.instance
        effects: list[tuple[Instance, Effect]] = [(each.instance, effect) for each in steps for effect in each.effects]
        if self.profile.notices and (notice := notice_before(self, request, (effect for _, effect in effects))):
            effects.insert(0, (self.instance(SubjectChart.machine), notice))
        remark = step.refusal or step.report
        entry = Entry(
            self.name,
            self.next_seq,
            self.micros,
            instance.machine,
            instance.key,
            info.name,
            info.source,
            to_plain(step.event),
            request.id if request else None,
            self.settings.id,
            due,
            flags,
            step.refusal is None,
            None if remark is None else remark.rule,
            None if remark is None else remark.reason,
            instance.state,
            [_plain(source, effect) for source, effect in effects],
            [[each.instance.machine, each.instance.key, info_of(each.event).name, each.transitions] for each in steps],
            None if request is None else self.next_seq if request.opens_turn else request.turn,
        )
        for position, (source, effect) in enumerate(effects):
            if channel := self._lane(effect, info, request):
                stable = hashlib.sha256(f"{entry.at}/{entry.seq}/{position}/{self.name}".encode()).hexdigest()[:20]
                place = (self.name, entry.seq, position, source.machine, source.key)
                self._queued.append(Queued(stable, *place, channel, entry.effects[position], entry.at, entry.at))
                self.profile.queued |= channel == "message"
        self._drop_messages(user_wrote=False)
        result = self._with_sentence(Result.of(entry, [effect for _, effect in effects], at=self.at))
        self.next_seq += 1
        self.outcomes.append(Outcome(result, entry, steps))
        return result

    def _with_sentence(self, result: Result) -> Result:
        if result.rule is None:
            return result
        return attrs.evolve(
            result, sentence=self.registry.rules.sentence(result.rule, self.locale, self.policy, result.machine)
        )

    def _lane(self, effect: Effect, cause: EventInfo, request: Request | None) -> Channel | None:
        """What no turn is open to hear must reach the host through the outbox."""
        if channel := effect.channel:
            return channel
        answer = (
            cause.source == "host"
            and cause.answers is not None
            and not (request and (request.in_reply or request.turn))
        )
        if isinstance(effect, Handoff) and (answer or self.proactive):
            return "handoff"
        return "reply" if answer and isinstance(effect, Say) else None

    def _drop_messages(self, *, user_wrote: bool) -> None:
        if not self.profile.queued:
            return
        if why := next(
            filter(None, (each.reason_to_cancel(self, user_wrote) for each in self.registry.conducts)), None
        ):
            self.profile.queued, self._stale = False, why
            self._queued = [
                attrs.evolve(each, status="dropped", note=why) if each.channel == "message" else each
                for each in self._queued
            ]


def _plain(source: Instance, effect: Effect) -> dict[str, Any]:
    """An effect that failed only on its way into the database would take a whole batch with it."""
    try:
        plain = effect.to_dict()
        (effect.text if type(effect) is Say and not effect.details else to_json(plain)).encode()
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        raise ChartError(f"an effect of {source.machine} cannot be stored as JSON: {error}") from error
    return plain


def _snapshot(instance: Instance) -> Snapshot:
    try:
        body = instance.dump()
    except (TypeError, ValueError, AttributeError) as error:
        raise ChartError(f"{instance.machine}'s data cannot be stored as JSON: {error}") from error
    due = instance.due
    return Snapshot(instance.machine, instance.key, instance.state, body, None if due is None else to_micros(due))
