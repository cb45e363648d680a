"""`turnchart chat`."""

import os
from datetime import time, timedelta
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import attrs
import click

from turnchart.machines.core.codec import read_json
from turnchart.machines.core.effects import Handoff, Say
from turnchart.machines.core.plain_words import day_named
from turnchart.machines.core.times import on_day
from turnchart.machines.errors import InvalidEvent, TurnchartError
from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.agent.models import Model
from turnchart.runtime.cli.model_options import model_flags, model_named
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import effect_text, printable
from turnchart.runtime.cli.stdin import read_lines
from turnchart.runtime.conversation.delivery.outbox import Delivery
from turnchart.runtime.conversation.delivery.receipts import send_receipt
from turnchart.runtime.conversation.tool_results import BadCall
from turnchart.runtime.engine.result import Result
from turnchart.runtime.studio.rehearsal import Scenario
from turnchart.runtime.testing.host import VirtualHost

_USAGE = "/MACHINE[:KEY] EVENT [JSON] sends an event as the host would"
_WAITING = "/wait lets time pass until something happens. /wait 2h and /wait sunday say how long."
_LONGEST_WAIT = timedelta(days=8)


@click.command()
@model_flags
@click.option("--subject", default="me", show_default=True, help="Whom you write as.")
@click.option("--locale", metavar="TAG", help="The language of the charts' words, such as en or zh.")
@click.option("--persona", default="", metavar="TEXT", help="Who the agent is.")
@click.option("--verbose", is_flag=True, help="Show how each message was read.")
@common
def chat(
    options: Options, model: str | None, subject: str, locale: str | None, persona: str, verbose: bool, **endpoint: Any
) -> None:
    """Talk to an agent in the terminal, with a model or without.

    With no --model and no database, or with --db :memory:, it is a rehearsal: you can move the clock, and nothing is
    kept.
    """
    rehearsal = options.workspace is None and (options.db == ":memory:" or not (options.db or model))
    if rehearsal and not (locale or click.get_current_context().params["policy"] or "policy" in options.config):
        locale = "zh" if os.environ.get("LANG", "").startswith("zh") else "en"
    talk = Chat(
        options, subject, locale, model_named(model, **endpoint) if model else None, persona, verbose, rehearsal
    )
    talk.begin()
    talk.show("note", f"Write a message, or end with /quit. {_USAGE}.")
    if rehearsal:
        talk.show("note", _WAITING)
    for number, scenario in talk.scenarios.items():
        talk.show("note", f"/{number} starts afresh: {scenario.title}")
    for line in takewhile(lambda line: line not in ("/quit", "/exit"), filter(None, read_lines())):
        try:
            talk.take(line)
        except TurnchartError as error:
            talk.show("error", str(error))


