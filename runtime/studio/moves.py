"""Plays a designer's moves on the virtual host, and writes them down as a trace."""

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from turnchart.machines.core.times import from_micros, read_moment, zone_named
from turnchart.machines.errors import InvalidEvent
from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.conversation.delivery.outbox import Outbox
from turnchart.runtime.conversation.tool_results import BadCall
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.studio.rehearsal import Move, Rehearsal
from turnchart.runtime.testing.evaluation.recording import Recording
from turnchart.runtime.testing.host import VirtualHost
from turnchart.runtime.testing.traces.export import step_of
from turnchart.runtime.testing.traces.format import Header

LONGEST_JUMP = timedelta(days=732)
SUBJECT = Header().subject


class MovePlayer:
    """One run through the moves. `folder` is an empty one, for the packs' samples in the language `locale`."""

    def __init__(self, engine: Engine, start: str, folder: Path, locale: str, model: Recording | None) -> None:
        self.host = VirtualHost(engine, read_moment(start, zone_named(engine.settings.timezone), "start"), self._work)
        self._folder, self._model, self._written, self.host.confirms = folder, model, self.host.utc, True
        self.rehearsals: list[Rehearsal] = [part(locale, folder) for part in engine.registry.parts("rehearsal")]
        self.steps: list[dict[str, Any]] = [{"at": self._wall(self.host.utc)}]
        """The trace of all that was sent, the host's receipts and answers included."""
        self.messages: list[int] = []
        """The number of each move in which the user wrote."""
        self.tools: list[dict[str, Any]] = []
        """What a model could have reported of the last message whose reading the designer chose."""
        self.lost: list[int] = []
        """The log entries whose replies the channel lost."""
        self._connect(True)

    def play(self, number: int, move: Move) -> None:
        """Make a move. Raises `InvalidEvent` if it is impossible."""
        host = self.host
        host.confirms = host.confirms if move.delivers is None else move.delivers
        if move.performs is not None:
            self._connect(move.performs)
        if move.clock is not None:
            if (to := host.read_time(move.clock.strip(), host.view(SUBJECT).zone)) - host.utc > LONGEST_JUMP:
                raise InvalidEvent("the clock moves two years at most in one jump")
            host.run_until(to)
            self._write_time(host.utc)
        elif move.text is not None or move.option is not None:
            text = self._option(move.option) if move.text is None else move.text
            self.messages.append(number)
            self._write(text, move)
        elif move.machine is not None or move.event is not None:
            machine, zone = host.runtime.machine(move.machine or "", SUBJECT, move.key or None), host.view(SUBJECT).zone
            event = host.engine.registry.event(machine.name, move.event or "", move.data, zone=zone)
            self.lost += [host.send(machine.request(event)).seq] * (not host.confirms)
        self._work()

    def _connect(self, performs: bool) -> None:
        """Let the real connectors work on the samples, or stop them. A pack with no samples could reach real data."""
        packs = [pack for pack in self.host.engine.registry.packs if performs and pack.rehearsal]
        self.host.restart(self.host.engine, packs, self._folder)
        self.host.runtime.tick()
        self._agent = Agent(self.host.runtime, self._model, self._send, hand_off=lambda *_: None, buttons=True)
        self.performs = performs

    def _send(self, *_: object) -> None:
        if not self.host.confirms:
            raise ConnectionError("the channel is down")

    def _option(self, index: int | None) -> str:
        """Return an option as it is worded now, so that a click still works after an edit or in another language."""
        says = (e for entry in self.host.runtime.store.log(SUBJECT) for e in entry.effects if e.get("options"))
        shown = self.host.runtime.conversation(SUBJECT)
        offered = [each["options"] for each in says][-1:] + [each.options for each in shown[-1:] if each.options]
        if not offered or index not in range(len(offered[-1])):
            raise InvalidEvent("the option that was chosen is no longer offered")
        return str(offered[-1][index])

    def _write(self, text: str, move: Move) -> None:
        """Have the agent answer a message, or else report the tool that the designer chose for it."""
        if move.tool is None:
            with suppress(ConnectionError):
                self._agent.handle(SUBJECT, text)
            return
        turn = self.host.runtime.turn(SUBJECT, text=text)
        self.tools, result = turn.tools, move.tool and turn.call(move.tool, move.data)
        turn.finish()
        (turn.delivered if self.host.confirms else turn.failed)()
        if isinstance(result, BadCall):
            raise InvalidEvent(result.reason)

    def _work(self) -> None:
        """Empty the outbox as a worker would, and write down all that has been sent."""
        host = self.host
        for lane in host.runtime.outbox.channels:
            if host.confirms if lane == "message" else self.performs:
                is_worded = lane == "message" and self._model
                Outbox(host.runtime, channels=[lane]).drain(self._agent.deliver if is_worded else lambda _: None)
        for entry in (each.entry for each in host.outcomes if each.entry.due is None):
            self._write_time(from_micros(entry.at))
            step = step_of(entry, host.engine.settings.timezone)
            self.steps.append({name: value for name, value in step.items() if name not in ("at", "id", "expect")})
        host.outcomes.clear()

    def _write_time(self, moment: datetime) -> None:
        if self._written != moment:
            self._written = moment
            self.steps.append({"at": self._wall(moment)})

    def _wall(self, moment: datetime) -> str:
        """Write a moment as a person would, with its offset only where the wall time alone would mean another."""
        local = moment.astimezone(self.host.zone)
        text = local.replace(tzinfo=None).isoformat().removesuffix(":00")
        return text if read_moment(text, self.host.zone) == moment else local.isoformat()
