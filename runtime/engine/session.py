"""Events and timer firings for one subject, gathered in memory until they are written together."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.core import answering, interpreter
from turnchart.machines.core.codec import to_json, to_plain
from turnchart.machines.core.effects import Channel, Effect, Handoff, Say
from turnchart.machines.core.events import Configured, EventInfo, UserWrote, info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.questions import Moment, UnclearYes, Unread, UserMessage
from turnchart.machines.core.step import Step, Tell
from turnchart.machines.core.subject_chart import Configure, Rewind
from turnchart.machines.core.times import to_micros
from turnchart.machines.errors import ChartError, InvalidEvent, SnapshotError, TurnchartError
from turnchart.runtime.engine import recurring, roster
from turnchart.runtime.engine.flags import flags_of
from turnchart.runtime.engine.notices import notice_before
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.rewinding import rewind
from turnchart.runtime.engine.subject import Subject, log_unrestorable
from turnchart.store.records import Changes, Entry, Queued, Snapshot, SubjectRow

MAX_TELLS = 100

Address = tuple[str, str]
"""An instance's machine and key."""
Failures = dict[Address, TurnchartError]


@attrs.define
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
        self.snapshots: dict[Address, Snapshot] = {}
        """Of the instances that the logged events have changed."""
        self.failed: Failures = {}
        """The instances that raised when they were told something. Each is left as it was."""
        self._steps: list[Step] = []
        """Of the event that is being taken: its own, and then one for each instance that was told something."""
        self._changed: dict[Address, Instance] = {}
        """The instances that this event has changed."""
        self._queued: list[Queued] = []
        self._cancelled: str | None = None
        """Why the unprompted messages in the outbox must not go out, if they must not."""

    def duplicate(self, request: Request) -> Result | None:
        """Return the first result, if the request's id has been used on its instance."""
        first = (
            request.id and self.row and self.ledger.entry_with_id(self.name, request.machine, request.key, request.id)
        )
        if not first:
            return None
        name = info_of(request.event).name
        first_name = self.registry[first.machine].event_name(first.event)
        if (first_name, first.data) != (name, to_plain(request.event)):
            other = "other data" if first_name == name else f"the event {first.event}"
            raise InvalidEvent(f"the id {request.id!r} was already used on {request.machine}, with {other}")
        return Result.of(first, duplicate=True, sentence=self._sentence(first))

    def handle(self, request: Request) -> Result:
        """Take an event from outside."""
        event, info = request.event, info_of(request.event)
        if type(event) is Rewind:
            self._note_changes(*rewind(self, event))
            self.at = self.now
        counts = info.source == "user" and not request.same_message
        if counts:
            self.profile.messages += 1
            self.profile.wrote_at = self.at
        if counts and self.profile.queued:
            self._cancel_messages(user_wrote=True)
        self.about = self._message_of(request, info)
        zone = self.profile.timezone
        self.proactive = info.proactive or info.source == "timer"
        if info.source == "timer":
            step = self._timer_step(request.machine, request.key, event, self.at, writing=False)
        else:
            step = self._step(request.machine, request.key, event)
        if step.tells:
            self._pass_on_tells([step])
        if counts:
            self._tell_listeners(UserWrote, besides=type(event))
        unread = request.opens_turn and self._tell_listeners(Unread)
        if type(event) in (Configure, Rewind) or self.profile.timezone != zone:
            if step.instance.outline is self.registry.subject_chart:
                self._tell_listeners(Configured)
            self._note_changes(*recurring.set_for_new_zone(self, self.at))
        # The log keeps when a message was written only where something may depend on it.
        matters = self.about and (request.opens_turn or any(each.instance.outline.questions for each in self._steps))
        flags = flags_of(request, self.about if matters else None, self, turn=unread)
        self.about = None
        return self._record(step, request, None, flags)

    def fire(self, instance: Instance, timer: str, *, writing: bool = False) -> Result:
        """Fire a timer that is due. `writing` says that a user's message is arriving at this very moment."""
        due = instance.timers[timer]
        event = instance.outline.events[timer]()
        proactive = info_of(event).proactive
        self.now, self.proactive = self.at if proactive else due, True
        step = self._timer_step(instance.machine, instance.key, event, due, writing)
        self._pass_on_tells([step])
        self.now = self.at
        return self._record(step, None, to_micros(due), "writing" if writing and proactive else "")

    def save(self) -> None:
        """Write to the ledger all that has happened."""
        last = self.outcomes[-1].entry if self.outcomes else None
        if last is None and (self.row is None or self.next_due == self.row.next_due):
            return
        due, rosters = self.next_due, self.profile.rosters
        for (machine, key), each in self.snapshots.items():
            if each.due is not None and (due is None or each.due < due):
                due = each.due
            if machine in rosters:
                roster.enter(rosters[machine], self.instance(machine, key))
            elif self._few is None and self.registry[machine].finished:
                rosters[machine] = roster.first_roster(self.latest(machine))
        last_at = last.at if last else self.row.last_at  # type: ignore[union-attr]
        row = SubjectRow(
            self.name, self.next_seq - 1, last_at, due, to_json(to_plain(self.profile) | self.other_packs_fields)
        )
        entries, same = [each.entry for each in self.outcomes], self.row is not None and self.row.next_due == due
        self.ledger.write(Changes(row, [*self.snapshots.values()], entries, self._queued, self._cancelled, same))

    def _note_changes(self, *instances: Instance) -> None:
        for each in instances:
            address = each.outline.name, each.key
            self.loaded[address] = self._changed[address] = each

    def _message_of(self, request: Request, info: EventInfo) -> UserMessage | None:
        """Return the message that an event reports on, or None if it is about no earlier moment than its own."""
        written = request.written or (request.at if info.source == "user" else None) or self.at
        if written >= self.at and not (request.message_seq or request.words):
            return None
        seq = request.message_seq if request.message_seq > 0 else self.next_seq + request.message_seq
        return UserMessage(Moment(min(written, self.at), seq), request.words, request.direct, request.burst)

    def _step(self, machine: str, key: str, event: Any) -> Step:
        """Run an event on an instance, which is made if it does not exist yet."""
        instance = self.stored(machine, key)
        birth = None if instance else interpreter.begin(self.registry[machine], key, self)
        step = answering.run(birth.instance if birth else instance, event, self)  # type: ignore[arg-type]
        if step.refusal is None and step.instance.outline is not self.registry.subject_chart:
            self.loaded[machine, key] = self._changed[machine, key] = step.instance
            if machine in self.registry.recurring:
                recurring.set_again(self, step.instance, self.at)
            if birth:
                step.effects[:0], step.tells[:0], step.transitions[:0] = birth.effects, birth.tells, birth.transitions
                step.yielded[:0] = birth.yielded
        self._steps.append(step)
        return step

    def _timer_step(self, machine: str, key: str, event: Any, due: datetime, writing: bool) -> Step:
        """Run a timer's event. It uses up that timer if it is due, whether it fired or the host sent it."""
        instance, info = self.instance(machine, key), info_of(event)
        used_up = info.name in instance.timers and instance.timers[info.name] <= self.at
        if used_up:
            del instance.timers[info.name]
            self._note_changes(instance)
        refusals = (each.skips(self, due, writing) for each in self.registry.conducts if info.proactive)
        if skipped := next(filter(None, refusals), None):
            self._steps.append(step := Step(self, instance, event, refusal=skipped))
        else:
            step = self._step(machine, key, event)
        if used_up and step.refusal is not None:
            interpreter.miss(step, step.refusal, due)
            if machine in self.registry.recurring:
                recurring.set_again(self, instance, self.at, due)
        return step

    def _tell_listeners(self, kind: type, besides: type | None = None) -> bool:
        """Tell an event to each instance that has a transition for it, and return whether any has.

        `besides` is an event that stands for this one in the chart whose `message_event` it is.
        """
        before = len(self._steps)
        for outline, states in self.registry.listeners(kind):
            if besides is None or besides is not outline.chart.message_event:
                for each in self.peers(outline.name, states):
                    self._tell(each.machine, each.key, kind())
        if told := self._steps[before:]:
            self._pass_on_tells(told)
        return bool(told)

    def _pass_on_tells(self, steps: list[Step]) -> None:
        """Deliver what these steps have told other instances, and then whatever those tell in turn."""
        waiting = [(step.instance, tell) for step in steps for tell in step.tells]
        for told, (sender, tell) in enumerate(waiting):
            if told >= MAX_TELLS:
                raise ChartError(f"one send led to over {MAX_TELLS} tells, the last from {sender.machine}: a loop?")
            for machine, key in list(self._addressees(sender, tell)):
                if step := self._tell(machine, key, tell.event):
                    waiting += [(step.instance, each) for each in step.tells]

    def _tell(self, machine: str, key: str, event: Any) -> Step | None:
        """Pass an event on to an instance. One that raises, or cannot be restored, misses it and harms no other."""
        address, profile = (machine, key), vars(self.profile).copy()
        unsaved = _snapshot(self._changed[address]) if address in self._changed else self.snapshots.get(address)
        try:
            return self._step(machine, key, event)
        except SnapshotError as error:
            log_unrestorable(error)
        except ChartError as error:
            if self.loaded[address] is self._steps[0].instance:
                raise  # It is the very instance that the event was sent to.
            self.failed[address] = error
            vars(self.profile).update(profile)
            del self.loaded[address]
            if unsaved:
                self._note_changes(self.instance_from(unsaved))
        return None

    def _addressees(self, sender: Instance, tell: Tell) -> Iterator[tuple[str, str]]:
        name = info_of(tell.event).name
        if tell.machine is None:
            for outline in self.registry:
                if states := outline.states_with(name, moving=True):
                    found = self.peers(outline.name, states)
                    if not outline.chart.keyed and any(state in outline.initial for state in states):
                        found = [self.peer(outline.name)]
                    for each in found:
                        if each is not sender and any(state in each.states for state in states):
                            yield each.machine, each.key
        elif tell.machine not in self.registry.left_out:
            if type(tell.event) not in (self.registry[tell.machine].events.get(name), UnclearYes):
                raise ChartError(f"{sender.machine} told {tell.machine} {name}, which that chart does not accept")
            yield tell.machine, self.registry.check_key(tell.machine, tell.key)

    def _record(self, step: Step, request: Request | None, due: int | None, flags: str) -> Result:
        """Log the event that has just been taken, queue its effects, and take snapshots of what it changed."""
        info, instance = info_of(step.event), step.instance
        steps, self._steps = self._steps, []
        effects: list[tuple[Instance, Effect]] = [(each.instance, effect) for each in steps for effect in each.effects]
        if self.profile.notices and (notice := notice_before(self, request, (effect for _, effect in effects))):
            effects.insert(0, (self.peer(*notice.notice_of), notice))
        for address, changed in self._changed.items():
            self.snapshots[address] = _snapshot(changed)
        self._changed.clear()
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
            [
                [each.instance.outline.name, each.instance.key, info_of(each.event).name, each.transitions]
                for each in steps
            ],
            None if request is None else self.next_seq if request.opens_turn else request.turn,
        )
        for position, (source, effect) in enumerate(effects):
            if channel := self._lane(effect, info, request):
                stable = hashlib.sha256(f"{entry.at}/{entry.seq}/{position}/{self.name}".encode()).hexdigest()[:20]
                place = (self.name, entry.seq, position, source.machine, source.key)
                self._queued.append(Queued(stable, *place, channel, entry.effects[position], entry.at, entry.at))
                self.profile.queued |= channel == "message"
        if self.profile.queued:
            self._cancel_messages(user_wrote=False)
        result = Result.of(entry, [effect for _, effect in effects], at=self.at, sentence=self._sentence(entry))
        self.next_seq += 1
        self.outcomes.append(Outcome(result, entry, steps))
        return result

    def _sentence(self, entry: Entry) -> str | None:
        return entry.rule and self.registry.rules.sentence(entry.rule, self.locale, self.policy, entry.machine)

    def _lane(self, effect: Effect, cause: EventInfo, request: Request | None) -> Channel | None:
        """Return the outbox's lane for an effect, if any. What no turn is open to hear must go through the outbox."""
        if channel := effect.channel:
            return channel
        is_answer = cause.source == "host" and cause.answers and not (request and (request.in_reply or request.turn))
        if isinstance(effect, Handoff) and (is_answer or self.proactive):
            return "handoff"
        return "reply" if is_answer and isinstance(effect, Say) else None

    def _cancel_messages(self, *, user_wrote: bool) -> None:
        """Drop the unprompted messages that are waiting, if a pack gives a reason."""
        reasons = (each.reason_to_cancel(self, user_wrote) for each in self.registry.conducts)
        if why := next(filter(None, reasons), None):
            self.profile.queued, self._cancelled = False, why
            self._queued = [
                attrs.evolve(each, status="dropped", note=why) if each.channel == "message" else each
                for each in self._queued
            ]


def _plain(source: Instance, effect: Effect) -> dict[str, Any]:
    """Return an effect as JSON values. One that failed only in the database would take a whole batch with it."""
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
    due = to_micros(min(instance.timers.values())) if instance.timers else None
    return Snapshot(instance.outline.name, instance.key, instance.state, body, due)
