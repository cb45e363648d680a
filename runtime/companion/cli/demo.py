"""`turnchart demo`."""

import itertools
from pathlib import Path

import click

from turnchart.machines.companion.policy import LOCALES
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.cli.options import Options, common, print_json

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
    from turnchart.runtime.companion.demo import Line, run_demo
    from turnchart.runtime.companion.demo.stage import SUBJECT

    if out and out.exists() and any(out.iterdir()):
        raise TurnchartError(f"--out {out}: the folder is not empty")
    names = (Path(_FOLDER if number == 1 else f"{_FOLDER}-{number}") for number in itertools.count(1))
    folder = out or next(name for name in names if not name.exists())
    lines: list[Line] = []

    def show(line: Line) -> None:
        if not options.json:
            if not lines or lines[-1].at.date() != line.at.date():
                click.secho(f"\n{line.at:%A} {line.at.day} {line.at:%B}", bold=True)
            _print(f"{line.at:%H:%M}", line.who, line.text)
        lines.append(line)

    made = run_demo(folder, locale, options.timezone or "Asia/Shanghai", options.policy, show)
    if options.json:
        conversation = [{"at": line.at.isoformat(), "who": line.who, "text": line.text} for line in lines]
        print_json({"folder": str(folder), **{name: str(path) for name, path in made.items()}, "lines": conversation})
        return
    click.echo("\n* scripted here, where your model would write. The charts decided and worded all the rest.")
    click.echo(f"\nThe database, trace, diagrams and workspace are in {folder}. Try:")
    click.echo(f"  turnchart show {SUBJECT} --db {made['database']}")
    click.echo(f"  turnchart replay {made['trace']}")


def _print(time: str, who: str, text: str) -> None:
    name, colour = _SPEAKERS.get(who, ("", None))
    margin = f"  {time} {click.style(name.ljust(6), fg=colour)} "
    for row in text.splitlines():
        if who == "diff":
            row = click.style(row, fg={"+": "green", "-": "red"}.get(row[:1]))
        click.echo(margin + (click.style(f"({row})", dim=True) if who == "aside" else row))
        margin = " " * 15