@attrs.define(slots=False)
class Chat:
    """One subject's side of the terminal. It runs no worker, which would deliver every other subject's messages too."""

    options: Options
    subject: str
    locale: str | None
    model: Model | None
    persona: str
    verbose: bool
    rehearsal: bool
    host: VirtualHost | None = None
    _shown: int = 0
    _time_shown: str = ""

    def begin(self) -> None:
        """Open the database, or for a rehearsal a new one in memory, with its own clock and the packs' samples."""
        keep, registry, self.rehearsals = click.get_current_context().with_resource, self.options.registry, []
        if self.rehearsal:
            folder, locale = Path(keep(TemporaryDirectory())), self.locale or self.options.policy.locale
            self.rehearsals = [part(locale, folder) for part in registry.parts("rehearsal")]
            self.host = VirtualHost(self.options.engine(), worker=self._work)
            self.host.restart(self.host.engine, [pack for pack in registry.packs if pack.rehearsal], folder)
        self.agent = Agent(
            self.host.runtime if self.host else keep(self.options.open()),
            self.model,
            lambda _, text: self.show("agent", text),
            persona=self.persona,
            hand_off=lambda _, handoff: self.show("handoff", f"over to {handoff.to}"),
            perform=lambda due: self.show("effect", f"left to the host: {due.effect.label} {effect_text(due.effect)}"),
        )
        if self.locale:
            self.agent.runtime.configure(self.subject, locale=self.locale)
        playable = (
            scenario
            for each in self.rehearsals
            for scenario in each.scenarios()
            if all(move.text or move.clock or move.machine in registry for move in scenario.moves)
        )
        self.scenarios = {str(number): scenario for number, scenario in enumerate(playable, 1)}
        self._samples = self._read_samples()

    def show(self, kind: str, text: str) -> None:
        self._shown += 1
        if self.options.json:
            print_json({kind: text})
        else:
            click.secho(
                printable(f"{kind}: {text}" if kind in ("agent", "you") else f"  [{text}]"), dim=kind != "agent"
            )

    def take(self, line: str) -> None:
        """Act on a line that was typed."""
        command, event, data = [*line[1:].split(None, 2), "", "", ""][:3]
        if not line.startswith("/"):
            self._write(line)
        elif command == "wait":
            self._wait(event)
        elif command in self.scenarios:
            self._play(self.scenarios[command])
        elif event:
            machine, _, key = command.partition(":")
            self._send(machine, key, event, read_json(data or "{}", label="the data"))
        else:
            raise InvalidEvent(f"the commands are {', /'.join(['/quit', 'wait', *self.scenarios])}. {_USAGE}")

    def _write(self, text: str) -> None:
        if self.host:
            self.host.advance("1m")
        for result in self.agent.handle(self.subject, text):
            if self.verbose:
                self.show("reading", _outcome(result))
        self._work()

    def _send(self, machine: str, key: str | None, event: str, data: Any) -> None:
        result = self.agent.runtime.machine(machine, self.subject, key or None).send(event, data)
        for effect in result.effects:
            if isinstance(effect, Handoff):
                self.agent.hand_off(self.subject, effect)
            elif isinstance(effect, Say) and effect.text and not effect.proactive:
                self.show("agent", "\n".join([effect.text, *effect.options]))
                send_receipt(self.agent.runtime, self.subject, result.seq, effect, None)
        self.show("reading", _outcome(result))
        self._work()

    def _play(self, scenario: Scenario) -> None:
        self.begin()
        for move in scenario.moves:
            if move.clock:
                self._wait("" if move.clock == "next" else move.clock)
            elif move.text:
                self.show("you", move.text)
                self._write(move.text)
            elif move.machine and move.event:
                self._send(move.machine, move.key, move.event, move.data)

    def _wait(self, how_long: str) -> None:
        """Move the clock by a duration, or else until something is shown, on or after the day that is named."""
        if not (host := self.host):
            raise InvalidEvent("the clock moves only in a rehearsal: start with --db :memory: and no workspace")
        zone = host.view(self.subject).zone
        if day := day_named(how_long, host.utc.astimezone(zone).date()):
            host.run_until(on_day(day, time.min, zone))
        if how_long and not day:
            host.advance(how_long)
        else:
            shown, limit = self._shown, host.utc + _LONGEST_WAIT
            while shown == self._shown and (due := host.next_timer(host.utc)) and due <= limit:
                host.run_until(due)
        self._show_time()

    def _work(self) -> None:
        """Deliver what is in the subject's outbox, and show a sample that has changed."""
        self.agent.runtime.outbox.drain(self._deliver, subject=self.subject)
        if (samples := self._read_samples()) != self._samples:
            self._samples = samples
            self._show_time()
            self.show("note", samples)

    def _deliver(self, delivery: Delivery) -> None:
        self._show_time()
        self.agent.deliver(delivery)

    def _show_time(self) -> None:
        host = self.host
        now = f"{host.utc.astimezone(host.view(self.subject).zone):%A %d %B, %H:%M}" if host else ""
        if now != self._time_shown:
            self._time_shown = now
            self.show("time", now)

    def _read_samples(self) -> str:
        samples = (sample for each in self.rehearsals for sample in each.samples().items())
        return " ".join(f"{title}: {'; '.join(map(' '.join, fields.items()))}" for title, fields in samples)


def _outcome(result: Result) -> str:
    if isinstance(result, BadCall):
        return f"unread: {result.error}"
    return f"{result.machine} {result.event} " + (
        f"-> {result.state}" if result.accepted else f"refused: {result.reason}"
    )
