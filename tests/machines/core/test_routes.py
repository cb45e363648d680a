"""Random charts, restored after every event, must do what plain python-statemachine does with the same drawing."""

import copy
import random
import re
import types
from collections import Counter
from pathlib import Path

import attrs
import pytest
import statemachine
from statemachine import HistoryState, State, StateChart
from statemachine.exceptions import TransitionNotAllowed
from statemachine.orderedset import OrderedSet

from turnchart import machines as tc
from turnchart.machines.core import interpreter, routes
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.instance import restore
from turnchart.machines.core.outline import outline_of
from turnchart.machines.core.profile import Profile

WORLD = types.SimpleNamespace(profile=Profile(), policy=BasePolicy())
SENT, RAISED = ("a", "b", "c"), ("x", "y")
EVENTS = {name: tc.host_event(name)(type(name.title(), (), {})) for name in SENT + RAISED}
FUEL = 8
"""Actions that one event may run before eventless transitions and raising stop, so that every loop ends."""
SEEDS = 20


@attrs.define(slots=False)
class Diary:
    """Guards read it and actions write it, so one call out of place changes all that follows."""

    lines: list[str] = attrs.Factory(list)
    count: int = 0
    fuel: int = 0


class Drawing:
    """The body of a random chart. One seed gives the same one each time, with fresh states."""

    def __init__(self, seed, guard, action):
        self.dice, self.guard, self.action = random.Random(seed), guard, action
        self.body, self.states, self.histories = {}, {}, {}
        self.count = 0
        self.body |= dict(self.state(0) for _ in range(3))
        names = list(self.states)
        sources = [name for name in names if not self.states[name].final]
        for event in (*SENT, *RAISED, *self.dice.choices(SENT + RAISED, (4, 4, 4, 1, 1), k=2 * len(names))):
            self.transition(self.dice.choice(sources), event, self.some_guards())
        for name in sources:
            if self.dice.random() < 0.15:
                self.transition(name, None, {"cond": [self.new_guard(), "has_fuel"]})
            if self.states[name].states and self.dice.random() < 0.7:
                self.transition(name, f"done_state_{name} done.state.{name}", {"cond": ["has_fuel"]})
        self.body["has_fuel"] = guard(has_fuel)
        for name in list(self.body):
            if name in self.states:
                self.transition(name, "c", {})
        checks = ("validate_disconnected_states", "validate_trap_states", "validate_final_reachability")
        self.body |= dict.fromkeys(checks, False)

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def state(self, depth, region=False, may_end=False):
        dice, name = self.dice, self.name("s")
        options = {kind: self.new_action() for kind in ("enter", "exit") if dice.random() < 0.5}
        if region or (depth < 3 and dice.random() < 0.6 - 0.2 * depth):
            parallel = not region and 0 < depth < 2 and dice.random() < 0.6
            children = dict(self.state(depth + 1, parallel, may_end=n > 0) for n in range(dice.choice((2, 2, 3))))
            if not parallel and dice.random() < 0.5:
                history = children[self.name("h")] = HistoryState(type=dice.choice(("shallow", "deep")))
                history.to(next(iter(children.values())))
                self.histories[f"h{self.count}"] = history
            state = type(State.Compound)(name, (State.Parallel if parallel else State.Compound,), children, **options)
        else:
            state = State(final=may_end and dice.random() < 0.6, **options)
        self.states[name] = state
        return name, state

    def transition(self, source, event, options):
        dice, state = self.dice, self.states[source]
        near = state.parent.states if state.parent and not state.parent.parallel else [state]
        anywhere = [each for each in (*self.states.values(), *self.histories.values()) if apart(state, each)]
        target = dice.choice(dice.choices((near, anywhere or near, [None]), (4, 4, 1))[0])
        actions = {kind: self.new_action() for kind in ("before", "after") if dice.random() < 0.2}
        state.to(target, event=event, on=self.new_action(), **options, **actions)

    def some_guards(self):
        return {kind: [self.new_guard()] for kind in ("cond", "unless") if self.dice.random() < 0.3}

    def new_guard(self):
        name, divisor = self.name("g"), self.dice.choice((2, 3))
        watched = self.dice.choice(list(self.states)) if self.dice.random() < 0.3 else None

        def check(self):
            return getattr(self, watched).is_active if watched else self.data.count % divisor == 0

        check.__name__ = name
        self.body[name] = self.guard(check)
        return name

    def new_action(self):
        name, raised = self.name("do"), self.dice.choice((*RAISED, *[None] * 8))

        def act(self):
            self.data.lines.append(f"{name} in {sorted(self.configuration_values)}")
            self.data.count += 1
            self.data.fuel -= 1
            if raised and self.data.fuel > 0:
                self.data.lines.append("raise")
                self.raise_(raised)

        act.__name__ = name
        self.body[name] = self.action(act)
        return name


