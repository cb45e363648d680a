"""All the charts beside descriptions of them from earlier: each edit once, with each chart that it affects."""

from collections.abc import Mapping
from typing import Any

import attrs

from turnchart.diagrams import Description, compare
from turnchart.diagrams.model.changes import Change, Comparison, drawn_as


@attrs.define
class Edit:
    change: Change
    charts: dict[str, Change]
    """For each chart that it affects, the change as that chart has it."""


class Differences:
    def __init__(self, old: Mapping[str, Description], new: Mapping[str, Description], *, whole: bool) -> None:
        """With `whole`, `old` stands for every chart that there was, so one that it lacks has been added."""
        self.charts: dict[str, Comparison] = {}
        for name in {**new, **old}:
            if name in old and name in new:
                self.charts[name] = compare(old[name], new[name])
            elif name in old or whole:
                self.charts[name] = _entire(old[name], "removed") if name in old else _entire(new[name], "added")
        edits: dict[object, Edit] = {}
        for name, found in self.charts.items():
            for change in found.changes:
                shared = (change.name, str(change.old)) if change.what == "policy" else id(change)
                edits.setdefault(shared, Edit(change, {})).charts[name] = change
        self.edits = list(edits.values())
        for edit in (each for each in self.edits if each.change.what == "policy"):
            # An old description may not have listed a setting that binds its chart.
            for name in (name for name in self.charts if name in new and edit.change.name in new[name].policy):
                if name in old and edit.change.name not in old[name].policy:
                    edit.charts.setdefault(name, attrs.evolve(edit.change, affects=[]))

    def listed(self, edit: Edit) -> dict[str, Any]:
        charts = [
            {
                "machine": name,
                "drawn": drawn_as(change, self.charts[name].chart),
                "affects": [attrs.asdict(each) for each in change.affects],
            }
            for name, change in edit.charts.items()
        ]
        return attrs.asdict(attrs.evolve(edit.change, affects=[])) | {"charts": charts}


def _entire(chart: Description, kind: str) -> Comparison:
    view = attrs.evolve(chart.views[0], name="diff")
    marks = dict.fromkeys([*chart.state, *view.transitions], kind)
    return Comparison([Change(kind, "chart", chart.machine)], attrs.evolve(chart, views=[view]), marks)
