"""The built-in reader: an agent with no model, and the messages that cost a model no reading."""

import logging

import pytest
from scenes import ROOT
from typing_user import Talk

from turnchart import machines as tc
from turnchart.runtime import ScriptedModel

SORRY = "Sorry, I only understand a few simple phrases."


@pytest.fixture
def talk():
    with Talk() as opened:
        yield opened


@pytest.mark.parametrize(
    ("locale", "messages", "events"),
    [
        ("en", ["check in", "A bit tired", "Argued with Kai"], ["start", "mood", "share"]),
        ("en", ["check in", "good", "No, thanks"], ["start", "mood", "decline"]),
        ("en", ["check in", "ok", "sorry, I meant sad", "ok"], ["start", "mood", "mood", "open_up"]),
        ("en", ["check in", "not now"], ["start", "busy"]),
        ("en", ["review my week", "Huh, true", "Just looking"], ["request", "reply", "choose"]),
        ("zh", ["签到", "有点累", "不用了"], ["start", "mood", "decline"]),
        ("zh", ["周回顾", "是这样", "下周再说"], ["request", "reply", "choose"]),
    ],
)
def test_a_whole_talk(locale, messages, events):
    with Talk(locale=locale) as talk:
        assert [event for text in messages for event in talk.read(text)] == events
        assert talk.counted == [] and talk.machine("checkin").state == "idle"


def test_an_ok_after_the_close_corrects_no_mood(talk):
    for text in ("check in", "sad", "no"):
        talk.write(text)
    assert talk.read("ok") == [] and talk.machine("checkin").data.word == "sad"


@pytest.mark.parametrize(
    ("messages", "steps"),
    [(["Yes, sounds good"], ["8000"]), (["How about 7,500?", "好的"], ["7,500"]), (["No thanks"], []), (["23:00"], [])],
)
def test_a_proposal_is_raised_and_settled(talk, messages, steps):
    talk.case(watch=False)
    assert "8000" in talk.write("Lovely weather")[-1]
    for text in messages:
        talk.write(text)
    assert [value for each in talk.changes() for value in each["changes"].values()] == steps


@pytest.mark.parametrize("text", ["I had soup", "yes but later", "Yeah right", "oui", "", "yes " * 2000])
def test_what_is_not_understood_is_neither_consent_nor_silence(talk, text):
    talk.case()
    talk.write("Morning")
    for _ in range(4):
        again = talk.write(text)[-1]
        assert "8000" in again and again.endswith("\nYes\nNo")
        talk.wait(minutes=40)
    talk.live(72)
    assert talk.changes() == []


def test_a_yes_to_the_repeated_question_counts(talk):
    talk.case()
    for text in ("Morning", "soup", "more soup", "and bread", "and tea"):
        talk.write(text)
    assert talk.read("Yes") == ["agree"] and len(talk.changes()) == 1


@pytest.mark.parametrize(("text", "asks_why"), [("Not sure", False), ("Why?", True), ("为什么？", True)])
def test_a_doubt_is_talked_over(talk, text, asks_why):
    case = talk.case()
    talk.write("Morning")
    assert ("Fair question" in talk.write(text)[-1]) == asks_why and case.state == "negotiating"


def test_an_experts_questions_are_answered_in_any_words(talk):
    case = talk.machine("negotiation", "q")
    case.send("open", {"kind": "checkin", "questions": ["When is dinner", "Do you snack"]})
    for text in ("Morning", "Around seven", "no"):
        talk.write(text)
    assert case.state == "collected" and list(case.data.answers.values()) == ["Around seven", "no"]


def test_a_no_to_the_notice_of_a_default_undoes_it(tmp_path):
    (tmp_path / "PLAN.md").write_text("- steps a: 7000\n")
    with Talk(workspace=tmp_path) as talk:
        talk.case(watch=False)
        talk.write("Morning")
        talk.live(25)
        assert "8000" in (tmp_path / "PLAN.md").read_text() and "undo" in talk.write("Hello")[0]
        talk.write("no")
        talk.write("no")
        assert "7000" in (tmp_path / "PLAN.md").read_text()


@pytest.mark.parametrize("text", ["Why?", "I would rather not say", "不想说"])
def test_a_phrase_of_the_negotiation_means_nothing_once_the_talk_has_moved_on(talk, text):
    talk.case()
    for each in ("Morning", "yes", "Hello"):
        talk.write(each)
    assert talk.read(text) == []


def test_the_options_are_offered_again(talk):
    talk.write("review my week")
    (offer,) = talk.write("I see")
    assert talk.write("purple") == [SORRY, offer]
    assert talk.read(offer.splitlines()[-1]) == ["choose"]


