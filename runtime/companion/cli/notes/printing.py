"""The archive's results as lines for people to read."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import click

from turnchart.machines.note.cadence import review_day
from turnchart.runtime.cli.results import printable
from turnchart.runtime.notes.cooling import Cooling
from turnchart.runtime.notes.report import Report
from turnchart.runtime.notes.results import Changed, Found, ReviewSession
from turnchart.runtime.notes.scheduling import ScheduleRun
from turnchart.runtime.notes.upkeep import Checked, Decayed, Repaired
from turnchart.store.archive.relevance.finder import Match

_LONG_JOB = 500
_SHOWN = 20


def show_progress(doing: str, done: int, total: int) -> None:
    """Count up a long job on standard error: in place on a terminal, and elsewhere with a line for each thousand."""
    is_live = sys.stderr.isatty()
    if total >= _LONG_JOB and (is_live or done == total or done % 1000 == 0):
        click.echo("\r" * is_live + f"{doing}: {done} of {total}", nl=done == total or not is_live, err=True)


def found(matches: Found, nothing: str, *, with_priority: bool = True) -> list[str]:
    return [line for match in matches for line in _match(match, with_priority)] or [nothing]


def changed(outcome: Changed) -> list[str]:
    return [f"{outcome.note.slug}: {_changes(outcome.changes) or 'its file is unchanged'}"]


def repaired(outcome: Repaired) -> list[str]:
    written = f"Wrote {', '.join(outcome.written)}." if outcome.written else "Nothing needed repair."
    return [f"{_counted(outcome.notes, 'note')}. {written}"]


def checked(outcome: Checked) -> list[str]:
    counts = {"note": outcome.notes, "problem": len(outcome.problems), "warning": len(outcome.warnings)}
    total = ", ".join(_counted(number, noun) for noun, number in counts.items())
    return [*map(str, outcome.problems), *(f"Note: {each}" for each in outcome.warnings), f"{total}."]


def decayed(outcome: Decayed) -> list[str]:
    total = f"{_counted(len(outcome.changed), 'note')} {'would change' if outcome.dry_run else 'changed'}."
    return [*(f"{each.slug}: {_changes(each.changes)}" for each in outcome.changed), total]


def session(done: ReviewSession) -> list[str]:
    notes = [each.note for each in done.reviewed]
    lines = [f"{note.slug}: {note.record.state}, next review {note.record.next_review}" for note in notes]
    total = f"{len(notes)} reviewed, {len(done.skipped)} skipped, {done.left} left."
    return [*lines, total] if notes or done.skipped or done.left else ["No review is due."]


def schedule_run(run: ScheduleRun) -> Iterator[str]:
    """Yield the offers. In `stdout` mode the skips go to standard error, so that the questions can be piped on."""
    is_piped = run.mode == "stdout" and not run.dry_run
    done = {"logOnly": "Recorded, not delivered", "file": "Written to the file", "message": "Queued in the outbox"}
    for offer in run.offers:
        told = f"{'Would offer' if run.dry_run else done.get(run.mode)} ({offer.schedule}): {offer.text}"
        yield from [offer.text] if is_piped else [told, *_match(offer.match, True)]
    for skip in run.skipped:
        click.echo(printable(f"Skipped{f' {skip.schedule}' if skip.schedule else ''}: {skip.reason}"), err=is_piped)


def report(health: Report) -> Iterator[str]:
    sections = {
        "Never recalled": [f"{each.slug}  {each.title}" for each in health.never_recalled],
        "Unmatched queries": [f"{each.query}  ({_counted(each.times, 'time')})" for each in health.unmatched_queries],
        "Unhelpful": [f"{t.slug}  {t.unhelpful} unhelpful, {t.helpful} helpful" for t in health.unhelpful],
        "Repeatedly useful": [
            f"{t.slug}  {t.helpful} helpful, {t.unhelpful} unhelpful" for t in health.repeatedly_useful
        ],
        "Overlapping": [
            f"{' and '.join(each.slugs)}  {each.similarity:.0%} alike"
            + "".join(f"; both have “{phrase}”" for phrase in each.shared_phrases)
            for each in health.overlapping
        ],
    }
    for title, lines in sections.items():
        more = [f"and {len(lines) - _SHOWN} more; --json has them all"] if len(lines) > _SHOWN else []
        yield "\n  ".join([f"{title}: {len(lines) or 'none'}", *lines[:_SHOWN], *more])


def pending(cooling: Cooling) -> list[str]:
    return ["\n  ".join([f"Daily notes that await cooling: {len(cooling.pending) or 'none'}", *cooling.pending])]


def status(cooling: Cooling) -> Iterator[str]:
    for key, value in cooling.state.items():
        shown = ", ".join(f"{n} {name}" for name, n in value.items()) if isinstance(value, dict) else value
        yield f"{key}: {'none' if shown is None else shown}"
    yield from pending(cooling)


def _match(match: Match, with_priority: bool) -> Iterator[str]:
    note, priority = match.note, match.priority
    review = f", review {day}" if (day := review_day(note.record)) else ""
    yield f"{note.slug}  {note.title}  ({note.record.state}, {note.record.importance} importance{review})"
    if note.summary != note.title:
        yield f"  {note.summary}"
    if with_priority:
        yield f"  priority {priority.total:.2f}: " + ", ".join(f"{k} {v:.2f}" for k, v in priority.parts.items())


def _changes(changes: Mapping[str, tuple[Any, Any]]) -> str:
    return ", ".join(f"{name} {'none' if old is None else old} → {new}" for name, (old, new) in changes.items())


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
