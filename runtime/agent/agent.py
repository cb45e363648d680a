"""The agent's loop: read, report, hand off, reply, check, send, confirm."""

import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial

import attrs

from turnchart.machines.core.effects import Handoff, Say
from turnchart.runtime.agent.drafts import may_be_worded, takes_consent, with_options
from turnchart.runtime.agent.models import Messages, Model, ModelFailed, OpenAIModel
from turnchart.runtime.agent.reply import Answering
from turnchart.runtime.agent.writer import Writer, cause_of
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox, Retries, Undeliverable
from turnchart.runtime.conversation.delivery.worker import Pace, Withdrawn, Worker
from turnchart.runtime.conversation.model_part import ModelPart, model_parts
from turnchart.runtime.conversation.part import Message
from turnchart.runtime.conversation.reader import is_blind
from turnchart.runtime.conversation.turn import Turn
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log
from turnchart.runtime.runtime import Runtime

_MOST_LINES = 20
_MOST_SUBJECTS = 1000
_RETRIES, _PACE = Retries(lease=timedelta(minutes=5)), Pace(timeout=timedelta(minutes=4))
"""Long enough for two drafts from a slow model."""


@attrs.define
class _Recent:
    lines: deque[dict[str, str]] = attrs.Factory(lambda: deque(maxlen=_MOST_LINES))
    answered: deque[str] = attrs.Factory(lambda: deque(maxlen=_MOST_LINES))
    """The turns whose first message has gone out."""


class Agent:
    """Threads may share one. `send(subject, text)` must raise if the text did not go out. See docs/models.md."""

    def __init__(
        self,
        runtime: Runtime,
        model: Model | str,
        send: Callable[[str, str], object],
        *,
        persona: str = "",
        hand_off: Callable[[str, Handoff], object] | None = None,
        perform: Callable[[Delivery], object] | None = None,
        fallback: str | None = None,
        full_reading: bool = False,
    ) -> None:
        self.runtime, self.model = runtime, OpenAIModel(model) if isinstance(model, str) else model
        self.send, self.hand_off, self.perform = send, hand_off or _note_handoff, perform
        self.persona, self.fallback, self.full_reading = persona, fallback, full_reading
        self._recent: OrderedDict[str, _Recent] = OrderedDict()
        self._lock = threading.Lock()

    def handle(
        self,
        subject: str,
        text: str,
        *,
        id: str | None = None,
        at: datetime | None = None,
        history: Messages | None = None,
    ) -> list[Result]:
        """Answer one message, and return what was made of it. If this raises, call it again with the same `id`."""
        turn = self.runtime.turn(subject, id=id, at=at, text=text)
        results = self._read(turn)
        # Nothing is brought up with someone whose message nobody has understood.
        effects = [e for each in results for e in each.effects] if is_blind(results) else turn.finish()
        handoffs = [each for each in effects if isinstance(each, Handoff)]
        try:
            for handoff in handoffs:
                self.hand_off(subject, handoff)
        finally:
            self._reply(turn, text, results, [each.to for each in handoffs], history)
        return results

    def deliver(self, delivery: Delivery) -> None:
        """The sink for a worker: it words what the agent says first, and passes handoffs and tasks on."""
        effect = delivery.effect
        if isinstance(effect, Say):
            text = self._word(delivery, effect)
            # The user may have written, or night may have fallen, while the model was at work.
            if not self.runtime.outbox.recheck(delivery):
                raise Withdrawn("it went stale while it was being worded")
            self._send(delivery.subject, text)
        elif isinstance(effect, Handoff):
            self.hand_off(delivery.subject, effect)
        elif self.perform:
            self.perform(delivery)
        else:
            raise Undeliverable(f"nothing performs {effect.label}: give the Agent `perform`")

    def worker(self) -> Worker:
        return Worker(Outbox(self.runtime, _RETRIES), self.deliver, _PACE)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Fire timers and speak first, in a thread, for as long as the block lasts."""
        worker = self.worker()
        thread = threading.Thread(target=worker.run, name="turnchart-agent")
        thread.start()
        try:
            yield
        finally:
            worker.stop()
            thread.join()

    def _read(self, turn: Turn) -> list[Result]:
        reading = turn.full_reading if self.full_reading else turn.reading
        try:
            answer = self.model.read(reading.messages, reading.schema) if reading.schema["properties"] else {}
        except Exception as error:
            log.warning("a message stays unread: %s", cause_of(error))
            answer = None
        return turn.report(answer)

    def _reply(
        self, turn: Turn, text: str, results: list[Result], handoffs: list[str], history: Messages | None
    ) -> None:
        recent = self._recent_of(turn.subject)
        writer = self._writer(turn.subject, turn.model_parts, text, list(recent.lines) if history is None else history)
        answering = Answering(turn, writer, partial(self._send, turn.subject), handoffs)
        if not turn.duplicate:
            recent.lines.append({"role": "user", "content": text})
        if turn.id not in recent.answered:
            answering.lead(results, self.fallback)
            recent.answered.append(turn.id)
        answering.rest()

    def _send(self, subject: str, text: str) -> None:
        self.send(subject, text)
        self._recent_of(subject).lines.append({"role": "assistant", "content": text})

    def _word(self, delivery: Delivery, say: Say) -> str:
        subject, draft = delivery.subject, None
        if may_be_worded(say, consent=takes_consent(self.runtime.registry[delivery.machine])):
            parts = model_parts(self.runtime, Message(subject, "", None, ""))
            draft = self._writer(subject, parts, None, list(self._recent_of(subject).lines)).draft([say])
        if not (draft or say.text):
            raise ModelFailed("the message has no fixed text, and the model gave none")
        return with_options(draft or say.text, say)

    def _writer(self, subject: str, parts: Sequence[ModelPart], text: str | None, history: Messages) -> Writer:
        return Writer(self.runtime, subject, parts, self.model, self.persona, history, text)

    def _recent_of(self, subject: str) -> _Recent:
        with self._lock:
            recent = self._recent[subject] = self._recent.pop(subject, _Recent())
            if len(self._recent) > _MOST_SUBJECTS:
                self._recent.popitem(last=False)
            return recent


def _note_handoff(subject: str, handoff: Handoff) -> None:
    log.warning("subject %r was handed off to %r, and the Agent has no `hand_off`", subject, handoff.to)
