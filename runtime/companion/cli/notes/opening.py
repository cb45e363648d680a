"""Makes a `notes` command of a method: the options that they all take, and the archive that those open."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.runtime.cli.options import DEFAULT_DB, Options, common, moment, with_flags
from turnchart.runtime.cli.results import print_report, printable
from turnchart.runtime.cli.stdin import read_words
from turnchart.runtime.companion.cli.notes.printing import show_progress
from turnchart.runtime.notes import Notes
from turnchart.runtime.notes.upkeep import Checked
from turnchart.runtime.runtime import Runtime
from turnchart.store.archive.layout import SCHEDULE, Layout
from turnchart.store.archive.schedules import ScheduleFile
from turnchart.store.archive.typed_json import read_as
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.textfile import read_text

_SETTINGS = {"memory_root": str, "subject": str, "semantic": bool}
_FLAGS = (
    click.option("--memory-root", metavar="DIR", help="The archive.  [default: memory/cold in the workspace]"),
    click.option("--subject", help="Needed only where there are several."),
    click.option("--at", metavar="TIME", help="Act as of this ISO time, with its offset."),
    click.option("--semantic/--no-semantic", default=None, help="Use embeddings.  [default: if installed]"),
)


CONTEXT = (
    click.option("--query", help="A topic, or the user's message."),
    click.option("--context-file", metavar="FILE", help="A longer piece of conversation."),
    click.option("--stdin", is_flag=True, help="Read it from standard input."),
)
"""The three ways of giving a piece of conversation. The method gets them as `context`, if there is any."""


def add_command(
    group: click.Group,
    name: str,
    help: str,
    method: Callable[..., Any],
    lines: Callable[[Any], Iterable[str]],
    *parameters: Callable[[Any], Any],
    only_reads: bool = False,
    **click_settings: Any,
) -> None:
    """Add a command that calls `method` with the notes and its `parameters`, and prints the `lines` of the outcome."""

    def run(options: Options, at: str | None, **values: Any) -> int:
        flags = {name: values.pop(name) for name in _SETTINGS}
        settings = options.table("notes", _SETTINGS, **flags)
        if "memory_root" in settings and flags["memory_root"] is None:
            settings["memory_root"] = str(options.base / Path(settings["memory_root"]).expanduser())
        if "stdin" in values:
            values |= _context(values.pop("context_file"), values.pop("stdin"), values.pop("query"))
        writes, now = not (only_reads or values.get("dry_run") or values.get("preview")), moment(at)
        with _open(options, settings.get("memory_root"), writes) as runtime:
            outcome = method(Notes(runtime, **settings, progress=show_progress, at=now), **values)
        print_report(options.json, outcome.to_dict(), *(() if options.json else lines(outcome)))
        for problem in () if options.json or isinstance(outcome, Checked) else outcome.problems:
            click.echo(printable(f"Warning: {problem}"), err=True)
        return int(isinstance(outcome, Checked) and not outcome.ok)

    group.command(name, help=help, **click_settings)(with_flags(common(run), [*parameters, *_FLAGS]))


def text_from(path: str) -> str:
    """Read a file, or standard input for `-`."""
    return read_words("-", "the text") if path == "-" else read_text(path).text


def _context(file: str | None, stdin: bool, query: str | None) -> dict[str, str]:
    parts = [part for part in (file and text_from(file), text_from("-") if stdin else None, query) if part is not None]
    return {"context": "\n".join(parts)} if parts else {}


def _open(options: Options, root: str | None, writes: bool) -> Runtime:
    """Open the database. A command that only reads makes none, and a new one takes the zone of schedule.json."""
    db, zone = options.db or DEFAULT_DB, None
    if "://" in db or os.path.exists(db):
        return options.open(create=writes)
    with suppress(FileError):
        layout = Layout.at(root) if root else Layout.of_workspace(options.workspace or ".")
        zone = read_as(ScheduleFile, layout.cold.read(SCHEDULE)).timezone
    return attrs.evolve(
        options, db=db if writes else ":memory:", timezone=options.timezone or (zone.key if zone else None)
    ).open()
