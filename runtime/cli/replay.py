"""`turnchart replay`."""

import time
from itertools import chain
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.machines.core.outline import Outline
from turnchart.runtime.cli.coverage_table import coverage_lines
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report, printable
from turnchart.runtime.cli.stepping import Stepper
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.system.scenarios import is_scenario, play_lines
from turnchart.runtime.testing.traces.coverage import Coverage
from turnchart.runtime.testing.traces.format import TraceError, bare, parse_trace, read_lines, trace_files
from turnchart.runtime.testing.traces.junit import TestCase, write_junit
from turnchart.runtime.testing.traces.replay import Mismatch, TraceRunner
from turnchart.runtime.testing.traces.update import update_trace


@click.command()
@click.argument("paths", metavar="FILE|DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--coverage", is_flag=True, help="Report states, transitions, guard outcomes and rules.")
@click.option("--fail-under", type=click.FloatRange(0, 100), metavar="N", help="Fail below N% of transitions.")
@click.option("--chart", "charts", multiple=True, metavar="NAME", help="Measure this chart alone. Repeatable.")
@click.option("--properties", is_flag=True, help="Judge each step by the charts' properties too.")
@click.option("--until", metavar="LINE|TIME", help="Stop after this line or time, and show where things stand.")
@click.option("--step", is_flag=True, help="Show each step, with what it changed in the data.")
@click.option("--update", is_flag=True, help="Rewrite the expectations that fail.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write JUnit XML.")
@common
def replay(
    options: Options,
    paths: tuple[Path, ...],
    coverage: bool,
    fail_under: float | None,
    charts: tuple[str, ...],
    properties: bool,
    until: str | None,
    step: bool,
    update: bool,
    junit: Path | None,
) -> int:
    """Run traces on a virtual clock, and check what they expect."""
    engine, files = options.engine(), trace_files(paths)
    if (until or step) and (len(files) > 1 or update):
        raise click.UsageError("--until and --step follow one trace, and do not go with --update")
    if update and (pipes := [each for each in files if each.exists() and not each.is_file()]):
        raise click.UsageError(f"--update rewrites files, and {pipes[0]} is not one")
    chosen = [engine.registry[name] for name in charts]
    batch = _Batch(engine, Stepper(until, step, options.json), properties, update)
    cases = [batch.run(path) for path in files]
    errors, passed = [e.error for e in cases if e.error], sum(not (each.error or each.failure) for each in cases)

    own = {chart.machine for chart in options.machines}
    outlines = chosen or [each for each in engine.registry if not own or each.name in own | batch.named]
    transitions, gate = batch.coverage.total(outlines), f"{fail_under or 0:g}% of transitions"
    shortfall = f"{transitions} is under {gate}" if transitions.percent < (fail_under or 0) else ""
    if junit:
        write_junit(junit, cases if fail_under is None else [*cases, TestCase(Path("coverage", gate), 0, shortfall)])
    measured = outlines if coverage or fail_under is not None else []
    extras = {
        "error": "\n".join(errors),
        "coverage": {each.name: _tallies(batch.coverage, each) for each in measured},
        "updated": batch.updated,
        "steps": batch.stepper.steps,
        "instances": batch.stepper.instances,
    }
    report = {"passed": passed, "failed": len(cases) - passed, "mismatches": [*map(attrs.asdict, batch.mismatches)]}
    print_report(
        options.json,
        report | {name: value for name, value in extras.items() if value},
        *batch.stepper.instance_lines(),
        *([*coverage_lines(batch.coverage, measured), shortfall and f"{shortfall}\n"] if measured else ()),
        *(f"{path}: rewrote {count} step{'s' * (count != 1)}" for path, count in batch.updated.items()),
        *map(str, batch.mismatches),
        f"{passed} of {len(cases)} traces passed",
    )
    for error in errors:
        click.echo(printable(f"Error: {error}"), err=True)
    return 2 if errors else 1 if passed < len(cases) or shortfall else 0


def _tallies(coverage: Coverage, outline: Outline) -> dict[str, Any]:
    return {kind: {"covered": each.covered} | attrs.asdict(each) for kind, each in coverage.of(outline).items()}


@attrs.define
class _Batch:
    """Runs traces one by one. Each stops at its first mismatch, and one that cannot be run holds up no other."""

    engine: Engine
    stepper: Stepper
    properties: bool
    update: bool
    mismatches: list[Mismatch] = attrs.Factory(list)
    coverage: Coverage = attrs.Factory(Coverage)
    named: set[str | None] = attrs.Factory(set)
    """The charts that steps were sent to."""
    updated: dict[str, int] = attrs.Factory(dict)

    def run(self, path: Path) -> TestCase:
        began = time.perf_counter()
        try:
            mismatches = self._play(path)
        except TraceError as error:
            return TestCase(path, time.perf_counter() - began, error=str(error))
        self.mismatches += mismatches
        return TestCase(path, time.perf_counter() - began, "\n".join(map(str, mismatches)))

    def _play(self, path: Path) -> list[Mismatch]:
        """Play a trace or a scenario. Unless it is to be rewritten, the file is opened once: it may be a pipe."""
        rest = iter(list(read_lines(path))) if self.update else read_lines(path)
        number, first = next(((number, line) for number, line in enumerate(rest) if bare(line)), (0, ""))
        lines = chain([""] * number, [first], rest)
        if is_scenario(first):
            return play_lines(self.engine, lines, path)
        if self.update and (count := update_trace(path, self.engine)):
            self.updated[str(path)] = count
            lines = chain(read_lines(path))
        runner = TraceRunner(self.engine, str(path), properties=self.properties, keeps_before=self.stepper.show)
        for played in self.stepper.follow(runner.run(parse_trace(lines, path))):
            self.named.add(played.step.machine)
            if played.mismatches:
                return played.mismatches
            self.coverage.add(played.outcomes)
        return []
