"""`turnchart tick`."""

import click

from turnchart.runtime.cli.options import Options, common, moment, print_json
from turnchart.runtime.cli.results import result_lines


@click.command()
@click.option("--at", "--now", "at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@common
def tick(options: Options, at: str | None) -> None:
    """Fire the timers that are due."""
    with options.open() as runtime:
        results = runtime.tick(moment(at))
    if options.json:
        print_json([result.to_dict() for result in results])
        return
    for result in results:
        click.echo(f"{result.subject}: " + "\n".join(result_lines(result)))
