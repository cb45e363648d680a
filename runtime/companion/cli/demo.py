"""`turnchart demo`."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from turnchart.machines.companion.policy import LOCALES
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import Styled, print_report, styled

if TYPE_CHECKING:
    from turnchart.runtime.companion.demo.script import Transcript

_FOLDER = "turnchart-demo"
_SPEAKERS = {"user": ("Mei", "cyan"), "agent": ("agent", "green"), "model": ("agent*", "green")}


@click.command()
@click.option("--locale", type=click.Choice(LOCALES), default="en", show_default=True, help="The language spoken.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help=f"A new folder.  [default: {_FOLDER}]")
@common
def demo(options: Options, locale: str, out: Path | None) -> None:
    """Play three simulated weeks through all five charts.

    It makes a database and a workspace of its own, and never touches those of --db and --workspace.
    """
    from turnchart.diagrams import NoGraphviz, describe, write_pictures
    from turnchart.runtime.companion.demo.script import SUBJECT, Demo
    from turnchart.runtime.testing.traces.export import export_trace
    from turnchart.runtime.testing.traces.format import write_trace

    if out and out.exists() and any(out.iterdir()):
        raise TurnchartError(f"--out {out}: the folder is not empty")
    names = (Path(_FOLDER if number == 1 else f"{_FOLDER}-{number}") for number in itertools.count(1))
    folder = out or next(name for name in names if not name.exists())
    trace, diagrams = folder / "trace.jsonl", folder / "diagrams"
    run = Demo(folder, locale, options.timezone or "Asia/Shanghai", options.policy)
    run.play()
    with run.host.runtime as runtime:
        write_trace(trace, export_trace(runtime.store, SUBJECT))
    for chart in (describe(outline.chart, options.policy) for outline in runtime.registry):
        try:
            write_pictures(chart, diagrams, ("svg",), locale=locale)
        except NoGraphviz:
            write_pictures(chart, diagrams, ("dot", "mermaid"), locale=locale)
    made = {"folder": folder, "database": run.db, "trace": trace, "diagrams": diagrams, "workspace": run.workspace}
    lines = [{"at": at.isoformat(), "who": who, "text": text} for at, who, text in run.transcript]
    print_report(
        options.json,
        {name: str(path) for name, path in made.items()} | {"lines": lines},
        *_lines(run.transcript),
        "\n* scripted here, where your model would write. The charts decided and worded all the rest.",
        f"\nThe database, trace, diagrams and workspace are in {folder}. Try:",
        f"  turnchart show {SUBJECT} --db {run.db}",
        f"  turnchart replay {trace}",
    )


def _lines(transcript: "Transcript") -> Iterator[str]:
    for day, lines in itertools.groupby(transcript, lambda line: line[0].date()):
        yield styled(f"\n{day:%A} {day.day} {day:%B}", bold=True)
        for at, who, text in lines:
            name, colour = _SPEAKERS.get(who, ("", None))
            margin = f"  {at:%H:%M} {styled(name.ljust(6), fg=colour)} "
            for row in text.splitlines():
                colour = {"+": "green", "-": "red"}.get(row[:1]) if who == "diff" else None
                yield Styled(margin + (styled(f"({row})", dim=True) if who == "aside" else styled(row, fg=colour)))
                margin = " " * 15
