"""Choosing packs, and writing one."""

import re
from datetime import UTC, datetime, timedelta

import attrs
import pytest
from commands import turnchart

from turnchart import machines as tc
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.pack import Conduct
from turnchart.machines.core.profile import Profile
from turnchart.runtime import InvalidChart, InvalidSetting, Runtime
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.engine.connector import Connector
from turnchart.runtime.operations import doctor

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
CHARTS = ["checkin", "weekly_review", "negotiation", "note", "recall_schedule", "outreach"]
OURS = re.compile(r"check-?in|negotiat|outreach|weekly|crisis|quiet|expert|intervention|\b[GOCWNM]\d\b", re.IGNORECASE)


@tc.user_event("ask")
class Ask:
    """The user wants a nudge later."""


@tc.timer_event("due", proactive=True)
class Due:
    """It is time."""


@tc.effect("tally", queue="file")
class Tally(tc.Effect):
    pass


class Nudge(tc.Chart):
    machine, accepts = "nudge", (Ask, Due)
    wording = {"en": {"nudge.text": "Now."}}
    idle = tc.State(initial=True)
    ask, due = tc.stay(idle, on="wait"), tc.stay(idle, on="speak")

    @tc.action("tally", timers=[Due])
    def wait(self):
        self.emit(Tally())
        self.start_timer(Due, timedelta(hours=11))

    @tc.action("say:nudge")
    def speak(self):
        self.say("nudge")


def opened(packs, db=":memory:", machines=(Nudge,), **options):
    return Runtime.open(db, timezone="UTC", packs=packs, machines=machines, clock=lambda: NOON, **options)


def sent_at_night(runtime):
    runtime.machine("nudge", "ana").send("ask")
    runtime.tick(night := NOON + timedelta(hours=11))
    return [each.text for each in runtime.outbox.drain(lambda _: None, at=night) if each.text]


def test_with_no_pack_nothing_of_ours_reaches_the_model():
    runtime = opened(())
    turn = runtime.turn("ana", id="1")
    assert [tool["name"] for tool in turn.tools] == ["nudge_ask"]
    assert not OURS.search(turn.prompt)
    assert sent_at_night(runtime) == ["Now."]


def test_with_no_pack_a_message_still_counts_once():
    runtime = opened(())
    assert [runtime.turn("ana", id=each).duplicate for each in "aab"] == [False, True, False]
    with runtime.view("ana") as ana:
        assert ana.profile.messages == 2
    assert doctor(runtime, replay=True).ok


def test_manners_alone_keep_the_night_and_hold_a_crisis():
    runtime = opened(["manners"])
    assert not {*CHARTS} & {each.name for each in runtime.registry}
    assert sent_at_night(runtime) == []
    turn = runtime.turn("bo")
    turn.call("nudge_ask")
    assert turn.call("crisis").accepted
    assert [each.rule for each in runtime.tick(NOON + timedelta(hours=11))] == ["G2"]
    assert [runtime.machine("safety", "bo").send("crisis_cleared").accepted for _ in range(2)] == [True, False]


def test_a_guard_of_a_pack_that_is_not_loaded_is_refused():
    class Polite(tc.Chart):
        machine, accepts = "polite", (Ask,)
        idle = tc.State(initial=True)
        ask = tc.stay(idle, cond="daytime")

    with pytest.raises(InvalidChart, match="daytime cannot work without the pack manners"):
        opened((), machines=[Polite])


