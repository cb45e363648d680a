"""One turn's reply: the model's words, then the charts', each confirmed as it goes out."""

from collections.abc import Callable, Sequence
from itertools import takewhile

import attrs

from turnchart.runtime.agent.drafts import asks, may_be_worded, takes_consent, with_options
from turnchart.runtime.agent.writer import Writer
from turnchart.runtime.conversation.sending import Outgoing
from turnchart.runtime.conversation.turn import Turn
from turnchart.runtime.engine.result import Result

_LAST_RESORT = "Sorry, I can't answer just now. Please try again in a moment."


@attrs.frozen
class Answering:
    turn: Turn
    writer: Writer
    send: Callable[[str], None]
    handoffs: Sequence[str]

    def lead(self, results: Sequence[Result], fallback: str | None) -> None:
        """The model's own message. It stands in for the first of the charts' messages, if they may be reworded."""
        turn, says = self.turn, self.turn.outgoing
        took_part = {each.machine for each in [*results, turn.brought_up] if each and each.accepted}
        consent = any(takes_consent(turn.runtime.registry[machine]) for machine in took_part)
        worded = list(takewhile(lambda say: may_be_worded(say, consent=consent), says))
        if says and not (worded or turn.brought_up or asks(f"{self.writer.text} {says[-1].text}")):
            return  # A chart has settled the matter, and the user asked nothing else.
        if draft := self.writer.draft(worded, says[len(worded) :], self.handoffs):
            self._send_for(worded, draft)
        elif not (self._closing() or any(say.text for say in says)):
            with turn.runtime.view(turn.subject) as view:
                of_packs = next(filter(None, (part.fallback(view) for part in turn.model_parts)), None)
            self.send(fallback or of_packs or _LAST_RESORT)

    def rest(self) -> None:
        bubbles = [(say, say.text or self.writer.draft([say])) for say in self.turn.outgoing]
        unasked = any(say.receipt and not words for say, words in bubbles)
        for say, words in bubbles:
            # A fixed heading must not go out without the question that it heads.
            if words and not (unasked and say.verbatim):
                self._send_for([say], with_options(words, say))
            else:
                self.turn.failed([say.id])
        if closing := self._closing():
            self.send(closing)

    def _send_for(self, says: Sequence[Outgoing], text: str) -> None:
        ids = [say.id for say in says]
        # A later message may have overtaken them while the model was writing.
        if not set(ids) <= {say.id for say in self.turn.outgoing}:
            return
        try:
            self.send(text)
        except Exception:
            self.turn.failed()
            raise
        self.turn.delivered(ids, at=self.turn.runtime.now())

    def _closing(self) -> str | None:
        with self.turn.runtime.view(self.turn.subject) as view:
            return next(filter(None, (part.closing(view, self.handoffs) for part in self.turn.model_parts)), None)
