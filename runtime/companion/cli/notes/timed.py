"""The commands that offer notes unasked."""

import click

from turnchart.runtime.companion.cli.notes.opening import Opener, archive_options, context_options
from turnchart.runtime.companion.cli.notes.printing import print_match, say
from turnchart.runtime.notes.scheduling import ScheduleRun

_SCHEDULE_ID = click.option("--schedule-id", metavar="ID", help="Run this schedule's filters now, whatever the time.")
_DONE = {"logOnly": "Recorded, not delivered", "file": "Written to the file", "message": "Queued in the outbox"}


@click.command()
@_SCHEDULE_ID
@click.option("--preview", is_flag=True, help="Show the ranking without most filters, and change nothing.")
@archive_options
@context_options
def schedule(opener: Opener, schedule_id: str | None, preview: bool, context: str | None) -> None:
    """Print what schedule.json offers now."""
    with opener.open(writing=not preview) as notes:
        opener.show(notes.schedule(schedule_id, preview=preview, context=context or ""), _print_run)


@click.command()
@click.option("--config", metavar="FILE", help="[default: bridge.json in the workspace or in memory/]")
@click.option("--dry-run", is_flag=True, help="Show what would be delivered, and change nothing.")
@_SCHEDULE_ID
@archive_options
@context_options
def bridge(opener: Opener, config: str | None, dry_run: bool, schedule_id: str | None, context: str | None) -> None:
    """Run the schedules, and deliver under the bridge's policy."""
    with opener.open(writing=not dry_run) as notes:
        opener.show(notes.bridge(config, dry_run=dry_run, schedule_id=schedule_id, context=context or ""), _print_run)


def _print_run(run: ScheduleRun) -> None:
    """In `stdout` mode the questions alone go to standard output, so that they can be piped to a channel."""
    piped = run.mode == "stdout" and not run.dry_run
    for offer in run.offers:
        say(
            offer.text
            if piped
            else f"{'Would offer' if run.dry_run else _DONE[run.mode]} ({offer.schedule}): {offer.text}"
        )
        if not piped:
            print_match(offer.match)
    for skip in run.skipped:
        say(f"Skipped{f' {skip.schedule}' if skip.schedule else ''}: {skip.reason}", err=piped)


COMMANDS = (schedule, bridge)
