"""PLAN.md changes only to values that the user was shown, and never over their head."""

import re
from datetime import timedelta

import pytest
from chatting import SEPARATOR, Chat, labels, words_for
from workspaces import ASK, CHANGE, NEW_PLAN, OLD_PLAN, Desk

from turnchart.machines.negotiation.asides import needs_wording
from turnchart.runtime.companion.workspace.status import case_statuses
from turnchart.runtime.operations import doctor


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        (desk.root / ASK).unlink()
        yield desk
        assert doctor(desk.runtime, replay=True).checks["replay"] == 0


def turn(desk, *tools, deliver=True, **options):
    message = desk.runtime.turn("mei", text=words_for(*tools), **options)
    for tool in tools:
        message.call(f"negotiation_{tool}")
    message.finish()
    texts = " ".join(each.text for each in message.outgoing)
    if deliver:
        message.delivered()
    return texts


def plan_after(desk, hours):
    desk.wait(hours)
    desk.runtime.tick()
    return desk.read("PLAN.md")


def evening(desk):
    desk.runtime.machine("outreach", "mei").send("enroll", {"features": ["evening"]})
    plan_after(desk, 5.5)


def test_silence_accepts_and_so_does_a_burst_of_reported_silence_only_at_the_deadline(desk):
    turn(desk)
    first, second = (desk.runtime.turn("mei", text=text) for text in ("We had soup", "And bread"))
    said = [labels(each.call("negotiation_no_stance").effects) for each in (first, second)]
    assert said == [["say:follow_up"], []]
    assert (plan_after(desk, 16), plan_after(desk, 1)) == (OLD_PLAN, NEW_PLAN)


def test_a_turn_that_crashed_is_not_made_good_by_a_later_one(desk):
    turn(desk)
    desk.runtime.turn("mei")
    for _ in range(2):
        desk.wait(1)
        turn(desk, "no_stance")
    assert (plan_after(desk, 48), desk.change.state) == (OLD_PLAN, "parked")


def test_a_crashed_turn_that_is_retried_and_read_is_silence(desk):
    turn(desk)
    desk.runtime.turn("mei", id="m")
    turn(desk, "no_stance", id="m")
    assert plan_after(desk, 17) == NEW_PLAN


def test_nothing_is_accepted_while_the_host_was_down(desk):
    turn(desk)
    desk.wait(48)
    assert [result.accepted for result in desk.runtime.unread("mei")] == [True]
    assert plan_after(desk, 0) == OLD_PLAN


def test_a_yes_stands_in_for_a_missing_receipt_and_is_confirmed_with_the_values(desk):
    turn(desk, deliver=False)
    assert "1,600" in turn(desk, "agree") and desk.read("PLAN.md") == NEW_PLAN


@pytest.mark.parametrize("fate", ["failed", "dropped"])
def test_a_yes_to_an_opener_that_never_went_out_gets_the_terms_put_again(desk, fate):
    if fate == "failed":
        first = desk.runtime.turn("mei")
        first.finish()
        first.failed()
    else:
        evening(desk)
    assert "你觉得怎么样" in turn(desk, "agree") and desk.read("PLAN.md") == OLD_PLAN
    turn(desk, "agree")
    assert desk.read("PLAN.md") == NEW_PLAN


def test_a_no_that_was_written_later_wins_whichever_is_handled_first(desk):
    turn(desk)
    desk.wait(1)
    turn(desk, "refuse")
    turn(desk, "agree", at=desk.now - timedelta(minutes=1))
    assert (desk.change.state, desk.read("PLAN.md")) == ("declined", OLD_PLAN)


@pytest.mark.parametrize(("confirmed", "plan"), [(False, OLD_PLAN), (True, NEW_PLAN)], ids=["printed", "confirmed"])
def test_a_printed_opener_starts_the_clock_only_once_it_is_confirmed(desk, confirmed, plan):
    evening(desk)
    outbox = desk.runtime.outbox
    while leased := outbox.lease():
        outbox.ack(last := leased[0], confirmed=False)
    if confirmed:
        outbox.ack(last.id)
    assert plan_after(desk, 13) == plan
    assert SEPARATOR not in turn(desk)


