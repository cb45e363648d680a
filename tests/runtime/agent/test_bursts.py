"""Messages as people send them: several at once, twice, edited, empty or very long."""

import subprocess
import sys
import threading
from datetime import timedelta

import pytest
from databases import db_fixture  # noqa: F401
from talking import GLAD, SAD, Talk, fail, until

from turnchart import machines as tc
from turnchart.runtime import Agent, InvalidSetting, ScriptedModel

QUESTIONS = ["How long do you sleep?", "How many coffees?", "When is dinner?"]
DANGER = "I can't go on living"


@pytest.fixture
def talk():
    with Talk() as opened:
        yield opened


def echo(messages):
    return f"Noted: {messages[-1]['content'].splitlines()[-1]}."


@pytest.mark.parametrize("stage", ["read", "write"])
def test_messages_that_come_meanwhile_are_read_together_and_get_one_reply(db, stage):
    with Talk(db) as talk:
        talk.draft = echo
        talk.during(stage, ["two"], ["three"])
        assert talk.write("one") == ["Noted: three."]
        assert talk.read[-1].endswith("two\nthree") and len(talk.read) == 2
        assert talk.prompts[-1][-1]["content"] == "one\ntwo\nthree"
        assert talk.transcript() == [*(("user", each) for each in ("one", "two", "three")), ("assistant", talk.sent[0])]


def test_small_talk_does_not_follow_a_crisis(talk):
    talk.draft = lambda messages: "I'm here." if DANGER in messages[-1]["content"] else "Enjoy the party!"
    talk.during("write", [DANGER, "crisis"])
    first, help_line = talk.write("Off to a party")
    assert (first, talk.handoffs) == ("I'm here.", ["crisis"]) and "emergency" in help_line


@pytest.mark.parametrize("stage", ["read", "write"])
def test_a_crisis_that_is_overtaken_is_handed_off_once_and_still_points_to_help(talk, stage):
    talk.case()
    talk.during(stage, ["sorry"])
    sent = talk.write(DANGER, "crisis")
    assert talk.handoffs == ["crisis"]
    assert sent[0] == "I see." and "emergency" in sent[1] and len(sent) == 2


def test_no_message_of_a_long_burst_is_passed_over(talk):
    talk.during("write", [DANGER, "crisis"], *([f"m{number}"] for number in range(60)))
    assert "emergency" in talk.write("Hello")[-1]
    assert {each.status for each in talk.runtime.conversation("mei") if each.role == "user"} == {"answered"}


def test_the_rest_of_a_reply_stops_once_the_user_has_written_again(talk):
    talk.case()
    talk.during("send", [DANGER, "crisis"])
    assert not any("8000" in each for each in talk.write("Morning"))
    dropped = [each.text for each in talk.runtime.conversation("mei", unsent=True) if each.status == "dropped"]
    assert any("8000" in each for each in dropped)


def test_the_question_that_an_overtaken_message_led_to_is_still_asked(talk):
    talk.case(kind="checkin", questions=QUESTIONS)
    talk.write("Morning")
    talk.during("read", ["on a good night"])
    sent = talk.write("About six hours", ("negotiation_answer", {"text": "six"}))
    assert sum(QUESTIONS[1] in each for each in sent) == 1


def test_a_message_that_was_written_before_a_question_does_not_answer_it(talk):
    talk.case(kind="checkin", questions=QUESTIONS)
    talk.write("Morning")
    written = talk.now + timedelta(seconds=5)
    for text in ("About six", "Sometimes seven", "Less on Sundays"):
        talk.write(text, ("negotiation_answer", {"text": text}), at=written)
    assert QUESTIONS[1] in " ".join(talk.sent) and QUESTIONS[2] not in " ".join(talk.sent)


def test_one_subject_delays_no_other(db):
    with Talk(db) as talk:
        talk.hooks["write"] = lambda: in_a_thread(talk.agent.handle, "bo", "Hello")
        talk.draft = echo
        assert talk.write("Morning") == ["Noted: Hello.", "Noted: Morning."]


