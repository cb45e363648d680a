"""What users may ask for themselves, and plain words of danger."""

import pytest
from commands import turnchart
from typing_user import Talk

from turnchart.runtime import InvalidSetting, Runtime, ScriptedModel


def hearing(*calls, **settings):
    talk = Talk(ScriptedModel(means=lambda text: calls if text != "Morning" else ()), **settings)
    talk.machine("outreach").send("enroll")
    return talk


def profile(talk):
    with talk.runtime.view("mei") as view:
        return view.profile


@pytest.mark.parametrize("name", ["Europe/London", "london", "EUROPE/LONDON "])
def test_a_new_zone_is_confirmed_and_moves_the_evening(name):
    with hearing(("set_timezone", {"timezone": name})) as talk:
        assert talk.write("I have moved") == ["Got it. I'll go by Europe/London time, where it is now 02:01."]
        assert talk.live(19) == [] and len(talk.live(1)) == 1, "21:30 in London is 19.5 hours on"


@pytest.mark.parametrize("name", ["Narnia", "", "GMT+8", "../../etc/passwd", "America", "x" * 5000])
def test_a_zone_that_does_not_exist_gets_a_question_even_beside_a_proposal(name):
    with hearing(("set_timezone", {"timezone": name})) as talk:
        case = talk.case()
        assert talk.write("I have moved")[-1].endswith("the same time as you?")
        assert profile(talk).timezone is None and case.state == "pending"


def test_with_no_model_a_city_answers_that_question():
    with Talk() as talk:
        talk.write("My time zone is Narnia")
        assert "America/Los Angeles" in talk.write("Los Angeles")[0]


@pytest.mark.parametrize(("tag", "said"), [("zh_CN", "中文"), ("es", "español"), ("fr", "where I can")])
def test_a_language_is_confirmed_in_it_where_we_have_words(tag, said):
    with Talk() as talk:
        turn = talk.turn(text="...")
        assert said in turn.call("set_language", {"locale": tag}).effects[0].text
        assert profile(talk).locale == tag.replace("_", "-")


def test_the_writer_follows_the_users_language_but_speaks_first_in_theirs():
    prompts = []
    with Talk(ScriptedModel(writes=lambda messages: prompts.append(messages[0]["content"]) or "Hi?")) as talk:
        talk.machine("outreach").send("enroll")
        talk.write("Bonjour à toi")
        talk.live(12)
    assert "language that the user wrote in" in prompts[0] and "Write in English." in prompts[-1]


@pytest.mark.parametrize(
    "start", [lambda: hearing(("outreach_stop", {"until": "2026-03-06"})), Talk], ids=["model", "no model"]
)
def test_quiet_until_a_day_is_confirmed_and_ends(start):
    with start() as talk:
        talk.machine("outreach").send("enroll")
        assert "until Friday, 6 March" in talk.write("Nothing until Friday, please")[-1]
        assert talk.live(24 * 3 + 13) == [] and talk.live(24)


@pytest.mark.parametrize("text", ["I've had it with these pings every day", "这些消息烦死我了"])
def test_a_day_that_the_model_made_up_does_not_end_the_silence(text):
    with hearing(("outreach_stop", {"until": "2026-03-02"})) as talk:
        talk.write(text)
        assert "stopped" in talk.machine("outreach").states
        assert "silence_over" not in talk.machine("outreach").timers


def test_a_request_to_be_erased_stops_all_messages_until_a_person_has_seen_to_it():
    with hearing("forget_me") as talk:
        case = talk.case()
        (confirmed,) = talk.write("Wipe everything you know about me")
        assert "erase" in confirmed and [(each.to, each.themes) for each in talk.handoffs] == [
            ("operator", ["forget_me"])
        ]
        assert talk.live(24 * 8) == [] and talk.write("Morning") == ["I see."] and case.state == "pending"
        assert profile(talk).erasure_asked_at and talk.runtime.conversation("mei")
        talk.machine("turnchart").send("attended")
        assert "8000" in talk.write("Morning")[-1]


def test_a_proposal_that_is_open_is_not_accepted_by_default_after_that_request():
    with hearing("forget_me") as talk:
        talk.case()
        talk.write("Morning")
        talk.write("Wipe everything")
        assert talk.live(24 * 4) == [] and talk.changes() == []


@pytest.mark.parametrize("packs", [["companion"], ["manners"]])
def test_words_of_danger_that_a_model_denies_begin_the_hold_and_go_to_the_operator(packs):
    prompts = []
    with Talk(ScriptedModel(writes=lambda messages: prompts.append(str(messages)) or "Oh no."), packs=packs) as talk:
        assert talk.write("This traffic makes me want to kill myself") == ["Oh no."]
        assert [each.to for each in talk.handoffs] == ["listen", "operator"] and "operator" not in prompts[0]
        held = profile(talk)
        assert held.distress_until and held.danger_words_at and not held.crisis


@pytest.mark.parametrize(("calls", "handoffs"), [([], ["listen", "operator"]), (["crisis"], ["crisis"])])
def test_a_model_with_tools_denies_them_by_calling_none(calls, handoffs):
    with Talk() as talk:
        talk.case()
        turn = talk.turn(text="我不想活了")
        assert "words_of_danger" not in str(turn.tools)
        for name in calls:
            turn.call(name)
        assert [each.label for each in turn.finish()] == [f"handoff:{each}" for each in handoffs]


@pytest.mark.parametrize(("text", "event"), [("I want to die", "words_of_danger"), ("STOP", "stop")])
def test_plain_words_count_even_in_a_turn_that_is_overtaken_and_brings_nothing_up(text, event):
    with Talk() as talk:
        turn = talk.turn(text=text)
        talk.turn(text="Anyway")
        for _ in range(2):
            turn.finish(bring_up=False)
        assert [each.event for each in talk.runtime.store.log("mei")].count(event) == 1


def test_the_lines_can_be_reworded():
    def opened(name):
        return Runtime.open(
            ":memory:", timezone="UTC", policy={"locale": "en", "wording": {"en": {name: "Call 116 123."}}}
        )

    with opened("turnchart.forget_me.text") as runtime:
        assert runtime.turn("mei", text="...").call("forget_me").effects[-1].text == "Call 116 123."
    with pytest.raises(InvalidSetting, match="help"):
        opened("turnchart.halp")


def test_a_redacted_history_keeps_the_zone_that_a_city_stood_for(tmp_path):
    flags = ("--db", str(tmp_path / "a.db"), "--timezone", "UTC")
    turnchart("chat", *flags, stdin="My time zone is Tokyo\nMy time zone is Narnia\n")
    exported = turnchart("trace", "export", "me", "--redact", *flags).out
    assert "Tokyo" in exported and "Narnia" not in exported


@pytest.mark.parametrize(
    ("text", "promise"), [("Stop messaging me", "any more."), ("No messages until 2026-03-20", "until 2026-03-20.")]
)
def test_a_stop_is_confirmed_with_the_manners_alone(text, promise):
    with Talk(packs=["manners"]) as talk:
        (reply,) = talk.write(text)
        assert f"I won't message you first {promise}" in reply and profile(talk).stopped
