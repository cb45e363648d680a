"""The archive's results as people read them."""

import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

from turnchart.machines.note.cadence import review_day
from turnchart.runtime.notes.results import Changed
from turnchart.store.archive.relevance.cache import Progress
from turnchart.store.archive.relevance.finder import Match

_LONG_JOB = 500


def say(text: str = "", *, err: bool = False) -> None:
    """A note's words must not be able to steer the terminal."""
    click.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), err=err)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def print_match(match: Match, *, parts: bool = True) -> None:
    note, priority = match.note, match.priority
    review = f", review {day}" if (day := review_day(note.record)) else ""
    say(f"{note.slug}  {note.title}  ({note.record.state}, {note.record.importance} importance{review})")
    if note.summary != note.title:
        say(f"  {note.summary}")
    if parts:
        say(
            f"  priority {priority.total:.2f}: "
            + ", ".join(f"{name} {part:.2f}" for name, part in priority.parts.items())
        )


def changes_text(changes: Mapping[str, tuple[Any, Any]]) -> str:
    return ", ".join(f"{name} {'none' if old is None else old} → {new}" for name, (old, new) in changes.items())


def print_changed(changed: Changed) -> None:
    say(f"{changed.note.slug}: {changes_text(changed.changes) or 'its file is unchanged'}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """For a long job, on standard error: one line that counts up, or off a terminal a line every two seconds."""
    shown, live, unended = 0.0, sys.stderr.isatty(), False

    def show(doing: str, done: int, total: int) -> None:
        nonlocal shown, unended
        if total >= _LONG_JOB and (live or done == total or time.monotonic() - shown >= 2):
            shown, unended = time.monotonic(), live and done < total
            click.echo(("\r" if live else "") + f"{doing}: {done} of {total}", nl=not unended, err=True)

    try:
        yield show
    finally:
        if unended:
            click.echo(err=True)
