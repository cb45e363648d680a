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
from turnchart.runtime.runtime import Runtime
from turnchart.runtime.testing.host import VirtualHost
from turnchart.runtime.testing.system.actors import SUBJECT, Actors
from turnchart.runtime.testing.system.general import General
from turnchart.runtime.testing.system.record import Broken, Bubble, Message, Move, Record

FATES = ("arrives", "lost", "vanishes", "no_receipt", "delayed", "slow", "printed")
"""What becomes of a bubble. Only `lost` is reported as a failure; `delayed` waits for the move `arrive`.

A `slow` worker lets time pass between a lease and its sending. A bubble that is `printed` arrives, as from cron.
"""
_A_MOVE, _SLOW = timedelta(seconds=1), timedelta(seconds=30)
Receipt = Callable[[], object]


class Stage:
    def __init__(self, engine: Engine, folder: Path) -> None:
        self.engine, self.folder, self.record = engine, folder, Record()
        self.host = VirtualHost(engine)
        self._turns: dict[int, Turn] = {}
        self._delayed: list[tuple[Bubble, Receipt | None]] = []
        kinds = [General, *engine.registry.parts("actors")]
        self.actors: list[Actors] = [kind(engine, self.record, folder, lambda: self.now) for kind in kinds]
        self._do_restart()

    @property
    def now(self) -> datetime:
        return self.host.utc

    @property
    def runtime(self) -> Runtime:
        return self.host.runtime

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

    def _do_write(self, message: int, late: bool = False, text: str = "") -> None:
        """With `late`, the host does not see it until a later move names it."""
        if message not in self.record.messages:
            self.record.messages[message] = Message(message, self.now, text)
            if not late:
                self._turn(message)

    def _do_report(self, message: int, tool: str, data: dict[str, Any] | None = None, careless: bool = False) -> None:
        if turn := self._turn(message):
            written = self.record.messages[message]
            added = [{} if careless else group.arguments(self.runtime, written, tool) for group in self.actors]
            written.reports.setdefault(tool, self.now)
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
            for bubble in self._finish(turn, self.record.messages[message]):
                delivered, failed = (partial(self._tell, each, bubble.id) for each in (turn.delivered, turn.failed))
                self._carry(
                    self._hand(bubble), question if question and bubble.say.receipt else fate, delivered, failed
                )

    def _tell(self, report: Callable[..., object], id: str) -> None:
        report([id], at=self.now)

    # The worker and the channel

    def _do_work(self, fate: str = "arrives") -> None:
        self.runtime.tick()
        self._work(fate)

    def _do_arrive(self) -> None:
        delayed, self._delayed = self._delayed, []
        for bubble, receipt in delayed:
            bubble.arrived = bubble.arrived or self.now
            if receipt:
                receipt()
                bubble.confirmed = bubble.confirmed or self.now

    def _do_wait(self, time: str, down: bool = False, fate: str = "arrives") -> None:
        self._wait(self.now + read_duration(time), down, fate)

    def _do_wait_until(self, time: str, down: bool = False, fate: str = "arrives") -> None:
        self._wait(read_moment(time, self.host.zone, "time"), down, fate)

    def _wait(self, until: datetime, down: bool, fate: str) -> None:
        """Let time pass. Unless it is `down`, a worker fires each timer when it is due, and empties the outbox."""
        self.host.worker = partial(self._work, fate)
        self.host.utc = max(self.now, until) if down else self.now
        if not down:
            self.host.run_until(until)

    def _work(self, fate: str) -> None:
        self._check({"move": "work"})
        outbox = self.runtime.outbox
        while leased := outbox.lease(1):
            delivery = leased[0]
            if not isinstance(say := delivery.effect, Say):
                outbox.ack(delivery)
                continue
            self.host.utc += _SLOW * (fate == "slow")
            if outbox.recheck(delivery):
                bubble = self._hand(self._bubble(delivery.id, delivery.machine, say, delivery.queued_at))
                self._carry(bubble, fate, partial(outbox.ack, delivery), partial(outbox.fail, delivery, "lost"))
                if fate == "printed":
                    outbox.ack(delivery, confirmed=False)
                    bubble.printed = True

    # The host

    def _do_host(self, machine: str, event: str, data: dict[str, Any] | None = None, key: str | None = None) -> None:
        self.record.told.append((self.now, event))
        self.runtime.machine(machine, SUBJECT, key).send(event, data)

    def _do_restart(self) -> None:
        """Turns under way crash, and so do the callbacks that would have brought late receipts."""
        self._turns, self._delayed = {}, [(bubble, None) for bubble, _ in self._delayed]
        self.host.restart(self.engine, self.engine.registry.packs, self.folder)

    def _do_wrong_clock(self, ahead: str) -> None:
        self.record.told.append((self.now, "wrong_clock"))
        self.host.utc += read_duration(ahead)
        self.runtime.tick()
        self.host.utc -= read_duration(ahead)

    def _do_drained(self) -> None:
        """Once every lease and back-off is over, a sound channel empties the outbox."""
        self._do_wait("1h")
        self._do_work()
        for row in self.runtime.outbox.rows(statuses=["pending"]):
            if row.queued_at <= self.now:
                raise Broken("nothing blocks for ever", f"{row.effect.label} is still in the outbox")

    def _turn(self, number: int) -> Turn | None:
        """The turn under way, or else a retry of it. A host that is late says when the message was written."""
        message = self.record.messages.get(number)
        if message and number not in self._turns:
            late = message.begun is None and message.written < self.now
            message.begun = message.begun or self.now
            at = message.written if late else None
            self._turns[number] = self.runtime.turn(SUBJECT, id=f"m{number}", at=at, text=message.text)
        return self._turns.get(number)

    def _finish(self, turn: Turn, message: Message) -> list[Bubble]:
        turn.finish()
        return [self._bubble(say.id, _asker(say), say, message.begun or self.now, message) for say in turn.outgoing]

    def _bubble(self, id: str, machine: str, say: Say, begun: datetime, reply_to: Message | None = None) -> Bubble:
        bubble = self.record.bubbles.setdefault(id, Bubble(id, machine, say, self.now, self.now, begun, reply_to))
        bubble.say = say
        return bubble

    def _hand(self, bubble: Bubble) -> Bubble:
        bubble.handed, bubble.failed = self.now, False
        for group in self.actors:
            group.check_bubble(bubble)
        return bubble

    def _carry(self, bubble: Bubble, fate: str, delivered: Receipt, failed: Receipt) -> None:
        if fate not in FATES:
            raise TurnchartError(unknown("fate", fate, FATES))
        if fate in ("arrives", "slow", "no_receipt", "printed"):
            # A receiver drops a repeat by its id.
            bubble.arrived = bubble.arrived or self.now
        if fate in ("arrives", "slow"):
            delivered()
            bubble.confirmed = self.now
        elif fate == "lost":
            bubble.failed = True
            failed()
        elif fate == "delayed":
            self._delayed.append((bubble, delivered))

    def _check(self, move: Move) -> None:
        for group in self.actors:
            group.check(move)


def _asker(say: Say) -> str:
    return say.receipt.machine if say.receipt else ""
