"""Reading a description back from a file."""

import json
from pathlib import Path
from typing import get_args

import cattrs

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import FORMAT, Description
from turnchart.machines.core.decoding import read_text
from turnchart.machines.core.events import Source
from turnchart.machines.core.outline import Kind
from turnchart.machines.errors import unknown

_HINT = "Save one with: turnchart diagram MACHINE --format json"


def read_description(path: Path | str) -> Description:
    try:
        plain = json.loads(read_text(Path(path), DiagramError))
    except (ValueError, RecursionError) as error:
        raise DiagramError(f"{path}: it is not JSON: {error}. {_HINT}") from None
    if not (isinstance(plain, dict) and type(plain.get("format")) is int):
        raise DiagramError(f"{path}: it is not the description of a chart: it has no whole-number `format`. {_HINT}")
    if plain["format"] > FORMAT:
        raise DiagramError(f"{path}: it has format {plain['format']}, and this release reads up to {FORMAT}")
    try:
        description = _converter().structure(plain, Description)
    except cattrs.BaseValidationError as error:
        raise DiagramError(f"{path}: {cattrs.transform_error(error)[0]}") from None
    if problem := _fault(description):
        raise DiagramError(f"{path}: {problem}")
    return description


def _converter() -> cattrs.Converter:
    def exactly(value: object, kind: type) -> object:
        if type(value) is not kind:
            raise TypeError
        return value

    converter = cattrs.Converter()
    for kind in (str, bool, int):
        converter.register_structure_hook(kind, exactly)
    return converter


def _fault(chart: Description) -> str | None:
    """What drawing relies on: names that are names, parents before children, and arrows between its own states."""
    seen: set[str | None] = {None}
    if not chart.views or not all(set(view.transitions) <= chart.transition.keys() for view in chart.views):
        return "it has no view, or a view names a transition that is not listed"
    for state in chart.states:
        if not state.name.isidentifier() or state.name in seen:
            return f"the state {state.name!r} has a bad name, or is listed twice"
        if state.kind not in get_args(Kind):
            return f"the state {state.name!r}: {unknown('kind', state.kind, get_args(Kind))}"
        if state.parent not in seen:
            return f"the state {state.name!r} is not listed after its parent {state.parent!r}"
        seen.add(state.name)
    for event in chart.events:
        if event.source not in get_args(Source):
            return f"the event {event.name!r} has the unknown source {event.source!r}"
    for each in chart.transitions:
        if not seen.issuperset([each.source, *each.targets]):
            return f"the transition {each.id!r} names a state that is not listed"
    return None
