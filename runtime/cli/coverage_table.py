"""Coverage as a terminal shows it."""

from collections.abc import Iterator, Sequence

from turnchart.machines.core.outline import Edge, Outline
from turnchart.runtime.cli.results import table
from turnchart.runtime.testing.traces.coverage import KINDS, Coverage

_LABELS = {"states": "states", "transitions": "transitions", "guards": "guard outcomes", "rules": "rules"}


def coverage_lines(coverage: Coverage, outlines: Sequence[Outline]) -> Iterator[str]:
    """List what each chart missed, and then give a table of the tallies."""
    tallies = {outline: coverage.of(outline) for outline in outlines}
    for outline, tally in tallies.items():
        missing = {_LABELS[kind]: each.missing for kind, each in tally.items()}
        untaken = missing.pop("transitions")
        lines = [f"transition {_with_guards(edge)}" for edge in outline.edges if edge.id in untaken]
        lines += [f"{label}: {', '.join(names)}" for label, names in missing.items() if names]
        if lines:
            yield "\n  ".join([f"\nNot covered in {outline.name}", *lines])
    rows = [[outline.name, *map(str, tally.values())] for outline, tally in tallies.items()]
    total = ["total", *(str(coverage.total(outlines, kind)) for kind in KINDS)]
    yield table("Coverage", [["chart", *_LABELS.values()], *rows, total])


def _with_guards(edge: Edge) -> str:
    guards = ", ".join(("" if each.expected else "not ") + each.guard.name for each in edge.conditions)
    return f"{edge.id}  [{guards}]" if guards else edge.id
