"""A user's own charts. Each send goes to a newly opened database, so nothing can survive in memory."""

from datetime import timedelta

import attrs
import pytest
from scenes import MONDAY, labels, opened
from statemachine import Event
from statemachine.contrib.timeout import timeout

from turnchart import machines as tc
from turnchart.machines.errors import InvalidChart


def events(*names):
    return tuple(tc.user_event(name)(type(name.title(), (), {})) for name in names)


@attrs.define
class Visits:
    entered: int = 0


def player(depth):
    class Player(tc.Chart[Visits]):
        machine = "player"
        accepts = events("power", "play", "faster")

        off = tc.State(initial=True)

        class on(tc.Compound):
            stopped = tc.State(initial=True)

            class playing(tc.Compound, enter="count"):
                normal = tc.State(initial=True)
                fast = tc.State()
                faster = normal.to(fast)

            last = tc.HistoryState(type=depth)
            play = stopped.to(playing)

        power = off.to(on.last) | on.to(off)

        @tc.action()
        def count(self):
            self.data.entered += 1

    return Player


class Order(tc.Chart):
    machine = "order"
    keyed = True
    accepts = events("pay", "pack", "collect")

    class preparing(tc.Parallel):
        class payment(tc.Compound):
            unpaid = tc.State(initial=True)
            paid = tc.State(final=True)
            pay = unpaid.to(paid)

        class parcel(tc.Compound):
            loose = tc.State(initial=True)
            packed = tc.State(final=True)
            pack = loose.to(packed)

    ready = tc.State()
    gone = tc.State(final=True)

    done_state_preparing = preparing.to(ready)
    collect = ready.to(gone)


@pytest.fixture
def send(tmp_path):
    def send(chart, *names, key=None, subject="mei"):
        for name in names:
            with opened(tmp_path / "own.db", machines=[chart]) as runtime:
                machine = runtime.machine(chart.machine, subject, key)
                result, states, data = machine.send(name), machine.states, machine.data
        return result, states, data

    return send


@pytest.mark.parametrize(("depth", "leaf"), [("shallow", "normal"), ("deep", "fast")])
def test_history_outlives_the_process(send, depth, leaf):
    chart = player(depth)
    assert send(chart, "power", "play", "faster", "power")[1] == ("off",)
    assert send(chart, "power")[1] == ("on", "playing", leaf)


def test_one_subjects_history_is_not_anothers(send):
    chart = player("deep")
    send(chart, "power", "play", "faster", "power")
    assert send(chart, "power", subject="sam")[1] == ("on", "stopped")


def test_restoring_runs_no_entry_action_again(send):
    assert send(player("deep"), "power", "play", "faster", "faster")[2].entered == 1


def test_regions_move_apart_and_finish_together(send):
    result, states, _ = send(Order, "pack", key="a")
    assert (result.state, states) == ("unpaid", ("preparing", "payment", "unpaid", "parcel", "packed"))
    assert send(Order, "pay", key="a")[1] == ("ready",)


def test_a_final_state_refuses_everything_and_spoils_no_other_instance(send):
    assert send(Order, "pay", "pack", "collect", key="a")[0].state == "gone"
    result, _, _ = send(Order, "pay", key="a")
    assert (result.accepted, result.state) == (False, "gone")
    assert send(Order, "pay", key="b")[0].state == "paid"


@tc.timer_event("ring")
class Ring:
    pass


class Call(tc.Chart):
    machine = "call"
    conversation = ("talking",)
    accepts = (*events("dial"), Ring, tc.Crisis, tc.Interrupted)

    idle = tc.State(initial=True)
    talking = tc.State(enter="wait")

    dial = idle.to(talking, cond=["no_crisis", "floor_is_free"])
    ring = talking.to(idle)
    interrupted = talking.to(idle)
    crisis = talking.to(idle, on="hold_subject")

    @tc.action(timers=[Ring])
    def wait(self):
        self.start_timer(Ring, timedelta(hours=1))


def test_an_own_chart_shares_the_floor_and_the_crisis_with_the_built_in_ones():
    with opened(machines=[Call]) as runtime:
        call, checkin = runtime.machine("call", "mei"), runtime.machine("checkin", "mei")
        case = runtime.machine("negotiation", "mei", "sleep")
        call.send("dial")
        assert (checkin.send("start").rule, call.timers) == ("G3", {"ring": MONDAY + timedelta(hours=1)})
        case.send("open", {"kind": "checkin"})
        case.send("bring_up")
        assert (call.state, call.timers) == ("idle", {})
        call.send("dial")
        assert labels(checkin.send("crisis")) == ["handoff:crisis"]
        assert (call.state, call.send("dial").rule) == ("idle", "G2")


def test_a_chart_with_a_built_ins_name_takes_its_place():
    with opened(machines=[declare(machine="checkin")]) as runtime:
        assert runtime.machine("checkin", "mei").send("go").state == "b"


def declare(go=lambda a, b: a.to(b), state=tc.State, base=tc.Chart, **changes):
    class Parts(base):
        pass

    a, b = tc.State(initial=True), state()
    body = {"machine": "own", "accepts": events("go", "back"), "a": a, "b": b, "go": go(a, b), "back": b.to(a)}
    return type(Parts)("Own", (Parts,), body | changes)


@attrs.define
class Demanding:
    count: int


async def fetch(self):
    pass


@pytest.mark.parametrize(
    ("chart", "message"),
    [
        (lambda: declare(go=lambda a, b: Event(a.to(b), delay=500)), "do not survive a restart"),
        (lambda: declare(state=lambda: tc.State(invoke=timeout(5, on="back"))), "do not survive a restart"),
        (lambda: declare(go=lambda a, b: a.to(b, on="fetch"), fetch=fetch), "cannot be async"),
        (lambda: declare(go=lambda a, b: a.to(b, cond="ready"), ready=lambda self: True), "'ready' must be.*@guard"),
        (lambda: declare(go=lambda a, b: a.to(b, on="nowhere")), "nowhere"),
        (lambda: declare(machine="My Chart"), "stored name"),
        (lambda: declare(accepts=events("go", "bak")), "Did you mean 'bak'"),
        (lambda: declare(accepts=events("go", "back", "spare")), "no transition handles the event 'spare'"),
        (lambda: declare(accepts=(dict,)), "declared as events"),
        (lambda: declare(conversation=("c",)), "unknown state 'c'"),
        (lambda: declare(state=lambda: tc.State(value=2)), "no value="),
        (lambda: declare(base=tc.Chart[Demanding]), "needs a default"),
        (lambda: declare(base=tc.Chart[dict]), "must be an attrs class"),
        (lambda: dict, "not a subclass"),
    ],
)
def test_a_chart_that_could_not_run_durably_is_refused_at_once(chart, message):
    with pytest.raises(InvalidChart, match=message):
        opened(machines=[chart()])


def test_two_charts_cannot_share_a_name():
    with pytest.raises(InvalidChart, match="two charts are named 'own'"):
        opened(machines=[declare(), declare()])
