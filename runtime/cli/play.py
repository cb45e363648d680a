"""`turnchart play`."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, tzinfo
from pathlib import Path
from typing import Any

import click

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.times import on_day, read_moment, zone_named
from turnchart.machines.errors import InvalidEvent, TurnchartError
from turnchart.runtime.cli.fields import read_fields
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report, result_lines, styled, table
from turnchart.runtime.cli.stdin import read_lines
from turnchart.runtime.conversation.schema import schema_of
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import VirtualHost
from turnchart.runtime.testing.traces.export import step_of
from turnchart.runtime.testing.traces.format import FORMAT, write_trace

SUBJECT = "player"
_HELP = [
    ("EVENT [FIELDS]", "Send an event, with its first field's value, field=value pairs or a JSON object."),
    ("MACHINE EVENT [FIELDS]", "Send one to another chart."),
    (":use MACHINE [KEY]", "Go over to another chart."),
    ("+2h, :at TIME, :next", "Move the clock on by a duration, to a time, or to the next timer."),
    (":events, :data", "List every event, with why it would be refused; show the chart's data."),
    (":undo", "Take back the last step."),
    (":save FILE", "Write what happened as a trace, for `turnchart replay`."),
    (":quit", "The colon may be left out, unless an event has that name."),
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
    start = read_moment(at, zone, "--at") if at else on_day(today, time(10), zone)
    playground = Playground(engine, start, options.json, machine, key)
    typing, failed = sys.stdin.isatty(), False
    playground.show(None, f"{playground.outline.summary}\nType an event, +2h to move the clock, or help.".strip())
    playground.show_status()
    for line in (line for line in (_typed() if typing else read_lines()) if line and not line.startswith("#")):
        playground.show(None, None if typing else f"> {line}")
        if line.removeprefix(":") in ("quit", "exit") and line not in playground.outline.events:
            break
        try:
            playground.obey(line)
        except (TurnchartError, OSError) as error:
            failed = True
            playground.show({"error": str(error)}, f"Error: {error}")
    return 2 if failed and not typing else 0


def _typed() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` line editing)
    with suppress(EOFError):
        while True:
            yield input("> ").strip()


class Playground:
    """One subject on a virtual host, and the instance that events go to. No file effect is performed."""

    def __init__(self, engine: Engine, start: datetime, as_json: bool, machine: str, key: str | None) -> None:
        self.engine, self.start, self.as_json = engine, start, as_json
        self.outline, self.key = self._address(machine, key)
        self._play_again([])

    def obey(self, line: str) -> None:
        """Carry out a line that was typed, and print what came of it."""
        word, _, rest = (part.strip() for part in line.partition(" "))
        view = self.host.view(SUBJECT)
        match None if word in self.outline.events else word.removeprefix(":"):
            case "help" | "?":
                self.show(dict(_HELP), table("Commands", _HELP))
            case "events":
                events = dict(self._events(view))
                self.show(events, table("Events", list(events.items())))
            case "data":
                data = to_full(view.instance(self.outline.name, self.key).data)
                self.show(data, json.dumps(data, ensure_ascii=False, indent=2))
            case "save":
                self._save(rest)
            case "use":
                self.outline, self.key = self._address(*rest.partition(" ")[::2])
                self.show_status()
            case "undo":
                if not self.moves:
                    raise InvalidEvent("there is nothing to undo")
                self._play_again(self.moves[:-1])
                self.show_status()
            case command if command in ("at", "next") or word.startswith("+"):
                self._play(self.host.read_time(rest if command == "at" else line.removeprefix(":"), view.zone))
            case _:
                self._play(self._request(word, rest, view.zone))

    def show(self, data: Any, *lines: str | None) -> None:
        """Print the lines, or with --json the data, if there is any."""
        if data is not None or not self.as_json:
            print_report(self.as_json, data, *lines)

    def show_status(self) -> None:
        """Print the time, the instance's states and timers, and the events that apply now."""
        view = self.host.view(SUBJECT)
        instance = view.instance(self.outline.name, self.key)
        timers = sorted(instance.timers.items(), key=lambda timer: timer[1])
        due = "".join(f"; {name} at {moment.astimezone(view.zone):%a %H:%M}" for name, moment in timers)
        where = f"{view.now.astimezone(view.zone):%a %Y-%m-%d %H:%M}  {instance.machine}: {', '.join(instance.leaves)}"
        names = (
            name + "(…)" * bool(schema_of(kind, for_model=False)["required"])
            for name, kind in self.outline.sendable.items()
            if view.refusal(self.outline.name, kind, self.key) is None
        )
        self.show(None, styled(f"\n{where}{due}", bold=True), "  " + "  ".join(names))

    def _events(self, view: Subject) -> Iterator[tuple[str, str]]:
        """Yield each event with its fields, and what it means or why it would be refused."""
        for name, kind in self.outline.sendable.items():
            schema, refusal = schema_of(kind, for_model=False), view.refusal(self.outline.name, kind, self.key)
            fields = (field + "?" * (field not in schema["required"]) for field in schema["properties"])
            words = (
                ["not now:", refusal.rule, refusal.reason] if refusal else view.policy.fill(kind.__doc__ or "").split()
            )
            yield " ".join([name, *fields]), " ".join(filter(None, words))

    def _save(self, name: str) -> None:
        if not name or Path(name).exists():
            raise InvalidEvent("save needs the name of a new file")
        settings = self.engine.settings
        header = {
            "trace": FORMAT,
            "title": f"Played {self.outline.name}",
            "timezone": settings.timezone,
            "policy": settings.policy.overrides(),
            "timers": "recorded",
        }
        write_trace(Path(name), [header, *(step_of(each.entry, settings.timezone) for each in self.host.outcomes)])
        self.show({"saved": name}, f"Wrote {name}.")

    def _address(self, machine: str, key: str | None) -> tuple[Outline, str]:
        registry = self.engine.registry
        return registry[machine], registry.check_key(machine, key or ("1" if registry[machine].chart.keyed else None))

    def _request(self, event: str, fields: str, zone: tzinfo) -> Request:
        """Make the request for `EVENT FIELDS`. The first word may also be a chart's name, with the event after it."""
        outline, key = self.outline, self.key
        if event not in outline.events and event in self.engine.registry:
            outline, key = self._address(event, key if event == outline.name else None)
            event, _, fields = fields.partition(" ")
        kind = outline.events.get(event)
        data = read_fields(fields.strip(), schema_of(kind, for_model=False)) if kind else {}
        return Request(SUBJECT, outline.name, key, self.engine.registry.event(outline.name, event, data, zone=zone))

    def _play(self, move: Request | datetime) -> None:
        """Send an event or move the clock, and print what was logged. A move that fails is taken back whole."""
        count = len(self.host.outcomes)
        try:
            self._make(move)
        except TurnchartError:
            self._play_again(self.moves)
            raise
        zone = self.host.view(SUBJECT).zone
        for each in self.host.outcomes[count:]:
            fired = "" if each.entry.due is None else f"{each.result.at.astimezone(zone):%a %H:%M} "
            self.show(each.result.to_dict(), fired + "\n".join(result_lines(each.result)))
        self.show_status()

    def _make(self, move: Request | datetime) -> None:
        self.host.send(move) if isinstance(move, Request) else self.host.run_until(move)
        self.moves.append(move)

    def _play_again(self, moves: list[Request | datetime]) -> None:
        self.host, self.moves = VirtualHost(self.engine, self.start), list[Request | datetime]()
        for move in moves:
            self._make(move)
