"""Which traces an edit would make go differently."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from turnchart.diagrams.studio.comparison import Edit
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.studio.edits import edited
from turnchart.runtime.testing.traces.replay import replay_file


@attrs.define
class _Run:
    happened: list[Any] = attrs.Factory(list)
    machines: set[str] = attrs.Factory(set)
    failed: bool = False


class Impact:
    def __init__(self, engine: Engine, traces: Mapping[str, Path]) -> None:
        self._engine, self._traces = engine, traces
        self._now: dict[str, _Run] = {}

    def of(self, edit: Edit) -> dict[str, Any]:
        """An edit of the policy can be undone alone and run again. Of any other, only `failing` is known."""
        change = edit.change
        if change.what == "wording":
            names = (each.name.partition(".") for each in (change, *change.affects))
            undone = {f"wording.{locale}.{next(iter(edit.charts))}.{entry}": change.old for locale, _, entry in names}
        else:
            undone = {change.name: change.old}
        if change.kind == "changed" and change.what in ("policy", "wording"):
            try:
                policy = self._engine.registry.fit(edited(self._engine.settings.policy, undone))
            except TurnchartError as error:
                return {"inseparable": str(error)}
            before = Engine(self._engine.registry, Settings(self._engine.settings.timezone, policy))
            runs = ((name, _run(path, before)) for name, path in self._traces.items())
            return {"differing": [name for name, run in runs if run.happened != self._today(name).happened]}
        if change.what in ("policy", "wording") or change.aspect in ("about", "text", "summary", "note", "when"):
            return {}
        touching = (name for name in self._traces if not self._today(name).machines.isdisjoint(edit.charts))
        return {"failing": [name for name in touching if self._today(name).failed]}

    def _today(self, name: str) -> _Run:
        if name not in self._now:
            self._now[name] = _run(self._traces[name], self._engine)
        return self._now[name]


def _run(path: Path, engine: Engine) -> _Run:
    run = _Run()
    try:
        for played in replay_file(path, engine):
            run.failed |= bool(played.mismatches)
            for entry in (outcome.entry for outcome in played.outcomes):
                run.happened.append((entry.at, entry.event, entry.accepted, entry.state, entry.effects))
                run.machines.update(machine for machine, *_ in entry.path)
    except TurnchartError:
        run.failed = True
        run.machines.update(outline.name for outline in engine.registry)
    return run
