"""`turnchart forget`."""

import sys

import click

from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report, printable
from turnchart.runtime.operations.personal import account_of


@click.command()
@click.argument("subjects", nargs=-1, required=True, metavar="SUBJECT...")
@click.option("--delete-workspace", is_flag=True, help="Also delete their workspace folders, with all that is in them.")
@click.option("--yes", is_flag=True, help="Do not ask first. It asks only at a terminal.")
@common
def forget(options: Options, subjects: tuple[str, ...], delete_workspace: bool, yes: bool) -> None:
    """Erase subjects from all that turnchart keeps."""
    with options.open(create=False) as runtime:
        if not yes and sys.stdin.isatty():
            doomed = [*subjects, *(account_of(runtime, subjects, {})["workspaces"] if delete_workspace else ())]
            click.confirm(printable(f"Erase {', '.join(doomed)} for good?"), abort=True, err=True)
        erased = operations.forget(runtime, *subjects, delete_workspace=delete_workspace)
        account = account_of(runtime, subjects, erased)
    again = ". To delete it, run this again with --delete-workspace."
    why = ", since the database has never known its subject." if delete_workspace else again
    print_report(
        options.json,
        account,
        *(f"Erased {name}: events {events:,}" for name, events in erased.items()),
        *(f"Nothing is stored of {name}" for name in account["unknown"]),
        *(f"Left the workspace {folder}{why}" for folder in account["workspaces"]),
    )
