"""`turnchart verify`."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import ANY
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report, table
from turnchart.runtime.cli.verify_system import verify_system
from turnchart.runtime.cli.violations import counted, replay_command, save_traces, violation_lines
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.verification import verify as verification
from turnchart.runtime.testing.verification.search import SearchResult
from turnchart.runtime.testing.verification.verify import Bounds, Verification

DEEP_EFFORT = 20
DEEP_WALKS = 300
SYSTEM_RUNS = 40


@click.command()
@click.argument("charts", metavar="[CHART]...", nargs=-1)
@click.option("--deep", is_flag=True, help=f"Search {DEEP_EFFORT} times as far, then take {DEEP_WALKS} random walks.")
@click.option("--system", is_flag=True, help="Drive real turns, the outbox and files through made-up faults instead.")
@click.option("--effort", type=click.FloatRange(0, 1e6, min_open=True), help="Multiply each search's work by this.")
@click.option("--depth", type=click.IntRange(1), help="Cut each search after this many moves.")
@click.option("--walks", type=click.IntRange(0), help="How many random walks to take, or runs of --system.")
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the walks.")
@click.option("--first", is_flag=True, help="Stop at the first violation.")
@click.option("--jobs", type=click.IntRange(1), help="How many processes to use.  [default: one a core]")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="violations",
    show_default=True,
    metavar="DIR",
    help="Where each violation's trace is written.",
)
@common
def verify(
    options: Options,
    charts: tuple[str, ...],
    deep: bool,
    system: bool,
    effort: float | None,
    depth: int | None,
    walks: int | None,
    seed: int,
    first: bool,
    jobs: int | None,
    out: Path,
) -> int:
    """Check the charts' hard rules on every path of a bounded search."""
    engine = options.engine()
    outlines = chosen_charts(charts, engine)
    walks = (DEEP_WALKS if deep else SYSTEM_RUNS * system) if walks is None else walks
    bounds = Bounds(effort or (DEEP_EFFORT if deep else 1), depth, walks, seed, first, jobs or os.cpu_count() or 1)
    if system:
        if charts or effort or depth or not walks:
            raise click.UsageError(
                "--system makes one run or more of all the charts: give no CHART, --effort or --depth"
            )
        return verify_system(options, bounds, out)
    progress = partial(click.echo, err=True) if deep or walks or sys.stderr.isatty() else lambda _: None
    report = verification.verify(engine, outlines, bounds, progress)
    files = save_traces(out, [(f"{each.breach.chart} {each.breach}", each.trace) for each in report.violations])
    commands = [replay_command(file, options, "--step") for file in files]
    print_report(options.json, _to_dict(report, files), *_lines(report, commands, seed))
    return int(report.failures > 0)


def chosen_charts(names: Sequence[str], engine: Engine) -> list[Outline]:
    """Return the charts that are named, or else the user's own, or else all."""
    names = names or engine.registry.own
    return [engine.registry[name] for name in dict.fromkeys(names)] or list(engine.registry)


def _to_dict(report: Verification, files: list[Path]) -> dict[str, Any]:
    return {
        "passed": not report.failures,
        "complete": bool(report.searches) and not report.stopped and all(each.complete for each in report.searches),
        "states": sum(each.states for each in report.searches),
        "searches": [attrs.asdict(each) | {"complete": each.complete} for each in report.searches],
        "walks": {"count": len(report.walks), "steps": sum(report.walks)},
        "properties": report.properties,
        "unreached": report.unreached,
        "untaken": report.untaken,
        "unstarted": report.unstarted,
        "violations": [
            attrs.asdict(each.breach)
            | {"sentence": each.sentence, "story": each.story}
            | {"file": str(file), "trace": each.trace}
            for each, file in zip(report.violations, files, strict=True)
        ],
    }


def _lines(report: Verification, commands: list[str], seed: int) -> Iterator[str]:
    searches, unreachable = report.searches, report.unreached and not report.cut_short
    rows = [[each.chart, each.name, f"{each.states:,}", f"{each.steps:,}", _extent(each)] for each in searches]
    yield from (table("Searches", [["chart", "search", "states", "steps", "extent"], *rows]), "")
    for each, command in zip(report.violations, commands, strict=True):
        breach = each.breach
        memory = ", ".join(f"{name} = {value}" for name, value in breach.memory.items())
        facts = {"rule": each.sentence, "expected": breach.text, "happened": breach.seen, "memory": memory}
        yield from violation_lines(f"VIOLATED {breach.chart}".strip() + f": {breach}", facts, each.story, command)
    for chart, edges in report.unstarted.items():
        yield f"VIOLATED {chart}: nothing starts the timer of {', '.join(edges)}"
        yield "  Start it with start_timer(), or give a search the event that does.\n"
    for chart, states in report.unreached.items():
        yield f"{'VIOLATED' if unreachable else 'Cut short in'} {chart}: no search reached {', '.join(states)}"
    if unreachable:
        yield "  Either nothing leads there, or a search needs more events: declare them beside the chart.\n"
    yield from (f"Never taken in {chart}: {', '.join(edges)}" for chart, edges in report.untaken.items())
    unasked = [each for each in report.properties if not each["asked"] and not report.stopped]
    # One that binds every chart may simply not concern these.
    yield from (f"Never put to the test: {each['rule']} {each['text']}" for each in unasked if each["chart"] != ANY)
    if report.walks:
        yield f"{len(report.walks)} random walks with seed {seed} took {sum(report.walks):,} steps."
    if report.stopped:
        yield "Stopped at the first violation."
    else:
        explored, cut = sum(each.states for each in searches), sum(not each.complete for each in searches)
        yield f"{explored:,} states explored in {len(searches)} searches: {len(searches) - cut} complete, {cut} cut."
        yield f"{len(report.properties) - len(unasked)} properties tested. {counted(report.failures)}."


def _extent(search: SearchResult) -> str:
    if search.complete:
        return f"complete at depth {search.depth}"
    return f"cut after depth {search.depth}, with {search.unexplored:,} states unexplored"
