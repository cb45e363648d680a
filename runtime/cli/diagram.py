"""`turnchart diagram`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.diagrams import (
    Description,
    NoGraphviz,
    Overlay,
    compare,
    describe,
    read_description,
    render,
    write_pictures,
)
from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.changes import Change
from turnchart.diagrams.model.views import view_named
from turnchart.diagrams.output import SUFFIXES, locales_of, render_map, spoken_for
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.languages import speaks
from turnchart.machines.errors import unknown
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.studio.usage import usage_of
from turnchart.runtime.testing.traces.replay import replay_file

DEFAULT_OUT = "turnchart-diagrams"
_FILE = click.Path(path_type=Path, dir_okay=False)


@attrs.frozen
class _Job:
    chart: Description
    views: Sequence[str]
    overlay: Overlay | None = None
    tag: str = ""
    changes: list[Change] | None = None


@click.command()
@click.argument("names", metavar="[MACHINE]...", nargs=-1)
@click.option(
    "--format", "formats", type=click.Choice(list(SUFFIXES)), multiple=True, help="Repeatable.  [default: svg]"
)
@click.option("--out", metavar="DIR", default=DEFAULT_OUT, show_default=True, help="Folder, or - to print one picture.")
@click.option("--view", "views", metavar="NAME", multiple=True, help='Only this view, or "all" in one. Repeatable.')
@click.option("--locale", metavar="TAG", default="en", show_default=True, help="Language of the labels.")
@click.option("--trace", type=_FILE, help="Light and number the path that this trace takes.")
@click.option("--usage", is_flag=True, help="Count on each arrow how often it was taken in the database.")
@click.option("--diff", metavar="OLD.json", type=_FILE, help="Show what changed since this --format json.")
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
    as_map: bool,
) -> None:
    """Draw charts, by default every view of every chart."""
    if (trace or usage or diff or as_map) and "json" in formats:
        raise click.UsageError(
            "--format json describes the chart alone: use it without --trace, --usage, --diff or --map"
        )
    if sum(map(bool, (trace, usage, diff, as_map))) > 1 or ((diff or as_map) and views):
        raise click.UsageError("give only one of --trace, --usage, --diff and --map, and no --view with the last two")
    engine = options.engine()
    charts = {name: _described(engine, name, engine.settings.policy) for name in names or _names(engine)}
    if not charts:
        raise DiagramError("there is no chart to draw. Name yours with --machines.")
    if not speaks(known := set().union(*map(locales_of, charts.values())), locale):
        raise DiagramError(unknown("locale", locale, known))
    if as_map:
        _map(list(charts.values()), formats or ("svg",), out, locale, options.json)
        return
    if diff:
        jobs = [_diff_job(diff, charts)]
    elif trace:
        jobs = _trace_jobs(trace, engine, charts, views, named=bool(names))
    else:
        counts = _counts(options) if usage else {}
        jobs = [
            _Job(chart, views, Overlay(counts=counts.get(name, {})), "usage") if usage else _Job(chart, views)
            for name, chart in charts.items()
        ]
    jobs = jobs if names else _having_views(jobs)
    for warning in (warning for job in jobs for warning in job.chart.warnings):
        click.echo(f"Warning: {warning}", err=True)
    if out == "-":
        _print(jobs, formats or ("svg",), locale, options.json)
    else:
        _report(jobs[0].changes, _write(jobs, Path(out), formats, locale), options.json)


def _names(engine: Engine) -> list[str]:
    return [outline.name for outline in engine.registry]


def _described(engine: Engine, name: str, policy: BasePolicy) -> Description:
    return describe(engine.registry[name].chart, policy, beside=[each.chart for each in engine.registry])


def _map(charts: list[Description], formats: Sequence[str], out: str, locale: str, as_json: bool) -> None:
    if out == "-":
        if len(formats) > 1 or as_json:
            raise click.UsageError("--out - prints one picture: name at most one format, and leave out --json")
        click.echo(render_map(charts, formats[0], locale), nl=False)
        return
    stem = "chart-map" if locale == "en" else f"chart-map.{locale}"
    files = {Path(out, f"{stem}.{SUFFIXES[each]}"): render_map(charts, each, locale) for each in formats}
    Path(out).mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    _report(None, list(files), as_json)


def _having_views(jobs: list[_Job]) -> list[_Job]:
    """With no chart named, --view picks the charts that have that view."""

    def has(job: _Job, view: str) -> bool:
        return view == "all" or any(each.name == view for each in job.chart.views)

    for view in jobs[0].views:
        if not any(has(job, view) for job in jobs):
            raise DiagramError(unknown("view", view, {each.name for job in jobs for each in job.chart.views} | {"all"}))
    narrowed = [(job, [view for view in job.views if has(job, view)]) for job in jobs]
    return [attrs.evolve(job, views=views) for job, views in narrowed if views or not job.views]


def _diff_job(path: Path, charts: Mapping[str, Description]) -> _Job:
    old = read_description(path)
    if old.machine not in charts:
        raise DiagramError(f"{path} describes {old.machine!r}, which is not among: {', '.join(charts)}")
    found = compare(old, charts[old.machine])
    return _Job(found.chart, ["diff"], Overlay(marks=found.marks), "", found.changes)


def _trace_jobs(
    path: Path, engine: Engine, charts: Mapping[str, Description], views: Sequence[str], *, named: bool
) -> list[_Job]:
    taken = _paths_taken(path, engine)
    jobs = []
    for name, chart in charts.items():
        runs = [overlay for (_, machine, _), overlay in taken.items() if machine == name]
        if named and not runs:
            raise DiagramError(f"{path} takes no transition of {name}")
        for n, (overlay, policy) in enumerate(runs, 1):
            traced = _described(engine, name, policy)
            view = views or [chart.views[0].name]
            jobs.append(_Job(traced, view, overlay, "trace" if len(runs) == 1 else f"trace{n}"))
    if not jobs:
        raise DiagramError(f"{path} takes no transition")
    return jobs


def _paths_taken(path: Path, engine: Engine) -> dict[tuple[str, str, str], tuple[Overlay, BasePolicy]]:
    """For each instance, its path, where it ended, and the policy that it ended under."""
    paths: dict[tuple[str, str, str], list[str]] = {}
    for played in replay_file(path, engine):
        for mismatch in played.mismatches:
            click.echo(f"Warning: {mismatch}", err=True)
        for outcome in played.outcomes:
            for machine, key, _, edges in outcome.entry.path:
                paths.setdefault((outcome.entry.subject, machine, key), []).extend(edges)
    return {
        (subject, machine, key): (
            Overlay(edges, played.host.view(subject).instance(machine, key).states),
            played.host.engine.settings.policy,
        )
        for (subject, machine, key), edges in paths.items()
        if edges
    }


def _counts(options: Options) -> dict[str, Mapping[str, int]]:
    with options.open(create=False, read_only=True) as runtime:
        return {name: chart.edges for name, chart in usage_of(runtime.store, runtime.registry).charts.items()}


def _print(jobs: list[_Job], formats: Sequence[str], locale: str, as_json: bool) -> None:
    job = jobs[0]
    if len(jobs) > 1 or len(formats) > 1 or len(job.views) > 1:
        raise click.UsageError("--out - prints one picture: name one machine, and at most one format and one view")
    if as_json and formats[0] != "json":
        raise click.UsageError("with --json, --out - can print only --format json")
    view = next(iter(job.views), None)
    click.echo(
        render(job.chart, view, format=formats[0], locale=spoken_for(job.chart, locale), overlay=job.overlay), nl=False
    )
    for change in job.changes or ():
        click.echo(change, err=True)


def _write(jobs: list[_Job], out: Path, formats: Sequence[str], locale: str) -> list[Path]:
    def write(formats: Sequence[str]) -> list[Path]:
        return [
            path
            for job in jobs
            for path in write_pictures(
                job.chart,
                out,
                formats,
                locale=spoken_for(job.chart, locale),
                views=job.views,
                overlay=job.overlay,
                tag=job.tag,
            )
        ]

    for job in jobs:
        for view in job.views:
            view_named(job.chart, view)
    try:
        return write(formats or ["svg"])
    except NoGraphviz as error:
        click.echo(f"Warning: {error} Writing DOT instead.", err=True)
        return write([*dict.fromkeys("dot" if each in ("svg", "png") else each for each in formats or ["dot"])])


def _report(changes: list[Change] | None, files: list[Path], as_json: bool) -> None:
    if as_json:
        listed: dict[str, Any] = {} if changes is None else {"changes": [*map(attrs.asdict, changes)]}
        print_json({"files": [*map(str, files)], **listed})
        return
    lines = [] if changes is None else [*map(str, changes)] or ["no changes"]
    click.echo("\n".join([*lines, *map(str, files)]))
