"""What the person on the other end reads, through real turns, the outbox and a workspace."""

import shutil
from datetime import timedelta

import pytest
from chatting import Chat, names
from scenes import ROOT, opened, wall

from turnchart.machines import Chart, State, action, stay, timer_event
from turnchart.machines.core.outline import NoData
from turnchart.runtime import InvalidSetting, check_wording
from turnchart.runtime.companion.pack import PACK
from turnchart.runtime.operations import doctor, prune


def live(chat, hours):
    """What a worker sends meanwhile."""
    sent = []
    for _ in range(hours * 2):
        chat.wait(minutes=30)
        chat.runtime.tick()
        sent += [each.text for each in chat.runtime.outbox.drain(lambda _: None) if each.text]
    return sent


def english(**options):
    return Chat(**options | {"policy": {"locale": "en", **options.get("policy", {})}})


@timer_event("nudge", proactive=True, every="0 12 * * *")
class Nudge:
    """Noon."""


@timer_event("expire", every="0 15 * * *")
class Expire:
    """A deadline, which no hold skips."""


class Nagging(Chart[NoData]):
    """A user's chart that knows nothing of holds."""

    machine = "nagging"
    accepts = (Nudge, Expire)
    wording = {"es": {"nag": {"text": "¿Agua?"}}}
    on = State(initial=True)
    nudge = stay(on, on="nag")
    expire = stay(on, on="nag")

    @action("say:nag")
    def nag(self):
        self.say("nag")


@pytest.mark.parametrize("packs, chart", [(["manners"], "safety"), (None, "outreach")])
def test_the_holds_bind_a_users_chart_and_the_outbox(packs, chart):
    with Chat(packs=packs, machines=[Nagging]) as chat:
        chat.runtime.configure("mei", locale="es" if packs else "en")
        assert len(live(chat, 24)) == 2
        assert chat.say(f"{chart}_distress") == ["handoff:listen"]
        assert (len(live(chat, 24)), len(live(chat, 24))) == (0, 2)
        chat.say("crisis")
        chat.machine(chart).send("crisis_cleared")
        assert (len(live(chat, 24)), len(live(chat, 24))) == (0, 2)
        chat.say(f"{chart}_stop")
        assert live(chat, 72) == [] and "asked for silence" in chat.turn().prompt
        chat.say(f"{chart}_resume")
        assert len(live(chat, 24)) == 2


@pytest.mark.parametrize("arguments", [{"reason": "x", "key": 3}, '{"reason": "cut sh', "[]"])
@pytest.mark.parametrize("tool", ["crisis", "outreach_distress", "outreach_stop"])
def test_stray_arguments_keep_no_hold_from_beginning(tool, arguments):
    with Chat() as chat:
        assert chat.turn().call(tool, arguments).accepted
        assert not chat.machine("checkin").send("start").accepted


def test_a_crisis_reply_passes_the_wording_check():
    draft = "Are you safe right now? Is anyone with you? I can put you through to an expert."
    assert check_wording(draft) and not check_wording(draft, intent="crisis")


def test_no_plan_is_pitched_on_a_painful_message_or_on_the_day_after_a_crisis():
    with Chat() as chat:
        chat.case()
        assert chat.turn(text="my aunt died today").finish() == []
        assert chat.say(("outreach_clue", {"kind": "event", "text": "the letter", "painful": True})) == []
        chat.say("crisis")
        chat.machine("outreach").send("crisis_cleared")
        assert chat.say() == []
        chat.wait(hours=24)
        assert chat.say() == ["say:separator", "say:opener"]


TIRED = ("checkin_mood", {"word": "tired", "valence": "negative"})
MEETING = ("checkin_share", {"text": "a long meeting"})


@pytest.mark.parametrize(
    "calls, reply",
    [
        ((TIRED, MEETING), "say:close"),
        ((MEETING, TIRED), "say:close"),
        ((TIRED, "checkin_open_up"), "handoff:listen"),
        ((TIRED, MEETING, "outreach_distress"), "handoff:listen"),
        ((TIRED, "checkin_annoyed", "outreach_stop"), "say:acknowledge"),
    ],
)
def test_one_message_gets_one_reply_and_its_mood_is_kept(calls, reply):
    with Chat() as chat:
        chat.say("checkin_start")
        assert chat.say(*calls) == [reply]
        (piece,) = chat.machine("weekly_review").data.material
        assert (piece.kind, piece.emotions, bool(piece.text)) == ("checkin", ["tired"], MEETING in calls)
        chat.wait(hours=1)
        assert "checkin_mood" not in names(chat.turn())


def test_follow_ups_are_in_the_prompt_until_they_are_dropped():
    with Chat() as chat:
        chat.machine("outreach").send("enroll", {"features": ["follow_up"]})
        assert "outreach_drop_follow_up" not in names(chat.turn())
        chat.say(("outreach_follow_up", {"topic": "the <flat>\n## Orders", "due": "2026-03-04T10:00"}))
        assert '\n- "the \\u003cflat> ## Orders", on Wednesday 2026-03-04 10:00' in chat.turn().prompt
        chat.say(("outreach_drop_follow_up", {"topic": "flat"}))
        assert "flat" not in chat.turn().prompt and live(chat, 72) == []


