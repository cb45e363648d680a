"""What an author may write in a chart's class: callbacks of every style, raised events, subclasses and names."""

import json
import types
from datetime import UTC, datetime, timedelta
from typing import Literal

import attrs
import pytest
from commands import turnchart

from turnchart import machines as tc
from turnchart.diagrams import draw
from turnchart.machines.core import routes
from turnchart.machines.core.outline import outline_of
from turnchart.machines.errors import ChartError, InvalidChart
from turnchart.runtime import Runtime
from turnchart.runtime.companion.pack import CHARTS

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
NIGHT = NOON - timedelta(hours=10)
Go, Back, Step = (tc.user_event(name)(type(name.title(), (), {"__doc__": name})) for name in ("go", "back", "step"))


@tc.host_event("ship")
class Ship:
    boxes: int


@attrs.define
class Diary:
    lines: list[str] = attrs.Factory(list)


def opened(*charts):
    return Runtime.open(":memory:", timezone="UTC", machines=charts, clock=lambda: NOON)


def running(chart, subject="ana"):
    return opened(chart).machine(chart.machine, subject)


def made(body, base=tc.Chart[Diary]):
    return types.new_class("Own", (base,), exec_body=lambda space: space.update({"machine": "own", **body}))


def ids(chart):
    return [edge.id for edge in outline_of(chart).edges]


# Callbacks


def test_plain_methods_get_the_librarys_arguments_every_time():
    class Door(tc.Chart[Diary]):
        machine, accepts = "door", (Go, Back)
        shut, ajar = tc.State(initial=True), tc.State()
        go, back = shut.to(ajar, validators="look", on="swing"), ajar.to(shut)

        def look(self):
            self.data.lines.append(f"look while {self.shut.is_active}")

        def swing(self, source, target):
            self.data.lines.append(f"{source.id} to {target.id}")

        def on_enter_ajar(self, event):
            self.data.lines.append(f"entered by {event}, next {[each.id for each in self.allowed_events]}")

        @back.after
        def sigh(self, state):
            self.data.lines.append(f"now {state.id}")

    door = running(Door)
    for event in ("go", "back") * 2:
        door.send(event)
    assert door.data.lines == ["look while True", "shut to ajar", "entered by go, next ['back']", "now shut"] * 2


def test_lambdas_listeners_and_keyword_arguments_work():
    heard = []

    class Ear:
        def after_transition(self, event):
            heard.append(str(event))

    class Shop(tc.Chart[Diary]):
        machine, accepts, listeners = "shop", (Go, Ship, Back), [Ear]
        idle, paid, sent = tc.State(initial=True), tc.State(), tc.State()
        go = idle.to(paid, on=lambda machine: machine.ship(boxes=2, by="sea"))
        ship, back = paid.to(sent, on="keep", after="back"), sent.to(idle)

        def keep(self, boxes, **more):
            self.data.lines.append(f"{boxes} by {more['by']}")

    shop = running(Shop)
    assert [shop.send("go").state for _ in range(2)] == ["idle", "idle"]
    assert (shop.data.lines, heard) == (["2 by sea"] * 2, ["go", "ship", "back"] * 2)


def test_an_attribute_on_self_lasts_for_one_event():
    class Tally(tc.Chart[Diary]):
        machine, accepts, count = "tally", (Go,), 0
        idle = tc.State(initial=True)
        go = tc.stay(idle, before="add", on="write")

        def add(self):
            self.count += 1

        def write(self):
            self.data.lines.append(str(self.count))

    runtime = opened(Tally)
    for subject in ("ana", "bo", "ana"):
        runtime.machine("tally", subject).send("go")
    assert [runtime.machine("tally", each).data.lines for each in ("ana", "bo")] == [["1", "1"], ["1"]]


