import random
from datetime import timedelta

import pytest
from chatting import HEADING, Chat, labels, names
from workspaces import ASK, CHANGE, NEW_PLAN, OLD_PLAN, Desk

from turnchart.runtime import Notes, Turn

RAISING = ["say:separator", "say:opener"]


@pytest.fixture
def chat():
    with Chat() as chat:
        yield chat


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        (desk.root / ASK).unlink()
        yield desk


def observed(chat, key):
    case = chat.case(key)
    for event in ("bring_up", "delivered", "agree"):
        case.send(event)
    case.send("plan_updated", {"previous": {f"steps {key}": "7000"}})
    return case


def test_n1_it_is_raised_only_once_delivered_and_until_then_comes_up_again(chat):
    case = chat.case()
    for _ in range(2):
        turn = chat.turn()
        assert "negotiation_no_stance" not in names(turn)
        assert labels(turn.finish()) == labels(turn.finish()) == RAISING
        assert case.state == "pending"
    turn.delivered()
    turn.delivered()
    assert (case.state, chat.log().count("delivered")) == ("raised", 1)


def test_n2_the_users_own_event_is_served_first_and_then_one_case_the_oldest(chat):
    chat.say("checkin_start")
    chat.case("new", summary="the newer")
    chat.case("old", at="2026-03-01T09:00+08:00")
    turn = chat.turn()
    assert turn.negotiation.key == "old" and turn.prompt.count(HEADING) == 1 and "the newer" not in turn.prompt
    turn.call("checkin_mood", {"word": "好", "valence": "positive"})
    assert labels(turn.finish()) == RAISING, "a reply asks one question"
    assert labels(turn.brought_up.effects) == RAISING


def test_n2_pending_goes_before_parked_and_parked_before_observed(chat):
    observed(chat, "watched")
    chat.case("parked")
    chat.say()
    chat.say("negotiation_hesitate")
    chat.wait(hours=25)
    assert chat.turn().negotiation.key == "watched"
    chat.wait(days=3)
    assert chat.turn().negotiation.key == "parked"
    chat.case("pending")
    assert chat.turn().negotiation.key == "pending"


@pytest.mark.parametrize("calls", [[], [("negotiation_observe", {"clear": False})]])
def test_n2_cases_under_observation_take_turns_in_silence(chat, calls):
    for key in "abc":
        observed(chat, key)
    order = []
    for n in range(6):
        order.append(chat.turn(str(n)).negotiation.key)
        assert chat.say(*calls, id=str(n)) == []
    assert "".join(order) in "abcabcabc"


def test_n2_nothing_is_brought_up_in_a_turn_with_a_handoff(chat):
    chat.say("checkin_start")
    chat.case()
    assert chat.say("checkin_open_up") == ["handoff:listen"]
    assert chat.say() == RAISING


def test_n2_settling_one_case_does_not_raise_the_next_even_in_another_process(chat):
    chat.case("a")
    chat.case("b")
    chat.say()
    chat.turn("m").call("negotiation_refuse")
    assert "say:separator" not in labels(Turn.resume(chat.runtime, "mei", "m").finish())
    assert chat.say() == RAISING


def test_n2_a_stance_that_the_host_sends_itself_also_ends_the_turns_work(chat):
    chat.case()
    chat.say()
    turn = chat.turn()
    turn.negotiation.send("hesitate")
    assert turn.finish() == []


def test_n4_a_model_that_reports_nothing_never_causes_an_acceptance(chat):
    case = chat.case()
    assert [chat.say() for _ in range(5)] == [RAISING, ["say:follow_up"], ["say:follow_up"], [], []]
    assert case.state == "raised" and "no_stance" not in chat.log()


def test_n4_one_message_is_one_silence(chat):
    case = chat.case()
    chat.say()
    for words in ("a photo", "lunch"):
        turn = chat.turn("m", text="We had soup")
        assert turn.call("negotiation_no_stance", {"words": words}).accepted
        assert not turn.call("negotiation_no_stance").accepted
        assert labels(turn.finish()) == ["say:follow_up"]
        turn.delivered()
    assert case.state == "raised"
    chat.wait(minutes=30)
    assert chat.say("negotiation_no_stance") == ["update_plan"]


@pytest.mark.parametrize("tool", ["negotiation_no_stance", "negotiation_agree"])
def test_n3_the_message_that_led_to_the_opener_says_nothing_on_it(chat, tool):
    case = chat.case()
    chat.say(id="m")
    retry = chat.turn("m")
    assert tool not in names(retry) and "only after this message" in retry.call(tool).reason
    assert (labels(retry.finish()), case.state) == (RAISING, "raised")


