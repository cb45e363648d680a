"""`turnchart mcp`."""

import sys
from contextlib import redirect_stdout
from itertools import islice
from typing import Any

import click

from turnchart.machines.errors import InvalidSetting, needing
from turnchart.runtime.cli.options import Options, common


@click.command()
@click.option("--subject", help="The end user to serve.  [default: the database's only subject, or else me]")
@click.option("--many-subjects", is_flag=True, default=None, help="Let the model name any subject in each call.")
@common
def mcp(options: Options, **flags: Any) -> None:
    """Serve turns to an MCP client, on standard input and output."""
    settings = options.table("mcp", {"subject": str, "many_subjects": bool}, **flags)
    subject, many = settings.get("subject"), settings.get("many_subjects")
    if many and subject is not None:
        raise click.UsageError("give --subject or --many-subjects, and not both")
    with needing("mcp"):
        from turnchart.runtime.hosts.mcp_server import serve
    from turnchart.runtime.hosts.toolbox import Toolbox

    # Loading a chart runs its module, which may print.
    with redirect_stdout(sys.stderr):
        runtime = options.open()
    with runtime:
        if subject is None and not many:
            subject, *others = [*islice(runtime.store.subjects(), 2)] or ["me"]
            if others:
                raise InvalidSetting(
                    "the database has several subjects: say which to serve with --subject, "
                    "or give --many-subjects if the model may reach them all"
                )
        serve(Toolbox(runtime, subject))