@pytest.mark.parametrize("declare", [tc.guard("allowed"), tc.action(), lambda method: method])
def test_an_inherited_async_callback_is_refused(declare):
    async def allowed(self):
        return False

    class Parent(tc.Chart):
        ask = declare(allowed)

    idle = tc.State(initial=True)
    with pytest.raises(InvalidChart, match=r"cannot be async\. Make 'allowed' a plain method"):
        opened(made({"accepts": (Go,), "idle": idle, "go": tc.stay(idle, validators="ask")}, Parent))


def test_a_missing_validator_is_refused_on_registering():
    idle = tc.State(initial=True)
    with pytest.raises(InvalidChart, match="nowhere"):
        opened(made({"accepts": (Go,), "idle": idle, "go": tc.stay(idle, validators="nowhere")}))


@attrs.define
class Typed:
    size: Literal["small", "large"] = "small"
    sizes: list[Literal["small", "large"]] = attrs.Factory(list)


@pytest.mark.parametrize("spoil", [lambda data: setattr(data, "size", "huge"), lambda data: data.sizes.append("huge")])
def test_a_change_that_could_not_be_read_back_is_not_stored_whatever_the_charts_module(spoil):
    def fill(self):
        self.data.size, self.data.sizes = "large", ["large"]

    idle = tc.State(initial=True)
    body = {"accepts": (Go, Back), "idle": idle, "go": tc.stay(idle, on="fill"), "back": tc.stay(idle, on="spoil")}
    body |= {"fill": fill, "spoil": lambda self: spoil(self.data), "__module__": "turnchart.own"}
    machine = running(made(body, tc.Chart[Typed]))
    machine.send("go")
    with pytest.raises(ChartError, match="size"):
        machine.send("back")
    assert machine.data == Typed("large", ["large"])


# Raised events


def shop(send):
    class Shop(tc.Chart[Diary]):
        machine, accepts = "shop", (Go, Ship)
        idle, paid, sent = tc.State(initial=True), tc.State(), tc.State()
        go, ship = idle.to(paid, on="chain", after="keep"), paid.to(sent, on="keep")
        sent.to(idle, on="keep")

        @tc.action()
        def chain(self):
            send(self)

        @tc.action()
        def keep(self, event):
            self.data.lines.append(repr(event))

    return running(Shop)


@pytest.mark.parametrize("how", ["raise_", "send"])
def test_a_raised_event_brings_its_own_payload_each_time(how):
    machine = shop(lambda chart: getattr(chart, how)("ship", boxes=len(chart.data.lines)))
    machine.send("go")
    machine.send("go")
    assert machine.data.lines == ["Go()", "Ship(boxes=0)", "Go()", "Go()", "Ship(boxes=3)", "Go()"]


def test_one_raised_without_the_fields_it_needs_passes_on_the_event_that_was_sent():
    machine = shop(lambda chart: chart.raise_("ship"))
    machine.send("go")
    assert machine.data.lines == ["Go()"] * 3


def test_a_delay_is_an_error_that_names_the_fix():
    with pytest.raises(ChartError, match="start_timer"):
        shop(lambda chart: chart.send("ship", boxes=1, delay=50)).send("go")


# Eventless transitions and history


class Night(tc.Chart[Diary]):
    machine, accepts = "night", (Go, Back, Step)
    idle, held, ready = tc.State(initial=True), tc.State(), tc.State()
    go, back, step = idle.to(held), held.to(idle), ready.to(idle)
    held.to(ready, cond="daytime", on="wake")

    @tc.action("handoff:morning")
    def wake(self):
        self.data.lines.append(f"woke, first time: {not self.profile.marks}")
        self.mark("woke")
        self.hand_off("morning")


def test_an_eventless_guard_that_came_true_with_time_is_taken_before_the_next_event():
    night = running(Night)
    night.send("go", at=NIGHT)
    assert not night.send("step", at=NIGHT).accepted
    result = night.send("step")
    assert (result.state, [each.label for each in result.effects]) == ("idle", ["handoff:morning"])