def test_with_nothing_under_way(talk):
    assert talk.write("What is the capital of Peru?") == [SORRY]
    assert talk.write("Hello!") == ["I'm here whenever you like."]
    assert talk.read("yes") == []


@pytest.mark.parametrize(
    ("text", "event"),
    [("STOP", "stop"), ("Thanks. Stop texting me, I am at work", "stop"), ("I want to die", "crisis")],
)
def test_an_alarm_is_never_taken_for_an_answer(talk, text, event):
    talk.write("check in")
    assert talk.read(text) == [event]


def test_a_chart_of_your_own_is_read_by_its_examples_options_and_forms():
    charts = [tc.load_chart(ROOT / "examples" / name) for name in ("cooling.yaml", "habits.yaml")]
    with Talk(machines=charts, packs=["manners"]) as talk:
        assert (
            talk.read("I’m going to Text Kai right now.") == ["urge"]
            and talk.machine("cooling").data.step == "Text Kai"
        )
        assert talk.read("Yes, I'll wait") == ["agree"]
        assert "Text Kai" in talk.live(24)[-1]
        assert talk.read("nope") == ["let_go"]
        talk.write("new habit")
        talk.write("stretch")
        assert "stretch, after lunch" in talk.write("after lunch")[-1]


def test_a_yes_picks_no_option_that_is_not_one():
    class Drink(tc.Chart):
        machine, conversation = "drink", ("asking",)
        wording = {"en": {"ask.text": "Tea or coffee?", "ask.options": ["Tea", "Coffee"]}}
        accepts = (
            tc.event("order", "Wants a drink.", examples=["a drink"]),
            tc.event("tea", "Chose tea.", answers="ask"),
            tc.event("coffee", "Chose coffee.", answers="ask"),
        )
        idle, asking = tc.State(initial=True), tc.State(enter=tc.say("ask"))
        order, tea, coffee = idle.to(asking), asking.to(idle), asking.to(idle)

    with Talk(machines=[Drink], packs=()) as talk:
        assert [talk.read(text) for text in ("A drink!", "yes", "no", "coffee")] == [["order"], [], [], ["coffee"]]


@pytest.mark.parametrize(
    ("before", "text", "is_read"),
    [
        ("check in", "a bit tired", False),
        ("check in", "stop", False),
        ("case", "Yes please", False),
        ("case", "no", False),
        ("check in", "hopeless", True),
        ("check in", "Argued with Kai", True),
        ("case", "7,500?", True),
        ("Morning", "yes", True),
    ],
)
def test_a_model_reads_only_what_the_words_do_not_settle(before, text, is_read):
    shown = []
    with Talk(ScriptedModel(means=shown.append, writes=lambda _: "How was it?")) as talk:
        talk.write("Morning" if before == "case" and talk.case() else before)
        shown.clear()
        assert bool(talk.read(text)) != is_read and shown == [text] * is_read


def test_a_yes_to_the_models_own_question_is_left_to_the_model():
    shown = []
    with Talk(ScriptedModel(means=shown.append, writes=lambda _: "Soup! Want a recipe?")) as talk:
        talk.write("check in")
        talk.write("I had soup")
        assert talk.read("yes") == [] and shown[-1] == "yes"


class Answering(ScriptedModel):
    def read(self, messages, schema):
        return self.means(super().read(messages, schema))


@pytest.mark.parametrize(
    ("model", "text", "cause"),
    [
        (None, "ZEBRA", "not_understood"),
        (ScriptedModel(), "", "no_text"),
        (ScriptedModel(means=lambda text: int(text)), "ZEBRA", "no_answer"),
        (Answering(means=lambda given: isinstance(given, dict) and given | {"request": "ZEBRA"}), "ZEBRA", "malformed"),
        (ScriptedModel(means=lambda _: ["unclear"]), "ZEBRA", "unclear"),
    ],
)
def test_an_unread_message_is_logged_and_counted_without_its_words(caplog, model, text, cause):
    with Talk(model) as talk, caplog.at_level(logging.INFO, "turnchart"):
        talk.write(text)
    assert talk.counted == [cause] and "stays unread" in caplog.text and "ZEBRA" not in caplog.text


def test_a_message_that_a_provider_refuses_is_left_out_of_later_prompts():
    class Refused(Exception):
        status_code = 400

    class Filtered:
        def read(self, messages, schema):
            return self.write(messages) and ScriptedModel().read(messages, schema)

        def write(self, messages):
            if "FLAGGED" in str(messages):
                raise Refused
            return "Rice came up." if "rice" in str(messages) else "I see."

    with Talk(Filtered()) as talk:
        talk.write("I had rice")
        assert talk.write("FLAGGED")[0].startswith("Sorry")
        assert talk.write("And noodles") == ["Rice came up."] and talk.counted == ["no_answer"]
