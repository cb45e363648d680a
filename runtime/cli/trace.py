"""`turnchart trace`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from turnchart.machines.errors import TurnchartError
from turnchart.runtime.cli.coverage_table import coverage_lines
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import print_report
from turnchart.runtime.cli.verify import chosen_charts
from turnchart.runtime.cli.violations import replay_command
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.format import write_trace
from turnchart.runtime.testing.traces.redact import redact
from turnchart.runtime.testing.verification import generate as generation


@click.group()
def trace() -> None:
    """Make traces."""


@trace.command()
@click.argument("subject")
@click.option("--redact", "redacted", is_flag=True, help="Replace free text and names; the transitions stay the same.")
@click.option("--keep", multiple=True, metavar="FIELD", help="With --redact, leave this field's text. Repeatable.")
@common
def export(options: Options, subject: str, redacted: bool, keep: tuple[str, ...]) -> None:
    """Write a subject's history as a trace that replays identically."""
    if keep and not redacted:
        raise click.UsageError("--keep goes with --redact")
    with options.open(read_only=True) as runtime:
        lines: Iterable[dict[str, Any]] = export_trace(runtime.store, subject)
        if redacted:
            lines = redact(list(lines), Engine(runtime.registry, Settings()), keep)
        for line in lines:
            print_json(line)


@trace.command()
@click.argument("charts", metavar="[CHART]...", nargs=-1)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="generated",
    show_default=True,
    metavar="DIR",
    help="Where the traces are written.",
)
@common
def generate(options: Options, charts: tuple[str, ...], out: Path) -> int:
    """Write a small set of traces that takes each transition of a chart."""
    engine = options.engine()
    report: dict[str, Any] = {}
    lines: list[str] = []
    for outline in chosen_charts(charts, engine):
        traces, coverage = generation.generate(engine, outline)
        files = [out / f"{outline.name}-{number:02}.jsonl" for number in range(1, len(traces) + 1)]
        _clear(out, outline.name)
        for file, steps in zip(files, traces, strict=True):
            write_trace(file, steps)
        missing = coverage.of(outline)["transitions"].missing
        report[outline.name] = {"files": [*map(str, files)], "missing": missing}
        command = replay_command(out, options, "--coverage", "--chart", outline.name)
        lines += [
            *coverage_lines(coverage, [outline]),
            f"\nWrote {len(files)} traces. Run them with: {command}",
        ]
    print_report(options.json, report, *lines)
    return int(any(each["missing"] for each in report.values()))


def _clear(out: Path, chart: str) -> None:
    """Remove the last run's traces. One that has lost its note has been looked after by someone, and stays."""
    old = [each for each in out.glob(f"{chart}-*.jsonl") if each.stem.removeprefix(f"{chart}-").isdecimal()]
    for file in old:
        if generation.NOTE.encode() not in file.read_bytes():
            raise TurnchartError(f"{file} is not a generated trace, and would be replaced: move it, or use --out")
    for file in old:
        file.unlink()
