"""The commands that find notes and review them."""

import sys
from collections.abc import Iterator

import click

from turnchart.runtime.cli.stdin import read_lines
from turnchart.runtime.companion.cli.notes.opening import Opener, archive_options, context_options
from turnchart.runtime.companion.cli.notes.printing import print_changed, print_match, say
from turnchart.runtime.notes.recall import ReviewSession
from turnchart.runtime.notes.results import Found
from turnchart.store.archive.reader import StoredNote

_ANSWERS = {word: word[0] for word in ("y", "yes", "n", "no", "s", "skip", "q", "quit")}


def _print_found(found: Found, nothing: str, *, parts: bool = True) -> None:
    for match in found:
        print_match(match, parts=parts)
    if not found:
        say(nothing)


# Unknown options are words of the query: "-v" is as good a thing to look for as any.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option("--full-text", is_flag=True, help="Look in the notes' other sections too.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="The most to show.")
@archive_options
def search(opener: Opener, query: tuple[str, ...], full_text: bool, limit: int) -> None:
    """Find the notes that have any of QUERY's words."""
    if len(query) > 1 and (mistyped := next((word for word in query if word.startswith("--")), None)):
        raise click.NoSuchOption(mistyped, ctx=click.get_current_context())
    with opener.open(writing=False) as notes:
        found = notes.search(" ".join(query), full_text=full_text, limit=limit)
    opener.show(found, lambda _: _print_found(found, "No note matches.", parts=False))


@click.group()
def review() -> None:
    """Bring notes back, and record whether that helped."""


@review.command()
@archive_options
def due(opener: Opener) -> None:
    """List the notes whose review is due, by priority."""
    with opener.open(writing=False) as notes:
        opener.show(notes.due(), lambda found: _print_found(found, "No review is due."))


@review.command()
@click.option("--limit", type=click.IntRange(1), help="How many notes; three at most.  [default: 1]")
@archive_options
@context_options
def resurface(opener: Opener, context: str | None, limit: int | None) -> None:
    """Show the note that a piece of conversation calls for, if any."""
    if context is None:
        raise click.UsageError("give --query, --context-file or --stdin")
    with opener.open() as notes:
        opener.show(notes.resurface(context, limit=limit), lambda found: _print_found(found, "Nothing to recall."))


@review.command()
@click.argument("note", nargs=-1, required=True)
@click.option(
    "--useful", required=True, type=click.Choice(("yes", "no"), case_sensitive=False), help="Whether it helped."
)
@click.option("--query", default="", help="What it was recalled for, to go in the log.")
@click.option("--id", help="Feedback with the same id counts once.")
@archive_options
def feedback(opener: Opener, note: tuple[str, ...], useful: str, query: str, id: str | None) -> None:
    """Record whether NOTE helped. Name it by slug, title or keywords."""
    with opener.open() as notes:
        opener.show(notes.feedback(" ".join(note), useful == "yes", query=query, id=id), print_changed)


@review.command()
@click.argument("note", nargs=-1, required=True)
@archive_options
def seen(opener: Opener, note: tuple[str, ...]) -> None:
    """Record that NOTE's subject came up, which puts off its cooling."""
    with opener.open() as notes:
        opener.show(notes.seen(" ".join(note)), print_changed)


@review.command()
@archive_options
def session(opener: Opener) -> None:
    """Go through the due notes one by one. Each answer is stored at once."""
    lines = read_lines()
    with opener.open() as notes:
        opener.show(notes.session(lambda note: _ask(note, lines, err=opener.options.json)), _print_session)


def _ask(note: StoredNote, lines: Iterator[str], *, err: bool) -> str:
    say("\n".join(["", note.title, *(f"  - {line}" for line in note.tldr)]), err=err)
    try:
        while True:
            click.echo("Useful? [y]es [n]o [s]kip [q]uit: ", nl=False, err=err)
            line = next(lines, None)
            if line is None or not sys.stdin.isatty():
                say(line or "", err=err)
            if answer := "q" if line is None else _ANSWERS.get(line.lower()):
                return answer
    except KeyboardInterrupt:
        say(err=err)
        return "q"


def _print_session(done: ReviewSession) -> None:
    if not (done.reviewed or done.skipped or done.left):
        say("No review is due.")
        return
    say()
    for changed in done.reviewed:
        record = changed.note.record
        say(f"{changed.note.slug}: {record.state}, next review {record.next_review}")
    say(f"{len(done.reviewed)} reviewed, {len(done.skipped)} skipped, {done.left} left.")


COMMANDS = (search, review)
