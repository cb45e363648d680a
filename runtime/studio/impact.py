"""Lists edits, each with the traces that it makes fail or go differently."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from turnchart.diagrams.model.changes import Change, Comparison, callbacks_of, drawn_as, words_in
from turnchart.diagrams.model.description import Description
from turnchart.diagrams.model.edits import Edit
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.studio.edits import edited
from turnchart.runtime.testing.traces.replay import replay_file

Parts = set[tuple[str, str]]
"""Each is a machine, and the name of one of its events, guards, transitions or states, or "" for the whole chart."""
_WORDS_ALONE = ("about", "text", "summary", "note", "when", "brief", "labels, translations or views")


@attrs.define
class _Run:
    happened: list[Any] = attrs.Factory(list)
    steps: list[Parts] = attrs.Factory(list)
    """What each step ran, up to the first one that failed."""
    failed: bool = False


def find_traces(
    edits: list[Edit], charts: Mapping[str, Comparison], engine: Engine, traces: Mapping[str, Path]
) -> list[str]:
    """Fill in each edit's traces, and return the failing ones that no edit explains.

    An edit of the policy is undone alone, and the traces run again. Old code cannot be run, so a trace that still fails
    goes under the edit that it ran last before it failed, or else under any to its charts that cannot be placed.
    """
    runs = {name: _run(path, engine) for name, path in traces.items()}
    failing = {name: run for name, run in runs.items() if run.failed}
    suspects: list[tuple[Edit, Parts]] = []
    for edit in edits:
        if edit.change.what not in ("policy", "wording"):
            suspects.append((edit, {(m, name) for m, e in edit.charts.items() for name in _parts(e, charts[m].chart)}))
        elif edit.change.kind == "changed" and (earlier := _without(edit, engine)):
            before = {name: _run(path, earlier) for name, path in traces.items()}
            edit.differing = [name for name, run in runs.items() if run.happened != before[name].happened]
            edit.failing = [name for name, run in runs.items() if run.failed and not before[name].failed]
    for name in (name for name in failing if not any(name in edit.failing for edit in edits)):
        steps = [*reversed(failing[name].steps), {(machine, "") for step in failing[name].steps for machine, _ in step}]
        blamed = ([edit for edit, parts in suspects if parts & step] for step in steps)
        for edit in next(filter(None, blamed), []):
            edit.failing.append(name)
    return [name for name in failing if not any(name in edit.failing for edit in edits)]


def _parts(change: Change, chart: Description) -> set[str]:
    """Return the names by which a step can be seen to have run into a change."""
    if change.aspect in _WORDS_ALONE and not any(each.aspect == "code" for each in change.affects):
        return set()
    callbacks, drawn = callbacks_of(change, chart), drawn_as(change, chart)
    # A transition that is gone, or that is now guarded, is not taken. But its event is still sent.
    events = (
        event for id in drawn if id in chart.transition and not callbacks for event in chart.transition[id].events
    )
    return {*callbacks, *drawn, *events} or {"", *words_in(*change.source_diff(0))}


def _without(edit: Edit, engine: Engine) -> Engine | None:
    """Return an engine with this edit of the policy undone, or None if the old value no longer fits."""
    change, undone = edit.change, {edit.change.name: edit.change.old}
    if change.what == "wording":
        names = (each.name.partition(".") for each in (change, *change.affects) if each.what == "wording")
        undone = {f"wording.{locale}.{next(iter(edit.charts))}.{entry}": change.old for locale, _, entry in names}
    try:
        return Engine(engine.registry, Settings(engine.settings.timezone, edited(engine.settings.policy, undone)))
    except TurnchartError:
        return None


def _run(path: Path, engine: Engine) -> _Run:
    run = _Run()
    try:
        for played in replay_file(path, engine):
            ran: Parts = set()
            for entry, steps in ((each.entry, each.steps) for each in played.outcomes):
                run.happened.append((entry.at, entry.event, entry.accepted, entry.state, entry.effects))
                ran |= {(each.instance.machine, guard) for each in steps for guard, _ in each.guards}
                ran |= {(entry.machine, entry.event)}
                for machine, _, event, edges in entry.path:
                    ran |= {(machine, name) for name in (event, *edges, *words_in(*edges))}
            run.steps += [] if run.failed else [ran]
            run.failed |= bool(played.mismatches)
    except TurnchartError as error:
        # The error names the guard that raised, or the event that is gone.
        named = {(each.name, word) for each in engine.registry for word in words_in(error.__cause__)}
        run.steps, run.failed = run.steps + [named] * (not run.failed), True
    return run
