"""`turnchart forget`."""

import sys

import click

from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import printable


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
        folders = {str(runtime.workspace.folder(name)) for name in erased} if runtime.workspace else set()
    unknown = [name for name in dict.fromkeys(subjects) if name not in erased]
    if options.json:
        print_json({"erased": erased, "unknown": unknown, "workspaces": sorted(folders)})
        return
    for name, events in erased.items():
        click.echo(printable(f"Erased {name}: events {events:,}"))
    for name in unknown:
        click.echo(printable(f"Nothing is stored of {name}"))
    for folder in sorted(folders):
        click.echo(printable(f"The files in {folder} were left as they are, and would be read again"))
