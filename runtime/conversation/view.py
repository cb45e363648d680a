"""A turn as it stands at one moment: its subject, its messages, the lines around them, and the log since they came."""

import threading
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain, product
from typing import Any, cast

import attrs

from turnchart.machines.core.consent import classify, gives_consent
from turnchart.machines.core.effects import Effect, read_effect
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.plain_words import holds_danger, is_no
from turnchart.machines.core.questions import Moment, UserMessage
from turnchart.machines.core.subject_chart import SubjectChart
from turnchart.machines.core.times import from_micros
from turnchart.runtime.conversation.record import RECENT, OnDemand, as_seen, speaker
from turnchart.runtime.conversation.tools import parts_of
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Request, Result
from turnchart.store.records import Entry, Line, is_question

PREFIX = "turn/"
"""The ids of a turn's events begin with this."""
_ALL = 2**31 - 1


@attrs.frozen(slots=False, eq=False)
class LoggedEffect:
    """An effect, with its place in the log and the instance that it came from."""

    entry: Entry
    position: int
    plain: dict[str, Any]
    machine: str
    key: str

    @cached_property
    def effect(self) -> Effect:
        return read_effect(self.plain)

    @property
    def place(self) -> tuple[int, int]:
        return self.entry.seq, self.position

    @property
    def speech(self) -> tuple[int, str, str]:
        """The same for all that one instance said in one entry."""
        return self.entry.seq, self.machine, self.key