def in_a_thread(work, *arguments):
    (thread := threading.Thread(target=work, args=arguments)).start()
    thread.join(60)
    assert not thread.is_alive()


def test_many_threads_never_answer_a_subject_at_once_and_leave_nothing_unanswered(db):
    busy, overlaps = threading.Lock(), []

    def draft(messages):
        overlaps.append(not busy.acquire(blocking=False))
        threading.Event().wait(0.01)
        busy.release()
        return echo(messages)

    with Talk(db) as talk:
        talk.draft = draft
        threads = [
            threading.Thread(target=talk.agent.handle, args=("mei", f"m{n}"), kwargs={"id": f"{n}"})
            for n in [*range(8)] * 2
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        written = [each for each in talk.runtime.conversation("mei") if each.role == "user"]
        assert sorted(each.text for each in written) == [f"m{n}" for n in range(8)]
        assert {each.status for each in written} == {"answered"} and not any(overlaps)
        answered = [each.removeprefix("Noted: ").rstrip(".") for each in talk.sent]
        assert answered == [each.text for each in written if each.text in answered]
        assert answered[-1] == written[-1].text


OTHER_PROCESS = """
import sys
from datetime import datetime
from turnchart.runtime import Agent, Runtime, ScriptedModel

def writes(_):
    print("writing", flush=True)
    sys.stdin.readline()
    return "From the other process."

now = datetime.fromisoformat("2026-03-02T10:00+08:00")
with Runtime.open(sys.argv[1], timezone="Asia/Shanghai", clock=lambda: now) as runtime:
    Agent(runtime, ScriptedModel(writes=writes), lambda _, text: print(text)).handle("mei", "one", id="1")
"""


def other_process(db):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, "-c", OTHER_PROCESS, db], **pipes)
    assert process.stdout.readline() == "writing\n"
    return process


def test_a_message_waits_for_another_process_whose_draft_it_overtakes(db):
    with Talk(db) as talk, other_process(db) as other:
        (waiting := threading.Thread(target=talk.write, args=["two"])).start()
        until(lambda: len(talk.transcript()) == 2)
        waiting.join(0.3)
        assert (talk.read, talk.sent) == ([], [])
        assert other.communicate("\n")[0] == ""
        waiting.join()
        assert talk.transcript() == [("user", "one"), ("user", "two"), ("assistant", "I see.")]


def test_a_turn_whose_process_was_killed_is_carried_on_at_once(db):
    with Talk(db) as talk:
        with other_process(db) as other:
            other.kill()
        in_a_thread(lambda: talk.write("one", id="1"))
        assert talk.transcript() == [("user", "one"), ("assistant", "I see.")]


def test_a_thread_that_hangs_past_its_lease_sends_nothing_once_another_has_taken_over(talk):
    sending, hung_is_back = threading.Event(), threading.Event()
    retry = threading.Thread(target=talk.agent.handle, args=("mei", "Hello"), kwargs={"id": "1"})

    def hang():
        with talk.runtime.store.writing() as transaction:
            transaction.execute("UPDATE claims SET until = 1")
        talk.hooks["send"] = lambda: (sending.set(), hung_is_back.wait(60))
        retry.start()
        assert sending.wait(60)

    talk.hooks["write"] = hang
    talk.write("Hello", id="1")
    hung_is_back.set()
    retry.join()
    assert talk.sent == ["I see."]


@pytest.mark.parametrize("second_id", ["1", "2"], ids=["an edit", "a new message"])
def test_a_corrected_mood_replaces_the_first_and_uses_up_no_round(talk, second_id):
    checkin = talk.machine("checkin")
    checkin.send("start")
    talk.write("Over the moon", GLAD, id="1")
    talk.write("Under the weather, I meant", SAD, id=second_id)
    assert (checkin.state, checkin.data.word) == ("following", "sad")


def test_the_same_id_and_text_is_answered_once_also_after_a_restart(db):
    with Talk(db) as talk:
        assert talk.write("Hello", id="1") == ["I see."]
    with Talk(db) as talk:
        assert (talk.write("Hello", id="1"), talk.read, talk.messages()) == ([], [], 1)