def has_fuel(self):
    return self.data.fuel > 0


def apart(source, target):
    """Whether a transition between them stays out of two regions of one parallel state."""
    shared = next((each for each in (source, *source.ancestors()) if each in (target, *target.ancestors())), None)
    return shared is None or not shared.parallel


class Plain:
    """The library alone, on one object that is never stored."""

    def __init__(self, seed):
        self.data = Diary()
        body = Drawing(seed, lambda method: method, lambda method: method).body
        body |= {"data": self.data, "catch_errors_as_events": False, "allow_event_without_transition": False}
        self.chart = type("Plain", (StateChart,), body)()

    @property
    def states(self):
        return tuple(name for name in self.chart.states_map if name in self.chart.configuration_values)

    def sort(self):
        """The library keeps states in the order of their entry, and a snapshot in the order of the source."""
        self.chart.current_state_value = OrderedSet(self.states)
        for states in self.chart.history_values.values():
            states.sort(key=lambda state: list(self.chart.states_map).index(state.id))

    def send(self, event):
        """Whether it was accepted. A refused event changes nothing, as in a runtime."""
        chart = self.chart
        self.sort()
        before = chart.current_state_value, dict(chart.history_values), copy.deepcopy(vars(self.data))
        chart.activate_initial_state()
        self.sort()
        try:
            chart.send(event)
        except TransitionNotAllowed:
            chart.current_state_value, chart.history_values, self.data.__dict__ = before
            return False
        return True


def ours(seed, **more):
    body = Drawing(seed, tc.guard("it holds"), tc.action()).body
    body |= {"machine": "random", "accepts": tuple(EVENTS.values()), **more}
    return outline_of(types.new_class("Random", (tc.Chart[Diary],), exec_body=lambda space: space.update(body)))


def compare(seed, outline, events=50):
    """Yields each step of ours, once it has been found equal to the library's."""
    dice, plain = random.Random(seed), Plain(seed)
    instance = interpreter.begin(outline, "", WORLD).instance
    for _ in range(events):
        assert (instance.states, instance.data) == (plain.states, plain.data)
        instance = restore(outline, "mei", "", instance.dump())
        event = dice.choice(SENT)
        for data in (instance.data, plain.data):
            data.lines, data.fuel = [], FUEL
        step = interpreter.run(instance, EVENTS[event](), WORLD)
        assert (step.refusal is None) == plain.send(event)
        yield step


def test_random_charts_run_as_in_the_plain_library():
    met = Counter()
    for seed in range(SEEDS):
        outline = ours(seed)
        edges, kinds = {edge.id: edge for edge in outline.edges}, {n: node.kind for n, node in outline.nodes.items()}
        for step in compare(seed, outline):
            met.update(kinds[name] for name in step.instance.states)
            met["refused"] += step.refusal is not None
            for edge in map(edges.get, step.transitions):
                met.update(kinds[name] for name in edge.targets)
                met[edge.events[0].split("_")[0] if edge.events else "eventless"] += 1
    wanted = ("parallel", "history", "deep_history", "final", "done", "eventless", "refused", *RAISED)
    assert [each for each in wanted if met[each] < 10] == []


@pytest.mark.parametrize("seed", range(4))
def test_so_do_charts_whose_callbacks_leave_the_library_to_run_every_event(seed):
    outline = ours(seed, prepare_event=lambda self: {})
    assert any(step.transitions for step in compare(seed, outline))


def test_the_library_runs_only_for_what_it_has_not_done_before(monkeypatch):
    sent, send = [], StateChart.send
    monkeypatch.setattr(StateChart, "send", lambda *given, **more: sent.append(given[1]) or send(*given, **more))
    outline = ours(1)

    def play():
        instance = interpreter.begin(outline, "", WORLD).instance
        return [interpreter.run(instance, EVENTS[event](), WORLD).transitions for event in SENT * 10]

    first, asked = play(), len(sent)
    assert asked
    assert (play(), len(sent)) == (first, asked)


def test_forgetting_the_routes_changes_nothing(monkeypatch):
    monkeypatch.setattr(routes, "MAX_CALLS_KEPT", 15)
    assert any(step.transitions for step in compare(2, ours(2)))


def test_the_source_uses_no_private_name_of_the_library():
    def private_names(texts):
        return {name for text in texts for name in re.findall(r"\.(_[a-z]\w*)", text)}

    library = private_names(file.read_text("utf-8") for file in Path(statemachine.__file__).parent.rglob("*.py"))
    core = (file.read_text("utf-8") for file in Path(routes.__file__).parent.glob("*.py"))
    assert "_engine" in library
    assert library & private_names(text for text in core if "statemachine" in text) == set()
