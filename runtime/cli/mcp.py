"""`turnchart mcp`."""

import sys
from contextlib import redirect_stdout

import click

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.tables import settings_of


@click.command()
@click.option("--subject", help="Serve this end user alone, so that a model cannot reach another.")
@common
def mcp(options: Options, subject: str | None) -> None:
    """Serve turns to an MCP client, on standard input and output."""
    pinned = settings_of(options, "mcp", {"subject": str}, subject=subject).get("subject")
    try:
        from turnchart.runtime.hosts.mcp_server import serve
    except ImportError as error:
        raise InvalidSetting(f'the MCP server needs its extra: pip install "turnchart[mcp]" ({error})') from None
    from turnchart.runtime.hosts.toolbox import Toolbox

    # Loading a chart runs its module, which may print.
    with redirect_stdout(sys.stderr):
        runtime = options.open()
    with runtime:
        serve(Toolbox(runtime, pinned))