@pytest.mark.parametrize("stamped", [True, False], ids=["our block", "an earlier release's"])
@pytest.mark.parametrize("how", ["re-dated", "renamed"])
def test_a_progress_block_does_not_follow_its_file_to_another_case(desk, how, stamped):
    turn(desk)
    text = desk.read(CHANGE) if stamped else re.sub("- written_for.*\n", "", desk.read(CHANGE))
    (desk.root / CHANGE).unlink()
    if how == "re-dated":
        desk.write(CHANGE, text.replace("T09:00", "T15:00", 1))
    else:
        desk.write("DIET-INTERVENTION.md", text)
    assert plan_after(desk, 48) == OLD_PLAN
    assert "你觉得怎么样" in turn(desk)


@pytest.mark.parametrize(("edit", "state"), [("1,600", "raised"), ("1,900", "pending")])
def test_a_new_database_trusts_a_block_only_for_the_terms_that_it_was_written_for(desk, tmp_path, edit, state):
    turn(desk)
    desk.edit(CHANGE, "1,600", edit)
    with Desk(tmp_path, tmp_path / "new.db") as again:
        again.sync()
        assert again.change.state == state


def test_what_the_plan_cannot_take_is_stuck_until_it_can(desk):
    desk.edit("PLAN.md", "蛋白质", "蛋白")
    evening(desk)
    assert [each.effect.intent for each in desk.runtime.outbox.rows(statuses=["pending"])] == ["ask_mood"]
    assert turn(desk) == ""
    (case,) = case_statuses(desk.runtime)
    assert "no field '蛋白质'" in case.stuck[0] and "no field '蛋白质'" in desk.read(CHANGE)
    desk.write("PLAN.md", OLD_PLAN)
    assert "1,600" in turn(desk)


def test_a_change_that_failed_is_not_confirmed_with_a_workspace(desk):
    turn(desk)
    desk.write("PLAN.md", "- 饮水：2 升\n")
    assert turn(desk, "agree") == "抱歉，计划这会儿没改成，还是原来的样子。"


def test_a_change_that_the_host_could_not_make_is_not_confirmed():
    with Chat(policy={"locale": "en"}) as chat:
        case = chat.case()
        chat.say()
        assert chat.say("negotiation_agree") == ["update_plan"]
        case.send("plan_failed")
        assert [each.text[:5] for each in chat.runtime.outbox.rows() if each.channel == "message"] == ["Sorry"]


def test_two_answers_in_one_message_get_one_reply():
    with Chat() as chat:
        case = chat.case(kind="checkin", questions=["bedtime", "waking", "dinner"])
        chat.say()
        waking = {"text": "7am", "questions": ["waking"]}
        said = chat.say(("negotiation_answer", {"text": "1am"}), ("negotiation_answer", waking))
        assert (said, case.data.open_questions) == (["say:tip", "say:ask"], ["dinner"])


@pytest.mark.parametrize(
    ("question", "is_note"),
    [
        *(
            (each, False)
            for each in ("几点睡", "有没有其他想吃的", "你和他们一起吃吗", "When do you usually eat dinner?")
        ),
        *((each, True) for each in ("用户几点睡", "她是否暴食", "夜宵（别直接问）", "侧面了解饮酒情况")),
        *(
            (each, True)
            for each in ("Does the user binge?", "How is her sleep", "Alcohol [gently]", "Find out if it hurts")
        ),
    ],
)
def test_a_note_to_the_agent_is_told_from_a_question(question, is_note):
    assert needs_wording(question) == is_note


def test_finished_cases_are_not_read_by_a_turn_and_the_latest_can_still_be_undone():
    with Chat() as chat:
        for number in range(30):
            case = chat.case(f"old{number}", watch=False)
            for event in ("bring_up", "agree"):
                case.send(event)
            case.send("plan_updated", {"previous": {f"steps old{number}": "1"}})
        chat.case("live")
        with chat.runtime.view("mei") as view:
            assert [each.key for each in view.peers("negotiation", ["undecided"])] == ["live"]
            assert len(view.loaded) == 1 and len(list(view.latest("negotiation"))) == 11
        assert chat.say() == ["say:separator", "say:opener"]
        assert chat.turn().call("negotiation_refuse", {"key": "old29"}).state == "reverting"
        assert chat.machine("negotiation", "old0").send("refuse").state == "reverting"
        assert doctor(chat.runtime, replay=True).checks["replay"] == 0
