"""Plays a designer's moves on the virtual host, and writes them down as a trace."""

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from turnchart.machines.core.effects import Effect, Say
from turnchart.machines.core.times import read_moment, zone_named
from turnchart.machines.errors import InvalidEvent, TurnchartError
from turnchart.runtime.conversation.delivery.outbox import Outbox
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.studio.rehearsal import Move, Rehearsal
from turnchart.runtime.testing.host import VirtualHost
from turnchart.runtime.testing.traces.export import step_of
from turnchart.runtime.testing.traces.format import Header

LONGEST_JUMP = timedelta(days=732)
SUBJECT = Header().subject


class Playthrough:
    """One run through the moves. `folder` is an empty one, for the packs' samples."""

    def __init__(self, engine: Engine, start: str, folder: Path) -> None:
        self.host = VirtualHost(engine, read_moment(start, zone_named(engine.settings.timezone), "start"), self._work)
        self._folder, self._written = folder, self.host.utc
        locale = engine.settings.policy.locale
        self.rehearsals: list[Rehearsal] = [part(locale, folder) for part in engine.registry.parts("rehearsal")]
        self.steps: list[dict[str, Any]] = [{"at": self._wall(self.host.utc)}]
        """The trace of all that was sent, the host's receipts and answers included."""
        self.texts: dict[int, str] = {}
        """What the user wrote, by log entry."""
        self.unsent: dict[tuple[int, str], dict[str, Any]] = {}
        """The fate of each reply that did not reach the user, by log entry and label."""
        self.host.confirms = True
        self._connect(True)

    def play(self, move: Move, *, strict: bool) -> None:
        """Make a move. Unless `strict`, a move of the clock that earlier moves have overtaken is passed over."""
        host = self.host
        host.confirms = host.confirms if move.delivers is None else move.delivers
        if move.performs is not None:
            self._connect(move.performs)
        if move.clock is not None:
            host.run_until(self._destination(move.clock.strip(), strict))
            self._write_time(host.utc)
        elif move.text is not None:
            self._note_replies(self._write(move.text))
        elif move.machine is not None or move.event is not None:
            machine, zone = host.runtime.machine(move.machine or "", SUBJECT, move.key or None), host.view(SUBJECT).zone
            event = host.engine.registry.event(machine.name, move.event or "", move.data, zone=zone)
            self._note_replies(host.send(machine.request(event)).effects)
        self._work()

    def _connect(self, performs: bool) -> None:
        """Let the real connectors work on the samples, or stop them. A pack with no samples could reach real data."""
        packs = [pack for pack in self.host.engine.registry.packs if performs and pack.rehearsal]
        self.performs = performs
        self.host.restart(self.host.engine, packs, self._folder)
        self.host.runtime.tick()

    def _write(self, text: str) -> list[Effect]:
        turn = self.host.runtime.turn(SUBJECT, text=text)
        effects = turn.finish()
        self.texts[next(each.entry.seq for each in self.host.outcomes if each.entry.source == "user")] = text
        if self.host.confirms:
            turn.delivered()
        return effects

    def _note_replies(self, sent: list[Effect]) -> None:
        """Mark each reply in the log that the runtime did not give to the host, or that the channel lost."""
        texts = {each.text for each in sent if isinstance(each, Say)}
        for result in (each.result for each in self.host.outcomes):
            for say in (each for each in result.effects if isinstance(each, Say) and not each.channel):
                if not (self.host.confirms and say.text in texts):
                    status = "dropped" if self.host.confirms else "dead"
                    self.unsent[result.seq, say.label] = {"status": status, "note": None}

    def _work(self) -> None:
        """Empty the outbox as a worker would, and write down all that has been sent."""
        host = self.host
        lanes = [
            lane for lane in host.runtime.outbox.channels if (host.confirms if lane == "message" else self.performs)
        ]
        if lanes:
            Outbox(host.runtime, channels=lanes).drain(lambda _: None)
        for entry in (each.entry for each in host.outcomes if each.entry.due is None):
            self._write_time(host.utc)
            step = step_of(entry, host.engine.settings.timezone)
            self.steps.append({name: value for name, value in step.items() if name not in ("at", "id", "expect")})
        host.outcomes.clear()

    def _destination(self, where: str, strict: bool) -> datetime:
        with suppress(*() if strict else [InvalidEvent]):
            if (to := self.host.read_time(where, self.host.view(SUBJECT).zone)) - self.host.utc > LONGEST_JUMP:
                raise TurnchartError("the clock moves two years at most in one jump")
            return to
        return self.host.utc

    def _write_time(self, moment: datetime) -> None:
        if self._written != moment:
            self._written = moment
            self.steps.append({"at": self._wall(moment)})

    def _wall(self, moment: datetime) -> str:
        """Write a moment as a person would, with its offset only where the wall time alone would mean another."""
        local = moment.astimezone(self.host.zone)
        text = local.replace(tzinfo=None).isoformat().removesuffix(":00")
        return text if read_moment(text, self.host.zone) == moment else local.isoformat()
