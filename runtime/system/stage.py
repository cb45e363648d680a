"""A host with a real database and folder, which does as the moves say, and the judges who watch it."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from turnchart.machines.core.effects import Say
from turnchart.machines.core.times import from_micros, read_duration, to_micros
from turnchart.machines.errors import ChartError, TurnchartError, unknown
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.runtime import Runtime
from turnchart.runtime.system.cast import SUBJECT, Cast
from turnchart.runtime.system.general import General
from turnchart.runtime.system.record import Broken, Bubble, Message, Move, Record
from turnchart.runtime.turns import Turn

FATES = ("arrives", "lost", "vanishes", "no_receipt", "delayed")
"""What a channel does with a bubble. Only `lost` is reported as a failure; `delayed` waits for the move `arrive`."""
_A_MOVE = timedelta(seconds=1)
Receipt = Callable[[], object]


class Stage:
    def __init__(self, engine: Engine, start: datetime, folder: Path) -> None:
        self.engine, self.folder, self.now, self.record = engine, folder, start, Record()
        self._turns: dict[int, Turn] = {}
        self._delayed: list[tuple[Bubble, Receipt | None]] = []
        self._clock_error = timedelta(0)
        (folder / "workspace").mkdir()
        kinds = [General, *engine.registry.parts("cast")]
        self.casts: list[Cast] = [kind(engine, self.record, folder / "workspace", lambda: self.now) for kind in kinds]
        self.runtime = self._open()

    def play(self, move: Move) -> None:
        """Raises `Broken`, or `TurnchartError` for a line that is no move."""
        self.now += _A_MOVE
        fields = {name: value for name, value in move.items() if name not in ("move", "note")}
        own = {name.removeprefix("_do_"): getattr(self, name) for name in dir(self) if name.startswith("_do_")}
        try:
            if move.get("move") in own:
                own[move["move"]](**fields)
            elif not any(cast.play(move) for cast in self.casts):
                raise TurnchartError(unknown("move", move.get("move"), own))
        except ChartError as error:
            raise Broken("no guard or action fails", str(error)) from None
        self._check(move)

    # The user and the model

    def _do_write(self, message: int, late: bool = False) -> None:
        """With `late`, the host does not see it until a later move names it."""
        if message not in self.record.messages:
            self.record.messages[message] = Message(message, self.now)
            if not late:
                self._turn(message)

    def _do_report(self, message: int, tool: str, data: dict[str, Any] | None = None, careless: bool = False) -> None:
        if turn := self._turn(message):
            written = self.record.messages[message]
            added = [{} if careless else cast.arguments(self.runtime, written, tool) for cast in self.casts]
            written.reports.setdefault(tool, self.now)
            result = turn.call(tool, {name: value for each in (*added, data or {}) for name, value in each.items()})
            for cast in self.casts if result.accepted and not result.duplicate else ():
                cast.check_answer(written, tool)

    def _do_finish(self, message: int) -> None:
        """The host now holds the reply, and may never send it."""
        if turn := self._turn(message):
            turn.finish()
            for say in turn.outgoing:
                self._bubble(say.id, _asker(say), say, from_turn=True)

    def _do_reply(self, message: int, fate: str = "arrives") -> None:
        if turn := self._turn(message):
            turn.finish()
            for say in turn.outgoing:
                self._carry_reply(turn, say.id, say, fate)

    # The worker and the channel

    def _do_work(self, fate: str = "arrives") -> None:
        self.runtime.tick()
        self._check({"move": "work"})
        outbox = self.runtime.outbox
        while leased := outbox.lease(1):
            delivery = leased[0]
            if not isinstance(say := delivery.effect, Say):
                outbox.ack(delivery)
                continue
            bubble = self._hand(delivery.id, delivery.machine, say, from_turn=False)
            self._carry(bubble, fate, partial(outbox.ack, delivery), partial(outbox.fail, delivery, "lost"))

    def _do_arrive(self) -> None:
        delayed, self._delayed = self._delayed, []
        for bubble, receipt in delayed:
            bubble.arrived = bubble.arrived or self.now
            if receipt:
                receipt()
                bubble.confirmed = True

    def _do_wait(self, time: str, down: bool = False, fate: str = "arrives") -> None:
        """Unless it is `down`, a worker fires each timer when it is due."""
        until, fired = self.now + read_duration(time), -1
        while not down:
            with self.runtime.store.reading() as transaction:
                due = transaction.first_due(fired)
            if due is None or due > to_micros(until):
                break
            self.now = max(self.now + _A_MOVE, from_micros(due))
            fired = to_micros(self.now)
            self._do_work(fate)
        self.now = max(self.now, until)

    # The host

    def _do_host(self, machine: str, event: str, data: dict[str, Any] | None = None, key: str | None = None) -> None:
        self.record.told.append((self.now, event))
        self.runtime.machine(machine, SUBJECT, key).send(event, data)

    def _do_restart(self) -> None:
        """Turns under way crash, and so do the callbacks that would have brought late receipts."""
        self.runtime.close()
        self._turns, self._delayed = {}, [(bubble, None) for bubble, _ in self._delayed]
        self.runtime = self._open()

    def _do_wrong_clock(self, ahead: str) -> None:
        self._clock_error = read_duration(ahead)
        try:
            self.runtime.tick()
        finally:
            self._clock_error = timedelta(0)

    def _do_drained(self) -> None:
        """Once every lease and back-off is over, a sound channel empties the outbox."""
        self._do_wait("1h")
        self._do_work()
        for row in self.runtime.outbox.rows(statuses=["pending"]):
            if row.queued_at <= self.now:
                raise Broken("nothing blocks for ever", f"{row.effect.label} is still in the outbox")

    def _open(self) -> Runtime:
        registry, settings = self.engine.registry, self.engine.settings
        return Runtime.open(
            self.folder / "system.db",
            timezone=settings.timezone,
            workspace=self.folder / "workspace",
            policy=settings.policy,
            machines=[registry[name].chart for name in registry.own],  # type: ignore[misc]
            packs=registry.packs,
            clock=lambda: self.now + self._clock_error,
            synchronous="NORMAL",
        )

    def _turn(self, number: int) -> Turn | None:
        """The turn under way, or else a retry of it. A host that is late says when the message was written."""
        message = self.record.messages.get(number)
        if message and number not in self._turns:
            late = message.begun is None and message.written < self.now
            message.begun = message.begun or self.now
            at = message.written if late else None
            self._turns[number] = self.runtime.turn(SUBJECT, id=f"m{number}", at=at)
        return self._turns.get(number)

    def _carry_reply(self, turn: Turn, id: str, say: Say, fate: str) -> None:
        bubble = self._hand(id, _asker(say), say, from_turn=True)
        self._carry(bubble, fate, lambda: turn.delivered([id], at=self.now), lambda: turn.failed([id], at=self.now))

    def _bubble(self, id: str, machine: str, say: Say, *, from_turn: bool) -> Bubble:
        return self.record.bubbles.setdefault(id, Bubble(id, machine, say, self.now, self.now, from_turn))

    def _hand(self, id: str, machine: str, say: Say, *, from_turn: bool) -> Bubble:
        bubble = self._bubble(id, machine, say, from_turn=from_turn)
        bubble.handed, bubble.failed = self.now, False
        for cast in self.casts:
            cast.check_bubble(bubble)
        return bubble

    def _carry(self, bubble: Bubble, fate: str, delivered: Receipt, failed: Receipt) -> None:
        if fate not in FATES:
            raise TurnchartError(unknown("fate", fate, FATES))
        if fate in ("arrives", "no_receipt"):
            # A receiver drops a repeat by its id.
            bubble.arrived = bubble.arrived or self.now
        if fate == "arrives":
            delivered()
            bubble.confirmed = True
        elif fate == "lost":
            bubble.failed = True
            failed()
        elif fate == "delayed":
            self._delayed.append((bubble, delivered))

    def _check(self, move: Move) -> None:
        for cast in self.casts:
            cast.check(move)


def _asker(say: Say) -> str:
    return say.receipt.machine if say.receipt else ""