def test_n3_a_message_written_before_the_opener_arrived_is_no_silence(chat):
    case = chat.case()
    written, first = chat.now, chat.turn()
    first.finish()
    first.delivered()
    assert labels(chat.turn(at=written, text="We had soup").call("negotiation_no_stance").effects) == []
    chat.wait(hours=1)
    assert (chat.say("negotiation_no_stance"), case.state) == (["say:follow_up"], "raised")
    chat.wait(hours=1)
    chat.say("negotiation_no_stance")
    assert case.state == "applying"


@pytest.mark.parametrize("text", ["No, leave it", "My knee is playing up"])
def test_n4_a_reply_that_a_slow_clock_dates_before_the_opener_stops_the_default(chat, text):
    case = chat.case()
    chat.say()
    chat.turn(at=chat.now - timedelta(minutes=2), text=text).finish()
    chat.wait(days=2)
    chat.runtime.tick()
    assert case.state == "parked"


def test_n11_a_late_confirmation_does_not_confirm_a_revised_proposal(chat):
    case, first = chat.case(), chat.turn()
    first.finish()
    case.send("revised", {"changes": {"steps a": "20000"}})
    chat.turn().finish()
    assert (first.delivered(), case.state) == ([], "pending")


def test_two_messages_at_once_raise_it_once(chat):
    chat.case()
    first, second = chat.turn(), chat.turn()
    assert (labels(first.finish()), labels(second.finish())) == ([], RAISING)


def test_n9_an_old_message_that_comes_again_does_not_override_a_newer_word(chat):
    case = chat.case()
    chat.say()
    chat.turn("old")
    chat.say("negotiation_refuse")
    assert "latest word wins" in chat.turn("old").call("negotiation_agree", {"key": "a"}).reason
    assert case.state == "declined"


def test_n9_a_yes_with_no_key_never_revives_a_declined_case_while_another_is_in_hand(chat):
    declined = chat.case("a")
    chat.say()
    chat.say("negotiation_refuse")
    chat.case("b")
    turn = chat.turn(text="Yes")
    assert "'key' is required: one of ['a']" in turn.call("negotiation_agree").reason
    assert not turn.call("negotiation_agree", {"key": "a"}).accepted
    assert labels(turn.finish()) == ["say:confirm"]
    turn.delivered()
    assert chat.turn(text="Yes").call("negotiation_agree", {"key": "a"}).accepted and declined.state == "applying"


@pytest.mark.parametrize("calls", [("outreach_stop", "negotiation_refuse"), ("negotiation_refuse", "outreach_stop")])
def test_n9_a_request_for_quiet_ends_no_case_and_gets_no_question(chat, calls):
    case = chat.case()
    chat.say()
    turn = chat.turn(text="Stop messaging me")
    assert all(turn.call(each).accepted for each in calls)
    assert labels(turn.finish()) == ["say:acknowledge"] and case.state == "parked"


def test_n5_a_refused_counter_offer_can_be_corrected(chat):
    chat.case()
    chat.say()
    turn = chat.turn()
    assert turn.call("negotiation_counter", {"changes": {"step": "7500"}}).rule == "N5"
    assert turn.call("negotiation_counter", {"changes": {"steps a": "7500"}}).state == "negotiating"
    assert labels(turn.finish()) == ["say:discuss"]


def test_n6_no_question_is_asked_after_enough(chat):
    chat.case(kind="checkin", questions=["bedtime", "dinner"])
    chat.say()
    said = chat.say(("negotiation_answer", {"text": "1am"}), "negotiation_enough")
    assert said == ["say:tip", "say:wrap_up", "history:collected", "delete_file"]


def test_n9_n11_the_file_is_in_the_prompt_and_a_refusal_wins_after_it_is_gone(desk):
    desk.edit(CHANGE, "## 理由", "## 理由\n```\nquoted\n```")
    turn = desk.runtime.turn("mei")
    assert f"````\n{desk.read(CHANGE)}````" in turn.prompt.partition(HEADING)[2]
    turn.finish()
    turn.delivered()
    desk.runtime.turn("mei", id="yes", text="Yes").call("negotiation_agree")
    retry = desk.runtime.turn("mei", id="yes")
    assert labels(retry.finish()) == ["update_plan", "say:acknowledge", "history:applied"]
    for _ in range(3):
        turn = desk.runtime.turn("mei")
        for note in ("fine", "fine again"):
            turn.call("negotiation_observe", {"clear": True, "note": note})
    assert (desk.read(CHANGE), desk.read("PLAN.md"), desk.logged()) == (None, NEW_PLAN, ["applied", "closed"])
    desk.wait(24 * 90)
    turn = desk.runtime.turn("mei", text="Change it back")
    assert turn.negotiation is None and HEADING not in turn.prompt and "1,600" in turn.prompt
    assert turn.call("negotiation_refuse").state == "declined" and desk.read("PLAN.md") == OLD_PLAN


