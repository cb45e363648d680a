"""`turnchart attention`."""

import shlex

import click

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.wording import one_line
from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common, moment
from turnchart.runtime.cli.results import print_report
from turnchart.runtime.operations.needs import Need


@click.command()
@click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@common
def attention(options: Options, at: str | None) -> None:
    """List who needs a person, with the command that settles it."""
    with options.open(read_only=True) as runtime:
        needs = operations.attention(runtime, now=moment(at))
    # A URL may hold a password, so it is not repeated.
    db = click.get_current_context().params["db"]
    prefix = f"TURNCHART_DB={shlex.quote(db)} " if db and "://" not in db else ""
    lines = [_described(each, prefix) for each in needs] or ["Nobody needs a person."]
    print_report(options.json, to_full(needs), *lines)


def _described(need: Need, prefix: str) -> str:
    heading = f"{need.subject}: {need.kind}, since {need.since:%Y-%m-%d %H:%MZ}"
    quoted = (f"> {one_line(line, 1000)}" for line in (need.message or "").splitlines() if line.strip())
    return "\n  ".join([heading, need.cause, *quoted, f"$ {prefix}{need.command}\n"])
