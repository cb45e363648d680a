"""`turnchart attention`."""

import shlex

import click

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.wording import one_line
from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common, moment, print_json
from turnchart.runtime.cli.results import printable


@click.command()
@click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@common
def attention(options: Options, at: str | None) -> None:
    """List who needs a person, with the command that settles it."""
    with options.open(read_only=True) as runtime:
        needs = operations.attention(runtime, now=moment(at))
    if options.json:
        print_json([to_full(each) for each in needs])
        return
    # A URL may hold a password, so it is not repeated.
    db = click.get_current_context().params["db"]
    prefix = f"TURNCHART_DB={shlex.quote(db)} " if db and "://" not in db else ""
    for each in needs:
        lines = [f"{each.subject}: {each.kind}, since {each.since:%Y-%m-%d %H:%MZ}", each.cause]
        lines += [f"> {one_line(line, 1000)}" for line in (each.message or "").splitlines() if line.strip()]
        click.echo(printable("\n  ".join([*lines, f"$ {prefix}{each.command}\n"])))
    if not needs:
        click.echo("Nobody needs a person.")