@pytest.mark.parametrize("raised_first", [False, True])
def test_a_prose_proposal_is_not_accepted_by_default_until_its_values_were_said(desk, raised_first):
    marker = desk.read(CHANGE).splitlines()[0]
    desk.write(CHANGE, f"{marker}\n## 想调整的点\n傍晚饿。\n## 具体调整\n把晚餐主食减到半碗试试看。\n")
    if raised_first:
        turn = desk.runtime.turn("mei")
        turn.finish()
        turn.delivered()
        desk.wait(16.9)
    turn = desk.runtime.turn("mei")
    assert "negotiation_terms" in names(turn) and "`negotiation_terms`" in turn.prompt
    assert turn.call("negotiation_terms", {"changes": {"每日步数": "1"}}).rule == "N7"
    assert turn.call("negotiation_terms", {"changes": {"晚餐主食": "半碗"}, "watch": False}).accepted
    assert "半碗" in [each for each in turn.finish() if each.label == "say:opener"][-1].text
    turn.delivered()
    desk.wait(11.9)
    desk.runtime.tick()
    assert desk.read("PLAN.md") == OLD_PLAN
    desk.wait(6)
    desk.runtime.tick()
    assert desk.read("PLAN.md") == OLD_PLAN.replace("1 碗", "半碗")


def test_a_note_is_recalled_and_its_feedback_counts_once(desk):
    Notes(desk.runtime, "mei").create("Knee pain", tldr=["Shorter strides helped"], triggers=["knee hurts"])
    assert "note_feedback" not in names(desk.runtime.turn("mei", text="hello"))
    assert "Shorter strides helped" in desk.runtime.turn("mei", text="my knee hurts again").prompt
    for _ in range(2):
        turn = desk.runtime.turn("mei", id="thanks", text="yes please")
        assert turn.call("note_feedback", {"note": "knee-pain", "helpful": True}).accepted
        assert "say:opener" in labels(turn.finish())
    assert Notes(desk.runtime, "mei").get("knee-pain").record.review_count == 1


@pytest.mark.parametrize("seed", range(8))
def test_n3_with_a_careless_model_and_a_lossy_host_nothing_unseen_is_accepted_by_default(seed):
    dice, defaults = random.Random(seed), 0
    for _ in range(6):
        with Chat() as chat:
            case, seen, steps = chat.case(), set(), 8000
            for n in range(14):
                if dice.random() < 0.2 and case.send("revised", {"changes": {"steps a": str(steps + 1)}}).accepted:
                    steps += 1
                chat.wait(hours=dice.choice([0, 0, 13]))
                turn = chat.turn(str(dice.randint(max(n - 2, 0), n)), text="We had soup")
                for _ in range(dice.randint(0, 2)):
                    turn.call("negotiation_no_stance", {"words": str(dice.random())})
                if case.data.by_default:
                    assert any(str(steps) in text for text in seen)
                    defaults += 1
                    break
                effects = turn.finish()
                if dice.random() < 0.5:
                    seen |= {each.text for each in effects if each.type == "say"}
                    turn.delivered()
    assert defaults


@pytest.mark.parametrize(
    ("stance", "writes", "state"),
    [("hesitate", False, "parked"), ("no_stance", False, "applying"), ("no_stance", True, "parked")],
)
def test_n4_a_doubt_or_an_unread_message_outlasts_a_new_name_and_a_silence_does_not(chat, stance, writes, state):
    first = chat.case()
    chat.say()
    chat.say(f"negotiation_{stance}")
    first.send("withdraw")
    renamed = chat.runtime.machine("negotiation", "mei", "renamed")
    renamed.send("open", {"kind": "plan-change", "changes": first.data.terms})
    if writes:
        chat.say()
    else:
        assert renamed.send("bring_up").accepted and renamed.send("delivered").accepted
    chat.wait(days=2)
    chat.runtime.tick()
    assert renamed.state == state


def test_a_retried_yes_that_was_not_plain_asks_for_confirmation_once(chat):
    chat.case()
    chat.say()
    asked = []
    for _ in range(2):
        turn = chat.runtime.turn("mei", id="hedge", text="I suppose, if I have to")
        assert not turn.call("negotiation_agree").accepted
        turn.finish()
        asked += [each.intent for each in turn.outgoing]
        turn.delivered()
    assert asked == ["confirm"]
