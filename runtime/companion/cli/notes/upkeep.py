"""The commands that make and maintain notes."""

from typing import Any

import click

from turnchart.machines.note.data import LEVELS, STATES
from turnchart.runtime.cli.options import print_json
from turnchart.runtime.companion.cli.notes.opening import Opener, archive_options, text_from
from turnchart.runtime.companion.cli.notes.printing import changes_text, counted, print_changed, say
from turnchart.runtime.notes.authoring import SCOPES
from turnchart.runtime.notes.cooling import Cooling
from turnchart.runtime.notes.report import Report
from turnchart.runtime.notes.upkeep import Decayed, Repaired
from turnchart.store.archive.reader import TYPES
from turnchart.store.workspace.markdown import parse_date

_LEVEL = click.Choice(LEVELS, case_sensitive=False)
_SHOWN = 20


@click.command()
@archive_options
def init(opener: Opener) -> None:
    """Make or repair the archive, and adopt its notes as they stand."""
    with opener.open() as notes:
        opener.show(notes.init(), _print_repaired)


@click.command()
@archive_options
def rebuild(opener: Opener) -> None:
    """Write index.md, tags.json and the search cache afresh."""
    with opener.open() as notes:
        opener.show(notes.rebuild(), _print_repaired)


def _print_repaired(repaired: Repaired) -> None:
    written = f"Wrote {', '.join(repaired.written)}." if repaired.written else "Nothing needed repair."
    say(f"{counted(repaired.notes, 'note')}. {written}")


@click.command()
@click.option("--title", required=True, help="The lesson or the fact, in one line.")
@click.option("--tldr", "--summary", multiple=True, help="A line of its summary. Repeatable.")
@click.option("--content", default="", help="Its details, as Markdown.")
@click.option("--content-file", metavar="FILE", help="Read the details from a file, or from - for standard input.")
@click.option("--context", default="", help="What it is good for.")
@click.option("--trigger", "triggers", multiple=True, help="A phrase that should bring it back. Repeatable.")
@click.option("--use-when", multiple=True, help="A situation that calls for it. Repeatable.")
@click.option("--tags", multiple=True, help="Tags, with commas between them.")
@click.option(
    "--type",
    type=click.Choice(TYPES, case_sensitive=False),
    default="experience",
    show_default=True,
    help="What it records.",
)
@click.option(
    "--importance", type=_LEVEL, default="medium", show_default=True, help="High ranks higher and cools more slowly."
)
@click.option("--confidence", type=_LEVEL, default="medium", show_default=True, help="How reliable it is.")
@click.option(
    "--state",
    type=click.Choice(STATES, case_sensitive=False),
    default="warm",
    show_default=True,
    help="The state that it starts in.",
)
@click.option("--scope", type=click.Choice(SCOPES), default="lasting", help="Only what is lasting is archived.")
@archive_options
def create(opener: Opener, content: str, content_file: str | None, **fields: Any) -> None:
    """Archive a note. Secrets are refused."""
    content = "\n\n".join(filter(None, [content, text_from(content_file) if content_file else ""]))
    with opener.open() as notes:
        created = notes.create(content=content, **fields)
    opener.show(created, lambda _: say(f"Created {created.note.name}; first review {created.note.record.next_review}."))


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
@archive_options
def validate(opener: Opener, strict: bool) -> int:
    """Check every file. Exits 1 if one is wrong."""
    with opener.open(writing=False) as notes:
        checked = notes.validate(strict=strict)
    if opener.options.json:
        print_json(checked.to_dict())
    else:
        for line in (*map(str, checked.problems), *(f"Note: {each}" for each in checked.warnings)):
            say(line)
        warnings = f", {counted(len(checked.warnings), 'warning')}" if strict else ""
        say(f"{counted(checked.notes, 'note')}, {counted(len(checked.problems), 'problem')}{warnings}.")
    return 0 if checked.ok else 1


@click.command()
@click.argument("note")
@click.option("--confidence", type=_LEVEL, help="How reliable it is now.  [default: as it was]")
@archive_options
def verify(opener: Opener, note: str, confidence: str | None) -> None:
    """Record that NOTE was checked today and still holds."""
    with opener.open() as notes:
        opener.show(notes.verify(note, confidence), print_changed)


