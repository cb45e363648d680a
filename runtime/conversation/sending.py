"""A turn's reply, bubble by bubble. What has been delivered is stored, so any process knows what is left to send."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import count
from typing import Any

import attrs

from turnchart.machines.core.effects import Say
from turnchart.machines.core.questions import SayFailed
from turnchart.machines.core.times import to_micros
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime.conversation.delivery.receipts import is_outdated, send_receipt
from turnchart.runtime.conversation.part import Spoken
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result

Ids = Iterable[str] | str


@attrs.frozen
class Outgoing(Say):
    """A `say` that a turn has yet to send."""

    id: str = attrs.field(kw_only=True)
    """Unique within its subject, and the same in every retry of the turn."""

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"id": self.id}


@attrs.frozen
class _Bubble:
    seq: int
    position: int
    say: Say

    @property
    def id(self) -> str:
        return f"{self.seq}.{self.position}"


class Reply:
    def __init__(self, runtime: BaseRuntime, subject: str, spoken: Spoken) -> None:
        self._runtime, self._subject = runtime, subject
        self._bubbles = [
            _Bubble(result.seq, position, say)
            for result, effects in spoken
            for position, say in _numbered(result, [each for each in effects if isinstance(each, Say)])
        ]
        said = (
            _Bubble(result.seq, position, say)
            for result, _ in spoken
            for position, say in enumerate(result.effects)
            if isinstance(say, Say)
        )
        self._known = {each.id: each for each in (*said, *self._bubbles)}
        """Also those that a pack has taken out, since one may have been on its way by then."""

    def outgoing(self) -> list[Outgoing]:
        sent = self._sent()
        return [
            Outgoing(**attrs.asdict(each.say, recurse=False), id=each.id)
            for each in self._bubbles
            if each not in sent and not is_outdated(self._runtime, self._subject, each.say)
        ]

    def delivered(self, ids: Ids | None, at: datetime | None) -> list[Result]:
        """A chart gets its receipt once that bubble, and those with text before it in its result, have arrived."""
        named = self._bubbles if ids is None else self._named(ids)
        sent = named if ids is None else [*named, *self._sent()]
        due = [
            bubble
            for bubble in self._known.values()
            if bubble.say.receipt
            and bubble in sent
            and any(each.seq == bubble.seq and each.position <= bubble.position for each in named)
            and all(each in sent for each in self._ahead_of(bubble))
        ]
        # The receipts go first: a kill in between repeats a bubble, where the other order would lose a receipt.
        results = [send_receipt(self._runtime, self._subject, each.seq, each.say, at) for each in due]
        if named:
            with self._runtime.store.writing() as transaction:
                places = [(each.seq, each.position) for each in named]
                transaction.mark_sent(self._subject, places, to_micros(at or self._runtime.now()))
        return [result for result in results if result]

    def failed(self, ids: Ids | None, at: datetime | None) -> list[Result]:
        named, sent = self._bubbles if ids is None else self._named(ids), self._sent()
        lost = (each for each in named if each not in sent)
        results = [send_receipt(self._runtime, self._subject, each.seq, each.say, at, SayFailed) for each in lost]
        return [result for result in results if result]

    def _ahead_of(self, bubble: _Bubble) -> list[_Bubble]:
        return [
            each
            for each in self._bubbles
            if each.seq == bubble.seq and each.position < bubble.position and each.say.text
        ]

    def _named(self, ids: Ids) -> list[_Bubble]:
        known = self._known
        if not isinstance(ids, Iterable):
            raise InvalidEvent(f"ids: expected a list of the ids in turn.outgoing, got {type(ids).__name__}")
        wanted = [ids] if isinstance(ids, str) else list(ids)
        for id in wanted:
            if not isinstance(id, str) or id not in known:
                raise InvalidEvent(f"this turn's reply: {unknown('id', id, known)}")
        return [known[id] for id in wanted]

    def _sent(self) -> list[_Bubble]:
        if not self._bubbles:
            return []
        with self._runtime.store.reading() as transaction:
            places = transaction.sent(self._subject, self._bubbles[0].seq)
        return [each for each in self._bubbles if (each.seq, each.position) in places]


def _numbered(result: Result, says: list[Say]) -> list[tuple[int, Say]]:
    """By their places in the whole result, so that an id stays put when a pack takes out or rewords a bubble."""
    places = defaultdict(list)
    for position, effect in enumerate(result.effects):
        places[effect.label].append(position)
    added = count(len(result.effects))
    return [(places[say.label].pop(0) if places[say.label] else next(added), say) for say in says]
