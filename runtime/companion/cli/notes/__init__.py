"""`turnchart notes`: the cold memory archive. Each command is a method of `Notes`, with options for its arguments."""

import sys
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

import click
from click import argument, option

from turnchart.machines.note.data import LEVELS, STATES
from turnchart.runtime.cli.results import printable
from turnchart.runtime.cli.stdin import read_lines
from turnchart.runtime.companion.cli.notes import printing
from turnchart.runtime.companion.cli.notes.opening import CONTEXT, add_command, text_from
from turnchart.runtime.notes import Notes
from turnchart.runtime.notes.authoring import SCOPES
from turnchart.runtime.notes.results import Changed, Found, ReviewSession
from turnchart.store.archive.reader import TYPES, StoredNote
from turnchart.store.workspace.markdown import parse_date

_one_of = partial(click.Choice, case_sensitive=False)
_with_default = partial(option, show_default=True)
_NOTE = argument("note", nargs=-1, required=True, callback=lambda _context, _parameter, words: " ".join(words))
_SCHEDULE_ID = option("--schedule-id", metavar="ID", help="Run this schedule's filters now, whatever the time.")


def _create(notes: Notes, content: str, content_file: str | None, **fields: Any) -> Changed:
    return notes.create(
        content="\n\n".join(filter(None, [content, content_file and text_from(content_file)])), **fields
    )


def _search(notes: Notes, query: tuple[str, ...], **options: Any) -> Found:
    if len(query) > 1 and (mistyped := next((word for word in query if word.startswith("--")), None)):
        raise click.NoSuchOption(mistyped, ctx=click.get_current_context())
    return notes.search(" ".join(query), **options)


def _resurface(notes: Notes, limit: int | None, context: str | None = None) -> Found:
    if context is None:
        raise click.UsageError("give --query, --context-file or --stdin")
    return notes.resurface(context, limit=limit)


def _session(notes: Notes) -> ReviewSession:
    return notes.session(partial(_ask, read_lines()))


def _ask(lines: Iterator[str], note: StoredNote) -> str:
    """Ask about one note. The questions go to standard error, which leaves standard output to the result."""
    click.echo(printable("\n  - ".join([f"\n{note.title}", *note.tldr])), err=True)
    try:
        while True:
            click.echo("Useful? [y]es [n]o [s]kip [q]uit: ", nl=not sys.stdin.isatty(), err=True)
            if (answer := next(lines, "q").lower()) in ("y", "yes", "n", "no", "s", "skip", "q", "quit"):
                return answer[0]
    except KeyboardInterrupt:
        return "q"


def _day(text: str) -> date:
    if (day := parse_date(text)) is None:
        raise ValueError("expected a date such as 2026-03-02")
    return day


notes = click.Group("notes", help="Keep, search and recall the notes in memory/cold.")
notes.add_command(review := click.Group("review", help="Bring notes back, and record whether that helped."))
notes.add_command(cool := click.Group("cool", help="Keep track of which daily notes have been gone through."))

# Making and maintaining notes

add_command(
    notes, "init", "Make or repair the archive, and adopt its notes as they stand.", Notes.init, printing.repaired
)
add_command(
    notes, "rebuild", "Write index.md, tags.json and the search cache afresh.", Notes.rebuild, printing.repaired
)
add_command(
    notes,
    "create",
    "Archive a note. Secrets are refused.",
    _create,
    lambda created: [f"Created {created.note.name}; first review {created.note.record.next_review}."],
    option("--title", required=True, help="The lesson or the fact, in one line."),
    option("--tldr", "--summary", multiple=True, help="A line of its summary. Repeatable."),
    option("--content", default="", help="Its details, as Markdown."),
    option("--content-file", metavar="FILE", help="Read the details from a file, or from - for standard input."),
    option("--context", default="", help="What it is good for."),
    option("--trigger", "triggers", multiple=True, help="A phrase that should bring it back. Repeatable."),
    option("--use-when", multiple=True, help="A situation that calls for it. Repeatable."),
    option("--tags", multiple=True, help="Tags, with commas between them."),
    _with_default("--type", type=_one_of(TYPES), default="experience", help="What it records."),
    _with_default(
        "--importance", type=_one_of(LEVELS), default="medium", help="High ranks higher and cools more slowly."
    ),
    _with_default("--confidence", type=_one_of(LEVELS), default="medium", help="How reliable it is."),
    _with_default("--state", type=_one_of(STATES), default="warm", help="The state that it starts in."),
    option("--scope", type=click.Choice(SCOPES), default="lasting", help="Only what is lasting is archived."),
)
add_command(
    notes,
    "merge",
    "Move all the text of SOURCES into TARGET.",
    lambda notes, target, sources: notes.merge(target, *sources),
    lambda merged: [f"Merged into {merged.note.name}."],
    argument("target"),
    argument("sources", nargs=-1, required=True),
)
add_command(
    notes,
    "validate",
    "Check every file. Exits 1 if one is wrong.",
    Notes.validate,
    printing.checked,
    option("--strict", is_flag=True, help="Exit 1 on a warning too."),
    only_reads=True,
)
add_command(
    notes,
    "verify",
    "Record that NOTE was checked today and still holds.",
    Notes.verify,
    printing.changed,
    _NOTE,
    option("--confidence", type=_one_of(LEVELS), help="How reliable it is now.  [default: as it was]"),
)
add_command(
    notes,
    "decay",
    "Cool the notes that have been left alone.",
    Notes.decay,
    printing.decayed,
    option("--rebuild", is_flag=True, help="Bring index.md and tags.json up to date too."),
    option("--dry-run", is_flag=True, help="Show what would change, and change nothing."),
)
add_command(
    notes,
    "report",
    "Show what is never recalled, missed, unhelpful, useful or overlapping.",
    Notes.report,
    printing.report,
    only_reads=True,
)

