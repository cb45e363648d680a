"""`turnchart play`."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time
from pathlib import Path

import click

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.times import on_day, read_moment, zone_named
from turnchart.machines.errors import InvalidEvent, TurnchartError
from turnchart.runtime.cli.options import Options, common, print_json
from turnchart.runtime.cli.results import print_table, printable, result_lines
from turnchart.runtime.cli.stdin import read_lines
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.hosts.playground import Playground

_HELP = [
    ["EVENT [FIELDS]", "Send an event, with its first field's value, field=value pairs or a JSON object."],
    ["MACHINE EVENT [FIELDS]", "Send one to another chart."],
    [":use MACHINE [KEY]", "Go over to another chart."],
    ["+2h, :at TIME, :next", "Move the clock on by a duration, to a time, or to the next timer."],
    [":events, :data", "List every event, with why it would be refused; show the chart's data."],
    [":undo", "Take back the last step."],
    [":save FILE", "Write what happened as a trace, for `turnchart replay`."],
    [":quit", "The colon may be left out, unless an event has that name."],
]


@click.command()
@click.argument("machine", required=False)
@click.option("--key", help="Which instance, for a chart that has many.  [default: 1]")
@click.option("--at", metavar="TIME", help="When the clock starts.  [default: today at 10:00]")
@common
def play(options: Options, machine: str | None, key: str | None, at: str | None) -> int:
    """Step through a chart in the terminal, and move its clock. Nothing is stored."""
    engine = options.engine()
    machine = machine or next(iter([*engine.registry.own, *(each.name for each in engine.registry)]), "")
    zone = zone_named(engine.settings.timezone)
    today = datetime.now(UTC).astimezone(zone).date()
    ground = Playground(engine, read_moment(at, zone, "--at") if at else on_day(today, time(10), zone), machine, key)
    typing, failed = sys.stdin.isatty(), False
    if not options.json:
        click.echo(f"{ground.outline.summary}\nType an event, +2h to move the clock, or help.".strip())
        _status(ground)
    for line in _lines(typing):
        if not (typing or options.json):
            click.echo(printable(f"> {line}"))
        try:
            if not _obey(ground, line, options.json):
                break
        except (TurnchartError, OSError) as error:
            failed = True
            print_json({"error": str(error)}) if options.json else click.echo(printable(f"Error: {error}"))
    return 2 if failed and not typing else 0


def _lines(typing: bool) -> Iterator[str]:
    return (line for line in (_typed() if typing else read_lines()) if line and not line.startswith("#"))


def _typed() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` line editing)
    with suppress(EOFError):
        while True:
            yield input("> ").strip()


def _obey(ground: Playground, line: str, as_json: bool) -> bool:
    word, _, rest = line.partition(" ")
    command, rest = None if word in ground.outline.events else word.removeprefix(":"), rest.strip()
    outcomes: list[Outcome] = []
    if command in ("quit", "exit"):
        return False
    if command in ("help", "?", "events", "data", "save"):
        _look(ground, command, rest, as_json)
        return True
    if command == "use":
        ground.use(*rest.partition(" ")[::2])
    elif command == "undo":
        ground.undo()
    elif command in ("at", "next") or line.startswith("+"):
        outcomes = ground.move(rest if command == "at" else line.removeprefix(":"))
    else:
        outcomes = ground.send(line)
    for outcome in outcomes:
        if as_json:
            print_json(outcome.result.to_dict())
        else:
            fired = f"{outcome.result.at.astimezone(ground.view.zone):%a %H:%M} " * (outcome.entry.due is not None)
            click.echo(fired + "\n".join(result_lines(outcome.result)))
    if not as_json:
        _status(ground)
    return True


def _look(ground: Playground, command: str, rest: str, as_json: bool) -> None:
    if command == "save":
        if not rest:
            raise InvalidEvent("save needs a file's name")
        with Path(rest).open("x", encoding="utf-8") as file:
            file.writelines(json.dumps(step, ensure_ascii=False) + "\n" for step in ground.trace())
        print_json({"saved": rest}) if as_json else click.echo(f"Wrote {rest}.")
    elif command == "data":
        shown = json.dumps(to_full(ground.instance.data), ensure_ascii=False, indent=None if as_json else 2)
        click.echo(printable(shown))
    else:
        events = [[usage, text if applies else f"not now: {text}"] for usage, applies, text in ground.events()]
        title, rows = ("Events", events) if command == "events" else ("Commands", _HELP)
        print_json(dict(map(tuple, rows))) if as_json else print_table(title, rows)  # type: ignore[arg-type]


def _status(ground: Playground) -> None:
    view, instance = ground.view, ground.instance
    leaves = ", ".join(instance.leaves)
    timers = sorted(instance.timers.items(), key=lambda timer: timer[1])
    due = "".join(f"; {name} at {moment.astimezone(view.zone):%a %H:%M}" for name, moment in timers)
    where = f"{view.now.astimezone(view.zone):%a %Y-%m-%d %H:%M}  {instance.machine}: {leaves}{due}"
    click.secho(f"\n{where}", bold=True)
    usages = (usage.split() for usage, applies, _ in ground.events() if applies)
    click.echo("  " + "  ".join(name + "(…)" * any(not f.endswith("?") for f in fields) for name, *fields in usages))
