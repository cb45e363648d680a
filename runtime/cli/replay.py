"""`turnchart replay`."""

from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.runtime.cli.coverage_table import print_coverage
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.traces.coverage import Coverage
from turnchart.runtime.traces.format import trace_files
from turnchart.runtime.traces.replay import Mismatch, replay_file


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--coverage", "show_coverage", is_flag=True, help="Report states, transitions, guard outcomes and rules.")
@click.option("--fail-under", type=click.FloatRange(0, 100), metavar="N", help="Fail below N% of transitions.")
@click.option("--chart", "charts", multiple=True, metavar="NAME", help="Measure this chart alone. Repeatable.")
@common
def replay(
    options: Options, paths: tuple[Path, ...], show_coverage: bool, fail_under: float | None, charts: tuple[str, ...]
) -> int:
    """Run traces on a virtual clock, and check what they expect."""
    engine, files = options.engine(), trace_files(paths)
    mismatches: list[Mismatch] = []
    coverage, named = Coverage(), {chart.machine for chart in options.machines}
    failed = 0
    for path in files:
        for played in replay_file(path, engine):
            named.add(played.step.machine or "")
            if played.mismatches:
                mismatches += played.mismatches
                failed += 1
                break
            coverage.add(played.outcomes)
    outlines = [engine.registry[name] for name in charts] or [
        each for each in engine.registry if not options.machines or each.name in named
    ]
    measured = show_coverage or fail_under is not None
    short = coverage.total(outlines).percent < (fail_under or 0)
    if options.json:
        report: dict[str, Any] = {"passed": len(files) - failed, "failed": failed}
        report["mismatches"] = [*map(attrs.asdict, mismatches)]
        if measured:
            report["coverage"] = {
                each.name: {kind: tally.to_dict() for kind, tally in coverage.of(each).items()} for each in outlines
            }
        print_json(report)
    else:
        if measured:
            print_coverage(coverage, outlines)
        click.echo("\n".join([*map(str, mismatches), f"{len(files) - failed} of {len(files)} traces passed"]))
    return 1 if failed or short else 0
