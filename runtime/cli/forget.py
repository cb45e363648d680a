"""`turnchart forget`."""

import sys

import click

from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import printable
from turnchart.runtime.operations.personal import account_of


@click.command()
@click.argument("subjects", nargs=-1, required=True, metavar="SUBJECT...")
@click.option("--yes", is_flag=True, help="Do not ask first. It asks only at a terminal.")
@common
def forget(options: Options, subjects: tuple[str, ...], yes: bool) -> None:
    """Erase subjects from the database and the search cache."""
    with options.open(create=False) as runtime:
        if not yes and sys.stdin.isatty():
            click.confirm(printable(f"Erase {', '.join(subjects)} for good?"), abort=True, err=True)
        erased = operations.forget(runtime, *subjects)
        account = account_of(runtime, subjects, erased)
    if options.json:
        print_json(account)
        return
    for name, events in erased.items():
        click.echo(printable(f"Erased {name}: events {events:,}"))
    for name in account["unknown"]:
        click.echo(printable(f"Nothing is stored of {name}"))
    for folder in account["workspaces"]:
        click.echo(printable(f"The files in {folder} were left as they are, and would be read again"))