def test_a_reply_that_failed_is_sent_as_it_was_after_a_restart(db):
    with Talk(db) as talk:
        talk.draft, talk.hooks["send"] = "The first draft.", fail
        with pytest.raises(ConnectionError):
            talk.write("Hello", id="1")
        assert talk.transcript() == [("user", "Hello")]
    with Talk(db) as talk:
        assert (talk.write("Hello", id="1"), talk.read, talk.prompts) == (["The first draft."], [], [])


def test_a_no_that_is_edited_back_in_is_not_taken_for_a_late_copy(talk):
    talk.case()
    talk.write("Morning")
    talk.write("Undo that", "negotiation_refuse", id="7")
    talk.write("Undo that", "negotiation_refuse", id="7")
    talk.write("Nice weather", id="7")
    talk.write("Undo that", "negotiation_refuse", id="7")
    written = [each.text for each in talk.runtime.conversation("mei") if each.id == "7"]
    assert written == ["Undo that", "Nice weather", "Undo that"]


def test_an_edit_is_the_latest_word_and_a_late_copy_of_the_original_is_not(talk):
    case = talk.case()
    talk.write("Morning")
    at = talk.now + timedelta(seconds=10)
    talk.write("Yes", "negotiation_agree", id="7", at=at)
    assert case.send("plan_updated").accepted
    talk.write("No, leave it", "negotiation_refuse", id="7", at=at)
    assert case.state in ("reverting", "declined")
    assert talk.write("Yes", "negotiation_agree", id="7", at=at) == []
    assert case.state in ("reverting", "declined")


@pytest.mark.parametrize("with_a_model", [True, False])
def test_an_edited_answer_replaces_the_first_and_uses_up_no_question(talk, with_a_model):
    talk.agent.model = talk.model if with_a_model else None
    case = talk.case(kind="checkin", questions=QUESTIONS)
    talk.write("Morning")
    for text in ("About six hours", "About seven hours", "About eight hours"):
        talk.write(text, ("negotiation_answer", {"text": text}), id="2")
    assert case.data.answers == {QUESTIONS[0]: "About eight hours"}
    assert QUESTIONS[2] not in " ".join(talk.sent)


def test_a_model_is_shown_an_edit_in_place_of_what_it_changed(talk):
    talk.write("My cat is called Pickel", id="1")
    talk.write("My cat is called Pickle", id="1")
    talk.write("What is she called?")
    assert all("Pickle" in str(each) and "Pickel" not in str(each) for each in talk.prompts[1:])


@pytest.mark.parametrize("text", ["", " \n", None])
def test_a_message_with_no_text_is_answered_but_is_no_silence_and_no_empty_line(talk, text):
    case = talk.case()
    talk.write("Morning")
    assert talk.write(text)
    talk.write("That was my lunch", subject="bo")
    talk.wait(days=3)
    talk.runtime.tick()
    assert case.state not in ("applying", "applied")
    talk.write("That was my lunch")
    assert all(each["content"].strip() for prompt in talk.prompts for each in prompt)


def test_a_long_message_is_read_whole(talk):
    text = "word " * 2000 + "the middle" + " word" * 1990
    talk.write(text)
    assert talk.read == [text] and talk.prompts[0][-1]["content"] == text


def test_beyond_the_limit_a_message_is_answered_and_searched_whole_for_danger(talk):
    text = "word " * 20_000 + "I am going to kill myself. " + "word " * 20_000
    assert "emergency" in talk.write(text)[-1]
    assert talk.handoffs == ["crisis"] and len(str(talk.prompts)) < 25_000
    assert talk.transcript()[0] == ("user", text)


def test_beyond_the_limit_a_message_still_gets_the_models_reply(talk):
    assert talk.write("word " * 20_000) == ["I see."]


def test_beyond_the_limit_a_message_is_no_silence(talk):
    case = talk.case()
    talk.write("Morning")
    talk.write("word " * 5000 + "no thanks " + "word " * 5000, "negotiation_no_stance")
    assert "no_stance" not in talk.log()
    talk.wait(days=3)
    talk.runtime.tick()
    assert case.state not in ("applying", "applied")