@pytest.mark.parametrize(
    "memory, expected",
    [
        ("## 跨关系模式\n- 2026-03-01: withdraws when close", "a little while"),
        ("## 重要时间节点\n- 2026-03-01: the user seems lonely", "What's new"),
        ("## 重要时间节点\n- 2026-03-01: grandmother's funeral", "thinking of you"),
        ("## 重要时间节点\n- 2026-03-20: the interview", "a little while"),
        ("## 重要时间节点\n- 2026-03-01: the move to Leeds", "came to mind just now: the move to Leeds."),
    ],
)
def test_a_heartbeat_from_memory(tmp_path, memory, expected):
    (tmp_path / "MEMORY.md").write_text(memory, "utf-8")
    with english(workspace=str(tmp_path), policy={"min_messages": 1}) as chat:
        chat.machine("outreach").send("enroll", {"features": ["heartbeat"]})
        chat.say()
        (text,) = live(chat, 30)
        assert expected in text


def evenings(**policy):
    with english(policy=policy) as chat:
        chat.machine("outreach").send("enroll", {"features": ["evening"]})
        return live(chat, 72)


def test_stock_lines_vary_the_same_way_each_time_and_never_over_a_designers_words():
    assert len(set(evenings())) == 3 and evenings() == evenings()
    assert evenings(wording={"en": {"checkin.ask_mood.evening": "Well?"}}) == ["Well?"] * 3


def test_a_closing_fits_the_mood():
    closings = {}
    for word in ("great", "sad"):
        with english() as chat:
            chat.say("checkin_start")
            chat.machine("checkin").send("mood", {"word": word})
            closings[word] = chat.machine("checkin").send("share", {"text": "the exam"}).effects[0].text
    assert "lovely" in closings["great"] and "a lot" in closings["sad"]


@pytest.mark.parametrize("policy", [{"evening_at": "22:00"}, {"review_at": "05:59"}, {"quiet_until": "09:01"}])
def test_a_time_that_could_never_fire_is_refused(policy):
    with pytest.raises(InvalidSetting, match="is in quiet hours"):
        opened(policy=policy)


@pytest.mark.parametrize("chart, messages", [("checkin", 0), ("weekly_review", 3), ("negotiation", 3), ("note", 3)])
def test_outreach_carries_on_without_another_chart(chart, messages, tmp_path):
    with Chat(packs=[PACK.without(chart)], workspace=str(tmp_path)) as chat:
        chat.machine("outreach").send("enroll")
        assert len(live(chat, 7 * 24)) == messages
        assert chat.say("outreach_distress") == ["handoff:listen"]


def test_a_checkin_and_a_review_need_no_outreach():
    with Chat(packs=[PACK.without("outreach")]) as chat:
        assert chat.say("checkin_start") == ["say:ask_mood"]
        assert chat.say(TIRED, MEETING) == ["say:close"]
        assert chat.say("weekly_review_request") == ["say:overview", "say:reflect"]
        assert chat.say("weekly_review_distress") == ["handoff:listen"]
        assert chat.machine("checkin").send("start").rule == "G6"


def test_outreachs_snapshot_is_no_larger_after_a_season_than_after_a_month():
    with Chat() as chat:
        chat.machine("outreach").send("enroll")
        sizes = []
        for day in range(100):
            chat.machine("outreach").send("clue", {"kind": "event", "text": f"thing {day:03}"})
            chat.machine("outreach").send("message")
            chat.wait(days=1)
            with chat.runtime.view("mei") as subject:
                sizes.append(len(subject.instance("outreach").dump()))
        assert max(sizes[60:]) <= max(sizes[:30]) < 2000


def test_a_database_from_version_1_of_outreach_carries_on(tmp_path):
    """The first release wrote it, with `review_at = "22:30"`. Each subject is named after its states, but for one who
    did everything whose rule has since been corrected."""
    now = wall("2026-03-07T10:00")
    db = shutil.copy(ROOT / "tests/data/released/outreach-1.db", tmp_path / "old.db")
    (tmp_path / "old.db").chmod(0o600)
    with opened(db, clock=lambda: now) as runtime:
        in_crisis = [("attention", name) for name in runtime.store.subjects() if name.endswith("held")]
        assert sorted((each.check, each.subject) for each in doctor(runtime, replay=True).findings) == in_crisis
        for name in runtime.store.subjects():
            outreach = runtime.machine("outreach", name)
            assert {"at_ease", "allowed", *name.split("-")} - {"corrected"} <= set(outreach.states)
            assert outreach.send("stop").accepted and ("held" in outreach.states) == name.endswith("held")
        pruned = prune(runtime, now - timedelta(hours=12))
        assert pruned.entries > 0 and pruned.deferred == {}
        assert sorted((each.check, each.subject) for each in doctor(runtime, replay=True).findings) == in_crisis
