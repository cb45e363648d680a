"""`turnchart prune`."""

from datetime import timedelta
from itertools import islice

import attrs
import click

from turnchart.machines.core.times import from_micros, read_duration
from turnchart.runtime import operations
from turnchart.runtime.cli.options import Options, common, moment, print_json
from turnchart.runtime.cli.results import printable


def duration(text: str, flag: str) -> timedelta:
    try:
        return read_duration(text)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint=flag) from None


@click.command()
@click.option("--older-than", metavar="DURATION", help="Delete history older than this, such as 90d.")
@click.option("--before", metavar="TIME", help="Or from before this ISO time with an offset.")
@click.option("--dry-run", is_flag=True, help="Count, and delete nothing.")
@click.option("--compact", is_flag=True, help="Then give the space back. SQLite's writers wait meanwhile.")
@common
def prune(options: Options, older_than: str | None, before: str | None, dry_run: bool, compact: bool) -> None:
    """Delete old history; what remains still replays."""
    if (older_than is None) == (before is None):
        raise click.UsageError("give either --older-than or --before")
    with options.open(create=False, read_only=dry_run) as runtime:
        limit = moment(before, "--before")
        limit = limit or max(runtime.now() - duration(older_than or "", "--older-than"), from_micros(0))
        pruned = operations.prune(runtime, limit, dry_run=dry_run)
        if compact and not dry_run:
            runtime.store.compact()
    if options.json:
        print_json(attrs.asdict(pruned) | {"dry_run": dry_run})
        return
    click.echo(f"{'Would delete' if dry_run else 'Deleted'}: events {pruned.entries:,}, subjects {pruned.subjects:,}")
    if pruned.deferred:
        click.echo(f"Left for a later prune, as their logs do not replay: subjects {len(pruned.deferred):,}")
    for subject, cause in islice(pruned.deferred.items(), 20):
        click.echo(printable(f"  {subject}: {cause}"))
