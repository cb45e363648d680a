"""`turnchart prune`."""

from datetime import timedelta

import attrs
import click

from turnchart.machines.core.times import from_micros, read_duration
from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common, moment
from turnchart.runtime.cli.results import print_report


def duration(text: str, flag: str) -> timedelta:
    try:
        return read_duration(text)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint=flag) from None


@click.command()
@click.option("--older-than", metavar="DURATION", help="Delete history older than this, such as 90d.")
@click.option("--before", metavar="TIME", help="Or from before this ISO time with an offset.")
@click.option("--dry-run", is_flag=True, help="Count, and delete nothing.")
@click.option("--compact", is_flag=True, hidden=True, expose_value=False)
@common
def prune(options: Options, older_than: str | None, before: str | None, dry_run: bool) -> int:
    """Delete old history and the user's old words. Exits 1 if any had to be left."""
    if (older_than is None) == (before is None):
        raise click.UsageError("give either --older-than or --before")
    with options.open(create=False, read_only=dry_run) as runtime:
        limit = moment(before, "--before")
        limit = limit or max(runtime.now() - duration(older_than or "", "--older-than"), from_micros(0))
        pruned = operations.prune(runtime, limit, dry_run=dry_run)
    print_report(
        options.json,
        attrs.asdict(pruned) | {"dry_run": dry_run},
        f"{'Would delete' if dry_run else 'Deleted'}: events {pruned.entries:,}, subjects {pruned.subjects:,}",
        *(f"Left old history of {subject}: {cause}" for subject, cause in pruned.deferred.items()),
    )
    return int(bool(pruned.deferred))
