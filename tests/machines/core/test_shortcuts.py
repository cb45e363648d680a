"""With and without the shortcuts, python-statemachine must try the same guards and run the same actions."""

import random
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import attrs
import pytest
import statemachine
from statemachine.engines.sync import SyncEngine

from turnchart.machines import (
    Chart,
    Compound,
    HistoryState,
    Parallel,
    State,
    action,
    chart_event,
    guard,
    host_event,
    stay,
)
from turnchart.machines.core import interpreter, shortcuts
from turnchart.runtime import Runtime
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.traces.replay import replay_file

pytestmark = pytest.mark.skipif(
    statemachine.__version__ not in shortcuts.COMPARED_WITH, reason="this python-statemachine runs without shortcuts"
)
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def both_ways(monkeypatch, run):
    outcomes = []
    for releases in (shortcuts.COMPARED_WITH, ()):
        monkeypatch.setattr(shortcuts, "COMPARED_WITH", releases)
        monkeypatch.setattr(interpreter, "_idle", defaultdict(list))
        outcomes.append(run())
        assert {type(charts[0]._engine) is SyncEngine for charts in interpreter._idle.values() if charts} == {
            not releases
        }
    return outcomes


def test_the_scenario_traces_run_alike(monkeypatch):
    files = sorted(Path(__file__).parents[2].glob("traces/**/*.jsonl"))[::3]

    def run():
        played = (each for file in files for each in replay_file(file, Engine(Registry(), Settings())))
        return [(o.entry, [step.guards for step in o.steps]) for each in played for o in each.outcomes]

    quick, plain = both_ways(monkeypatch, run)
    assert quick == plain
    assert len(quick) > 200


@attrs.define
class Diary:
    lines: list[str] = attrs.Factory(list)


def event(name):
    return host_event(name)(type(name.title(), (), {"__annotations__": {"heads": bool}, "heads": True}))


def writing(name):
    def write(self):
        self.data.lines = [*self.data.lines[-30:], f"{name} in {list(self.configuration_values)}"]

    write.__name__ = name
    return action()(write)


def maze(*, history, conventions):
    """Regions whose transitions conflict, final states, eventless transitions and a raised event."""

    class Maze(Chart[Diary]):
        machine = "maze"
        accepts = (*map(event, ("step", "turn", "flee", "back")), chart_event("echo")(type("Echo", (), {})))

        outside = State(initial=True, enter="entered", exit="left")

        class inside(Parallel):
            class legs(Compound):
                near = State(initial=True, enter="entered", exit="left")
                far = State(enter="entered")
                tired = State(final=True)
                step = (
                    near.to(far, cond="heads", on="moved") | near.to(near, on="moved") | far.to(tired, unless="heads")
                )
                echo = far.to(near, before="left", after="entered")

            class eyes(Compound):
                ahead = State(initial=True)
                blink = State(enter="entered")
                aside = State(exit="left")
                shut = State(final=True)
                if history:
                    as_before = HistoryState()
                turn = ahead.to(blink) | aside.to(shut, cond="heads") | stay(aside, on="shout")
                blink.to(aside, cond="heads")
                blink.to(ahead, on="moved")
                step = stay(ahead, on="moved")

        flee = inside.legs.far.to(outside, cond="heads") | inside.eyes.aside.to(inside.eyes.ahead) | inside.to(outside)
        back = outside.to(inside.eyes.as_before if history else inside.eyes.aside, cond="heads") | outside.to(inside)
        done_state_inside = inside.to(outside, on="moved")

        entered, left, moved = map(writing, ("entered", "left", "moved"))

        @guard("heads")
        def heads(self, event):
            return event.heads

        @action()
        def shout(self):
            if self.is_in("far"):
                self.raise_("echo")

        if conventions:

            def on_enter_far(self, source, event):
                self.data.lines.append(f"from {source.id} by {event}")

    return Maze


@pytest.mark.parametrize(("history", "conventions"), [(False, False), (True, False), (False, True)])
def test_a_tangled_chart_runs_alike(monkeypatch, history, conventions):
    chart = maze(history=history, conventions=conventions)

    def run():
        dice, seen = random.Random(1), []
        with Runtime.open(":memory:", timezone="UTC", machines=[chart], clock=lambda: NOON) as runtime:
            for _ in range(500):
                machine = runtime.machine("maze", dice.choice("abc"))
                (name,) = dice.choices(("step", "turn", "flee", "back"), (4, 4, 1, 3))
                seen.append((machine.send(name, {"heads": dice.random() < 0.5}), machine.states, machine.data))
            return seen, [entry.path for name in "abc" for entry in runtime.store.log(name)]

    quick, plain = both_ways(monkeypatch, run)
    assert quick == plain
    assert all(taken in str(quick[1]) for taken in ("done_state_inside", ">echo>", "blink>>aside", "far>flee>outside"))


def test_the_librarys_own_microstep_takes_every_transition(monkeypatch):
    taken, microstep = [], SyncEngine.microstep

    def watched(engine, transitions, trigger):
        taken.extend(each.target.id for each in transitions)
        return microstep(engine, transitions, trigger)

    monkeypatch.setattr(SyncEngine, "microstep", watched)
    with Runtime.open(":memory:", timezone="UTC", clock=lambda: NOON) as runtime:
        for subject in "ab":
            runtime.machine("checkin", subject).send("start")
            runtime.machine("checkin", subject).send("decline")
    assert taken == ["asking", "closing", "idle"] * 2
