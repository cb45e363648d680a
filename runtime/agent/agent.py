"""The agent's loop: store, wait for the subject's turn, read, hand off, write, send, confirm."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import Any, cast

import attrs

from turnchart.machines.core.effects import OPERATOR, Handoff, Say
from turnchart.machines.core.times import check_moment
from turnchart.machines.errors import ChartError, InvalidSetting, SnapshotError
from turnchart.runtime.agent.claims import Claim
from turnchart.runtime.agent.drafts import may_be_worded, split, takes_consent
from turnchart.runtime.agent.models import Messages, Model, ModelFailed, OpenAIModel
from turnchart.runtime.agent.reply import write_reply
from turnchart.runtime.agent.writer import Writer, cause_of, history_of
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox, Retries, Undeliverable
from turnchart.runtime.conversation.delivery.receipts import report
from turnchart.runtime.conversation.delivery.worker import Pace, Withdrawn, Worker
from turnchart.runtime.conversation.model_part import model_parts
from turnchart.runtime.conversation.part import Message
from turnchart.runtime.conversation.reader import reading_failed, reported
from turnchart.runtime.conversation.record import RECENT, store_message
from turnchart.runtime.conversation.reply import Reply, is_worded
from turnchart.runtime.conversation.turn import Turn
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import gist, log
from turnchart.runtime.runtime import Runtime
from turnchart.store.records import Line
from turnchart.store.upkeep import Upkeep

_RETRIES, _PACE = Retries(lease=timedelta(minutes=5)), Pace(timeout=timedelta(minutes=4))
"""Long enough for two drafts from a slow model."""
_POLL = 0.02
_CONTENT_REFUSED = (400, 403, 422, 451)
"""The statuses with which providers refuse a request for what it holds."""
_NEED_NO_HOOK = ("crisis", OPERATOR, "listen", "diary", "calm-body", "see-pattern")
"""Handoffs that `attention` lists in any case, and roles that the agent carries on in by itself."""
_NOT_TAKEN = "the Agent has no `hand_off`"


class Agent:
    """Answers messages and speaks first. Threads may share one. See docs/models.md.

    `send(subject, text)` must raise if the text did not go out. With `buttons`, it also takes a list of options.
    With no `model`, the built-in reader reads every message. `full_reading` makes no difference.
    """

    def __init__(
        self,
        runtime: Runtime,
        model: Model | str | None,
        send: Callable[..., object],
        *,
        persona: str = "",
        hand_off: Callable[[str, Handoff], object] | None = None,
        perform: Callable[[Delivery], object] | None = None,
        fallback: str | None = None,
        full_reading: bool = True,
        buttons: bool = False,
        max_length: int = 2000,
    ) -> None:
        if type(max_length) is not int or max_length < 100:
            raise InvalidSetting(f"max_length: expected a number of characters, 100 or more, got {max_length!r}")
        self.runtime, self.model = runtime, OpenAIModel(model) if isinstance(model, str) else model
        self.send, self.hand_off, self.perform = send, hand_off or _note_handoff, perform
        self.persona, self.fallback = persona, fallback
        self.buttons, self.max_length = buttons, max_length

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
        return self._answer(subject, text, id, at, history, sending=True)[2]

    def prepare(self, subject: str, text: str, *, id: str | None = None, at: datetime | None = None) -> Turn:
        """Do all that `handle` does but the sending. Send the turn's `outgoing`, and then call its `delivered`."""
        message, duplicate, _ = self._answer(subject, text, id, at, None, sending=False)
        return Turn.of(self.runtime, [message], at, duplicate=duplicate)

    def deliver(self, delivery: Delivery) -> None:
        """The sink for a worker: it words what the agent says first, and passes handoffs and tasks on."""
        effect = delivery.effect
        if isinstance(effect, Say):
            self._speak_first(delivery, effect)
        elif isinstance(effect, Handoff) and self._is_taken(effect):
            self.hand_off(delivery.subject, effect)
        elif isinstance(effect, Handoff):
            raise Undeliverable(_NOT_TAKEN)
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

    def _answer(
        self, subject: str, text: str, id: str | None, at: datetime | None, history: Messages | None, *, sending: bool
    ) -> tuple[Line, bool, list[Result]]:
        """Return the stored message, whether it had come before, and what was made of it."""
        runtime, claim = self.runtime, Claim()
        at = None if at is None else check_moment(at)
        try:
            message, duplicate = store_message(
                runtime, subject, id, at, "" if text is None else text, status="queued", then=claim.take
            )
            while claim.burst is None:
                time.sleep(_POLL)
                with runtime.store.writing() as transaction:
                    transaction.subject_row(subject)
                    claim.take(transaction, message)
            if not claim.burst:
                with Turn.of(runtime, [message], at).view() as offer:
                    return message, duplicate, reported(offer.journal)
            turn = Turn.of(runtime, claim.burst, at)
            results, reply = self._read(turn)
            try:
                self._hand_off(reply, claim.burst)
            finally:
                self._reply(turn, reply, claim, history, sending=sending)
            return message, duplicate, results
        finally:
            if claim.burst:
                with runtime.store.writing() as transaction:
                    claim.release(transaction, answered=False)
            runtime.erase_old_text()

    def _read(self, turn: Turn) -> tuple[list[Result], Reply]:
        """Have the message read, unless an earlier attempt got as far as the reply."""
        with turn.view() as offer:
            if any(each.turn == offer.journal.message.seq and is_worded(each) for each in offer.journal.lines):
                return reported(offer.journal), Reply(offer)
        asks = self.model and turn.text and not turn.reader.settled
        results = turn.reader.report(self._ask(turn) if asks else None, guess=self.model is None)
        try:
            # Where a model has failed, nothing is brought up, since it might have found the user in distress.
            if self.model is None or not reading_failed(results):
                turn.bring_up()
            else:
                turn.give_notices()
        except (ChartError, SnapshotError) as error:
            log.error("nothing is brought up: %s", gist(error))
        return results, turn.reply()

    def _ask(self, turn: Turn) -> Any:
        """Return the model's answer to the reading, or None if it fails."""
        reading = turn.reader.reading(store=False)
        try:
            return self.model.read(reading.messages, reading.schema) if reading.schema["properties"] else {}  # type: ignore[union-attr]
        except Exception as error:
            log.warning("the model read nothing: %s", cause_of(error))
            if getattr(error, "status", getattr(error, "status_code", None)) in _CONTENT_REFUSED:
                turn.reader.keep_from_models()
            return None

    def _hand_off(self, reply: Reply, burst: Sequence[Line]) -> None:
        """Pass on the turn's handoffs, and any that an earlier message of the burst never got to."""
        due = {each.seq: each for each in burst if each.status != "read" or each is burst[-1]}
        if handoffs := [each for each in reply.standing if each.entry.turn in due and isinstance(each.effect, Handoff)]:
            for each in handoffs:
                self.hand_off(reply.message.subject, cast(Handoff, each.effect))
            with self.runtime.store.writing() as transaction:
                for each in (each for each in handoffs if not self._is_taken(cast(Handoff, each.effect))):
                    Upkeep(transaction).add_dead_handoff(each.entry, each.position, _NOT_TAKEN)
                for line in due.values():
                    transaction.update_line(attrs.evolve(line, status="read"), "status")

    def _is_taken(self, handoff: Handoff) -> bool:
        return self.hand_off is not _note_handoff or handoff.to in _NEED_NO_HOOK

    def _reply(self, turn: Turn, reply: Reply, claim: Claim, history: Messages | None, *, sending: bool) -> None:
        """Write and send the reply, and release the claim, unless a newer message's reply is to take its place."""
        runtime = self.runtime
        if not (reply.overtaken or any(map(is_worded, reply.bubbles))):
            writer = Writer.for_turn(turn, self.model, self.persona, history)
            bubbles = write_reply(turn, reply, writer, self.fallback, self.max_length)
            with runtime.store.writing() as transaction:
                if not claim.renew(transaction, turn.subject):
                    return
                reply.store(transaction, bubbles, reply.unsent)
        while claim.burst:
            reply = turn.reply()
            stale = reply.unsent if reply.overtaken else reply.stale()
            unsent = [each for each in reply.unsent if sending and each not in stale]
            if stale or not unsent:
                answered = not reply.overtaken or bool(reply.bubbles and not stale)
                release = None if unsent else partial(claim.release, answered=answered)
                report(runtime, reply.bubbles, [each.id for each in stale], "dropped", None, release)
                continue
            try:
                self._send(turn.subject, unsent[0].text or "", unsent[0].details.get("options", []))
            except Exception:
                report(runtime, reply.bubbles, [each.id for each in unsent], "failed", None)
                raise
            kept = [each for each in reply.bubbles if each.status != "dropped"]
            report(runtime, kept, [unsent[0].id], "arrived", runtime.now(), None if unsent[1:] else claim.release)

    def _speak_first(self, delivery: Delivery, say: Say) -> None:
        runtime, subject, draft = self.runtime, delivery.subject, None
        if may_be_worded(say, consent=takes_consent(runtime.registry[delivery.machine])):
            with runtime.store.reading() as transaction:
                history = history_of(transaction.last_lines(subject, RECENT))
            parts = model_parts(runtime, Message(subject, "", None, ""))
            draft = Writer(lambda: runtime.view(subject), parts, self.model, self.persona, history, None).draft([say])
        if not (text := draft or say.text):
            raise ModelFailed("the message has no fixed text, and the model gave none")
        # The user may have written, or night may have fallen, while the model was at work.
        if not runtime.outbox.recheck(delivery):
            raise Withdrawn("it went stale while it was being worded")
        if draft:
            with runtime.store.writing() as transaction:
                for line in transaction.lines_with_id(subject, "assistant", delivery.id):
                    transaction.update_line(attrs.evolve(line, text=draft), "text")
        *first, last = split(text, say.options, self.max_length)
        for each in first:
            self._send(subject, each, [])
        self._send(subject, last, say.options)

    def _send(self, subject: str, text: str, options: list[str]) -> None:
        if self.buttons:
            self.send(subject, text, options)
        else:
            self.send(subject, "\n".join([text, *options]))


def _note_handoff(subject: str, handoff: Handoff) -> None:
    log.warning("subject %r was handed off to %r, and the Agent has no `hand_off`", subject, handoff.to)
