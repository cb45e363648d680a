"""A turn's reply: what of the charts' words goes into it, and its bubbles as they are stored and sent."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.effects import Say
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime.conversation.delivery.receipts import is_outdated, say_of
from turnchart.runtime.conversation.journal import Journal, Yielded
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.record import SENT
from turnchart.store.records import Line
from turnchart.store.sql import Transaction

Ids = Iterable[str] | str


@attrs.frozen
class Outgoing(Say):
    """A bubble that a turn has yet to send."""

    id: str = attrs.field(kw_only=True)
    """Unique within its subject, and the same in every retry of the turn."""

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"id": self.id}


class Reply:
    """A turn's reply as it stands at one moment."""

    def __init__(self, offer: Offer) -> None:
        journal = offer.journal
        self.message, self.overtaken = journal.message, journal.overtaken
        self.bubbles = [each for each in journal.lines if each.role == "assistant" and each.turn == self.message.seq]
        self._own = {each.place: each for each in journal.yielded if each.entry in journal.own}
        since = journal.burst[0].number
        earlier = (e for e in journal.lines if e.number > since and e.status in SENT and e.turn != self.message.seq)
        told = {place for each in earlier for place in _covered(each)}
        self.standing = [each for each in _compose(offer, list(self._own.values())) if each.place not in told]
        """The turn's effects in order, without what is no longer to be said."""
        self.says = [each for each in self.standing if isinstance(each.effect, Say) and not each.effect.proactive]

    @property
    def unsent(self) -> list[Line]:
        return [each for each in self.bubbles if each.status in ("waiting", "failed")]

    def missing(self, now: int) -> list[Line]:
        """Make a bubble for each `say` that has none yet."""
        covered = {place for each in self.bubbles for place in _covered(each)}
        says = (each for each in self.says if each.place not in covered)
        return [bubble(self.message, "{}.{}".format(*each.place), now, None, [each]) for each in says]

    def stale(self) -> list[Line]:
        """Return the unsent bubbles that stand for something which is no longer to be said."""
        gone = self._own.keys() - {each.place for each in self.standing}
        return [each for each in self.unsent if not gone.isdisjoint(_covered(each))]

    def named(self, ids: Ids | None) -> list[str]:
        """Check a host's ids. None stands for every bubble that it was last given."""
        if ids is None:
            return [each.id for each in self.unsent]
        if not isinstance(ids, Iterable):
            raise InvalidEvent(f"ids: expected a list of the ids in turn.outgoing, got {type(ids).__name__}")
        wanted, known = [ids] if isinstance(ids, str) else list(ids), [each.id for each in self.bubbles]
        for id in wanted:
            if id not in known:
                raise InvalidEvent(f"this turn's reply: {unknown('id', id, known)}")
        return wanted

    def outgoing(self) -> list[Outgoing]:
        """List the unsent bubbles. A report that came after `finish` does not put its words behind the question."""
        asked = self.says[-1].speech if self.says else None
        ordered = sorted(
            self.unsent, key=lambda each: not is_worded(each) and (each.seq, each.machine, each.key) == asked
        )
        return [Outgoing(**attrs.asdict(self._say(each), recurse=False), id=each.id) for each in ordered]

    def store(self, transaction: Transaction, new: Sequence[Line], dropped: Sequence[Line] = ()) -> None:
        """Add and drop bubbles, unless another process has just added its own, or the subject has been forgotten."""
        transaction.subject_row(self.message.subject)
        lines = transaction.lines(self.message.subject, after=self.message.number - 1)
        if lines and lines[0].id == self.message.id:
            bubbles = [each for each in lines[1:] if each.turn == self.message.seq]
            for each in new if len(bubbles) == len(self.bubbles) else ():
                transaction.add_line(each)
            for each in dropped:
                transaction.update_line(attrs.evolve(each, status="dropped"), "status")

    def _say(self, line: Line) -> Say:
        """A chart's own bubble comes with its brief and details. One that is worded already needs neither."""
        source = self._own.get((line.seq, line.position or 0))
        return source.effect if source and isinstance(source.effect, Say) and not is_worded(line) else say_of(line)


def bubble(message: Line, id: str, now: int, text: str | None, covers: Sequence[Yielded]) -> Line:
    """Make a row of a message's reply. With `text`, those words stand for the effects that it `covers`."""
    line = Line(message.subject, "assistant", id, now, text, "waiting", message.seq, message.seq)
    if covers and isinstance((last := covers[-1]).effect, Say):
        place = {"seq": last.entry.seq, "position": last.position, "machine": last.machine, "key": last.key}
        line = Line.of_say(last.plain, subject=line.subject, id=id, at=now, turn=line.turn, **place)
    if text is None:
        return line
    return attrs.evolve(line, text=text, detail=to_json(line.details | {"covers": [each.place for each in covers]}))


def is_worded(line: Line) -> bool:
    """Whether it is a bubble of an `Agent`'s finished reply, and not a chart's `say` for a host to word."""
    return "covers" in line.details


def _covered(line: Line) -> list[tuple[int, int]]:
    own = [] if line.position is None else [(line.seq, line.position)]
    return [(seq, position) for seq, position in line.details.get("covers", own)]


def _compose(offer: Offer, own: list[Yielded]) -> list[Yielded]:
    """Leave out what has been overtaken, and every question but one, which goes last."""
    journal = offer.journal
    spoken = [each for each in own if each.plain["type"] in ("say", "handoff")]
    withheld = {each for each in spoken if any(part.withholds(journal, each) for part in offer.parts)}
    questions = [each for each in journal.questions if each in own and each not in withheld]
    still_open = (each for each in questions if _is_open(journal, each))
    # A question about the user's own request takes the turn from any other, and then one that waits for a yes.
    own_chart = offer.subject.registry.subject_chart.name
    asked = max(still_open, key=lambda q: (q.machine == own_chart, "receipt" in q.plain, q.place), default=None)
    unasked = {each.speech: each for each in questions if each is not asked}
    # A fixed heading does not go out without the question that it heads.
    withheld |= {each for each in spoken if each.plain.get("verbatim") and each.speech in unasked}
    kept = [each for each in own if each not in withheld and each not in unasked.values()]
    if asked and any(each.place > asked.place and each.speech != asked.speech for each in spoken if each in kept):
        kept.sort(key=lambda each: each.speech == asked.speech)
    return kept


def _is_open(journal: Journal, question: Yielded) -> bool:
    seq, *address = question.speech
    assert isinstance(question.effect, Say)
    return not (
        any(each.entry.seq > seq and [each.machine, each.key] == address for each in journal.questions)
        or journal.ended(journal.subject.peer(question.machine, question.key), seq)
        or is_outdated(journal.subject, question.effect)
    )
