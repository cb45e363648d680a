"""A turn's reply: what of the charts' words goes into it, and its bubbles as they are stored and sent."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.effects import Handoff, Say
from turnchart.machines.core.times import to_micros
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime.conversation.delivery.receipts import is_outdated, say_of
from turnchart.runtime.conversation.record import SENT
from turnchart.runtime.conversation.view import LoggedEffect, TurnView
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
    """A turn's reply, as one view shows it."""

    def __init__(self, view: TurnView) -> None:
        self.view, self.overtaken, seq = view, view.overtaken, view.message.seq
        self.bubbles = [each for each in view.lines if each.role == "assistant" and each.turn == seq]
        self.unsent = [each for each in self.bubbles if each.status in ("waiting", "failed")]
        self._own = {each.place: each for each in view.effects if each.entry in view.own}
        earlier = (e for e in view.lines if e.number > view.burst[0].number and e.status in SENT and e.turn != seq)
        told = {place for each in earlier for place in _covered(each)}
        self.standing = [each for each in _compose(view, list(self._own.values())) if each.place not in told]
        """The turn's effects in order, without what is no longer to be said."""
        self.says = {e: e.effect for e in self.standing if isinstance(e.effect, Say) and not e.effect.proactive}
        self.handoffs = {each: each.effect for each in self.standing if isinstance(each.effect, Handoff)}
        self.roles = [each.to for each in self.handoffs.values()]
        self.help_line = _help_line(view, self.roles)

    def bubble(self, id: str, text: str | None, covers: Sequence[LoggedEffect]) -> Line:
        """Make a row of the reply. With `text`, those words stand for the effects that it `covers`."""
        message, now = self.view.message, to_micros((text is None and self.view.at) or self.view.runtime.now())
        line = Line(message.subject, "assistant", id, now, text, "waiting", message.seq, message.seq)
        if covers and (last := covers[-1]) in self.says:
            place = {"seq": last.entry.seq, "position": last.position, "machine": last.machine, "key": last.key}
            line = Line.of_say(last.plain, subject=line.subject, id=id, at=now, turn=line.turn, **place)
        if text is None:
            return line
        detail = to_json(line.details | {"covers": [each.place for each in covers]})
        return attrs.evolve(line, text=text, detail=detail, status="waiting" if text else "dropped")

    def missing(self) -> list[Line]:
        """Make a bubble for each `say` that has none yet."""
        covered = {place for each in self.bubbles for place in _covered(each)}
        return [self.bubble("{}.{}".format(*e.place), None, [e]) for e in self.says if e.place not in covered]

    def stale(self) -> list[Line]:
        """Return the unsent bubbles that stand for something which is no longer to be said, or have been erased."""
        gone = self._own.keys() - {each.place for each in self.standing}
        return [
            each for each in self.unsent if gone.intersection(_covered(each)) or (is_worded(each) and each.text is None)
        ]

    def named(self, ids: Ids | None) -> list[str]:
        """Check a host's ids. None stands for every bubble that it was last given."""
        if ids is None:
            return [each.id for each in self.unsent]
        if not isinstance(ids, Iterable):
            raise InvalidEvent(f"ids: expected a list of the ids in turn.outgoing, got {type(ids).__name__}")
        wanted, known = [ids] if isinstance(ids, str) else list(ids), [each.id for each in self.bubbles]
        if strange := [id for id in wanted if id not in known]:
            raise InvalidEvent(f"this turn's reply: {unknown('id', strange[0], known)}")
        return wanted

    def outgoing(self) -> list[Outgoing]:
        """List the unsent bubbles. A report that came after `finish` does not put its words behind the question."""
        asked = [each.speech for each in self.says][-1:]
        ordered = sorted(self.unsent, key=lambda e: not is_worded(e) and (e.seq, e.machine, e.key) in asked)
        return [Outgoing(**attrs.asdict(self._say(each), recurse=False), id=each.id) for each in ordered]

    def store(self, transaction: Transaction, new: Sequence[Line], dropped: Sequence[Line]) -> None:
        """Add and drop bubbles, unless another process has just added its own, or the subject has been forgotten."""
        message = self.view.message
        transaction.subject_row(message.subject)
        lines = transaction.lines(message.subject, after=message.number - 1)
        if lines and lines[0].id == message.id:
            for each in new if sum(line.turn == message.seq for line in lines[1:]) == len(self.bubbles) else ():
                transaction.add_line(each)
            transaction.update_lines(dropped, status="dropped")

    def _say(self, line: Line) -> Say:
        """A chart's own bubble comes with its brief and details. One that is worded already needs neither."""
        source = self._own.get((line.seq, line.position or 0))
        return source.effect if source and isinstance(source.effect, Say) and not is_worded(line) else say_of(line)


def is_worded(line: Line) -> bool:
    """Whether it is a bubble of an `Agent`'s finished reply, and not a chart's `say` for a host to word."""
    return "covers" in line.details


def _covered(line: Line) -> list[tuple[int, int]]:
    own = [] if line.position is None else [(line.seq, line.position)]
    return [(seq, position) for seq, position in line.details.get("covers", own)]


def _compose(view: TurnView, own: list[LoggedEffect]) -> list[LoggedEffect]:
    """Leave out what has been overtaken, and every question but one, which goes last."""
    spoken = [each for each in own if each.plain["type"] in ("say", "handoff")]
    withheld = {each for each in spoken if any(part.withholds(view, each) for part in view.parts)}
    questions = [each for each in view.questions if each in own and each not in withheld]
    roles = [each.plain["to"] for each in spoken if each.plain["type"] == "handoff" and each not in withheld]
    # No chart asks anything of a user who is in danger. Otherwise a question about their own request takes the turn
    # from any other, and then one that waits for a yes.
    asked = max(
        (each for each in questions if _is_open(view, each) and not (roles and _help_line(view, roles))),
        key=lambda each: (
            each.machine == view.subject.registry.subject_chart.name,
            "receipt" in each.plain,
            each.place,
        ),
        default=None,
    )
    unasked = {each.speech: each for each in questions if each is not asked}
    # A fixed heading does not go out without the question that it heads.
    withheld |= {each for each in spoken if each.plain.get("verbatim") and each.speech in unasked}
    kept = [each for each in own if each not in withheld and each not in unasked.values()]
    if asked and any(each.place > asked.place and each.speech != asked.speech for each in spoken if each in kept):
        kept.sort(key=lambda each: each.speech == asked.speech)
    return kept


def _help_line(view: TurnView, roles: Sequence[str]) -> str | None:
    return next(filter(None, (part.help_line(view.subject, roles) for part in view.parts)), None)


def _is_open(view: TurnView, question: LoggedEffect) -> bool:
    """Whether its chart has since asked nothing else, is still in that conversation, and has kept its terms."""
    seq, machine, key = question.speech
    return isinstance(question.effect, Say) and not (
        any(each.entry.seq > seq and (each.machine, each.key) == (machine, key) for each in view.questions)
        or view.crossed(view.subject.peer(machine, key), into=False, after=seq)
        or is_outdated(view.subject, question.effect)
    )
