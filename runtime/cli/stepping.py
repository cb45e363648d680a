"""Prints a trace's steps and where they lead, for `replay --step` and `--until`."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

import attrs
import click

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.instance import instance_name
from turnchart.machines.core.times import read_moment
from turnchart.runtime.cli.results import print_lines, result_lines, styled
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import instances_of
from turnchart.runtime.testing.traces.changes import changes, flat, standing
from turnchart.runtime.testing.traces.replay import StepResult


@attrs.define
class Stepper:
    """Follows one trace."""

    until: str | None
    show: bool
    json: bool
    steps: list[dict[str, Any]] = attrs.Factory(list)
    """With `show` and `json`, the steps so far."""
    instances: list[dict[str, Any]] = attrs.Factory(list)
    """With `until`, each instance as the last step left it."""

    def follow(self, steps: Iterable[StepResult]) -> Iterator[StepResult]:
        """Pass on the steps up to `until`, and show each if asked to."""
        for place, played in enumerate(takewhile(self._is_wanted, steps)):
            if played.before:
                self._show(played, played.before, pause=place > 0)
            if self.until:
                view = played.host.view(played.subject)
                self.instances = [
                    {"machine": each.machine, "key": each.key or None} | standing(each, view.zone)
                    for each in instances_of(view)
                ]
            yield played
            if str(played.line) == self.until:
                break

    def instance_lines(self) -> Iterator[str]:
        for each in self.instances:
            yield f"{instance_name(each['machine'], each['key'])} is {' and '.join(each['states'])}"
            fields = flat({"timers": each["timers"], "data": each["data"]})
            yield from (f"  {name} = {to_json(value)}" for name, value in fields if value not in (None, "", []))

    def _is_wanted(self, played: StepResult) -> bool:
        if self.until is None or self.until.isdecimal():
            return self.until is None or played.line <= int(self.until)
        return played.at <= read_moment(self.until, played.host.zone, "--until is no line number, and")

    def _show(self, played: StepResult, before: Subject, *, pause: bool) -> None:
        after = played.host.view(played.subject)
        local, changed = played.at.astimezone(after.zone), changes(before, after)
        results = [each.result for each in played.outcomes] or played.results
        if self.json:
            self.steps.append(
                {
                    "line": played.line,
                    "at": local.isoformat(),
                    "results": [each.to_dict() for each in results],
                    "changes": [*map(attrs.asdict, changed)],
                }
            )
            return
        if pause:
            click.pause("(a key for the next step)")
        print_lines(
            styled(f"line {played.line}  {local:%a %Y-%m-%d %H:%M}  {played.step.remark}".strip(), bold=True),
            *(f"  {line}" for result in results for line in result_lines(result)),
            *(styled(f"    ~ {change}", dim=True) for change in changed),
        )
