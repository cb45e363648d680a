"""`turnchart replay`."""

import time
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.machines.core.outline import Outline
from turnchart.runtime.cli.coverage_table import print_coverage, share
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import printable
from turnchart.runtime.cli.stepping import Stepper
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.system.scenarios import is_scenario, play_lines
from turnchart.runtime.testing.traces.coverage import Coverage
from turnchart.runtime.testing.traces.format import TraceError, bare, parse_trace, read_lines, trace_files
from turnchart.runtime.testing.traces.junit import Verdict, write_junit
from turnchart.runtime.testing.traces.replay import Mismatch, Player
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
    for path in files:
        batch.run(path)

    own = {chart.machine for chart in options.machines}
    outlines = chosen or [each for each in engine.registry if not own or each.name in own | batch.named]
    transitions = batch.coverage.total(outlines)
    gate = f"{fail_under or 0:g}% of transitions"
    shortfall = f"{share(transitions)} is under {gate}" if transitions.percent < (fail_under or 0) else None
    if junit:
        write_junit(junit, batch.verdicts, None if fail_under is None else (gate, shortfall))
    measured = outlines if coverage or fail_under is not None else []
    if options.json:
        print_json(batch.to_dict(measured))
    else:
        batch.print(measured, shortfall)
    for error in batch.errors:
        click.echo(printable(f"Error: {error}"), err=True)
    return 2 if batch.errors else 1 if batch.passed < len(files) or shortfall else 0


@attrs.define
class _Batch:
    """A trace stops at its first mismatch, and one that cannot be run holds up no other."""

    engine: Engine
    stepper: Stepper
    properties: bool
    update: bool
    verdicts: list[Verdict] = attrs.Factory(list)
    coverage: Coverage = attrs.Factory(Coverage)
    named: set[str | None] = attrs.Factory(set)
    updated: dict[str, int] = attrs.Factory(dict)

    @property
    def errors(self) -> list[str]:
        return [each.error for each in self.verdicts if each.error]

    @property
    def passed(self) -> int:
        return sum(not (each.error or each.mismatches) for each in self.verdicts)

    def run(self, path: Path) -> None:
        self.verdicts.append(verdict := Verdict(path))
        began = time.perf_counter()
        try:
            verdict.mismatches = self._play(path)
        except TraceError as error:
            verdict.error = str(error)
        verdict.seconds = time.perf_counter() - began

    def _play(self, path: Path) -> list[Mismatch]:
        """Unless it is to be rewritten, the file is opened once: it may be a pipe."""
        rest = iter(list(read_lines(path))) if self.update else read_lines(path)
        number, first = next(((number, line) for number, line in enumerate(rest) if bare(line)), (0, ""))
        lines = chain([""] * number, [first], rest)
        if is_scenario(first):
            return play_lines(self.engine, lines, path)
        if self.update and (count := update_trace(path, self.engine)):
            self.updated[str(path)] = count
            lines = chain(read_lines(path))
        return self._replay(lines, path)

    def _replay(self, lines: Iterable[str], path: Path) -> list[Mismatch]:
        player = Player(self.engine, str(path), properties=self.properties, keeps_before=self.stepper.show)
        for played in player.run(parse_trace(lines, path)):
            if self.stepper.is_past_the_end(played):
                break
            self.stepper.follow(played)
            self.named.add(played.step.machine)
            if played.mismatches:
                return played.mismatches
            self.coverage.add(played.outcomes)
            if str(played.line) == self.stepper.until:
                break
        return []

    def to_dict(self, measured: Sequence[Outline]) -> dict[str, Any]:
        tallies = {each.name: {kind: t.to_dict() for kind, t in self.coverage.of(each).items()} for each in measured}
        extras = {
            "error": "\n".join(self.errors),
            "coverage": tallies,
            "updated": self.updated,
            "steps": self.stepper.steps,
            "instances": self.stepper.standing() if self.stepper.until else None,
        }
        mismatches = [attrs.asdict(each) for verdict in self.verdicts for each in verdict.mismatches]
        report = {"passed": self.passed, "failed": len(self.verdicts) - self.passed, "mismatches": mismatches}
        return report | {name: value for name, value in extras.items() if value}

    def print(self, measured: Sequence[Outline], shortfall: str | None) -> None:
        if self.stepper.until:
            self.stepper.print_standing()
        if measured:
            print_coverage(self.coverage, measured)
            click.echo(f"{shortfall}\n" if shortfall else "")
        lines = [f"{path}: rewrote {count} step{'s' * (count != 1)}" for path, count in self.updated.items()]
        lines += [str(each) for verdict in self.verdicts for each in verdict.mismatches]
        click.echo(printable("\n".join([*lines, f"{self.passed} of {len(self.verdicts)} traces passed"])))
