"""The studio as a host: a real runtime and outbox in memory, on a virtual clock, driven by a designer's moves."""

from datetime import datetime, timedelta
from typing import Any

from turnchart.machines.core.effects import Say
from turnchart.machines.core.times import from_micros, read_duration, read_moment, zone_named
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox
from turnchart.runtime.conversation.delivery.receipts import send_receipt
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.runtime import Runtime
from turnchart.runtime.studio.rehearsal import Move, Rehearsal
from turnchart.runtime.testing.traces.export import step_of
from turnchart.runtime.testing.traces.format import Header
from turnchart.store import open_store

LONGEST_JUMP = timedelta(days=732)
SUBJECT = Header().subject


class Host:
    """`steps` is the trace of all that it has sent, its own receipts and answers included."""

    def __init__(self, engine: Engine, start: str) -> None:
        self._zone = zone_named(engine.settings.timezone)
        self.now = self._written = read_moment(start, self._zone, "start")
        self.runtime = Runtime(open_store(":memory:"), engine, lambda: self.now)
        self.runtime.observers.append(self._record)
        locale = engine.settings.policy.locale
        self.rehearsals: list[Rehearsal] = [part(locale) for part in engine.registry.parts("rehearsal")]
        self.steps: list[dict[str, Any]] = [{"at": self._wall(self.now)}]
        self.delivers = self.performs = True
        self.texts: dict[int, str] = {}
        """What the user wrote, by log entry."""
        self.lost: set[int] = set()
        """The log entries whose replies never reached the user."""
        self._outcomes: list[Outcome] = []

    def play(self, move: Move, *, strict: bool) -> None:
        """Unless `strict`, a move of the clock that earlier moves have overtaken is passed over."""
        self.delivers = self.delivers if move.delivers is None else move.delivers
        self.performs = self.performs if move.performs is None else move.performs
        if move.clock is not None:
            self._move_clock(self._destination(move.clock.strip(), strict))
        elif move.text is not None:
            self._write(move.text)
        elif move.machine is not None or move.event is not None:
            self._send(move)
        self._work()

    def _send(self, move: Move) -> None:
        with self.runtime.view(SUBJECT) as subject:
            event = subject.registry.event(move.machine or "", move.event or "", move.data, zone=subject.zone)
        result = self.runtime.machine(move.machine or "", SUBJECT, move.key or None).send(event)
        replies = [each for each in result.effects if isinstance(each, Say) and not each.channel]
        for say in replies if self.delivers else ():
            send_receipt(self.runtime, SUBJECT, result.seq, say, None)

    def _write(self, text: str) -> None:
        before = len(self._outcomes)
        turn = self.runtime.turn(SUBJECT, text=text)
        turn.finish()
        self.texts[next(each.entry.seq for each in self._outcomes[before:] if each.entry.source == "user")] = text
        if self.delivers:
            turn.delivered()

    def _work(self) -> None:
        """What a worker would do at this moment."""
        usual = Outbox(self.runtime).channels
        lanes = [lane for lane in usual if (self.delivers if lane == "message" else self.performs)]
        outbox = Outbox(self.runtime, channels=lanes)
        while lanes and (leased := outbox.lease(1)):
            self._perform(leased[0])
            outbox.ack(leased[0])

    def _perform(self, delivery: Delivery) -> None:
        for rehearsal in self.rehearsals:
            if answer := rehearsal.perform(delivery):
                self._send(answer)

    def _move_clock(self, to: datetime) -> None:
        fired = -1
        while (due := self._first_due(fired)) is not None and from_micros(due) <= to:
            # Looking past what has fired keeps a timer that fails, and so stays due, from holding the clock.
            self.now, fired = max(self.now, from_micros(due)), due
            self.runtime.tick()
            self._work()
        self.now = to
        self._write_time()

    def _first_due(self, after: int) -> int | None:
        with self.runtime.store.reading() as transaction:
            return transaction.first_due(after)

    def _destination(self, where: str, strict: bool) -> datetime:
        with self.runtime.view(SUBJECT) as subject:
            zone, (_, due) = subject.zone, subject.timed(subject.micros)
        try:
            if where == "next":
                if due is None and strict:
                    raise TurnchartError("no timer is set")
                return self.now if due is None else from_micros(due)
            to = self.now + read_duration(where[1:]) if where[:1] == "+" else read_moment(where, zone, "clock")
        except ValueError as error:
            raise TurnchartError(f"clock: {error}") from None
        if to < self.now and strict:
            raise TurnchartError("the clock only moves forward; undo to go back")
        if to - self.now > LONGEST_JUMP:
            raise TurnchartError("the clock moves two years at most in one jump")
        return max(to, self.now)

    def _record(self, outcomes: list[Outcome]) -> None:
        self._outcomes += outcomes
        for entry in (each.entry for each in outcomes):
            if not self.delivers:
                self.lost.add(entry.seq)
            if entry.due is None:
                self._write_time()
                step = step_of(entry, self.runtime.engine.settings.timezone)
                self.steps.append({name: value for name, value in step.items() if name not in ("at", "id", "expect")})

    def _write_time(self) -> None:
        if self._written != self.now:
            self._written = self.now
            self.steps.append({"at": self._wall(self.now)})

    def _wall(self, moment: datetime) -> str:
        """As a person would type it, with its offset only where the wall time alone would mean another moment."""
        local = moment.astimezone(self._zone)
        text = local.replace(tzinfo=None).isoformat().removesuffix(":00")
        return text if read_moment(text, self._zone) == moment else local.isoformat()
