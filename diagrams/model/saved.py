"""Reads descriptions back from files."""

from collections.abc import Iterable
from pathlib import Path

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import FORMAT, Description
from turnchart.machines.core.codec import read_json, read_object
from turnchart.machines.core.decoding import read_text
from turnchart.machines.errors import InvalidEvent

_HINT = "Save one with: turnchart diagram MACHINE --format json"


def read_descriptions(paths: Iterable[Path]) -> dict[str, Description]:
    """Read these files, and each *.json in these folders. Return the descriptions by machine."""
    found: dict[str, Description] = {}
    for path in paths:
        if not (files := sorted(path.glob("*.json")) if path.is_dir() else [path]):
            raise DiagramError(f"{path}: the folder holds no *.json description. {_HINT}")
        found |= {each.machine: each for each in map(read_description, files)}
    return found


def read_description(path: Path | str) -> Description:
    try:
        plain = read_json(read_text(Path(path), DiagramError), label=str(path))
        if not (isinstance(plain, dict) and type(plain.get("format")) is int):
            raise DiagramError(f"{path}: it is not the description of a chart: it has no `format` number. {_HINT}")
        if plain["format"] > FORMAT:
            raise DiagramError(f"{path}: it has format {plain['format']}, and this release reads up to {FORMAT}")
        description = read_object(Description, plain, label=str(path))
    except InvalidEvent as error:
        raise DiagramError(str(error)) from None
    if problem := _fault(description):
        raise DiagramError(f"{path}: {problem}")
    return description


def _fault(chart: Description) -> str | None:
    """What drawing relies on: names that are names, parents before children, and arrows between its own states."""
    seen: set[str | None] = {None}
    if not chart.views or not all(set(view.transitions) <= chart.transition.keys() for view in chart.views):
        return "it has no view, or a view names a transition that is not listed"
    for state in chart.states:
        if not state.name.isidentifier() or state.name in seen:
            return f"the state {state.name!r} has a bad name, or is listed twice"
        if state.parent not in seen:
            return f"the state {state.name!r} is not listed after its parent {state.parent!r}"
        seen.add(state.name)
    for each in chart.transitions:
        if not seen.issuperset([each.source, *each.targets]):
            return f"the transition {each.id!r} names a state that is not listed"
    return None
