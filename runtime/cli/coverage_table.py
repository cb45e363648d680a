"""Coverage as a terminal shows it."""

from collections.abc import Sequence

import click

from turnchart.machines.core.outline import Edge, Outline
from turnchart.runtime.cli.results import print_table
from turnchart.runtime.testing.traces.coverage import KINDS, Coverage, Tally


def print_coverage(coverage: Coverage, outlines: Sequence[Outline]) -> None:
    tallies = {outline: coverage.of(outline) for outline in outlines}
    for outline, tally in tallies.items():
        untaken = (edge for edge in outline.edges if edge.id in tally["transitions"].missing)
        lines = [f"transition {describe(edge)}" for edge in untaken]
        labels = {"states": "states", "guards": "guard outcomes", "rules": "rules"}
        lines += [f"{label}: {', '.join(tally[kind].missing)}" for kind, label in labels.items() if tally[kind].missing]
        if lines:
            click.echo("\n  ".join([f"\nNot covered in {outline.name}", *lines]))
    rows = [[outline.name, *(share(tally[kind]) for kind in KINDS)] for outline, tally in tallies.items()]
    total = ["total", *(share(coverage.total(outlines, kind)) for kind in KINDS)]
    print_table("Coverage", [["chart", "states", "transitions", "guard outcomes", "rules"], *rows, total])


def describe(edge: Edge) -> str:
    guards = ", ".join(("" if each.expected else "not ") + each.guard.name for each in edge.conditions)
    return f"{edge.id}  [{guards}]" if guards else edge.id


def share(tally: Tally) -> str:
    # Rounded down, so that 100% means all.
    return f"{tally.covered}/{tally.total} {int(tally.percent)}%"