@click.command()
@click.option("--rebuild", is_flag=True, help="Bring index.md and tags.json up to date too.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@archive_options
def decay(opener: Opener, rebuild: bool, dry_run: bool) -> None:
    """Cool the notes that have been left alone."""
    with opener.open(writing=not dry_run) as notes:
        opener.show(notes.decay(rebuild=rebuild, dry_run=dry_run), _print_decayed)


def _print_decayed(decayed: Decayed) -> None:
    for each in decayed.changed:
        say(f"{each.slug}: {changes_text(each.changes)}")
    say(f"{counted(len(decayed.changed), 'note')} {'would change' if decayed.dry_run else 'changed'}.")


@click.command()
@click.argument("target")
@click.argument("sources", nargs=-1, required=True)
@archive_options
def merge(opener: Opener, target: str, sources: tuple[str, ...]) -> None:
    """Move all the text of SOURCES into TARGET."""
    with opener.open() as notes:
        merged = notes.merge(target, *sources)
    opener.show(merged, lambda _: say(f"Merged {counted(len(sources), 'note')} into {merged.note.name}."))


@click.command()
@archive_options
def report(opener: Opener) -> None:
    """Show what is never recalled, missed, unhelpful, useful or overlapping."""
    with opener.open(writing=False) as notes:
        opener.show(notes.report(), _print_report)


def _print_report(found: Report) -> None:
    sections = {
        "Never recalled": [f"{each.slug}  {each.title}" for each in found.never_recalled],
        "Unmatched queries": [f"{each.query}  ({counted(each.times, 'time')})" for each in found.unmatched_queries],
        "Unhelpful": [f"{t.slug}  {t.unhelpful} unhelpful, {t.helpful} helpful" for t in found.unhelpful],
        "Repeatedly useful": [
            f"{t.slug}  {t.helpful} helpful, {t.unhelpful} unhelpful" for t in found.repeatedly_useful
        ],
        "Overlapping": [
            f"{' and '.join(each.slugs)}  {each.similarity:.0%} alike"
            + "".join(f"; both have “{phrase}”" for phrase in each.shared_phrases)
            for each in found.overlapping
        ],
    }
    for title, lines in sections.items():
        say(f"{title}: {len(lines) or 'none'}")
        for line in lines[:_SHOWN]:
            say(f"  {line}")
        if len(lines) > _SHOWN:
            say(f"  and {len(lines) - _SHOWN} more; --json has them all")


@click.group()
def cool() -> None:
    """Keep track of which daily notes have been gone through."""


@cool.command()
@archive_options
def scan(opener: Opener) -> None:
    """List the daily notes that await cooling, and record the scan."""
    with opener.open() as notes:
        opener.show(notes.cool_scan(), _print_pending)


@cool.command()
@click.option("--archived", type=click.IntRange(0), default=0, help="How many notes were archived.")
@click.option("--merged", type=click.IntRange(0), default=0, help="How many were merged.")
@click.option("--summary", default="", help="A line about what was done.")
@click.option("--through", metavar="DATE", help="The last day that was gone through.  [default: today]")
@archive_options
def done(opener: Opener, through: str | None, **counts: Any) -> None:
    """Record that the daily notes have been gone through."""
    day = parse_date(through) if through else None
    if through and day is None:
        raise click.BadParameter("expected a date such as 2026-03-02", param_hint="--through")
    with opener.open() as notes:
        opener.show(notes.cool_done(through=day, **counts), _print_status)


@cool.command()
@archive_options
def status(opener: Opener) -> None:
    """Show the counts, and what awaits cooling."""
    with opener.open(writing=False) as notes:
        opener.show(notes.cool_status(), _print_status)


def _print_pending(cooling: Cooling) -> None:
    say(f"Daily notes that await cooling: {len(cooling.pending) or 'none'}")
    for name in cooling.pending:
        say(f"  {name}")


def _print_status(cooling: Cooling) -> None:
    for key, value in cooling.state.items():
        shown = ", ".join(f"{n} {name}" for name, n in value.items()) if isinstance(value, dict) else value
        say(f"{key}: {'none' if shown is None else shown}")
    _print_pending(cooling)


COMMANDS = (init, create, validate, rebuild, verify, decay, merge, report, cool)
