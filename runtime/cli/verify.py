"""`turnchart verify`."""

import json
import os
import re
import shlex
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import ANY
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import print_table, printable
from turnchart.runtime.cli.verify_system import verify_system
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.testing.traces.format import write_trace
from turnchart.runtime.testing.verification import verify as verification
from turnchart.runtime.testing.verification.explain import Happening, Violation
from turnchart.runtime.testing.verification.search import Extent
from turnchart.runtime.testing.verification.verify import Bounds, Report

DEEP_EFFORT = 20
DEEP_WALKS = 300
SYSTEM_RUNS = 40
_WIDTH = 120
_LONGEST_STORY = 30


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
        return verify_system(options, bounds, out, lambda file: replay_command(file, options))
    report = verification.verify(engine, outlines, bounds, _progress(deep or bool(walks) or sys.stderr.isatty()))
    files = _write(report.violations, out)
    if options.json:
        print_json({"passed": not report.failures} | _to_dict(report, files))
    else:
        _print(report, [replay_command(file, options, "--step") for file in files], seed)
    return int(report.failures > 0)


def chosen_charts(names: Sequence[str], engine: Engine) -> list[Outline]:
    """Those named; else the user's own; else all."""
    names = names or engine.registry.own
    return [engine.registry[name] for name in dict.fromkeys(names)] or list(engine.registry)


def replay_command(path: Path, options: Options, *flags: str) -> str:
    machines = (word for module in options.modules for word in ("--machines", module))
    named = click.get_current_context().params["packs"]
    packs = (word for each in ([named] if isinstance(named, str) else named or ()) for word in ("--packs", each))
    return shlex.join(["turnchart", "replay", str(path), *flags, *machines, *packs])


def _progress(wanted: bool) -> Callable[[str], None]:
    return lambda line: click.echo(line, err=True) if wanted else None


def _write(violations: list[Violation], out: Path) -> list[Path]:
    files: list[Path] = []
    for each in violations:
        stem = "-".join(re.findall(r"\w+", f"{each.breach.chart} {each.breach}".lower())[:8])[:80]
        taken = out / f"{stem}.jsonl" in files
        files.append(out / (f"{stem}-{len(files)}.jsonl" if taken else f"{stem}.jsonl"))
        write_trace(files[-1], each.trace)
    return files


def _to_dict(report: Report, files: list[Path]) -> dict[str, Any]:
    return {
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
            | {"sentence": each.sentence, "story": [*map(attrs.asdict, each.story)]}
            | {"file": str(file), "trace": each.trace}
            for each, file in zip(report.violations, files, strict=True)
        ],
    }


def _print(report: Report, commands: list[str], seed: int) -> None:
    searches, unreachable = report.searches, report.unreached and not report.cut_short
    rows = [[each.chart, each.name, f"{each.states:,}", f"{each.steps:,}", _extent(each)] for each in searches]
    print_table("Searches", [["chart", "search", "states", "steps", "extent"], *rows])
    lines = [""]
    for each, command in zip(report.violations, commands, strict=True):
        lines += [*_explained(each, command), ""]
    for chart, edges in report.unstarted.items():
        lines.append(f"VIOLATED {chart}: nothing starts the timer of {', '.join(edges)}")
        lines += ["  Start it with start_timer(), or give a search the event that does.", ""]
    for chart, states in report.unreached.items():
        lines.append(f"{'VIOLATED' if unreachable else 'Cut short in'} {chart}: no search reached {', '.join(states)}")
    if unreachable:
        lines += ["  Either nothing leads there, or a search needs more events: declare them beside the chart.", ""]
    lines += [f"Never taken in {chart}: {', '.join(edges)}" for chart, edges in report.untaken.items()]
    unasked = [each for each in report.properties if not each["asked"] and not report.stopped]
    # One that binds every chart may simply not concern these.
    lines += [f"Never put to the test: {each['rule']} {each['text']}" for each in unasked if each["chart"] != ANY]
    if report.walks:
        lines.append(f"{len(report.walks)} random walks with seed {seed} took {sum(report.walks):,} steps.")
    cut = sum(not each.complete for each in searches)
    if report.stopped:
        lines.append("Stopped at the first violation.")
    else:
        explored = sum(each.states for each in searches)
        lines.append(
            f"{explored:,} states explored in {len(searches)} searches: {len(searches) - cut} complete, {cut} cut."
        )
        count = report.failures
        verdict = f"{count} violation{'s' * (count != 1)}" if count else "No violation"
        lines.append(f"{len(report.properties) - len(unasked)} properties tested. {verdict}.")
    click.echo(printable("\n".join(lines)))


def _extent(search: Extent) -> str:
    if search.complete:
        return f"complete at depth {search.depth}"
    return f"cut after depth {search.depth}, with {search.unexplored:,} states unexplored"


def _explained(violation: Violation, command: str) -> Iterator[str]:
    breach = violation.breach
    yield f"VIOLATED {breach.chart}".strip() + f": {breach}"
    remembered = ", ".join(f"{name} = {value}" for name, value in breach.memory.items())
    facts = {"rule": violation.sentence, "expected": breach.text, "happened": breach.seen, "memory": remembered}
    for name, text in facts.items():
        yield from textwrap.wrap(text or "", _WIDTH, initial_indent=f"  {name:<12}", subsequent_indent=" " * 14)
    story = [_told(each) for each in violation.story]
    if len(story) > _LONGEST_STORY:
        half = _LONGEST_STORY // 2
        story[half:-half] = [f"… {len(story) - _LONGEST_STORY} more, which --json lists"]
    yield from (f"  {'' if place else 'on the way':<12}{line}" for place, line in enumerate(story))
    yield f"  {'replay':<12}{command}"


def _told(each: Happening) -> str:
    data = f" {json.dumps(each.data, ensure_ascii=False)}" if each.data else ""
    what = f"timer {each.event}{', late' * each.late}" if each.timer else f"{each.event}{data}"
    return f"{each.at}  {each.instance} {what} → {each.outcome}"
