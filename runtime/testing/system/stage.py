"""Plays a scenario's moves on the virtual host, with a real workspace, while the judges watch."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from turnchart.machines.core.effects import Handoff, Say
from turnchart.machines.core.times import read_duration, read_moment
from turnchart.machines.errors import ChartError, TurnchartError, unknown
from turnchart.runtime.conversation import Turn
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.host import VirtualHost
from turnchart.runtime.testing.system.actors import SUBJECT, Actors
from turnchart.runtime.testing.system.agent_turn import AgentTurn
from turnchart.runtime.testing.system.channel import Channel
from turnchart.runtime.testing.system.general import General
from turnchart.runtime.testing.system.record import Broken, Bubble, Message, Move, Record

_A_MOVE, _SLOW = timedelta(seconds=1), timedelta(seconds=30)


class Stage:
    def __init__(self, engine: Engine, folder: Path) -> None:
        self.engine, self.folder, self.record = engine, folder, Record()
        self.host = VirtualHost(engine)
        self._turns: dict[int, Turn] = {}
        self._begun_by_hand: set[int] = set()
        """The messages that a host drives through `Turn`, and no `Agent` may take over."""
        kinds = [General, *engine.registry.parts("actors")]
        self.actors: list[Actors] = [kind(engine, self.record, folder, lambda: self.host.utc) for kind in kinds]
        self._channel = Channel(self.host, self.record, self.actors)
        self._do_restart()

    def play(self, move: Move) -> None:
        """Raises `Broken`, or `TurnchartError` for a line that is no move."""
        self.host.utc += _A_MOVE
        self.host.outcomes.clear()
        fields = {name: value for name, value in move.items() if name not in ("move", "note")}
        own = {name.removeprefix("_do_"): getattr(self, name) for name in dir(self) if name.startswith("_do_")}
        try:
            if move.get("move") in own:
                own[move["move"]](**fields)
            elif not any(group.play(move) for group in self.actors):
                raise TurnchartError(unknown("move", move.get("move"), own))
        except ChartError as error:
            raise Broken("no guard or action fails", str(error)) from None
        self._check(move)

    # The user and the model

    def _do_write(self, message: int, late: bool = False, text: str = "", edits: int | None = None) -> Message:
        """Record a message. With `late`, the host does not see it until a later move names it.

        An edit counts as a new message if it repeats a text, or if its original is yet to come. No runtime could tell
        the one from a redelivery, or the other's original from an edit.
        """
        messages = self.record.messages
        versions = [each for each in messages.values() if each.id == f"m{edits}"]
        is_edit = versions and all(each.begun and each.text != text for each in versions)
        messages.setdefault(message, Message(message, f"m{edits if is_edit else message}", self.host.utc, text))
        if not late:
            self._turn(message)
        return messages[message]

    def _do_handle(self, message: int, tool: str | None = None, data: Move | None = None, **faults: Any) -> None:
        """Have an `Agent` answer a message that no other host has begun. `AgentTurn` lists the faults."""
        written = self.record.messages.get(message)
        if written and message not in self._begun_by_hand and self.record.may_come_again(written):
            turn, is_new = AgentTurn(self._channel, self._do_write, **faults), written.begun is None
            turn.play(written, (tool, data or {}), self._do_restart)
            for group in self.actors if is_new and written.answered else ():
                group.check_reply([*turn.burst], turn.sent)

    def _do_report(self, message: int, tool: str, data: dict[str, Any] | None = None, careless: bool = False) -> None:
        if turn := self._turn(message):
            written = self.record.messages[message]
            added = [{} if careless else group.arguments(self.host.runtime, written, tool) for group in self.actors]
            written.reports.setdefault(tool, self.host.utc)
            result = turn.call(tool, {name: value for each in (*added, data or {}) for name, value in each.items()})
            written.handoffs |= {each.to for each in result.effects if isinstance(each, Handoff)}
            if result.accepted and not result.duplicate:
                written.taken.add(tool)
                for group in self.actors:
                    group.check_answer(written, tool)

    def _do_finish(self, message: int) -> None:
        """The host now holds the reply, and may never send it."""
        if turn := self._turn(message):
            self._finish(turn, self.record.messages[message])

    def _do_reply(self, message: int, fate: str = "arrives", question: str | None = None) -> None:
        """A bubble that asks something may have a fate of its own."""
        if turn := self._turn(message):
            for bubble in (bubbles := self._finish(turn, self.record.messages[message])):
                delivered, failed = (partial(self._tell, each, bubble.id) for each in (turn.delivered, turn.failed))
                self._channel.carry(bubble, question if question and bubble.say.receipt else fate, delivered, failed)
            for group in self.actors:
                group.check_reply([], bubbles)

    def _do_said(self, text: str) -> None:
        """The host's own model says something."""
        bubble = self._channel.bubble(f"said {len(self.record.bubbles)}", "", Say("", text), self.host.utc)
        self._channel.arrive(bubble, partial(self.host.runtime.said, SUBJECT, text))

    def _tell(self, report: Callable[..., object], id: str) -> None:
        report([id], at=self.host.utc)

    # The worker and the channel

    def _do_work(self, fate: str = "arrives") -> None:
        self.host.runtime.tick()
        self._work(fate)

    def _do_arrive(self) -> None:
        while self._channel.delayed:
            self._channel.arrive(*self._channel.delayed.pop(0))

    def _do_wait(self, time: str, down: bool = False, fate: str = "arrives") -> None:
        self._wait(self.host.utc + read_duration(time), down, fate)

    def _do_wait_until(self, time: str, down: bool = False, fate: str = "arrives") -> None:
        self._wait(read_moment(time, self.host.zone, "time"), down, fate)

    def _wait(self, until: datetime, down: bool, fate: str) -> None:
        """Let time pass. Unless it is `down`, a worker fires each timer when it is due, and empties the outbox."""
        self.host.worker = partial(self._work, fate)
        if down:
            self.host.utc = max(self.host.utc, until)
        else:
            self.host.run_until(until)

    def _work(self, fate: str) -> None:
        self._check({"move": "work"})
        outbox = self.host.runtime.outbox
        while leased := outbox.lease(1):
            delivery = leased[0]
            if not isinstance(say := delivery.effect, Say):
                outbox.ack(delivery)
                continue
            self.host.utc += _SLOW * (fate == "slow")
            if outbox.recheck(delivery):
                bubble = self._channel.bubble(delivery.id, delivery.machine, say, delivery.queued_at)
                self._channel.carry(bubble, fate, partial(outbox.ack, delivery), partial(outbox.fail, delivery, "lost"))
                if fate == "printed":
                    outbox.ack(delivery, confirmed=False)
                    bubble.settled = True

    # The host

    def _do_host(self, machine: str, event: str, data: dict[str, Any] | None = None, key: str | None = None) -> None:
        self.record.told.append((self.host.utc, event))
        self.host.runtime.machine(machine, SUBJECT, key).send(event, data)

    def _do_restart(self) -> None:
        """Turns under way crash, and so do the callbacks that would have brought late receipts."""
        self._turns, self._channel.delayed = {}, [(bubble, None) for bubble, _ in self._channel.delayed]
        self.host.restart(self.engine, self.engine.registry.packs, self.folder)
        # A real restart would find that the process which holds the claim is gone.
        with self.host.runtime.store.writing() as transaction:
            transaction.release(SUBJECT, transaction.holder(SUBJECT, 0) or "")

    def _do_wrong_clock(self, ahead: str) -> None:
        self.record.jumped = self.host.utc
        self.host.utc += read_duration(ahead)
        self.host.runtime.tick()
        self.host.utc -= read_duration(ahead)

    def _do_drained(self) -> None:
        """Once every lease and back-off is over, a sound channel empties the outbox."""
        self._do_wait("1h")
        self._do_work()
        for row in self.host.runtime.outbox.rows(statuses=["pending"]):
            if row.queued_at <= self.host.utc:
                raise Broken("nothing blocks for ever", f"{row.effect.label} is still in the outbox")

    def _turn(self, number: int) -> Turn | None:
        """Return the turn under way, or else a retry of it. A host that is late says when the message was written."""
        message = self.record.messages.get(number)
        is_free = message and (message.begun is None or number in self._begun_by_hand)
        if message and is_free and number not in self._turns and self.record.may_come_again(message):
            at = message.written if message.begun is None and message.written < self.host.utc else None
            message.begun = message.begun or self.host.utc
            self._begun_by_hand.add(number)
            self._turns[number] = self.host.runtime.turn(SUBJECT, id=message.id, at=at, text=message.text)
        return self._turns.get(number)

    def _finish(self, turn: Turn, message: Message) -> list[Bubble]:
        turn.finish()
        bubble = self._channel.bubble
        return [bubble(say.id, say.receipt.machine if say.receipt else "", say, message) for say in turn.outgoing]

    def _check(self, move: Move) -> None:
        for group in self.actors:
            group.check(move)
