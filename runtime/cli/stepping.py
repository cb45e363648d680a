"""`replay --step` and `--until`: a trace's steps and where they lead, for a person to read."""

import sys
from typing import Any

import attrs
import click

from turnchart.machines.core.codec import to_full, to_json
from turnchart.machines.core.instance import instance_name
from turnchart.machines.core.times import read_moment, zone_named
from turnchart.runtime.cli.results import printable, result_lines
from turnchart.runtime.testing.traces.changes import changes
from turnchart.runtime.testing.traces.replay import Played
from turnchart.runtime.testing.traces.simulation import Simulation


@attrs.define
class Stepper:
    """Follows one trace."""

    until: str | None
    show: bool
    json: bool
    steps: list[dict[str, Any]] = attrs.Factory(list)
    _before: Simulation | None = None
    _subject: str = ""

    def is_past_the_end(self, played: Played) -> bool:
        if self.until is None:
            return False
        if self.until.isdecimal():
            return played.line > int(self.until)
        zone = zone_named(played.simulation.engine.settings.timezone)
        return played.simulation.now > read_moment(self.until, zone, "--until is no line number, and")

    def follow(self, played: Played) -> None:
        if self.show:
            self._show(played)
        if self.show or self.until:
            self._before, self._subject = played.simulation.fork(), played.subject

    def standing(self) -> list[dict[str, Any]]:
        """Each instance as the last step left it."""
        if self._before is None:
            return []
        view = self._before.view(self._subject)
        return [
            {
                "machine": instance.machine,
                "key": instance.key or None,
                "states": instance.leaves,
                "timers": {name: due.astimezone(view.zone).isoformat() for name, due in instance.timers.items()},
                "data": to_full(instance.data),
            }
            for each in self._before.ledger.all_snapshots(self._subject)
            for instance in [view.instance(each.machine, each.key)]
        ]

    def print_standing(self) -> None:
        for each in self.standing():
            name = instance_name(each["machine"], each["key"])
            fields = {f"timers.{timer}": due for timer, due in each["timers"].items()}
            fields |= {
                f"data.{field}": value for field, value in each["data"].items() if value not in (None, "", [], {})
            }
            lines = (f"  {field} = {to_json(value)}" for field, value in fields.items())
            click.echo(printable("\n".join([f"{name} is {' and '.join(each['states'])}", *lines])))

    def _show(self, played: Played) -> None:
        simulation = played.simulation
        local = simulation.now.astimezone(simulation.view(played.subject).zone)
        changed = changes(self._before or played.origin, simulation, played.subject)
        results = [each.result for each in played.outcomes] or played.results
        if self.json:
            step = {"line": played.line, "at": local.isoformat(), "results": [each.to_dict() for each in results]}
            self.steps.append(step | {"changes": [*map(attrs.asdict, changed)]})
            return
        if self._before and sys.stdin.isatty() and sys.stdout.isatty():
            click.pause("(a key for the next step)")
        click.secho(printable(f"line {played.line}  {local:%a %Y-%m-%d %H:%M}  {played.step.note}".strip()), bold=True)
        for line in (line for result in results for line in result_lines(result)):
            click.echo(f"  {line}")
        for change in changed:
            click.secho(printable(f"    ~ {change}"), dim=True)
