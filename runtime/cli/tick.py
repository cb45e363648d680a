"""`turnchart tick`."""

import io
import json
import logging
from contextlib import redirect_stdout
from datetime import datetime
from itertools import islice
from typing import Any

import click

from turnchart.machines.core.codec import check_name
from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.cli.options import Options, common, moment
from turnchart.runtime.cli.results import print_report, result_lines
from turnchart.runtime.conversation.delivery.outbox import Outbox
from turnchart.runtime.conversation.delivery.worker import due_work
from turnchart.runtime.engine.subject import log
from turnchart.runtime.runtime import Runtime


@click.command()
@click.option("--at", "--now", "at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@click.option("--text/--no-text", default=None, help="Print only the messages to send, each once.")
@click.option(
    "--assume-delivered/--no-assume-delivered",
    default=None,
    help="Take printing as proof that a message reached the user, as `outbox ack` would.",
)
@click.option("--silence", metavar="TOKEN", help="Print this when there is no message. Implies --text.")
@click.option("--subject", help="Whose messages --text prints. Needed if there are several subjects.")
@click.option("--verbose", is_flag=True, help="Print warnings, such as an unreadable file, to standard error.")
@common
def tick(options: Options, at: str | None, verbose: bool, **flags: Any) -> None:
    """Fire the timers that are due. On success, standard error stays empty."""
    if flags["text"] is None and flags["silence"] is not None:
        flags["text"] = True
    kinds = {"text": bool, "silence": str, "subject": str, "assume_delivered": bool}
    settings = options.table("tick", kinds, **flags)
    when, as_text = moment(at), settings.get("text", False)
    if flags["subject"] is not None and not as_text:
        raise click.UsageError("--subject chooses whose messages --text prints: add --text")
    if not verbose:
        log.addHandler(logging.NullHandler())
    with options.open() as runtime:
        subject = _listener(runtime, settings.get("subject")) if as_text else None
        # A recall schedule in stdout mode prints lines of JSON, which must not reach a user as they are.
        with redirect_stdout(io.StringIO()) as printed:
            results = [result for result in due_work(runtime, when) if not as_text]
        offers = [json.loads(line) for line in printed.getvalue().split("\n") if line.startswith('{"subject"')]
        if as_text:
            own = [each for each in offers if subject in (None, each["subject"])]
            silence = None if options.json else settings.get("silence", "")
            _speak(runtime, subject, when, own, silence, confirmed=settings.get("assume_delivered", False))
        else:
            print_report(
                options.json,
                [result.to_dict() for result in results] + offers,
                *(f"{result.subject}: " + "\n".join(result_lines(result)) for result in results),
                *(json.dumps(offer, ensure_ascii=False) for offer in offers),
            )


def _listener(runtime: Runtime, subject: str | None) -> str | None:
    if subject is not None:
        return check_name("subject", subject)
    if len(list(islice(runtime.store.subjects(), 2))) > 1:
        raise InvalidSetting("there are several subjects, and one must not get another's messages: give --subject")
    return None


def _speak(
    runtime: Runtime,
    subject: str | None,
    at: datetime | None,
    offers: list[dict[str, Any]],
    silence: str | None,
    *,
    confirmed: bool,
) -> None:
    """Print each message, and only then acknowledge it. With no `silence`, the output is a JSON list."""
    outbox, shown = Outbox(runtime, channels=["message"]), 0

    def show(message: dict[str, Any]) -> None:
        nonlocal shown
        if silence is None:
            click.echo(("," if shown else "[") + json.dumps(message, ensure_ascii=False), nl=False)
        elif message.get("text"):
            click.echo("\n" * bool(shown) + message["text"])
        else:
            return
        shown += 1

    while leased := outbox.lease(1, subject=subject, at=at):
        show(leased[0].to_dict())
        outbox.ack(leased[0], at=at, confirmed=confirmed)
    for offer in offers:
        show(offer)
    if silence is None:
        click.echo("]" if shown else "[]")
    elif silence and not shown:
        click.echo(silence)
