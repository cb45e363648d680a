"""`turnchart worker`."""

import logging
import signal
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.conversation.delivery.outbox import Outbox, Retries
from turnchart.runtime.conversation.delivery.sinks import sink_named
from turnchart.runtime.conversation.delivery.worker import Pace, Worker
from turnchart.runtime.engine.subject import log

_KINDS: dict[str, type] = {
    **dict.fromkeys(("to", "interval", "timeout", "lease", "backoff", "max_backoff", "expiry"), str),
    **dict.fromkeys(("messages_only", "assume_delivered"), bool),
    **dict.fromkeys(("concurrency", "attempts"), int),
}


@click.command()
@click.option(
    "--to",
    metavar="SINK",
    help="stdout, file:PATH, command:PROGRAM, python:MODULE:NAME or a webhook's URL.  [default: stdout]",
)
@click.option("--once", is_flag=True, help="Fire what is due, deliver what is ready, and exit: 1 if any failed.")
@click.option("--messages-only", is_flag=True, default=None, help="Leave all but messages in the outbox.")
@click.option(
    "--assume-delivered/--no-assume-delivered",
    default=None,
    help="Take output to stdout or a file as proof that a message reached the user, as `outbox ack` would.",
)
@click.option("--interval", metavar="DURATION", help="Between looks for work.  [default: 1s]")
@click.option("--concurrency", type=int, help="Subjects delivered to at once.  [default: 32]")
@click.option("--timeout", metavar="DURATION", help="For one attempt.  [default: half the lease]")
@click.option("--lease", metavar="DURATION", help="Until a killed worker's delivery is sent again.  [default: 60s]")
@click.option("--backoff", metavar="DURATION", help="After a first failure; it doubles.  [default: 5s]")
@click.option("--max-backoff", metavar="DURATION", help="The longest wait.  [default: 10m]")
@click.option("--attempts", type=int, help="Before a delivery is a dead letter.  [default: 12]")
@click.option("--expiry", metavar="DURATION", help="An older message is dropped.  [default: 6h]")
@common
def worker(options: Options, once: bool, **flags: Any) -> int:
    """Fire timers and deliver the outbox, until SIGTERM or Ctrl-C."""
    settings = options.table("worker", _KINDS, **flags)
    retries, pace = timing(options, **flags)
    base = Path() if flags["to"] else options.base
    timeout, confirms = pace.timeout.total_seconds(), settings.get("assume_delivered", False)
    sink = sink_named(settings.get("to", "stdout"), timeout=timeout, base=base, confirms=confirms)
    if not log.hasHandlers():
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with options.open() as runtime:
        outbox = Outbox(runtime, retries, channels=["message"] if settings.get("messages_only") else None)
        working = Worker(outbox, sink, pace)

        def stop(number: int, _frame: object) -> None:
            # A second signal ends it at once.
            signal.signal(number, signal.SIG_DFL)
            working.stop()

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        (working.run_once if once else working.run)()
    return int(once and working.counts["failed"] > 0)


def timing(options: Options, **flags: Any) -> tuple[Retries, Pace]:
    settings = options.table("worker", _KINDS, **flags)
    retries = Retries(**_own(Retries, settings))
    return retries, Pace(**_own(Pace, {"timeout": retries.lease / 2} | settings))


def _own(kind: type, settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name in attrs.fields_dict(kind)}
