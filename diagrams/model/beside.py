"""The designer's files that sit beside a chart: its views and its labels."""

import sys
import tomllib
from pathlib import Path
from typing import Any

from turnchart.diagrams.errors import DiagramError
from turnchart.machines.core.decoding import read_text
from turnchart.machines.core.definition import ChartDefinition


def find_beside(chart: type[ChartDefinition], name: str) -> Path | None:
    """`MACHINE.name` beside the chart's module, or plain `name` in a folder of the chart's own.

    A subclass without one uses its parent's.
    """
    for cls in chart.__mro__:
        file, machine = getattr(sys.modules.get(cls.__module__), "__file__", None), getattr(cls, "machine", None)
        if not (file and machine):
            continue
        folder = Path(file).parent
        own = folder.name == machine or getattr(cls, "wording", None) == folder
        for path in (folder / f"{machine}.{name}", *([folder / name] if own else [])):
            if path.is_file():
                return path
    return None


def read_tables(path: Path | None) -> dict[str, dict[str, Any]]:
    if path is None:
        return {}
    try:
        tables = tomllib.loads(read_text(path, DiagramError))
    except tomllib.TOMLDecodeError as error:
        raise DiagramError(f"{path}: {error}") from None
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise DiagramError(f"{path}: {name!r} must be inside a [table]")
    return tables
