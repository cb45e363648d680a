"""`turnchart backup`."""

import click

from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common, print_json


def print_rows(options: Options, done: str, rows: dict[str, int]) -> None:
    if options.json:
        print_json({"rows": rows})
    else:
        click.echo(f"{done}: subjects {rows['subjects']:,}, events {rows['log']:,}, outbox rows {rows['outbox']:,}")


@click.command()
@click.argument("file")
@common
def backup(options: Options, file: str) -> None:
    """Copy the database to a new file, while it is in use."""
    with options.open(read_only=True) as runtime:
        print_rows(options, f"Wrote {file}", operations.backup(runtime, file))
