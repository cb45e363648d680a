"""`turnchart serve`."""

import logging
import os
import re
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from turnchart.machines.core.codec import to_json
from turnchart.machines.errors import InvalidSetting, needing
from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.cli.model_options import model_flags, model_named
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.worker import timing
from turnchart.runtime.conversation.delivery.outbox import Outbox

TOKEN = "TURNCHART_TOKEN"
_DEFAULTS: dict[str, Any] = {"host": "127.0.0.1", "port": 8765}


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes a free one.  [default: 8765]")
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--watch-stdin", is_flag=True, help="Stop when standard input closes, as it does if the parent dies.")
@click.option("--no-timers", is_flag=True, help="Fire timers only on POST /v1/tick.")
@click.option("--testing", is_flag=True, help="Take any `at`, and fire timers only when PUT /v1/clock sets the clock.")
@click.option("--openapi", is_flag=True, help="Print the OpenAPI document, and exit.")
@model_flags
@click.option("--persona", default="", metavar="TEXT", help="Who the agent is, with --model.")
@click.option("--max-length", type=click.IntRange(100), default=2000, help="A longer reply is split.")
@common
def serve(
    options: Options,
    watch_stdin: bool,
    no_timers: bool,
    testing: bool,
    openapi: bool,
    host: str | None,
    port: int | None,
    model: str | None,
    persona: str,
    max_length: int,
    **endpoint: Any,
) -> None:
    """Serve turns, events and the outbox over HTTP, and fire the timers.

    Clients send the token that is in the environment variable TURNCHART_TOKEN.
    """
    with needing("server"):
        from turnchart.runtime.hosts.server.app import Application
        from turnchart.runtime.hosts.server.metrics import Prometheus
        from turnchart.runtime.hosts.server.openapi import document
        from turnchart.runtime.hosts.server.running import listen, run
        from turnchart.runtime.hosts.server.service import MovableClock, Service
    # Standard output holds the address or the document alone, whatever a chart prints.
    out = sys.stdout
    click.get_current_context().with_resource(redirect_stdout(sys.stderr))
    metrics, clock = Prometheus(), MovableClock() if testing else None
    if openapi:
        click.echo(to_json(document()), out)
        return
    settings = _DEFAULTS | options.table("serve", {"host": str, "port": int}, host=host, port=port)
    chosen = model_named(model, **endpoint) if model else None
    token, (retries, pace) = _token(), timing(options)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with listen(settings["host"], settings["port"]) as listener, options.open(clock=clock, metrics=metrics) as runtime:
        agent = Agent(
            runtime, chosen, _left_to_client, persona=persona, hand_off=_left_to_client, max_length=max_length
        )
        service = Service(
            runtime, agent, metrics, Outbox(runtime, retries), clock, fires_timers=not (no_timers or testing)
        )
        address, port = listener.getsockname()[:2]
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"

        def ready() -> None:
            as_json = options.json or settings["port"] == 0
            click.echo(to_json({"url": url, "port": port}) if as_json else f"Serving at {url}", out)

        run(Application(service, token), service, listener, pace, ready, watch_stdin=watch_stdin)


def _left_to_client(*_arguments: object) -> None:
    """Do nothing: the client sends the bubbles and acts on the handoffs."""


def _token() -> str:
    token = os.environ.get(TOKEN, "").strip()
    if not re.fullmatch("[!-~]+", token):
        raise InvalidSetting(
            f"the service needs a token, in ASCII with no spaces: export {TOKEN}=$(openssl rand -hex 24)"
        )
    return token
