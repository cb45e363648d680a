"""`turnchart diagram`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.diagrams import Description, NoGraphviz, Overlay, describe, render, write_pictures
from turnchart.diagrams.drawing.chart_map import chart_map
from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.changes import Comparison
from turnchart.diagrams.model.edits import Edit, compare_all, edits_in
from turnchart.diagrams.model.saved import read_descriptions
from turnchart.diagrams.model.views import ALL, view_named
from turnchart.diagrams.output import SUFFIXES, locale_for, locales_of, render_picture, write_files
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.languages import speaks
from turnchart.machines.errors import unknown
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.studio.impact import find_traces
from turnchart.runtime.studio.usage import usage_of
from turnchart.runtime.testing.traces.format import trace_files
from turnchart.runtime.testing.traces.replay import replay_file

_PATH = click.Path(path_type=Path)


@attrs.frozen
class _Job:
    chart: Description
    views: Sequence[str]
    overlay: Overlay | None = None
    tag: str = ""


@click.command()
@click.argument("names", metavar="[MACHINE]...", nargs=-1)
@click.option(
    "--format", "formats", type=click.Choice(list(SUFFIXES)), multiple=True, help="Repeatable.  [default: svg]"
)
@click.option(
    "--out", metavar="DIR", default="turnchart-diagrams", show_default=True, help="Folder, or - to print one picture."
)
@click.option("--view", "views", metavar="NAME", multiple=True, help='Only this view, or "all" in one. Repeatable.')
@click.option("--locale", metavar="TAG", default="en", show_default=True, help="Language of the labels.")
@click.option(
    "--trace",
    type=_PATH,
    help="Light the path that this trace takes. With --diff or --check, list those of a folder that now fail.",
)
@click.option("--usage", is_flag=True, help="Count on each arrow how often it was taken in the database.")
@click.option("--diff", metavar="OLD.json|DIR", type=_PATH, help="List and draw what changed since this --format json.")
@click.option("--check", metavar="DIR", type=_PATH, help="Exit 1 if a chart differs from its description in DIR.")
@click.option("--map", "as_map", is_flag=True, help="Draw how the charts talk to each other, in one picture.")
@common
def diagram(
    options: Options,
    names: tuple[str, ...],
    formats: tuple[str, ...],
    out: str,
    views: tuple[str, ...],
    locale: str,
    trace: Path | None,
    usage: bool,
    diff: Path | None,
    check: Path | None,
    as_map: bool,
) -> None:
    """Draw charts, by default every view of every chart, or compare them with saved descriptions."""
    saved = diff or check
    if (trace or usage or saved or as_map) and "json" in formats:
        raise click.UsageError("--format json describes the chart alone: use it with no flag that adds to a picture")
    if sum(map(bool, (trace and not saved, usage, diff, check, as_map))) > 1 or ((saved or as_map) and views):
        raise click.UsageError(
            "give only one of --trace, --usage, --diff, --check and --map, and no --view with the last three"
        )
    if out == "-" and (len(formats) > 1 or len(views) > 1 or (options.json and formats != ("json",))):
        raise click.UsageError("--out - prints one picture: name one format and one view at most, and leave out --json")
    engine, formats = options.engine(), formats or ("svg",)
    charts = {
        name: _described(engine, name, engine.settings.policy) for name in names or [e.name for e in engine.registry]
    }
    if not charts:
        raise DiagramError("there is no chart to draw. Name yours with --machines.")
    if not speaks(known := set().union(*map(locales_of, charts.values())), locale):
        raise DiagramError(unknown("locale", locale, known))
    if as_map:
        return _map(list(charts.values()), formats, out, locale, options.json)
    report: dict[str, Any] = {}
    lines: list[str] = []
    if saved:
        found, report, lines = _compare(saved, charts, engine, trace, named=bool(names), checking=bool(check))
        if check:
            print_report(options.json, {"files": [], **report}, *lines)
            raise SystemExit(int(any(each.changes for each in found.values())))
        changed = [each for each in found.values() if each.changes or len(found) == 1]
        jobs = [_Job(each.chart, ["diff"], Overlay(marks=each.marks)) for each in changed]
    elif trace:
        jobs = _trace_jobs(trace, engine, charts, views, named=bool(names))
    elif usage:
        with options.open(create=False, read_only=True) as runtime:
            counts = usage_of(runtime.store, runtime.registry)["charts"]
        jobs = [_Job(chart, views, Overlay(counts=counts[name]["edges"]), "usage") for name, chart in charts.items()]
    else:
        jobs = [_Job(chart, views) for chart in charts.values()]
    jobs = _having_views(jobs, views) if views and not names else jobs
    for warning in (warning for job in jobs for warning in job.chart.warnings):
        click.echo(f"Warning: {warning}", err=True)
    if out == "-":
        return _print(jobs, formats[0], locale, lines)
    files = [*map(str, _write(jobs, Path(out), formats, locale))]
    return print_report(options.json, {"files": files, **report}, *lines, *files)


def _described(engine: Engine, name: str, policy: BasePolicy) -> Description:
    return describe(engine.registry[name].chart, policy, beside=[each.chart for each in engine.registry])


def _map(charts: list[Description], formats: Sequence[str], out: str, locale: str, as_json: bool) -> None:
    stem, picture = "chart-map" if locale == "en" else f"chart-map.{locale}", chart_map(charts, locale)
    files = {Path(out, f"{stem}.{SUFFIXES[each]}"): render_picture(picture, each, legend=False) for each in formats}
    if out == "-":
        return click.echo(b"".join(files.values()), nl=False)
    return print_report(as_json, {"files": [*map(str, files)]}, *map(str, write_files(files)))


def _having_views(jobs: list[_Job], views: Sequence[str]) -> list[_Job]:
    """Keep the charts that have one of these views, for when no chart is named."""
    owned = [{ALL, *(each.name for each in job.chart.views)} for job in jobs]
    for view in sorted(set(views).difference(*owned)):
        raise DiagramError(unknown("view", view, set().union(*owned)))
    narrowed = (attrs.evolve(job, views=[e for e in views if e in own]) for job, own in zip(jobs, owned, strict=True))
    return [job for job in narrowed if job.views]


def _compare(
    path: Path,
    charts: Mapping[str, Description],
    engine: Engine,
    traces: Path | None,
    *,
    named: bool,
    checking: bool,
) -> tuple[dict[str, Comparison], dict[str, Any], list[str]]:
    """Compare the charts with the descriptions at `path`. Return the comparisons, and a report as JSON and as lines.

    A folder that has no description of a pack's chart says nothing about it. One of a user's own counts as added.
    """
    old = read_descriptions([path])
    if not path.is_dir() and not old.keys() & charts.keys():
        raise DiagramError(f"{path} describes {next(iter(old))!r}, which is not among: {', '.join(charts)}")
    expected = {*old, *((charts if named else engine.registry.own) if path.is_dir() else ())}
    old = {name: each for name, each in old.items() if name in charts or not named}
    for name in (name for name, each in old.items() if not each.fingerprint):
        problem = f"the description of {name} has no fingerprint, so edits to its code cannot be seen. Save it again"
        if checking:
            raise DiagramError(f"{path}: {problem}")
        click.echo(f"Warning: {problem}.", err=True)
    found = compare_all(old, {name: chart for name, chart in charts.items() if name in expected})
    edits = edits_in(found)
    others = find_traces(edits, found, engine, {str(each): each for each in trace_files([traces] if traces else [])})
    listed = [attrs.asdict(each.change) | {"charts": [*each.charts], "failing": each.failing} for each in edits]
    lines = [line for edit in edits for line in _edit_lines(edit, several=len(found) > 1)]
    lines += [f"fails, though no edit explains it: {name}" for name in others]
    lines += [] if edits else [f"no changes in {', '.join(found)}"]
    for name, signed in ((name, each.sign_off) for name, each in old.items() if each.sign_off):
        comments = (f"    open comment on {each.on}: {each.text}" for each in signed.comments)
        lines += [f"{name} was signed off by {signed.by} on {signed.date}", *comments]
    return found, {"changes": listed, "failing": others, "compared": [*found]}, lines


def _edit_lines(edit: Edit, *, several: bool) -> list[str]:
    return [f"{', '.join(edit.charts)}: " * several + str(edit.change), *(f"    now fails: {e}" for e in edit.failing)]


def _trace_jobs(
    path: Path, engine: Engine, charts: Mapping[str, Description], views: Sequence[str], *, named: bool
) -> list[_Job]:
    """Make a job for each instance that moves in a trace, under the policy that the trace ends with."""
    paths: dict[tuple[str, str, str], list[str]] = {}
    for played in replay_file(path, engine):
        for mismatch in played.mismatches:
            click.echo(f"Warning: {mismatch}", err=True)
        for entry, (machine, key, _, edges) in ((e.entry, part) for e in played.outcomes for part in e.entry.path):
            paths.setdefault((machine, entry.subject, key), []).extend(edges)
    jobs, host = [], played.host
    for name, chart in charts.items():
        runs = [(subject, key, edges) for (machine, subject, key), edges in paths.items() if machine == name and edges]
        if named and not runs:
            raise DiagramError(f"{path} takes no transition of {name}")
        for n, (subject, key, edges) in enumerate(runs, 1):
            overlay = Overlay(edges, host.view(subject).instance(name, key).states)
            traced, tag = _described(engine, name, host.engine.settings.policy), f"trace{n if len(runs) > 1 else ''}"
            jobs.append(_Job(traced, views or [chart.views[0].name], overlay, tag))
    if not jobs:
        raise DiagramError(f"{path} takes no transition")
    return jobs


def _print(jobs: list[_Job], format: str, locale: str, lines: list[str]) -> None:
    if len(jobs) > 1:
        raise click.UsageError("--out - prints one picture: name one machine")
    for job in jobs:
        view, spoken = next(iter(job.views), None), locale_for(job.chart, locale)
        click.echo(render(job.chart, view, format=format, locale=spoken, overlay=job.overlay), nl=False)
    click.echo("".join(f"{line}\n" for line in lines), nl=False, err=True)


def _write(jobs: list[_Job], out: Path, formats: Sequence[str], locale: str) -> list[Path]:
    for chart, view in ((job.chart, view) for job in jobs for view in job.views):
        view_named(chart, view)
    try:
        return [
            path
            for job in jobs
            for path in write_pictures(
                job.chart,
                out,
                formats,
                locale=locale_for(job.chart, locale),
                views=job.views,
                overlay=job.overlay,
                tag=job.tag,
            )
        ]
    except NoGraphviz as error:
        click.echo(f"Warning: {error} Writing DOT instead.", err=True)
        return _write(jobs, out, [*dict.fromkeys("dot" if e in ("svg", "png") else e for e in formats)], locale)
