"""`turnchart copy`."""

import attrs
import click

from turnchart.runtime import operations
from turnchart.runtime.cli.backup import print_rows
from turnchart.runtime.cli.options import Options, common


@click.command()
@click.argument("databases", nargs=-1, required=True, metavar="[SOURCE] TARGET")
@common
def copy(options: Options, databases: tuple[str, ...]) -> None:
    """Copy everything to an empty database, such as PostgreSQL.

    SOURCE defaults to --db. Stop its handlers and workers first, or both databases will deliver the same messages.
    """
    *source, target = databases
    if len(source) > 1:
        raise click.UsageError("give a target, or a source and a target")
    with attrs.evolve(options, db=source[0] if source else options.db).open(read_only=True) as runtime:
        print_rows(options, "Copied", operations.copy(runtime, target))
