"""The check-in, the review and outreach: what was stored before, old words, reworded lines and plain words."""

import shutil
from datetime import timedelta

import pytest
from chatting import Chat
from scenes import ROOT, labels, opened, wall

from turnchart.machines import Policy
from turnchart.machines.checkin import CheckIn, Mood
from turnchart.machines.companion.emotions import family_of
from turnchart.machines.core.retention import drop_old_words
from turnchart.machines.weekly_review import Choose
from turnchart.runtime import Agent
from turnchart.runtime.operations import doctor

SUNDAY = wall("2026-03-29T21:00")
STORED = {
    "outreach": "unenrolled enrolled resting slow held distressed recovering held-recovering stopped",
    "checkin": "asking following muted",
    "weekly_review": "idle reflecting offering biweekly off",
}


@pytest.fixture
def released(tmp_path):
    """The second release wrote it, up to Sunday at 20:50. Each subject is named after the states that it is in."""
    shutil.copy(ROOT / "tests/data/released/companion-2.db", db := tmp_path / "agent.db")
    db.chmod(0o600)
    with opened(db, clock=lambda: SUNDAY, policy={"locale": "en"}) as runtime:
        yield runtime


def test_stored_instances_open_in_every_state(released):
    for machine, subjects in STORED.items():
        for subject in subjects.split():
            assert set(subject.split("-")) <= set(released.machine(machine, subject).states)
            assert released.machine("outreach", subject).send("message").accepted
    assert [each for each in doctor(released, replay=True).findings if each.check in ("snapshots", "replay")] == []


def test_stored_timers_and_clues_carry_on(released):
    outreach = released.machine("outreach", "enrolled")
    assert outreach.timers["follow_up_due"] == wall("2026-03-31T11:00")
    (opening,) = outreach.send("heartbeat", at=wall("2026-03-30T20:49")).effects
    assert "the interview" in opening.text
    for subject in ("distressed", "recovering"):
        assert released.machine("outreach", subject).timers["hold_over"] == wall("2026-03-30T20:50")


def test_a_stored_pattern_is_not_remembered_twice_and_a_stored_finding_still_repeats(released):
    assert labels(released.machine("checkin", "following").send("decline")) == ["say:close"]
    chosen = released.machine("weekly_review", "reflecting").send("choose", {"option": "just_look"})
    assert "“overtime” has stood out in two weekly reviews" in chosen.effects[-1].text


def test_a_stored_review_still_owes_its_word_about_slowing_down(released):
    review = released.machine("weekly_review", "biweekly")
    later = wall("2026-04-05T20:00")
    for _ in range(3):
        review.send("material", {"kind": "snippet", "triggers": ["rain"]}, at=later)
    assert labels(review.send("due", at=later))[0] == "say:slow_down"


def test_no_old_word_is_left_in_the_three_charts_data():
    def words_in(data):
        return {word for word in ("zebra", "yak", "otter", "heron", "newt") if word in repr(data).lower()}

    with Chat() as chat:
        chat.machine("outreach").send("enroll", {"features": ["follow_up"]})
        chat.machine("outreach").send("clue", {"kind": "event", "text": "the heron"})
        chat.machine("outreach").send("follow_up", {"topic": "the newt", "due": "2026-05-01T10:00+08:00"})
        for days in (1, 1, 5, 1, 1):
            chat.say("checkin_start")
            shared = {"text": "a zebra", "triggers": ["otter"], "people": ["Yak"]}
            chat.say(("checkin_mood", {"word": "zebra", "valence": "neutral"}), ("checkin_share", shared))
            chat.say("weekly_review_request")
            chat.wait(days=days)
        data = [chat.machine(name).data for name in STORED]
        assert data[2].previous_finding and words_in(data) == {"zebra", "yak", "otter", "heron", "newt"}
        assert drop_old_words(data, chat.now - timedelta(days=30)) == data
        assert words_in(drop_old_words(data, chat.now)) == {"newt"}, "a promise is kept until it is due"
        assert words_in(drop_old_words(data, wall("2026-05-02T10:00"))) == set()


def reworded(**entries):
    return {"locale": "en", "wording": {"en": {name.replace("__", "."): text for name, text in entries.items()}}}


@pytest.mark.parametrize(
    ("mood", "text", "closing"),
    [
        (None, "My mother died", "I'm so sorry."),
        ("sad", "the exam", "That sounds like a lot."),
        ("great", "the exam", "Great, thanks for sharing!"),
        (None, "the exam", "Great, thanks for sharing!"),
    ],
)
def test_a_cheerful_rewording_never_answers_a_painful_moment(mood, text, closing):
    with Chat(policy=reworded(checkin__close__shared="Great, thanks for sharing!")) as chat:
        checkin = chat.machine("checkin")
        checkin.send("start")
        if mood:
            checkin.send("mood", {"word": mood})
        assert checkin.send("share", {"text": text}).effects[0].text.startswith(closing)


def test_nor_opens_or_closes_a_week_with_a_loss_in_it():
    cheerful = dict.fromkeys(["checkin__ask_mood__plain", "weekly_review__reflect__none"], "Hiya!")
    with Chat(policy=reworded(**cheerful, weekly_review__close__just_look="Hiya!")) as chat:
        review = chat.machine("weekly_review")
        review.send("material", {"kind": "snippet", "text": "my dog died"})
        assert "heavy week" in review.send("request").effects[1].text
        assert "a lot to get through" in review.send("choose", {"option": "just_look"}).effects[0].text
        chat.machine("outreach").send("enroll", {"features": ["heartbeat"]})
        chat.wait(hours=24)
        assert "thinking of you" in chat.runtime.tick()[0].effects[0].text