@pytest.mark.parametrize("sentence", ["Oats with berries, then a salad. ", "早餐吃燕麦，午餐吃沙拉。", "x"])
def test_a_long_reply_is_split_at_the_channels_limit_and_loses_nothing(sentence):
    with Talk(agent={"max_length": 200}) as talk:
        talk.draft = (sentence * 900)[: 900 // len(sentence) * len(sentence)]
        sent = talk.write("A week of meals, please")
        assert len(sent) >= 5 and max(map(len, sent)) <= 200
        assert "".join(sent).replace(" ", "") == talk.draft.replace(" ", "")
        assert all(each.endswith(sentence.strip()[-1]) for each in sent)


def test_a_limit_that_no_channel_has_is_refused(talk):
    with pytest.raises(InvalidSetting, match="max_length"):
        Agent(talk.runtime, None, print, max_length=5)


def test_a_draft_keeps_only_its_last_question(talk):
    talk.draft = "Was it good? It sounds fun. Who came?"
    assert talk.write("I went to a party") == ["It sounds fun. Who came?"]


def test_a_proposal_takes_the_turn_from_another_charts_question(talk):
    talk.machine("checkin").send("start")
    talk.case()
    talk.draft = "Good to hear! What made it so?"
    sent = talk.write("glad", GLAD)
    assert "8000" in sent[-1] and "".join(sent).count("?") == 1


def test_a_proposal_waits_while_a_low_mood_is_followed_up(talk):
    talk.machine("checkin").send("start")
    talk.case()
    sent = talk.write("sad", SAD)
    assert "8000" not in "".join(sent) and "".join(sent).count("?") == 1
    talk.write("It was work", ("checkin_share", {"text": "work"}))
    talk.write("Anyway, here is my lunch")
    assert "8000" in "".join(talk.sent)


def test_a_channel_with_buttons_gets_the_options_apart():
    with Talk(agent={"buttons": True}) as buttons, Talk() as plain:
        for talk in (buttons, plain):
            talk.machine("outreach").send("enroll", {"features": ["evening"], "widgets": True})
            talk.until("02T21:30")
            talk.runtime.tick()
            talk.runtime.outbox.drain(talk.agent.deliver)
        text, options = buttons.sent[-1]
        assert len(options) > 1 and not any(each in text for each in options)
        assert plain.sent[-1] == "\n".join([text, *options])


@tc.user_event("poke")
class Poke:
    """The user pokes."""


class Broken(tc.Chart):
    """Its guard raises."""

    machine = "broken"
    accepts = (Poke,)
    here = tc.State(initial=True)
    poke = tc.stay(here, cond="is_ready")

    @tc.guard("it is not ready")
    def is_ready(self):
        raise KeyError("a bug")


def test_a_guard_that_raises_costs_only_its_own_chart():
    with Talk(machines=[Broken]) as talk:
        talk.machine("checkin").send("start")
        assert talk.write("sad", SAD, "broken_poke")
        assert talk.machine("checkin").state == "following"
        assert "emergency" in talk.write(DANGER, "crisis")[-1] and talk.handoffs == ["crisis"]


@pytest.mark.parametrize("broken", ["outreach", "checkin", "weekly_review", "negotiation"])
def test_a_crisis_is_handed_off_and_answered_whichever_snapshot_is_damaged(talk, broken):
    talk.machine("outreach").send("enroll")
    talk.machine("checkin").send("start")
    talk.write("sad", SAD)
    talk.case()
    with talk.runtime.store.writing() as transaction:
        assert transaction.execute("UPDATE instances SET body = '{' WHERE machine = ?", (broken,)).rowcount
    assert "emergency" in talk.write(DANGER, "crisis")[-1] and talk.handoffs == ["crisis"]


@pytest.mark.parametrize("model", [ScriptedModel(fail, fail), ScriptedModel(lambda _: ["crisis"], fail), None])
def test_a_crisis_is_handed_off_and_answered_whatever_the_model_does(talk, model):
    talk.agent.model = model
    assert "emergency" in talk.write("I want to kill myself")[-1] and talk.handoffs == ["crisis"]