@pytest.mark.parametrize("chart", CHARTS)
def test_the_companion_runs_a_week_without_any_one_chart(chart, tmp_path):
    (tmp_path / "PLAN.md").write_text("- Steps: 7,000\n")
    (tmp_path / "MEMORY.md").write_text("## 重要时间节点\n- 2026-03-01: a new job\n", "utf-8")
    (tmp_path / "A-INTERVENTION.md").write_text(
        "<!-- intervention kind=plan-change at=2026-03-02T09:00Z -->\n"
        "## Summary\nMore.\n## Changes\n- Steps: 7,000 -> 8,000\n"
    )
    runtime = opened([f"companion:-{chart}"], machines=(), workspace=tmp_path)
    if chart != "outreach":
        runtime.machine("outreach", "mei").send("enroll")
    for day in range(8):
        turn = runtime.turn("mei", at=NOON + timedelta(days=day), text="hello")
        tools = [tool["name"] for tool in turn.tools]
        assert "crisis" in tools and not any(name.startswith(chart) for name in tools)
        turn.call("checkin_start")
        turn.call("checkin_mood", {"word": "glad", "valence": "positive"})
        said = [each.label for each in turn.finish()]
        assert day or ("say:opener" in said) == (chart != "negotiation")
        turn.delivered()
        runtime.tick(NOON + timedelta(days=day, hours=9, minutes=30))
    assert runtime.workspace.problems("mei") == []
    assert not any(entry.machine == chart for entry in runtime.store.log("mei"))
    assert [each for each in doctor(runtime, now=NOON + timedelta(days=7)).findings if each.check != "outbox"] == []


def test_what_a_pack_stored_survives_a_run_without_it(tmp_path):
    with opened(None, tmp_path / "a.db") as runtime:
        runtime.turn("ana").call("crisis")
    with opened((), tmp_path / "a.db") as runtime:
        assert runtime.machine("nudge", "ana").send("ask").accepted
    with opened("companion", tmp_path / "a.db") as runtime:
        assert runtime.machine("checkin", "ana").send("start").rule == "G2"


@pytest.mark.parametrize(
    ("packs", "message"),
    [
        (["compagnion"], "Did you mean 'companion'"),
        (["companion:-chekin"], "Did you mean 'checkin'"),
        (["json"], "PACK = Pack"),
        ([3], "expected a pack"),
        (3, "expected a list"),
    ],
)
def test_a_bad_pack_is_named(packs, message):
    with pytest.raises(InvalidSetting, match=message):
        opened(packs)


def test_a_setting_of_a_pack_that_is_not_loaded_is_refused():
    with pytest.raises(InvalidSetting, match="unknown policy setting 'quiet_from'"):
        opened((), policy=tc.Policy(quiet_from="21:45"))


def test_a_pack_of_ones_own_has_every_seam_that_ours_have():
    @attrs.frozen(kw_only=True, slots=False)
    class Hours(BasePolicy):
        closes_at: int = 17

    @attrs.define(slots=False)
    class Member(Profile):
        points: int = 0

    class Closed(Conduct):
        def skips(self, world, due, writing):
            return tc.Refusal("S1", "closed") if world.now.hour >= world.policy.closes_at else None

    class Greeter(TurnPart):
        def sections(self, view):
            yield f"They have {view.subject.profile.points} points."

    class Till(Connector):
        claims, seen = ("tally",), []

        def send(self, request, onward):
            self.seen.append(type(request.event))
            return onward(request)

    shop = tc.Pack(
        name="shop",
        charts=[Nudge],
        policy=Hours,
        profile=Member,
        conduct=Closed(),
        turn=Greeter,
        connector=lambda runtime, workspace: Till(),
    )
    policy = {"closes_at": 20, "quiet_from": "23:30"}
    runtime = opened(["manners", shop], machines=(), policy=policy)
    assert "They have 0 points." in runtime.turn("ana").prompt
    assert sent_at_night(runtime) == []
    assert [entry.rule for entry in runtime.store.log("ana")][-1] == "S1"
    assert Ask in Till.seen
    assert [(each.effect.type, each.attempt) for each in runtime.outbox.rows()] == [("tally", 0)]


def test_the_command_line_shows_nothing_of_a_pack_that_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "interventions" in turnchart("--help").out
    turnchart("init", "--packs", "none", "--skill", "--timezone", "UTC")
    shown = [turnchart("--help").out, *(path.read_text() for path in tmp_path.rglob("*.*"))]
    for command in re.findall(r"^  (\w+)  ", shown[0], re.MULTILINE):
        shown.append(turnchart(command, "--help").out)
    assert len(shown) > 20
    assert [found[0] for found in map(OURS.search, shown) if found] == []
