"""The manners that a chart has though its author wrote nothing about them."""

from datetime import UTC, datetime, timedelta

import pytest

from turnchart import machines as tc
from turnchart.machines.errors import InvalidChart
from turnchart.runtime import Runtime

TEN = datetime(2026, 3, 2, 10, tzinfo=UTC)
HOUR = timedelta(hours=1)


def event(name):
    return tc.user_event(name)(type(name, (), {"__doc__": name}))


class Plants(tc.Chart):
    machine, conversation = "plants", ("talking",)
    accepts = tuple(map(event, ("adopt", "worry", "more", "sow")))
    wording = {"en": {"ask.text": "Which leaf?", "sprouted.text": "Has it sprouted?"}}

    bare, keeping, talking, sown = tc.State(initial=True), tc.State(), tc.State(), tc.State()

    adopt = bare.to(keeping)
    worry = talking.from_(bare, keeping, on=tc.say("ask"))
    more = tc.stay(talking)
    sow = sown.from_(bare, talking)
    sprouted = tc.after("24h", sown.to(talking, on=tc.say("sprouted")))


class Rival(tc.Chart):
    machine, conversation, accepts = "rival", ("talking",), (event("barge"), event("leave"))
    idle, talking = tc.State(initial=True), tc.State()
    barge, leave = idle.to(talking, on="take_floor"), talking.to(idle)


class Garden:
    def __init__(self, runtime):
        self.runtime, self.now, self.plants = runtime, TEN, runtime.machine("plants", "sam")

    def send(self, name, machine="plants"):
        return self.runtime.machine(machine, "sam").send(name, at=self.now)

    def live(self, hours):
        """What was said, with the hours since ten on the first day."""
        said = []
        for _ in range(2 * hours):
            self.now += HOUR / 2
            effects = (effect for fired in self.runtime.tick(self.now) for effect in fired.effects)
            said += [((self.now - TEN) / HOUR, each.intent) for each in effects if each.type == "say"]
        return said


@pytest.fixture
def garden():
    opened = []

    def make(chart=Plants, packs=("manners",), **body):
        chart = type(chart)("Changed", (chart,), body) if body else chart
        opened.append(
            Runtime.open(":memory:", timezone="UTC", packs=packs, machines=[chart, Rival] if packs else [chart])
        )
        return Garden(opened[-1])

    yield make
    for each in opened:
        each.close()


CAUSES = [("crisis", "safety", "G2"), ("distress", "safety", "G6"), ("stop", "safety", "G7"), ("barge", "rival", "G3")]


@pytest.mark.parametrize(("cause", "machine", "rule"), CAUSES)
def test_a_conversation_goes_back_to_where_it_began_and_does_not_start_again(garden, cause, machine, rule):
    g = garden()
    g.send("adopt"), g.send("worry")
    said = [each.intent for each in g.send(cause, machine).effects if each.type == "say"]
    assert said == (["stopped"] if cause == "stop" else [])
    assert (g.plants.state, g.plants.timers) == ("keeping", {})
    assert g.send("worry").rule == rule


def test_an_unanswered_conversation_ends_half_a_day_after_the_users_last_word(garden):
    g = garden()
    g.send("worry"), g.live(5), g.send("more"), g.live(11)
    assert g.plants.state == "talking"
    assert g.live(1) == [] and g.plants.state == "bare"


def test_a_promised_question_that_nobody_answers_is_not_asked_again(garden):
    g = garden()
    g.send("sow")
    assert g.live(100) == [(24, "sprouted")] and g.plants.state == "bare"


def test_a_timeout_of_the_charts_own_is_left_to_end_the_conversation(garden):
    g = garden(gone=tc.after("3d", Plants.talking.to(Plants.keeping)))
    g.send("worry")
    assert g.plants.timers == {"gone": TEN + 72 * HOUR}


def test_a_conversation_that_only_nags_still_ends(garden):
    g = garden(nag=tc.after("5h", Plants.talking.to(Plants.talking)))
    g.send("worry"), g.live(17)
    assert g.plants.state == "bare"


