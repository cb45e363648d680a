"""Prints a trace's steps and where they lead, for `replay --step` and `--until`."""

import sys
from typing import Any

import attrs
import click

from turnchart.machines.core.codec import to_full, to_json
from turnchart.machines.core.instance import instance_name
from turnchart.machines.core.times import read_moment
from turnchart.runtime.cli.results import printable, result_lines
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import instances_of
from turnchart.runtime.testing.traces.changes import changes
from turnchart.runtime.testing.traces.replay import Played


@attrs.define
class Stepper:
    """Follows one trace."""

    until: str | None
    show: bool
    json: bool
    steps: list[dict[str, Any]] = attrs.Factory(list)
    _last: Subject | None = None

    def is_past_the_end(self, played: Played) -> bool:
        if self.until is None:
            return False
        if self.until.isdecimal():
            return played.line > int(self.until)
        return played.at > read_moment(self.until, played.host.zone, "--until is no line number, and")

    def follow(self, played: Played) -> None:
        if played.before:
            self._show(played, played.before)
        if self.show or self.until:
            self._last = played.host.copy_of(played.subject)

    def standing(self) -> list[dict[str, Any]]:
        """Return each instance as the last step left it."""
        if (view := self._last) is None:
            return []
        return [
            {
                "machine": instance.machine,
                "key": instance.key or None,
                "states": instance.leaves,
                "timers": {name: due.astimezone(view.zone).isoformat() for name, due in instance.timers.items()},
                "data": to_full(instance.data),
            }
            for instance in instances_of(view)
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

    def _show(self, played: Played, before: Subject) -> None:
        after = played.host.view(played.subject)
        local, changed = played.at.astimezone(after.zone), changes(before, after)
        results = [each.result for each in played.outcomes] or played.results
        if self.json:
            step = {"line": played.line, "at": local.isoformat(), "results": [each.to_dict() for each in results]}
            self.steps.append(step | {"changes": [*map(attrs.asdict, changed)]})
            return
        if self._last and sys.stdin.isatty() and sys.stdout.isatty():
            click.pause("(a key for the next step)")
        click.secho(
            printable(f"line {played.line}  {local:%a %Y-%m-%d %H:%M}  {played.step.remark}".strip()), bold=True
        )
        for line in (line for result in results for line in result_lines(result)):
            click.echo(f"  {line}")
        for change in changed:
            click.secho(printable(f"    ~ {change}"), dim=True)
