"""Has the built-in `Agent` answer a message while the user writes again, the model fails or the process is killed."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any
from unittest.mock import patch

import attrs

from turnchart.machines.core.effects import Handoff
from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.agent.scripted import Call, ScriptedModel
from turnchart.runtime.conversation.delivery.receipts import say_of
from turnchart.runtime.conversation.record import store_message
from turnchart.runtime.testing.system.actors import SUBJECT
from turnchart.runtime.testing.system.channel import Channel
from turnchart.runtime.testing.system.record import Broken, Bubble, Message, Move

STEPS = ("read", "write", "send")
"""The steps of a turn during which another message can come."""


class _Killed(BaseException):
    """The process has died."""


@attrs.define
class AgentTurn:
    """One move `handle`. It goes on until its messages are answered, or the channel has refused a bubble."""

    channel: Channel
    write: Callable[..., Message]
    """Adds a message of the user's to the record."""
    model_down: bool = False
    meanwhile: Move | None = None
    """A message that comes `during` one of the `STEPS`, with the `tool` and `data` that the model reads in it."""
    killed: int | None = None
    """The process dies as it begins this write to the database, counted from 1."""
    lost: int | None = None
    """The channel refuses this bubble, counted from 1."""
    burst: dict[Message, tuple[str | None, dict[str, Any]]] = attrs.Factory(dict)
    sent: list[Bubble] = attrs.Factory(list)
    _dead: bool = False

    def play(self, message: Message, meaning: tuple[str | None, dict[str, Any]], restart: Callable[[], None]) -> None:
        self.burst[message], store, writes = meaning, self.channel.host.runtime.store, count(1)
        writing = store.writing

        def mortal_writing() -> Any:
            self._dead |= next(writes) == self.killed
            self._reach(None)
            return writing()

        with suppress(ConnectionError):
            with patch.object(store, "writing", mortal_writing), suppress(_Killed):
                self._handle(message)
            if self._dead:
                self._dead = False
                # It may have died between sending its last bubble and storing that.
                for bubble in self.sent[-1:]:
                    bubble.settled = False
                restart()
            # The channel delivers each message again. The newest has been waiting its turn, and may only now come.
            for _ in range(2 if self.meanwhile else 1):
                for each in filter(self.channel.record.may_come_again, reversed([*self.burst])):
                    self._handle(each)

    def _handle(self, message: Message) -> None:
        model = ScriptedModel(self._means, self._draft)
        agent = Agent(self.channel.host.runtime, model, self._send, hand_off=self._hand_off, buttons=True)
        message.begun = message.begun or self.channel.host.utc
        agent.handle(SUBJECT, message.text, id=message.id, at=message.written)
        if message is [*self.burst][-1]:
            self._note_reading()
            for each in self.burst:
                each.answered = True

    def _reach(self, step: str | None) -> None:
        """Stop here if the process is dead. Otherwise let the next message come, if this is its step."""
        if self._dead:
            raise _Killed
        if step and (move := self.meanwhile) and move["during"] == step:
            self.meanwhile = None
            if step != "read":
                self._note_reading()
            # What the turn has done so far is judged without the message that is about to come.
            for group in self.channel.actors:
                group.check({"move": "work"})
            self.channel.tick()
            message = self.write(move["message"], late=True, text=move.get("text", ""), edits=move.get("edits"))
            # This is all that its own thread can do until the turn under way is over.
            store_message(self.channel.host.runtime, SUBJECT, message.id, None, message.text, status="queued")
            self.burst[message], message.begun = (move.get("tool"), move.get("data", {})), message.written

    def _note_reading(self) -> None:
        """Record what the newest message and those before it mean, as the model or plain words have now told."""
        for message, (tool, _) in self.burst.items():
            message.read_whole |= not self.model_down
            if tool:
                message.reports.setdefault(tool, self.channel.host.utc)

    def _means(self, shown: str) -> list[Call]:
        self._ask_model("read")
        return [(tool, data) for message, (tool, data) in self.burst.items() if tool and message.text in shown]

    def _draft(self, _: object) -> str:
        self._ask_model("write")
        return "I see."

    def _ask_model(self, step: str) -> None:
        self._reach(step)
        if self.model_down:
            raise TimeoutError

    def _hand_off(self, _: str, handoff: Handoff) -> None:
        self._reach(None)
        for message in self.burst:
            message.handoffs.add(handoff.to)

    def _send(self, _: str, text: str, options: list[str]) -> None:
        self._reach(None)
        self._note_reading()
        if not text:
            raise Broken("no empty message is sent", "a bubble had no text")
        with self.channel.host.runtime.store.reading() as transaction:
            lines = transaction.lines(SUBJECT)
        alike = (each for each in lines if each.text == text)
        line = max(alike, key=lambda each: (each.turn or 0, each.status in ("waiting", "failed")))
        begun = [each for each in self.channel.record.messages.values() if each.begun]
        newest = max(begun, key=lambda each: each.begun or each.written)
        if not any((each.seq, each.id, each.text) == (line.turn, newest.id, newest.text) for each in lines):
            raise Broken("a draft that has been overtaken is not sent", f"“{text}” followed message {newest.number}")
        if newest.answered:
            raise Broken("a message is answered once", f"“{text}” was a second reply to message {newest.number}")
        say = attrs.evolve(say_of(line), options=options)
        self.sent.append(bubble := self.channel.bubble(line.id, line.machine, say, newest))
        self.channel.carry(bubble, "lost" if len(self.sent) == self.lost else "arrives", lambda: None, _refuse)
        self._reach("send")


def _refuse() -> None:
    raise ConnectionError
