"""`turnchart export`."""

import click

from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common, print_json


@click.command()
@click.argument("subject")
@common
def export(options: Options, subject: str) -> None:
    """Print all that is stored about a subject.

    It prints JSON Lines, or with --json one array. For a history that replays, see `trace export`.
    """
    with options.open(read_only=True) as runtime:
        records = operations.export(runtime, subject)
        for value in [list(records)] if options.json else records:
            print_json(value)