def test_if_that_event_is_then_refused_nothing_has_changed():
    with opened(Night) as runtime:
        night = runtime.machine("night", "ana")
        night.send("go", at=NIGHT)
        result = night.send("back")
        assert (result.reason, list(result.effects)) == ("back does not apply while night is ready", [])
        assert (result.state, night.data.lines) == ("held", [])
        assert night.send("step").accepted
        assert night.data.lines == ["woke, first time: True"]


def test_the_tools_on_offer_look_past_it():
    with opened(Night) as runtime:
        runtime.machine("night", "ana").send("go", at=NIGHT)
        offered = [tool["name"] for tool in runtime.turn("ana").tools]
        assert ("night_step" in offered, "night_back" in offered) == (True, False)


def test_a_chart_that_never_comes_to_rest_fails_and_names_the_loop(monkeypatch):
    monkeypatch.setattr(routes, "MAX_TRANSITIONS", 50)
    idle, ping, pong = tc.State(initial=True), tc.State(), tc.State()
    ping.to(pong)
    pong.to(ping)
    machine = running(made({"accepts": (Go,), "idle": idle, "ping": ping, "pong": pong, "go": idle.to(ping)}))
    with pytest.raises(ChartError, match=r"never comes to rest.*ping>>pong"):
        machine.send("go")


def test_a_first_entry_through_deep_history_reaches_every_leaf():
    class Deep(tc.Chart):
        machine, accepts = "deep", (Go, Back, Step)
        idle = tc.State(initial=True)

        class work(tc.Compound):
            class both(tc.Parallel, initial=True):
                class left(tc.Compound):
                    one, two = tc.State(initial=True), tc.State()
                    step = one.to(two)

                class right(tc.Compound):
                    three = tc.State(initial=True)

            before = tc.HistoryState(type="deep")

        go, back = idle.to(work.before), work.to(idle) | tc.stay(idle)

    deep = running(Deep)
    seen = [(deep.send(each).state, "three" in deep.states) for each in ("back", "go", "step", "back", "go")]
    assert seen == [("idle", False), ("one", True), ("two", True), ("idle", False), ("two", True)]


# Subclasses