class TurnView:
    """It is read in one transaction, and holds none open. It does not change: after a send, make another.

    `burst` holds the messages that get one reply. `before` is an earlier view of the same turn, whose work is reused.
    """

    def __init__(
        self, runtime: BaseRuntime, burst: Sequence[Line], at: datetime | None, before: "TurnView | None" = None
    ) -> None:
        self.runtime, self.burst, self.at = runtime, burst, at
        self.message = message = burst[-1]
        """The turn is named after this one."""
        self.prefix = f"{PREFIX}#{message.seq}/"
        """Begin an event's id with this, and the event counts once however often the turn is retried."""
        with runtime.store.reading() as transaction:
            self.subject = subject = runtime.engine.session(transaction, message.subject, at or runtime.now())
            # A log that has grown shorter is that of a subject who has been forgotten.
            known = before.since if before and before.subject.next_seq <= subject.next_seq else []
            new = transaction.entries(subject.name, after=known[-1].seq if known else burst[0].seq - 1, limit=_ALL)
            self.lines = transaction.lines(subject.name, after=burst[0].number - RECENT)
            """The conversation, from a little before the turn until now."""
        self.ledger = cast(Any, OnDemand(runtime.store))
        subject.ledger = self.ledger
        # Threads share no instance, since asking about an event may change one for a moment. And an event of the
        # subject's own, such as a new zone, may change any instance without naming it.
        self._thread: int = threading.get_ident()
        if before and known and before._thread == self._thread and all(e.machine != SubjectChart.machine for e in new):
            subject.loaded |= before.subject.loaded
            for machine, key, *_ in chain(*(each.path for each in new)):
                subject.loaded.pop((machine, key), None)

        self.since: list[Entry] = [*known, *new]
        """The first message, and all that anyone has logged after it."""
        self.own = [each for each in self.since if any(each.turn == line.seq for line in burst)]
        self.reported = [each for each in self.own if each.turn == message.seq != each.seq]
        """The events that have been sent for this very message."""
        self.effects: list[LoggedEffect] = [
            *(before.effects if before and known else ()),
            *(self._logged(entry, position) for entry in new for position in range(len(entry.effects))),
        ]
        self.unread = self._read_together()
        texts = [each.text for each in self.unread if each.text is not None]
        self.text = "\n".join(filter(str.strip, texts)) if texts else None
        """All the words of those messages, or None if the host gave none."""
        self.written = min(Moment(from_micros(each.at), each.seq) for each in self.unread)
        """When the first of them was written, so that none answers a question which came after that."""
        subject.about = UserMessage(self.written)

        self.parts: list[Any] = (
            before.parts
            if before
            else [part(runtime, subject.name, self.text, at) for part in parts_of(runtime.registry)]
        )
        self.focus: dict[str, str | None] = (
            before.focus if before else {name: key for part in self.parts for name, key in part.focus(self).items()}
        )
        """For each keyed chart that a pack picks for, the key of the one instance that the turn attends to."""

    @cached_property
    def overtaken(self) -> bool:
        """Whether a newer message has been stored."""
        return any(each.turn == each.seq > self.message.seq for each in self.since)

    @cached_property
    def seen(self) -> list[Line]:
        """The last lines as the user saw them when they wrote."""
        first = min((each.at, each.number) for each in self.unread)
        return [each for each in as_seen(self.lines) if (each.at, each.number) < first]

    @property
    def last_said(self) -> Line | None:
        """What the agent had said last when the message was written."""
        return next((each for each in reversed(self.seen) if each.role == "assistant"), None)

    @property
    def stored(self) -> Line:
        """The row of `message` as it is now."""
        return next((each for each in self.lines if each.number == self.message.number), self.message)

    @property
    def edited(self) -> Line | None:
        """The first version of `message`, if this is an edit of a recent one."""
        earlier = (each for each in self.lines if each.role == "user" and each.seq < self.burst[0].seq)
        return next((each for each in earlier if each.id == self.message.id), None)

    @cached_property
    def questions(self) -> list[LoggedEffect]:
        """Of what an instance said in one entry, the last that asks. One with no text asks only if it comes last."""
        says = [each for each in self.effects if each.plain["type"] == "say"]
        last = {each.speech: each for each in says}
        asking = (each for each in says if is_question(each.plain) and (each.plain["text"] or each in last.values()))
        return list({each.speech: each for each in asking}.values())

    @property
    def results(self) -> list[Result]:
        """What the user has been found to have done in this message, and any handoff that it led to."""
        return [
            Result.of(each, duplicate=True)
            for each in self.reported
            if each.accepted and (each.source == "user" or any(effect["type"] == "handoff" for effect in each.effects))
        ]

    @property
    def brought_up(self) -> Result | None:
        """What was added once the user's own message had been served."""
        added = (each for each in self.reported if each.accepted and each.id == self.prefix + each.event)
        return next(map(Result.of, added), None)

    def asked_since(self, instance: Instance) -> bool:
        """Whether the instance has asked something that came after the message, other than in answer to it."""
        address, written = (instance.machine, instance.key), min(each.at for each in self.unread)
        logged = (each for each in self.questions if each.entry.turn != self.message.seq)
        sent = (each for each in self.lines if each.asks and each.at > written and each.turn != self.message.seq)
        return any((each.machine, each.key) == address for later in (logged, sent) for each in later)

    def crossed(self, instance: Instance, *, into: bool, after: int = 0) -> bool:
        """Whether, since the message and the entry `after`, the instance has gone into its conversation, or out."""
        outline, steps = instance.outline, chain(*(each.path for each in self.since if each.seq > after))
        taken = {id for *address, _, ids in steps if address == [instance.machine, instance.key] for id in ids}
        return any(
            in_conversation(outline, edge.targets) == into != in_conversation(outline, [edge.source])
            for edge in (outline.edges if taken else ())
            if edge.id in taken and edge.targets
        )

    def request(self, machine: str, key: str, event: Any, name: str) -> Request:
        """Make the request for an event that reports on this message.

        What the conversation shows of the message is logged with it, so that `authorise` gives the same verdict in a
        replay, which has no text.
        """
        is_answer = self.subject.registry[machine].questions and info_of(event).source == "user"
        return Request(
            *(self.subject.name, machine, key, event, self.prefix + name, self.at),
            same_message=True,
            turn=self.message.seq,
            written=self.written.at,
            message_seq=self.written.seq,
            burst=self.message.seq - self.written.seq,
            **self._as_an_answer(machine, key, event) if is_answer else {},
        )

    def _as_an_answer(self, machine: str, key: str, event: Any) -> dict[str, Any]:
        """Return what kind of words the message has, and whether it came directly after the chart's question."""
        outline, info = self.subject.registry[machine], info_of(event)
        consents, examples = gives_consent(outline, outline.events[info.name]), list(chain(*info.examples.values()))
        # If the user wrote in between, something answered them, even if the host has not reported it.
        # But a no that follows their own yes takes that back.
        lines = (e for e in reversed(self.seen) if consents or e.role != "user" or classify(e.text, []) != "yes")
        last = next(lines, None)
        direct = last is not None and (last.machine, last.key) == (machine, key)
        said = last.details if last and direct else {}
        if not consents:
            noes = examples if is_no(info.name) else ()
            if last and last.machine == machine and not direct:
                # Two instances that have put the same terms are one topic to the user.
                asked = [self.subject.peer(machine, each).questions.values() for each in (key, last.key)]
                direct = any(own.fields and own.fields == other.fields for own, other in product(*asked))
            return {"words": classify(self.text, said.get("options", []), noes=noes), "direct": direct}
        question = self.subject.peer(machine, key).questions.get(info.answers or "")
        asking = {"intent": info.answers, "edition": question and question.edition}
        # A reply that was dropped after a kill may have gone out, and an edit hides the message that it was for.
        after = (each for each in self.lines if last and last.number < each.number < self.unread[0].number)
        direct = said.get("receipt", {}).get("data") == asking and not any(
            each.status == "dropped" and each.position is None and each.text for each in after
        )
        return {"words": classify(self.text, said.get("options", []), yeses=examples), "direct": direct}

    def _logged(self, entry: Entry, position: int) -> LoggedEffect:
        return LoggedEffect(entry, position, entry.effects[position], *speaker(self.subject.registry, entry, position))

    def _read_together(self) -> list[Line]:
        """Return the last message, and those just before it of which nothing has been made.

        An edit takes the place of its original, unless that has words of danger in it.
        """
        done = {each.turn for each in self.own if each.turn != each.seq}
        done |= {each.turn for each in self.lines if each.role == "assistant"}
        read = max((each.seq for each in self.burst[:-1] if each.seq in done), default=0)
        unread = (each for each in self.burst if each.seq > read)
        return list({each.seq if holds_danger(each.text or "") else each.id: each for each in unread}.values())


def in_conversation(outline: Outline, states: Iterable[str]) -> bool:
    """Whether any of these states is part of the chart's conversation."""
    return any(each in outline.chart.conversation for state in states for each in outline.lineage(state))
