"""The options that every `notes` command takes, and the archive that they open."""

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.machines.errors import InvalidSetting, unknown
from turnchart.runtime.cli.options import DEFAULT_DB, Options, common, moment, print_json
from turnchart.runtime.companion.cli.notes.printing import progress_bar
from turnchart.runtime.notes import Notes
from turnchart.store.archive.layout import SCHEDULE, Layout
from turnchart.store.archive.schedules import ScheduleFile
from turnchart.store.archive.typed_json import read_as
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.textfile import MAX_BYTES, TextFile, read_text

_SETTINGS = {"memory_root": str, "subject": str, "semantic": bool}
_FLAGS = (
    click.option("--memory-root", metavar="DIR", help="The archive.  [default: memory/cold in the workspace]"),
    click.option("--subject", help="Needed only where there are several."),
    click.option("--at", metavar="TIME", help="Act as of this ISO time, with its offset."),
    click.option("--semantic/--no-semantic", default=None, help="Use embeddings.  [default: if installed]"),
)


@attrs.frozen
class Opener:
    options: Options
    memory_root: str | None
    subject: str | None
    at: str | None
    semantic: bool | None

    @contextmanager
    def open(self, *, writing: bool = True) -> Iterator[Notes]:
        """A command that only reads makes no database where there is none."""
        options, at = self.options, moment(self.at)
        db = options.db or DEFAULT_DB
        if "://" not in db and not os.path.exists(db):
            zone = options.timezone or self._own_zone()
            options = attrs.evolve(options, db=db if writing else ":memory:", timezone=zone)
        with options.open() as runtime, progress_bar() as bar:
            yield Notes(
                runtime, self.subject, memory_root=self.memory_root, semantic=self.semantic, progress=bar, at=at
            )

    def show(self, outcome: Any, printer: Callable[[Any], None]) -> None:
        if self.options.json:
            print_json(outcome.to_dict())
            return
        printer(outcome)
        for problem in outcome.problems:
            click.echo(f"Warning: {problem}", err=True)

    def _own_zone(self) -> str | None:
        """Return the archive's own zone, which is a better guess for a new database than this machine's."""
        with suppress(FileError):
            root = self.memory_root
            layout = Layout.at(root) if root else Layout.of_workspace(self.options.workspace or ".")
            if zone := read_as(ScheduleFile, layout.cold.read(SCHEDULE)).timezone:
                return str(zone)
        return None


def archive_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the archive's flags and the common ones. The command gets an `Opener` first."""

    @functools.wraps(command)
    def run(options: Options, **values: Any) -> Any:
        settings = _settings(options)
        given = {name: values.pop(name) for name in ("memory_root", "subject", "at", "semantic")}
        return command(Opener(options, **{k: settings.get(k) if v is None else v for k, v in given.items()}), **values)

    for flag in reversed(_FLAGS):
        run = flag(run)
    return common(run)


def text_from(path: str) -> str:
    """A file, or standard input for `-`, in any of the workspace's encodings."""
    if path == "-":
        return TextFile.decode("standard input", sys.stdin.buffer.read(MAX_BYTES + 1)).text
    return read_text(path).text


def context_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the three ways of giving a piece of conversation. The command gets `context`, or None."""

    @click.option("--query", help="A topic, or the user's message.")
    @click.option("--context-file", metavar="FILE", help="A longer piece of conversation.")
    @click.option("--stdin", is_flag=True, help="Read it from standard input.")
    @functools.wraps(command)
    def run(*arguments: Any, query: str | None, context_file: str | None, stdin: bool, **values: Any) -> Any:
        paths = [path for path in (context_file, "-" if stdin else None) if path is not None]
        parts = [*map(text_from, paths), *([] if query is None else [query])]
        return command(*arguments, context="\n".join(parts) if parts else None, **values)

    return run


def _settings(options: Options) -> dict[str, Any]:
    settings = dict(options.config.get("notes", {}))
    for name, value in settings.items():
        if name not in _SETTINGS:
            raise InvalidSetting(f"turnchart.toml, [notes]: {unknown('setting', name, _SETTINGS)}")
        if not isinstance(value, _SETTINGS[name]):
            raise InvalidSetting(f"turnchart.toml, [notes]: the setting {name!r} cannot be {value!r}")
    if "memory_root" in settings:
        settings["memory_root"] = str(options.base / Path(settings["memory_root"]).expanduser())
    return settings
