"""Compares several charts with their earlier descriptions. An edit that affects several is listed once."""

from collections.abc import Mapping

import attrs

from turnchart.diagrams.model.changes import Change, Comparison, compare
from turnchart.diagrams.model.description import Description


@attrs.define
class Edit:
    change: Change
    charts: dict[str, Change]
    """For each chart that it affects, the change as that chart has it."""
    failing: list[str] = attrs.Factory(list)
    """The traces that it makes fail."""
    differing: list[str] | None = None
    """The traces that it makes go differently. None if it cannot be undone alone, to find that out."""


def compare_all(old: Mapping[str, Description], new: Mapping[str, Description]) -> dict[str, Comparison]:
    """Compare each chart. One that is only in `new` has been added, and one that is only in `old` removed."""
    found = {name: compare(old[name], chart) if name in old else _whole(chart, "added") for name, chart in new.items()}
    return found | {name: _whole(chart, "removed") for name, chart in old.items() if name not in new}


def edits_in(comparisons: Mapping[str, Comparison]) -> list[Edit]:
    edits: dict[object, Edit] = {}
    for machine, change in ((name, each) for name, found in comparisons.items() for each in found.changes):
        is_shared = change.what == "policy" or change.aspect == "code"
        key = (change.name, str(change.old), str(change.new)) if is_shared else id(change)
        edits.setdefault(key, Edit(change, {})).charts[machine] = change
    return list(edits.values())


def _whole(chart: Description, kind: str) -> Comparison:
    view = attrs.evolve(chart.views[0], name="diff")
    marks = dict.fromkeys([*chart.state, *view.transitions], kind)
    return Comparison([Change(kind, "chart", chart.machine)], attrs.evolve(chart, views=[view]), marks)