# Finding and reviewing them

add_command(
    notes,
    "search",
    "Find the notes that have any of QUERY's words.",
    _search,
    partial(printing.found, nothing="No note matches.", with_priority=False),
    argument("query", nargs=-1, required=True),
    option("--full-text", is_flag=True, help="Look in the notes' other sections too."),
    _with_default("--limit", type=click.IntRange(1), default=20, help="The most to show."),
    only_reads=True,
    # Unknown options are words of the query: "-v" is as good a thing to look for as any.
    context_settings={"ignore_unknown_options": True},
)
add_command(
    review,
    "due",
    "List the notes whose review is due, by priority.",
    Notes.due,
    partial(printing.found, nothing="No review is due."),
    only_reads=True,
)
add_command(
    review,
    "resurface",
    "Show the note that a piece of conversation calls for, if any.",
    _resurface,
    partial(printing.found, nothing="Nothing to recall."),
    option("--limit", type=click.IntRange(1), help="How many notes; three at most.  [default: 1]"),
    *CONTEXT,
)
add_command(
    review,
    "feedback",
    "Record whether NOTE helped. Name it by slug, title or keywords.",
    lambda notes, useful, **options: notes.feedback(helpful=useful == "yes", **options),
    printing.changed,
    _NOTE,
    option("--useful", required=True, type=_one_of(("yes", "no")), help="Whether it helped."),
    option("--query", default="", help="What it was recalled for, to go in the log."),
    option("--id", help="Feedback with the same id counts once."),
)
add_command(
    review,
    "seen",
    "Record that NOTE's subject came up, which puts off its cooling.",
    Notes.seen,
    printing.changed,
    _NOTE,
)
add_command(
    review, "session", "Go through the due notes one by one. Each answer is stored at once.", _session, printing.session
)

# Offering them unasked

add_command(
    notes,
    "schedule",
    "Print what schedule.json offers now.",
    Notes.schedule,
    printing.schedule_run,
    _SCHEDULE_ID,
    option("--preview", is_flag=True, help="Show the ranking without most filters, and change nothing."),
    *CONTEXT,
)
add_command(
    notes,
    "bridge",
    "Run the schedules, and deliver under the bridge's policy.",
    Notes.bridge,
    printing.schedule_run,
    option("--config", metavar="FILE", help="[default: bridge.json in the workspace or in memory/]"),
    option("--dry-run", is_flag=True, help="Show what would be delivered, and change nothing."),
    _SCHEDULE_ID,
    *CONTEXT,
)

# Going through the daily notes

add_command(
    cool, "scan", "List the daily notes that await cooling, and record the scan.", Notes.cool_scan, printing.pending
)
add_command(
    cool, "status", "Show the counts, and what awaits cooling.", Notes.cool_status, printing.status, only_reads=True
)
add_command(
    cool,
    "done",
    "Record that the daily notes have been gone through.",
    Notes.cool_done,
    printing.status,
    option("--archived", type=click.IntRange(0), default=0, help="How many notes were archived."),
    option("--merged", type=click.IntRange(0), default=0, help="How many were merged."),
    option("--summary", default="", help="A line about what was done."),
    option("--through", type=_day, metavar="DATE", help="The last day that was gone through.  [default: today]"),
)
