"""`turnchart chat`."""

from typing import Any

import click

from turnchart.machines.core.codec import read_json
from turnchart.machines.core.effects import Handoff, Say
from turnchart.machines.errors import InvalidEvent, TurnchartError
from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.cli.model_options import model_flags, model_named
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import effect_text, printable
from turnchart.runtime.cli.stdin import read_lines
from turnchart.runtime.conversation.answers import BadCall
from turnchart.runtime.conversation.delivery.receipts import send_receipt
from turnchart.runtime.engine.result import Result

_USAGE = "/MACHINE[:KEY] EVENT [JSON] sends an event as the host would"


@click.command()
@model_flags
@click.option("--subject", default="me", show_default=True, help="Whom you write as.")
@click.option("--persona", default="", metavar="TEXT", help="Who the agent is.")
@click.option("--verbose", is_flag=True, help="Show how each message was read.")
@common
def chat(options: Options, model: str | None, subject: str, persona: str, verbose: bool, **endpoint: Any) -> None:
    """Talk to an agent in the terminal, with a real model."""
    if model is None:
        raise click.UsageError("name a --model")
    live = model_named(model, **endpoint)

    def show(kind: str, text: str) -> None:
        if options.json:
            print_json({kind: text})
        else:
            click.secho(printable(f"agent: {text}" if kind == "agent" else f"  [{text}]"), dim=kind != "agent")

    with options.open() as runtime:
        agent = Agent(
            runtime,
            live,
            lambda _, text: show("agent", text),
            persona=persona,
            hand_off=lambda _, handoff: show("handoff", f"over to {handoff.to}"),
            perform=lambda each: show("effect", f"left to the host: {each.effect.label} {effect_text(each.effect)}"),
        )
        show("note", f"Write a message, or end with Ctrl-D. {_USAGE}.")
        # No worker: one would deliver every other subject's messages to this terminal.
        for line in filter(None, read_lines()):
            try:
                results = _send_event(agent, subject, line) if line[0] == "/" else agent.handle(subject, line)
                for result in results:
                    if verbose or line[0] == "/":
                        show("reading", _outcome(result))
                runtime.outbox.drain(agent.deliver, subject=subject)
            except TurnchartError as error:
                show("error", str(error))


def _send_event(agent: Agent, subject: str, line: str) -> list[Result]:
    address, event, data = [*line[1:].split(None, 2), "", "", ""][:3]
    if not event:
        raise InvalidEvent(_USAGE)
    name, _, key = address.partition(":")
    result = agent.runtime.machine(name, subject, key or None).send(event, read_json(data or "{}", label="the data"))
    for effect in result.effects:
        if isinstance(effect, Handoff):
            agent.hand_off(subject, effect)
        elif isinstance(effect, Say) and effect.text and not effect.proactive:
            agent.send(subject, effect.text)
            send_receipt(agent.runtime, subject, result.seq, effect, None)
    return [result]


def _outcome(result: Result) -> str:
    if isinstance(result, BadCall):
        return f"unread: {result.error}"
    return f"{result.machine} {result.event} " + (
        f"-> {result.state}" if result.accepted else f"refused: {result.reason}"
    )
