"""Runs a simulation. It keeps nothing: the page holds the designer's moves, and each request plays them all again.

So undoing is dropping a move, and after an edit the host's receipts and answers fall where they then would.
"""

import tempfile
from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.core.codec import read_object
from turnchart.machines.errors import ChartError, InvalidEvent
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.studio.frames import Timeline, notes_on, stored_notes
from turnchart.runtime.studio.moves import SUBJECT, MovePlayer
from turnchart.runtime.studio.rehearsal import Move
from turnchart.runtime.testing.evaluation.recording import Recording
from turnchart.runtime.testing.host import configured
from turnchart.runtime.testing.traces.expect import observed
from turnchart.runtime.testing.traces.export import step_of
from turnchart.runtime.testing.traces.format import TraceStep
from turnchart.runtime.testing.traces.replay import StepResult, TraceRunner


@attrs.frozen
class Simulation:
    start: str
    timezone: str = "UTC"
    locale: str | None = None
    moves: list[Move] = attrs.Factory(list)
    """Those that an edit has made impossible are passed over."""
    move: Move | None = None
    """A new one, which is refused if it is impossible."""
    sample_locale: str | None = None
    """The language of the packs' samples, which the moves name fields of. By default it is `locale`."""


def simulate(simulation: Simulation, engine: Engine, model: Recording | None = None) -> dict[str, Any]:
    """Return the trace that the moves make, its frames, the host's state, and what can happen next."""
    engine = configured(engine, simulation.timezone, {"locale": simulation.locale} if simulation.locale else None)
    if model:
        model.begin("")
    registry, policy, skipped = engine.registry, engine.settings.policy, []
    with tempfile.TemporaryDirectory(prefix="turnchart-") as folder:
        run = MovePlayer(engine, simulation.start, Path(folder), simulation.sample_locale or policy.locale, model)
        for number, move in enumerate([*simulation.moves, *filter(None, [simulation.move])]):
            try:
                run.play(number, move)
            except InvalidEvent as error:
                if move is simulation.move:
                    raise
                skipped += [] if move.clock else [str(error)]
        samples = {title: fields for each in run.rehearsals for title, fields in each.samples().items()}
    notes, timeline, steps = stored_notes(run.host.runtime.store, SUBJECT, lost=run.lost), Timeline(), []
    lines = enumerate((read_object(TraceStep, step, label="step") for step in run.steps), 2)
    for step, played in zip(run.steps, TraceRunner(engine, "simulation", keeps_before=True).run(lines), strict=True):
        timeline.add(played, notes)
        steps.append(step | notes_on(played, notes) | _expectation(played))
    view = played.host.view(SUBJECT)
    return timeline.to_dict() | {
        "header": {"timezone": simulation.timezone, **({"policy": changed} if (changed := policy.overrides()) else {})},
        "steps": steps,
        "skipped_moves": skipped,
        "messages": run.messages,
        "tools": run.tools,
        "model_problem": model and model.problem,
        "zone": str(view.zone),
        "locale": view.profile.locale or policy.locale,
        "offers": {outline.name: _offers(view, outline.name) for outline in registry},
        "host": {"delivers": run.host.confirms, "performs": run.performs},
        "samples": samples,
        "scenarios": [
            attrs.asdict(each, filter=lambda _, value: value is not None)
            for rehearsal in run.rehearsals
            for each in rehearsal.scenarios()
            if all(move.machine in registry for move in each.moves if move.machine)
        ],
    }


def _expectation(played: StepResult) -> dict[str, Any]:
    """Return a step's `expect`: its event's whole result, or else what its timers did."""
    if played.step.event:
        return {"expect": step_of(played.outcomes[-1].entry, "UTC")["expect"]}
    return {"expect": {"effects": observed(played.results)["effects"]}} if played.outcomes else {}


def _offers(view: Subject, machine: str) -> dict[str, dict[str, dict[str, Any] | None]]:
    """Map each instance's key, and "" for a new one, to why each event would be refused now, or None."""
    outline = view.registry[machine]
    keys = {"", *(each.key for each in view.peers(machine, list(outline.nodes)))}
    return {key: {name: _refusal(view, machine, kind, key) for name, kind in outline.sendable.items()} for key in keys}


def _refusal(view: Subject, machine: str, kind: type, key: str) -> dict[str, Any] | None:
    try:
        return attrs.asdict(refusal) if (refusal := view.refusal(machine, kind, key)) else None
    except ChartError as error:
        # One broken guard in a chart that is being written should not take the whole page with it.
        return {"rule": None, "reason": str(error)}
