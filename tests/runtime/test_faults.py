"""A chart that fails leaves nothing behind, and harms no other."""

from datetime import timedelta

import attrs
import pytest
from scenes import MONDAY, contents, opened

from turnchart import machines as tc
from turnchart.machines.errors import ChartError, TurnchartError
from turnchart.machines.weekly_review import Material


@tc.user_event("go")
class Go:
    fail_in: str = ""


@tc.host_event("echo")
class Echo:
    left: int = 0
    fail: bool = False


@tc.timer_event("later")
class Later:
    pass


@attrs.define
class Notes:
    last: str = ""
    count: int = 0


class Fragile(tc.Chart[Notes]):
    machine = "fragile"
    accepts = (Go, Echo, Later)

    before = tc.State(initial=True)
    after = tc.State(enter="arrive")

    go = before.to(after, cond="allowed", on="do_everything")
    later = after.to(before, on="explode")
    echo = tc.stay(before, after, on="answer")

    @tc.guard("allowed")
    def allowed(self, go):
        return go.fail_in != "guard" or 1 / 0

    @tc.action("remember", timers=[Later])
    def do_everything(self, go):
        self.data.last = go.fail_in
        self.data.count = {"unwritable data": 1j, "unreadable data": "many"}.get(go.fail_in, 1)
        self.remember("notes", "went")
        self.start_timer(Later, timedelta(hours=1))
        self.tell("weekly_review", Material("snippet"))
        self.tell("nobody" if go.fail_in == "address" else "fragile", Echo(fail=go.fail_in == "told"))
        return go.fail_in != "action" or 1 / 0

    @tc.action()
    def arrive(self):
        return self.data.last != "entry" or 1 / 0

    @tc.action()
    def explode(self):
        raise ZeroDivisionError

    @tc.action()
    def answer(self, echo):
        if echo.left:
            self.tell("fragile", Echo(echo.left - 1))
        return not echo.fail or 1 / 0


@pytest.fixture
def runtime(tmp_path):
    with opened(tmp_path / "agent.db", machines=[Fragile]) as runtime:
        runtime.machine("checkin", "mei").send("start")
        yield runtime


@pytest.mark.parametrize("place", ["guard", "action", "entry", "told", "address", "unwritable data", "unreadable data"])
def test_a_failure_leaves_no_trace_and_the_id_can_be_used_again(runtime, place):
    fragile, before = runtime.machine("fragile", "mei"), contents(runtime)
    overdue = MONDAY + timedelta(days=1)
    with pytest.raises(TurnchartError, match="nobody" if place == "address" else "fragile"):
        fragile.send("go", {"fail_in": place}, id="1", at=overdue)
    assert contents(runtime) == before
    result = fragile.send("go", id="1", at=overdue)
    assert (result.state, result.duplicate, runtime.machine("checkin", "mei").state) == ("after", False, "idle")


def test_the_original_exception_is_the_cause(runtime):
    with pytest.raises(ChartError, match="fragile failed on go: ZeroDivisionError") as caught:
        runtime.machine("fragile", "mei").send("go", {"fail_in": "action"})
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_send_may_lead_to_100_tells_and_no_more(runtime):
    fragile = runtime.machine("fragile", "mei")
    assert fragile.send("echo", {"left": 100}).accepted
    before = contents(runtime)
    with pytest.raises(ChartError, match="over 100 tells"):
        fragile.send("echo", {"left": 101})
    assert contents(runtime) == before


def test_a_failing_timer_stays_due_and_holds_up_no_other(runtime, caplog):
    fragile = runtime.machine("fragile", "mei")
    fragile.send("go")
    tomorrow = MONDAY + timedelta(days=1)
    assert [(result.machine, result.event) for result in runtime.tick(tomorrow)] == [("checkin", "no_reply")]
    assert fragile.timers == {"later": MONDAY + timedelta(hours=1)}
    assert "ZeroDivisionError" in caplog.text
    assert runtime.machine("checkin", "mei").send("start", at=tomorrow).accepted
