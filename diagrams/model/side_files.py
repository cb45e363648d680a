"""The designer's files that sit beside a chart: its views and its labels."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from turnchart.diagrams.errors import DiagramError
from turnchart.machines.core.decoding import read_toml
from turnchart.machines.core.definition import ChartDefinition, option
from turnchart.machines.core.languages import language_files


def places(chart: type[ChartDefinition]) -> Iterator[tuple[type, Path, str]]:
    """For the chart, then each of its parents: a folder, and the start of the names of its files there.

    They are `MACHINE.name` beside its module, or plain `name` in a folder of its own.
    """
    for cls in chart.__mro__:
        if folder := _folder(cls):
            if machine := getattr(cls, "machine", None):
                yield cls, folder, f"{machine}."
            if folder.name == machine or folder in (vars(cls).get("wording"), vars(cls).get("rules")):
                yield cls, folder, ""


def _folder(cls: type) -> Path | None:
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return Path(file).parent if file else None


def find_beside(chart: type[ChartDefinition], name: str) -> Path | None:
    """A subclass without one uses its parent's."""
    paths = (folder / f"{prefix}{name}" for _, folder, prefix in places(chart))
    return next((path for path in paths if path.is_file()), None)


def translations_beside(chart: type[ChartDefinition], kind: str) -> list[tuple[type, str, Path]]:
    """Return each `KIND.LOCALE.toml`, nearest first, with its class and its locale.

    Those beside the module of the chart's policy are named `policy.KIND.LOCALE.toml`, and serve each chart that has it.
    """
    policies = [(cls, folder, "policy.") for cls in option(chart, "policy_type").__mro__ if (folder := _folder(cls))]
    folders = (*places(chart), *policies)
    return [
        (cls, *each) for cls, folder, start in folders for each in language_files(folder, f"{start}{kind}.").items()
    ]


def read_tables(path: Path | None) -> dict[str, dict[str, Any]]:
    """Read a TOML file whose entries are all tables. With no file there are none."""
    tables = read_toml(path, DiagramError) if path else {}
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise DiagramError(f"{path}: {name!r} must be inside a [table]")
    return tables