def test_a_chart_tells_which_lines_a_rewording_silences():
    policy = Policy(
        **reworded(checkin__close__shared="Ta!", checkin__close__shared_2="Ta!", checkin__close__after_negative="Oh.")
    )
    names = "shared shared_2 shared_3 shared_positive shared_positive_2 shared_painful after_negative after_negative_3"
    assert {name: by for name in names.split() if (by := CheckIn.silenced_by(f"close.{name}", "en", policy))} == {
        **dict.fromkeys(["shared_3", "shared_positive", "shared_positive_2"], "close.shared"),
        "after_negative_3": "close.after_negative",
    }
    assert CheckIn.silenced_by("close.shared_3", "zh", policy) is None


@pytest.mark.parametrize(("locale", "heading"), [("en", "Preferences"), ("zh", "偏好")])
def test_a_new_heading_in_memory_is_in_the_users_language(tmp_path, locale, heading):
    with Chat(workspace=str(tmp_path), policy={"locale": locale}) as chat:
        chat.machine("checkin").send("annoyed", {"lasting": True})
    assert f"## {heading}\n" in (tmp_path / "MEMORY.md").read_text("utf-8")


@pytest.mark.parametrize("until", ["Monday", "2026-02-30", 7, [], "2025-03-09", "9999-12-31", "0001-01-01", "\ud800"])
@pytest.mark.parametrize(("packs", "chart"), [(None, "outreach"), (["manners"], "safety")])
def test_a_day_that_makes_no_sense_leaves_a_stop_with_no_end(packs, chart, until):
    with Chat(packs=packs) as chat:
        holder = chat.machine(chart)
        assert holder.send("stop", {"until": until}).accepted and holder.timers == {}
        chat.wait(days=400)
        assert holder.send("resume").accepted


@pytest.mark.parametrize(("packs", "chart"), [(None, "outreach"), (["manners"], "safety")])
@pytest.mark.parametrize(("until", "end"), [("2026-03-09", "09T00:00"), ("2026-03-02", "03T00:00")])
def test_a_stop_ends_on_its_day_whatever_else_came_with_it(packs, chart, until, end):
    with Chat(packs=packs) as chat:
        holder = chat.machine(chart)
        holder.send("stop", {"until": until, "reason": "exams"})
        assert holder.timers == {"silence_over": wall(f"2026-03-{end}")}
        chat.until(end)
        assert holder.send("resume").rule == "G7"


@pytest.mark.parametrize(
    "text", ["tired", "I'm a bit tired today.", "not great", "有点累", "今天好开心啊", "😢", "🥳 Wow"]
)
def test_a_mood_word_or_an_option_needs_no_model(text):
    assert Mood.from_words(text, ["🥳 Wow"], Policy()) == {"word": text}


@pytest.mark.parametrize(
    ("text", "family"),
    [
        ("not great tbh", "sad"),
        ("Honestly, kinda tired", "tired"),
        ("doing good", "happy"),
        ("not super happy", "sad"),
        ("not actually good", "sad"),
        ("not all good", "sad"),
    ],
)
def test_a_mood_is_understood_as_people_type_it(text, family):
    assert Mood.from_words(text, [], Policy()) == {"word": text}
    assert family_of(text, {}) == family


@pytest.mark.parametrize(
    "text", ["tired of my boss", "the server is down", "我妈妈很难过", "good morning", "not tired", ""]
)
def test_a_feeling_in_a_longer_remark_is_no_mood_word(text):
    assert Mood.from_words(text, [], Policy()) is None


@pytest.mark.parametrize(
    ("locale", "messages", "state", "word"),
    [
        ("en", "check in|glad|Sorry, I meant sad", "following", "sad"),
        ("zh", "签到|开心|打错了，我是说难过", "following", "难过"),
        ("en", "check in|great|no|I meant to call you yesterday", "idle", "great"),
        ("en", "check in|I'm fine", "following", "I'm fine"),
        ("en", "check in|sad|I'm fine", "idle", "sad"),
    ],
)
def test_with_no_model_only_a_mood_word_corrects_a_mood(locale, messages, state, word):
    with Chat(policy={"locale": locale}) as chat:
        agent = Agent(chat.runtime, None, lambda *_: None)
        for text in messages.split("|"):
            chat.wait(minutes=1)
            agent.handle("mei", text)
        assert (chat.machine("checkin").state, chat.machine("checkin").data.word) == (state, word)


@pytest.mark.parametrize(
    ("call", "reply"),
    [
        (("checkin_mood", {"word": "sad", "valence": "negative"}), "say:follow_negative"),
        (("checkin_share", {"text": "a raise"}), "say:close"),
    ],
)
def test_a_second_message_that_crossed_with_round_2_still_counts(call, reply):
    with Chat() as chat:
        chat.machine("checkin").send("start")
        first, second = chat.turn(), chat.turn()
        assert first.call("checkin_mood", {"word": "glad", "valence": "positive"}).accepted
        assert second.call(*call).accepted
        assert [each.label for each in second.finish()] == [reply]


def test_the_reviews_options_are_read_by_their_place():
    options = ["Go on", "Enough", "Later"]
    read = [Choose.from_words(text, options, Policy()) for text in ("later", "Enough.", "yes", "no thanks", "hmm")]
    assert [each and each["option"] for each in read] == ["next_week", "just_look", "talk", "just_look", None]
    assert Choose.from_words("yes", [], Policy()) is None, "a yes to the reflection is only a reply"
