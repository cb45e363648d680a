"""The agent's loop: store, wait for the subject's turn, read, hand off, write, send, confirm."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import attrs

from turnchart.machines.core.effects import OPERATOR, Handoff, Say
from turnchart.machines.errors import ChartError, InvalidSetting, SnapshotError
from turnchart.runtime.agent.claims import Claim
from turnchart.runtime.agent.drafts import may_be_worded, split
from turnchart.runtime.agent.models import Messages, Model, ModelFailed, OpenAIModel
from turnchart.runtime.agent.reply import write_reply
from turnchart.runtime.agent.writer import Writer, cause_of, history_of
from turnchart.runtime.conversation import verdict
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox, Retries, Undeliverable
from turnchart.runtime.conversation.delivery.receipts import report
from turnchart.runtime.conversation.delivery.worker import Pace, Withdrawn, Worker
from turnchart.runtime.conversation.plain_reader import read_plainly
from turnchart.runtime.conversation.questions import ClosedQuestion, questions_of
from turnchart.runtime.conversation.reading import write_reading
from turnchart.runtime.conversation.record import RECENT, OnDemand, add_details, store_message
from turnchart.runtime.conversation.reply import Reply, is_worded
from turnchart.runtime.conversation.tools import parts_of
from turnchart.runtime.conversation.turn import Turn
from turnchart.runtime.conversation.view import TurnView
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
        elif isinstance(effect, Handoff):
            if not self._pass_on(delivery.subject, effect):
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
        try:
            message, duplicate = store_message(
                runtime, subject, id, at, "" if text is None else text, status="queued", then=claim.take
            )
            while claim.burst is None:
                time.sleep(_POLL)
                with runtime.store.writing() as transaction:
                    transaction.subject_row(subject)
                    claim.take(transaction, message)
            turn = Turn.of(runtime, claim.burst or [message], at)
            if not claim.burst:
                return message, duplicate, turn.view.results
            # An earlier attempt may have got as far as the reply.
            is_written = any(each.turn == turn.view.message.seq and is_worded(each) for each in turn.view.lines)
            results = turn.view.results if is_written else self._read(turn)
            reply = Reply(turn.view)
            try:
                self._hand_off(reply)
            finally:
                if is_written or self._write(reply, claim, history):
                    self._send_reply(turn, claim, sending=sending)
            return message, duplicate, results
        finally:
            if claim.burst:
                with runtime.store.writing() as transaction:
                    claim.release(transaction, answered=False)
            runtime.erase_old_text()

    def _read(self, turn: Turn) -> list[Result]:
        """Read the message, by its plain words or else by the model, and send the charts what follows from it."""
        view = turn.view
        if call := read_plainly(view, guess=self.model is None):
            found = verdict.of_plain_words(view, call)
        else:
            questions = questions_of(view)
            found = verdict.judge(view, questions, self._ask(view, questions))
        results = verdict.apply(view, found if self.model else attrs.evolve(found, cause="not_understood"), turn.call)
        try:
            # Where a model has failed, nothing is brought up, since it might have found the user in distress.
            turn.bring_up(urgent_only=self.model is not None and verdict.reading_failed(results))
        except (ChartError, SnapshotError) as error:
            log.error("nothing is brought up: %s", gist(error))
        return results

    def _ask(self, view: TurnView, questions: Sequence[ClosedQuestion]) -> Any:
        """Return the model's answer to the reading, or None if it has none."""
        if not (self.model and view.text):
            return None
        reading = write_reading(view, questions)
        try:
            return self.model.read(reading.messages, reading.schema) if questions else {}
        except Exception as error:
            log.warning("the model read nothing: %s", cause_of(error))
            if getattr(error, "status", getattr(error, "status_code", None)) in _CONTENT_REFUSED:
                add_details(self.runtime, view.unread, rejected=True)
            return None

    def _hand_off(self, reply: Reply) -> None:
        """Pass on the turn's handoffs, and any that an earlier message of the burst never got to."""
        view = reply.view
        due = {each.seq: each for each in view.burst if each.status != "read" or each is view.message}
        if handoffs := {each: handoff for each, handoff in reply.handoffs.items() if each.entry.turn in due}:
            left = [each for each, handoff in handoffs.items() if not self._pass_on(view.subject.name, handoff)]
            with self.runtime.store.writing() as transaction:
                for each in left:
                    Upkeep(transaction).add_dead_handoff(each.entry, each.position, _NOT_TAKEN)
                transaction.update_lines(due.values(), status="read")

    def _pass_on(self, subject: str, handoff: Handoff) -> bool:
        """Give a handoff to the host. Return False if it has no hook for that, and the handoff needs one."""
        self.hand_off(subject, handoff)
        return self.hand_off is not _note_handoff or handoff.to in _NEED_NO_HOOK

    def _write(self, reply: Reply, claim: Claim, history: Messages | None) -> bool:
        """Write and store the reply, unless a newer message has come. Return whether the claim still stands."""
        if reply.overtaken:
            return True
        writer = Writer.for_reply(reply, self.model, self.persona, history)
        bubbles = write_reply(reply, writer, self.fallback, self.max_length)
        with self.runtime.store.writing() as transaction:
            if is_ours := claim.renew(transaction, reply.view.subject.name):
                reply.store(transaction, bubbles, reply.unsent)
        return is_ours

    def _send_reply(self, turn: Turn, claim: Claim, *, sending: bool) -> None:
        """Send each stored bubble unless a newer message has overtaken it, and release the claim after the last."""
        runtime = self.runtime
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
        if may_be_worded(say, [runtime.registry[delivery.machine]]):
            ledger: Any = OnDemand(runtime.store)
            view, history = runtime.engine.session(ledger, subject, runtime.now()), ledger.last_lines(subject, RECENT)
            parts = [part(runtime, subject, None, None) for part in parts_of(runtime.registry)]
            draft = Writer(view, parts, self.model, self.persona, history_of(history)).draft([say])
        if not (text := draft or say.text):
            raise ModelFailed("the message has no fixed text, and the model gave none")
        # The user may have written, or night may have fallen, while the model was at work.
        if not runtime.outbox.recheck(delivery):
            raise Withdrawn("it went stale while it was being worded")
        if draft:
            runtime.outbox.reword(delivery, draft)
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
    log.warning("subject %r was handed off to %r, and %s", subject, handoff.to, _NOT_TAKEN)
