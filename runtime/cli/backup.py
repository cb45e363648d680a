"""`turnchart backup`."""

import click

from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report


def print_rows(options: Options, done: str, rows: dict[str, int]) -> None:
    counts = f"subjects {rows['subjects']:,}, events {rows['log']:,}, outbox rows {rows['outbox']:,}"
    print_report(options.json, {"rows": rows}, f"{done}: {counts}")


@click.command()
@click.argument("file")
@common
def backup(options: Options, file: str) -> None:
    """Copy the database to a new file, while it is in use."""
    with options.open(read_only=True) as runtime:
        print_rows(options, f"Wrote {file}", operations.backup(runtime, file))