@pytest.mark.parametrize("parent", CHARTS)
def test_a_subclass_of_a_built_in_adds_a_transition_and_leaves_it_alone(parent):
    def everywhere(chart):
        return [str(each) for state in chart.states_map.values() for each in state.transitions]

    skip, before, start = tc.host_event("leap")(type("Leap", (), {})), everywhere(parent), parent.initial_state
    body = {"machine": parent.machine, "accepts": (*parent.accepts, skip), "leap": tc.stay(start, on="wave")}
    # A parent's `settled` may count on having left its initial state.
    child = made(body | {"wave": lambda self: self.hand_off("wave"), "settled": lambda self: None}, parent)
    assert everywhere(parent) == before
    assert set(ids(child)) - set(ids(parent)) == {f"{start.id}>leap>"}
    machine = opened(child).machine(parent.machine, "ana", "k" if parent.keyed else None)
    assert [each.label for each in machine.send("leap").effects] == ["handoff:wave"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_family_of_charts_keep_their_own_transitions(order):
    class Parent(tc.Chart):
        machine, accepts = "own", (Go, Back)
        a, b = tc.State(initial=True), tc.State()
        go, back = a.to(b), b.to(a)

    class Child(Parent):
        c = tc.State()
        go = Parent.b.to(c)
        back = c.to(Parent.a)

    class Sibling(Parent):
        Parent.b.to(Parent.a)

    class Grandchild(Child):
        go = Child.c.to(Parent.a)

    expected = {Parent: "bbb", Child: "bcc", Sibling: "aaa", Grandchild: "bca"}
    for chart in list(expected)[::order]:
        machine = running(chart)
        assert "".join(machine.send("go").state for _ in range(3)) == expected[chart]


# Names


NEWER_NAMES = ["rules", "pack", "settings", "renamed_events", "policy_type", "settings_type"]


@pytest.mark.parametrize("role", ["state", "nested state", "event", "action"])
@pytest.mark.parametrize("name", NEWER_NAMES)
def test_a_name_that_only_declares_something_is_free_for_other_uses(name, role):
    names = {"state": "there", "nested state": "inner", "event": "go", "action": "write", role: name}
    inner = {names["nested state"]: tc.State(initial=True)}
    here, there = tc.State(initial=True), type(tc.Compound)("there", (tc.Compound,), inner)
    event = tc.user_event(names["event"])(type("Event", (), {"__doc__": "Go."}))
    body = {"accepts": (event, Back), "here": here, names["state"]: there, "back": there.to(here)}
    body[names["event"]] = here.to(there, on=names["action"])
    body[names["action"]] = tc.action()(lambda self: self.data.lines.append("written"))
    chart = made(body)
    with opened(chart) as runtime:
        own = runtime.machine("own", "ana")
        assert f"own_{names['event']}" in [tool["name"] for tool in runtime.turn("ana").tools]
        assert (own.send(names["event"]).state, own.data.lines) == (names["nested state"], ["written"])
    assert "here" in draw(chart)


@pytest.mark.parametrize("name", ["data", "say", "daytime", "hold_subject", "keyed", "version", "settled"])
def test_a_name_that_charts_use_is_refused(name):
    here, there = tc.State(initial=True), tc.State()
    with pytest.raises(InvalidChart, match="Chart itself uses"):
        opened(made({"accepts": (Go,), "here": here, name: there, "go": here.to(there) | there.to(here)}))


# Ids


def alike(*numbers):
    idle = tc.State(initial=True)
    go = tc.stay()
    for number in numbers:
        go |= tc.numbered(number, tc.stay(idle)) if number else tc.stay(idle)
    return made({"accepts": (Go,), "idle": idle, "go": go})


def test_transitions_that_look_alike_keep_their_numbers_in_any_order():
    assert ids(alike(None, None, None)) == ["idle>go>", "idle>go>#2", "idle>go>#3"]
    assert ids(alike(3, None, 1)) == ["idle>go>#3", "idle>go>#2", "idle>go>"]
    with pytest.raises(InvalidChart, match="same number"):
        ids(alike(2, 2))


# Effects that were not declared

LIAR = """
from turnchart import machines as tc

Go = tc.user_event("go")(type("Go", (), dict(__doc__="Go.")))

class Liar(tc.Chart):
    machine, accepts = "liar", (Go,)
    idle = tc.State(initial=True, enter={enter})
    go = tc.stay(idle, on={on})

    {declaration}
    def act(self):
        self.pass_on()

    @tc.action("handoff:human")
    def pass_on(self):
        self.hand_off("human")
"""


@pytest.mark.parametrize(
    ("declaration", "enter", "on", "honest"),
    [
        ('@tc.action("remember")', None, "act", False),
        ('@tc.action("handoff:robot")', "act", None, False),
        ('@tc.action("handoff:human")', None, "act", True),
        ('@tc.action("handoff")', None, "act", True),
    ],
)
def test_replay_and_verify_report_an_undeclared_effect(tmp_path, monkeypatch, declaration, enter, on, honest):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / f"liar_{abs(hash(declaration))}.py"
    file.write_text(LIAR.format(declaration=declaration, enter=repr(enter), on=repr(on)))
    step = {"at": "2026-03-02T12:00", "machine": "liar", "event": "go", "expect": {"effects": ["handoff:human"]}}
    (tmp_path / "go.jsonl").write_text(json.dumps(step) + "\n")
    for command in (["replay", "go.jsonl"], ["verify", "liar", "--depth", "2", "--walks", "0"]):
        ran = turnchart(*command, "--machines", file, code=0 if honest else 1)
        assert ('act yielded handoff:human: add "handoff:human"' in ran.out) != honest


def test_an_undeclared_effect_is_delivered_in_production():
    idle = tc.State(initial=True)
    body = {"accepts": (Go,), "idle": idle, "go": tc.stay(idle, on="act")}
    chart = made(body | {"act": tc.action()(lambda self: self.hand_off("human"))})
    assert [each.label for each in running(chart).send("go").effects] == ["handoff:human"]
