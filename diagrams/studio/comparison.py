"""A chart beside a description of it that was saved earlier."""

from typing import Any

import attrs

from turnchart.diagrams import Description, Overlay, compare
from turnchart.diagrams.model.changes import Change
from turnchart.diagrams.studio.pictures import pictures_of


def comparison_of(old: Description, new: Description, file: str) -> dict[str, Any]:
    found = compare(old, new)
    changes = [
        attrs.asdict(_in_words(each, found.chart, old)) | {"drawn": _drawn_as(each, found.chart)}
        for each in found.changes
    ]
    pictures = pictures_of(found.chart, Overlay(marks=found.marks), complete=True)
    return {"file": file, "changes": changes, "pictures": pictures}


def _in_words(change: Change, chart: Description, old: Description) -> Change:
    """With guards as they are described, not as they are named in the code."""
    guards = (guard for each in (*old.transitions, *chart.transitions) for guard in each.guards)
    words = {guard.name if guard.expected else f"not {guard.name}": guard.text["en"] for guard in guards}

    def worded(value: Any) -> Any:
        if change.aspect == "guards":
            return [words.get(name, name) for name in value]
        if change.kind != "changed" and value and "guards" in value:
            return value | {"guards": [words.get(name, name) for name in value["guards"]]}
        return value

    return attrs.evolve(change, old=worded(change.old), new=worded(change.new))


def _drawn_as(change: Change, chart: Description) -> list[str]:
    """The states and transitions of the picture that a change concerns."""
    if change.what in ("state", "transition"):
        return [change.name]
    if change.what == "guard":
        return [each.id for each in chart.transitions if any(guard.name == change.name for guard in each.guards)]
    return [each.id for each in chart.transitions if change.what == "event" and change.name in each.events]
