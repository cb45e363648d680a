"""A turn as it is stored: its messages, the lines around them, and all that has been logged since."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import attrs

from turnchart.machines.core.consent import classify, gives_consent
from turnchart.machines.core.effects import Effect, read_effect
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.plain_words import is_no
from turnchart.machines.core.questions import Moment
from turnchart.machines.core.times import from_micros
from turnchart.runtime.conversation.record import RECENT, as_seen, speaker
from turnchart.runtime.engine.subject import Subject
from turnchart.store.records import Entry, Line, is_question
from turnchart.store.sql import Transaction

_ALL = 2**31 - 1


@attrs.frozen(slots=False, eq=False)
class Yielded:
    """An effect, with its place in the log and the instance that it came from."""

    entry: Entry
    position: int
    machine: str
    key: str

    @cached_property
    def effect(self) -> Effect:
        return read_effect(self.plain)

    @property
    def plain(self) -> dict[str, Any]:
        return self.entry.effects[self.position]

    @property
    def place(self) -> tuple[int, int]:
        return self.entry.seq, self.position

    @property
    def speech(self) -> tuple[int, str, str]:
        """The same for all that one instance said in one entry."""
        return self.entry.seq, self.machine, self.key


class Journal:
    """Use it inside the view that `subject` came from."""

    def __init__(self, subject: Subject, burst: Sequence[Line]) -> None:
        self.subject, self.burst = subject, burst
        """`burst` holds the messages that get one reply. The turn is named after the last."""
        self.message = burst[-1]
        self.since = self.ledger.entries(subject.name, after=burst[0].seq - 1, limit=_ALL)
        """The first message, and all that anyone has logged after it."""
        turns = {each.seq for each in burst}
        self.own = [each for each in self.since if each.turn in turns]
        self._lines: list[Line] | None = None

    @property
    def ledger(self) -> Transaction:
        assert isinstance(self.subject.ledger, Transaction)
        return self.subject.ledger

    @property
    def lines(self) -> list[Line]:
        """The conversation, from a little before the turn until now."""
        if self._lines is None:
            self._lines = self.ledger.lines(self.subject.name, after=self.burst[0].number - RECENT)
        return self._lines

    @property
    def stored(self) -> Line:
        """The row of `message` as it is now."""
        return next((each for each in self.lines if each.number == self.message.number), self.message)

    @property
    def edited(self) -> Line | None:
        """The first version of `message`, if this is an edit of a recent one."""
        first = next((each for each in self.lines if (each.role, each.id) == ("user", self.message.id)), None)
        return first if first and first.seq < self.burst[0].seq else None

    def reread_lines(self) -> None:
        """The conversation can change while the log does not."""
        self._lines = None

    @cached_property
    def unread(self) -> list[Line]:
        """The messages that are read together: the last, and those just before it of which nothing has been made."""
        if len(self.burst) == 1:
            return [self.message]
        done = {each.turn for each in self.own if each.turn != each.seq}
        done |= {each.turn for each in self.lines if each.role == "assistant"}
        read = max((each.seq for each in self.burst[:-1] if each.seq in done), default=0)
        return list({each.id: each for each in self.burst if each.seq > read}.values())

    @cached_property
    def text(self) -> str | None:
        """All the words of those messages, or None if the host gave none."""
        texts = [each.text for each in self.unread if each.text is not None]
        return "\n".join(filter(str.strip, texts)) if texts else None

    @cached_property
    def written(self) -> Moment:
        """When the first of them was written, so that none answers a question which came after that."""
        return min(Moment(from_micros(each.at), each.seq) for each in self.unread)

    @property
    def seen(self) -> list[Line]:
        """The last lines as the user saw them when they wrote."""
        first = min((each.at, each.number) for each in self.unread)
        return [each for each in as_seen(self.lines) if (each.at, each.number) < first]

    @property
    def last_said(self) -> Line | None:
        """What the agent had said last when the message was written."""
        return next((each for each in reversed(self.seen) if each.role == "assistant"), None)

    def evidence(self, machine: str, key: str, event: Any) -> dict[str, Any]:
        """Return what the conversation shows of the message that an event reports on, as fields of its `Request`.

        It is logged with the event, so that `authorise` gives the same verdict in a replay, which has no text.
        """
        outline, info = self.subject.registry[machine], info_of(event)
        written, burst = self.written, self.message.seq - self.written.seq
        about = {"same_message": True, "written": written.at, "message_seq": written.seq, "burst": burst}
        if not (outline.questions and info.source == "user"):
            return about
        # If the user wrote in between, something answered them, even if the host has not reported it.
        # But a no that follows their own yes takes that back.
        consents = gives_consent(outline, outline.events[info.name])
        lines = (each for each in self.seen if consents or each.role != "user" or classify(each.text, []) != "yes")
        last = next(reversed([*lines]), None)
        direct = last is not None and (last.machine, last.key) == (machine, key)
        said, examples = last.details if last and direct else {}, list(chain(*info.examples.values()))
        words = classify(self.text, said.get("options", []), noes=examples if is_no(info.name) else ())
        if consents:
            question = self.subject.peer(machine, key).questions.get(info.answers or "")
            asked = {"intent": info.answers, "edition": question and question.edition}
            direct = said.get("receipt", {}).get("data") == asked
            words = classify(self.text, said.get("options", []), yeses=examples)
        return about | {"words": words, "direct": direct}

    @cached_property
    def reported(self) -> list[Entry]:
        """The events that have been sent for this very message."""
        return [each for each in self.own if each.turn == self.message.seq != each.seq]

    @cached_property
    def overtaken(self) -> bool:
        """Whether a newer message has been stored."""
        return any(each.turn == each.seq > self.message.seq for each in self.since)

    @cached_property
    def yielded(self) -> list[Yielded]:
        """Every effect of `since`."""
        return [
            Yielded(entry, n, *(speaker(self.subject.registry, entry, n) if is_say else (entry.machine, entry.key)))
            for entry in self.since
            for n, is_say in enumerate(effect["type"] == "say" for effect in entry.effects)
        ]

    @cached_property
    def questions(self) -> list[Yielded]:
        """Of what an instance said in one entry, the last that asks. One with no text asks only if it comes last."""
        says = [each for each in self.yielded if each.plain["type"] == "say"]
        last = {each.speech: each for each in says}
        asking = (each for each in says if is_question(each.plain) and (each.plain["text"] or each in last.values()))
        return list({each.speech: each for each in asking}.values())

    @property
    def handed_off(self) -> bool:
        return any(each.plain["type"] == "handoff" for each in self.yielded)

    def taken_by(self, machine: str, key: str) -> list[Entry]:
        """Return the events that an instance has accepted since the message, from anyone."""
        return [each for each in self.since if each.accepted and (each.machine, each.key) == (machine, key)]

    def asked_since(self, instance: Instance) -> bool:
        """Whether the instance has asked something that came after the message, other than in answer to it."""
        address, written = (instance.machine, instance.key), min(each.at for each in self.unread)
        logged = (each for each in self.questions if each.entry.turn != self.message.seq)
        sent = (each for each in self.lines if each.asks and each.at > written and each.turn != self.message.seq)
        return any((each.machine, each.key) == address for later in (logged, sent) for each in later)

    def opened(self, instance: Instance) -> bool:
        """Whether its conversation began after the message was written."""
        return instance.talking and any((False, True) in _crossings(entry, instance) for entry in self.since)

    def ended(self, instance: Instance, after: int) -> bool:
        """Whether an entry after this one has ended its conversation."""
        return any((True, False) in _crossings(entry, instance) for entry in self.since if entry.seq > after)


def _crossings(entry: Entry, instance: Instance) -> Iterator[tuple[bool, bool]]:
    """For each transition that an entry made an instance take, whether it held the floor before and after."""
    outline = instance.outline
    floor = set(outline.chart.conversation)
    for machine, key, _, taken in entry.path:
        for edge in outline.edges if (machine, key) == (instance.machine, instance.key) else ():
            if edge.id in taken and edge.targets:
                after = (state for target in edge.targets for state in outline.lineage(target))
                yield not floor.isdisjoint(outline.lineage(edge.source)), not floor.isdisjoint(after)