def test_only_the_conversations_region_goes_back(garden):
    class Regions(tc.Chart):
        machine, conversation, accepts = "plants", ("talking",), (event("worry"), event("water"))

        class both(tc.Parallel):
            class talk(tc.Compound):
                quiet, talking = tc.State(initial=True), tc.State()
                worry = quiet.to(talking)

            class soil(tc.Compound):
                dry, wet = tc.State(initial=True), tc.State()
                water = dry.to(wet)

    g = garden(Regions)
    g.send("worry"), g.send("water"), g.send("crisis", "safety")
    assert g.plants.state == "quiet" and not g.send("water").accepted


@pytest.mark.parametrize(
    ("sown_after", "cause", "asked_after"),
    [(13, None, 44), (0, ("distress", "safety"), 47), (0, ("more", "plants"), 24), (0, ("barge", "rival"), 35)],
    ids=["quiet hours", "distress", "nothing", "another conversation"],
)
def test_a_skipped_promise_is_kept_at_the_next_allowed_time(garden, sown_after, cause, asked_after):
    g = garden()
    g.live(sown_after), g.send("sow"), g.live(23)
    if cause:
        g.send(*cause)
    assert g.live(30) == [(asked_after, "sprouted")]


def test_a_promise_waits_out_a_stop(garden):
    g = garden()
    g.send("sow"), g.send("stop", "safety")
    assert g.live(50) == []
    g.send("resume", "safety")
    assert g.live(24) == [(68, "sprouted")]


def test_a_promise_is_kept_after_downtime(garden):
    g = garden()
    g.send("sow")
    g.now += 48 * HOUR
    assert g.live(2) == [(49, "sprouted")]


def test_an_author_can_override_each(garden):
    g = garden(accepts=(*Plants.accepts, tc.Interrupted), interrupted=Plants.talking.to(Plants.sown))
    g.send("worry"), g.send("crisis", "safety")
    assert g.plants.state == "sown"

    g = garden(without_manners=("wait_to_start", "give_way", "floor_limit"))
    g.send("stop", "safety"), g.send("worry"), g.send("crisis", "safety"), g.live(20)
    assert g.plants.state == "talking"

    g = garden(floor_limit=HOUR)
    g.send("worry"), g.live(1)
    assert g.plants.state == "bare"

    g = garden(without_manners=("retry",))
    g.live(13), g.send("sow")
    assert g.live(48) == []

    with pytest.raises(InvalidChart, match="Did you mean 'retry'"):
        garden(without_manners=("retries",))


def test_without_the_pack_nothing_is_added(garden):
    g = garden(packs=())
    g.send("worry")
    assert g.plants.timers == {}


@pytest.mark.parametrize("before", [(), ("go",), ("go", "go")], ids=["idle", "in conversation", "with a transition"])
def test_a_chart_that_takes_a_crisis_in_one_state_loses_it_in_none(before):
    text = """
    name: partial
    events: {go: Go.}
    states:
      idle: {transitions: [{event: go, target: talking}]}
      talking: {conversation: true, transitions: [{event: go, target: waiting}]}
      waiting: {transitions: [{event: crisis, target: idle}]}
    """
    with Runtime.open(":memory:", timezone="UTC", machines=[tc.read_chart(text)]) as runtime:
        partial = runtime.machine("partial", "sam")
        for event in before:
            partial.send(event)
        assert (partial.send("crisis").effects, partial.state) == ([tc.Handoff("crisis")], "idle")
        assert partial.send("go").rule == "G2"


def test_a_conversation_that_must_wait_does_not_fall_through_to_the_next_transition():
    text = """
    name: shelf
    data: {room: true}
    events: {add: Add one.}
    states:
      idle: {transitions: [{event: add, cond: room, target: talking}, {event: add, say: full}]}
      talking: {conversation: true, transitions: [{event: add, target: idle}]}
    wording: {en: {full: It is full.}}
    """
    with Runtime.open(":memory:", timezone="UTC", packs=["manners"], machines=[tc.read_chart(text)]) as runtime:
        runtime.machine("safety", "sam").send("stop")
        result = runtime.machine("shelf", "sam").send("add")
    assert (result.accepted, result.rule, result.effects) == (False, "G7", [])
