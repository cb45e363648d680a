"""Timeouts, lines and briefs that are declared where they are used."""

from datetime import UTC, datetime, timedelta

import attrs
import pytest

from turnchart import machines as tc
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import outline_of
from turnchart.machines.errors import InvalidChart
from turnchart.runtime import Runtime

NINE = datetime(2026, 3, 2, 9, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


@tc.user_event("order", examples=["a {drink}, please"])
class Order:
    """The guest ordered."""

    drink: str


@tc.user_event("chat", examples={"en": ["nice day"], "pt_br": ["belo dia"]})
class Chat:
    """The guest made small talk."""


@tc.host_event("stir")
class Stir:
    """The waiter stirred."""


@attrs.frozen
class Settings:
    steep: timedelta = 4 * MINUTE


@attrs.define
class Table:
    number: int = 7


class Tea(tc.Chart[Table]):
    machine, accepts, settings_type = "tea", (Order, Chat, Stir), Settings
    wording = {"en": {"taken.text": "{drink} for table {number}, in {steep}.", "ready.text": "Milk?"}}
    wording["en"]["ready.options"] = ["Yes", "No"]

    idle = tc.State(initial=True)

    class serving(tc.Compound, brief="Be brief."):
        steeping = tc.State(initial=True, brief="It takes {steep}.")
        poured = tc.State(enter=tc.say("ready"))

    gone = tc.State(final=True)

    order = idle.to(serving, on=tc.say("taken"))
    chat = stir = tc.stay(serving)
    brewed = tc.after("steep", serving.steeping.to(serving.poured))
    left = tc.after("30m", serving.to(gone, on=tc.hand_off("staff")), restart=True)


def opened(*machines, **options):
    return Runtime.open(":memory:", timezone="UTC", packs=(), machines=machines, **options)


@pytest.fixture
def runtime():
    with opened(Tea) as runtime:
        yield runtime


@pytest.fixture
def tea(runtime):
    machine = runtime.machine("tea", "sam")
    machine.send("order", {"drink": "Oolong"}, at=NINE)
    return machine


def test_a_line_is_filled_from_the_event_the_data_and_the_settings(runtime):
    (said,) = runtime.machine("tea", "sam").send("order", {"drink": "{Oolong}"}, at=NINE).effects
    assert said.text == "{Oolong} for table 7, in 4m."


def test_a_timeout_starts_with_its_state_and_fires_under_its_name(runtime, tea):
    assert tea.timers == {"brewed": NINE + 4 * MINUTE, "left": NINE + 30 * MINUTE}
    (fired,) = runtime.tick(NINE + 4 * MINUTE)
    assert (fired.event, fired.effects[0].text, fired.effects[0].options) == ("brewed", "Milk?", ["Yes", "No"])


def test_only_a_users_event_restarts_a_timeout_and_only_one_that_asks_for_it(tea):
    tea.send("chat", at=NINE + MINUTE)
    tea.send("stir", at=NINE + 2 * MINUTE)
    assert tea.timers == {"brewed": NINE + 4 * MINUTE, "left": NINE + 31 * MINUTE}


def test_a_timeout_speaks_first_only_if_it_leads_to_a_line():
    assert [outline_of(Tea).info(name).proactive for name in ("brewed", "left")] == [True, False]


def test_a_final_state_is_stored_and_refuses_what_comes_after(runtime, tea):
    assert runtime.tick(NINE + 30 * MINUTE)[-1].effects == [tc.Handoff("staff")]
    assert (tea.state, tea.timers) == ("gone", {})
    assert not tea.send("order", {"drink": "Tea"}, at=NINE + 31 * MINUTE).accepted
    assert runtime.machine("tea", "ana").send("order", {"drink": "Tea"}, at=NINE).accepted


def test_the_briefs_are_those_of_the_active_states(runtime):
    instance = Instance(outline_of(Tea), "", ("serving", "steeping"), Table())
    assert instance.briefs(runtime.policy) == ["Be brief.", "It takes 4m."]


def test_a_subclass_keeps_its_timeout_to_itself():
    class Impatient(Tea):
        bored = tc.after("soon", Tea.serving.steeping.to(Tea.idle))

        def soon(self):
            return self.now + MINUTE

    for chart, timers in ((Impatient, {"bored", "brewed", "left"}), (Tea, {"brewed", "left"})):
        with opened(chart) as runtime:
            tea = runtime.machine("tea", "sam")
            tea.send("order", {"drink": "Tea"}, at=NINE)
            assert tea.timers.keys() == timers


def test_a_wait_that_names_nothing_is_refused_with_the_nearest_setting():
    class Typo(Tea):
        bored = tc.after("stepe", Tea.serving.steeping.to(Tea.idle))

    with pytest.raises(InvalidChart, match="Did you mean 'steep'"):
        outline_of(Typo)


@pytest.mark.parametrize(
    ("entries", "fix"),
    [({"taken.text": "{drnik}"}, "Did you mean 'drink'"), ({"taken": "Coming."}, "unknown entry 'taken.text'")],
)
def test_a_line_that_could_not_be_said_is_refused_on_opening(entries, fix):
    class Typo(Tea):
        wording = {"en": {"ready.text": "Milk?"} | entries}

    with pytest.raises(InvalidChart, match=fix):
        opened(Typo)


def dead_end(**options):
    idle, done = tc.State(initial=True), tc.State()
    body = {"machine": "once", "accepts": (Chat,), "idle": idle, "done": done, "chat": idle.to(done)}
    return type(tc.Chart)("Once", (tc.Chart,), body | options)


def test_only_a_finished_state_may_have_no_way_out():
    with opened(dead_end(finished=("done",), keyed=True)) as runtime:
        assert runtime.machine("once", "sam", key="a").send("chat").state == "done"
    with pytest.raises(InvalidChart, match="nothing leads out of the state 'done'"):
        outline_of(dead_end())


@pytest.mark.parametrize(("days", "due"), [("SAT-SUN", [7, 8, 14]), ("fri-sun", [6, 7, 8]), ("SUN-SUN", [8, 15, 22])])
def test_a_range_of_days_may_end_on_sunday(days, due):
    rest = tc.timer_event("rest", every=f"0 9 * * {days}")(type("Rest", (), {}))
    idle = tc.State(initial=True)
    chart = type(tc.Chart)(
        "W",
        (tc.Chart,),
        {"machine": "w", "accepts": (rest, Chat), "idle": idle, "rest": tc.stay(idle), "chat": tc.stay(idle)},
    )
    with opened(chart) as runtime:
        machine = runtime.machine("w", "sam")
        machine.send("chat", at=NINE)
        for day in due:
            assert machine.timers == {"rest": NINE.replace(day=day)}
            runtime.tick(NINE.replace(day=day))


def test_examples_are_kept_by_language():
    assert info_of(Order).examples == {"und": ("a {drink}, please",)}
    assert info_of(Chat).examples == {"en": ("nice day",), "pt-BR": ("belo dia",)}
    with pytest.raises(InvalidChart, match="expected a list of phrases"):
        tc.user_event("hi", examples="hello")
