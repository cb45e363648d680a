"""The simulator keeps nothing. The page holds the designer's moves, and each request plays them all again.

So undoing is dropping a move, and under other numbers the host's receipts and answers fall where they then would.
"""

import tempfile
from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.core.codec import read_object
from turnchart.machines.errors import ChartError, TurnchartError
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.studio.frames import Fates, Reel
from turnchart.runtime.studio.moves import SUBJECT, Playthrough
from turnchart.runtime.studio.rehearsal import Move
from turnchart.runtime.testing.host import configured
from turnchart.runtime.testing.traces.expect import listed
from turnchart.runtime.testing.traces.format import TraceError, TraceStep
from turnchart.runtime.testing.traces.replay import Played, Player


@attrs.frozen
class Sketch:
    """What the page sends."""

    start: str
    timezone: str = "UTC"
    locale: str | None = None
    moves: list[Move] = attrs.Factory(list)
    move: Move | None = None
    """A new one, which is judged strictly."""


def simulate(sketch: Sketch, engine: Engine) -> dict[str, Any]:
    """Return the trace that the moves make, its frames, the host's state, and what can happen next."""
    engine = configured(engine, sketch.timezone, {"locale": sketch.locale} if sketch.locale else None)
    registry, policy = engine.registry, engine.settings.policy
    with tempfile.TemporaryDirectory(prefix="turnchart-") as folder:
        run = Playthrough(engine, sketch.start, Path(folder))
        for move in sketch.moves:
            run.play(move, strict=False)
        if sketch.move:
            run.play(sketch.move, strict=True)
        samples = {title: fields for each in run.rehearsals for title, fields in each.samples().items()}
    fates = Fates(run.host.runtime.store, SUBJECT, run.unsent, run.texts)
    reel, steps = Reel(fates), []
    lines = enumerate((read_object(TraceStep, step, label="step") for step in run.steps), 2)
    try:
        for step, played in zip(run.steps, Player(engine, "simulation", keeps_before=True).run(lines), strict=True):
            reel.add(played)
            steps.append(step | {"expect": expect} if (expect := _expectation(played)) else step)
    except TraceError as error:
        # The line's number would mean nothing to someone who is filling in a form.
        raise TurnchartError(str(error.__cause__ or error)) from error
    view = played.host.view(SUBJECT)
    scenarios = (each for rehearsal in run.rehearsals for each in rehearsal.scenarios())
    overrides = {"policy": changed} if (changed := policy.overrides()) else {}
    return reel.to_dict() | {
        "header": {"timezone": sketch.timezone, **overrides},
        "steps": steps,
        "zone": str(view.zone),
        "locale": view.profile.locale or policy.locale,
        "offers": {outline.name: _offers(view, outline.name) for outline in registry},
        "host": {"delivers": run.host.confirms, "performs": run.performs},
        "samples": samples,
        "scenarios": [
            attrs.asdict(each, filter=lambda _, value: value is not None)
            for each in scenarios
            if all(move.machine in registry for move in each.moves if move.machine)
        ],
    }


def _expectation(played: Played) -> dict[str, Any]:
    effects = [effect.label for effect in listed([effect for each in played.results for effect in each.effects])]
    if played.step.event is None:
        return {"effects": effects} if played.outcomes else {}
    result = played.results[-1]
    rule = {"rule": result.rule} if result.rule else {}
    return {"accepted": result.accepted, "state": result.state, **rule, "effects": effects}


def _offers(view: Subject, machine: str) -> dict[str, dict[str, dict[str, Any] | None]]:
    """For each instance, and under "" for a new one: why each event that can be sent would be refused now, or None."""
    outline = view.registry[machine]
    keys = {"", *(each.key for each in view.peers(machine, list(outline.nodes)))}
    sendable = outline.sendable
    return {key: {name: _refusal(view, machine, kind, key) for name, kind in sendable.items()} for key in keys}


def _refusal(view: Subject, machine: str, kind: type, key: str) -> dict[str, Any] | None:
    try:
        refusal = view.refusal(machine, kind, key)
    except ChartError as error:
        # One broken guard in a chart that is being written should not take the whole page with it.
        return {"rule": None, "reason": str(error)}
    return None if refusal is None else attrs.asdict(refusal)
