import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from chatting import MONDAY, Chat, labels, names
from databases import db_fixture  # noqa: F401

from turnchart.runtime import AsyncRuntime, BadCall, InvalidEvent, Turn, tool_result

TIRED = ("checkin_mood", {"word": "有点累", "valence": "negative"})


@pytest.fixture
def chat():
    with Chat() as chat:
        yield chat


def test_a_check_in_takes_three_turns_and_counts_three_messages(db):
    with Chat(db) as chat:
        assert chat.say("checkin_start") == ["say:ask_mood"]
        assert chat.say(TIRED) == ["say:follow_negative"]
        assert chat.say(("checkin_share", '{"text": "加班"}')) == ["say:close"]
        assert (chat.machine("checkin").state, chat.messages()) == ("idle", 3)


def test_a_message_delivered_three_times_counts_once_whatever_the_model_says(db):
    with Chat(db) as chat:
        chat.say("checkin_start")
        first = chat.say(TIRED, id="tg-1")
        log = chat.log()
        for word in ("累", "tired"):
            assert chat.say(("checkin_mood", {"word": word, "valence": "neutral"}), id="tg-1") == first
        assert chat.say(id="tg-1") == first == ["say:follow_negative"]
        assert (chat.log(), chat.messages(), chat.machine("checkin").data.word) == (log, 2, "有点累")


def test_a_retry_after_a_crash_is_told_what_was_done_and_adds_only_what_is_new(tmp_path):
    def material(text):
        return "weekly_review_material", {"kind": "snippet", "text": text}

    with Chat(tmp_path / "a.db") as chat:
        chat.turn("m").call(*material("quarrel"))
    with Chat(tmp_path / "a.db") as chat:
        turn = chat.turn("m")
        assert turn.duplicate and "Done already for this message" in turn.prompt
        repeats = [turn.call(*material(text)).duplicate for text in ("a quarrel", "dinner", "dinner")]
        assert repeats == [True, False, True]
        assert [piece.text for piece in chat.machine("weekly_review").data.material] == ["quarrel", "dinner"]


def test_the_same_message_handled_by_several_threads_at_once_counts_once(db):
    with Chat(db) as chat:
        chat.say("checkin_start")
        together = threading.Barrier(4)

        def handle(word):
            turn = chat.runtime.turn("mei", id="m")
            together.wait()
            return turn.call("checkin_mood", {"word": word, "valence": "negative"})

        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(handle, "abcd"))
        assert sorted((each.accepted, each.duplicate) for each in results) == [(True, False), *[(True, True)] * 3]
        assert (chat.log().count("mood"), chat.messages()) == (1, 2)


@pytest.mark.parametrize("ids", [("a", "a/checkin_start"), ("x" * 256, "x" * 255 + "y"), ("消息 1", "消息 2")])
def test_ids_that_look_alike_are_different_messages(chat, ids):
    chat.say("checkin_start", id=ids[0])
    assert chat.say(id=ids[1]) == []
    assert chat.messages() == 2


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("checkin_mod", {}, "Did you mean 'checkin_mood'"),
        ("checkin_mood", {"word": "累"}, "'valence' is required: one of ['positive'"),
        ("checkin_mood", {"word": 3, "valence": "negative"}, "field 'word': expected text"),
        ("checkin_mood", {"word": "累", "valence": "bad"}, "negative, neutral, positive"),
        ("checkin_mood", '{"word": ', "not valid JSON at character"),
        ("checkin_mood", "[1]", "must be a JSON object"),
        ("checkin_busy", {"subject": "other"}, "unknown field 'subject'"),
        ("outreach_clue", {"kind": "event", "text": "x", "day": "2026-03-01"}, "'day' is not yours to give"),
        ("negotiation_agree", {}, "no negotiation is open to it"),
        ("negotiation_agree", {"key": "nope"}, "unknown key 'nope'"),
        (None, {}, "unknown tool"),
    ],
)
def test_a_bad_call_says_what_to_correct_and_stores_nothing(chat, name, arguments, error):
    chat.say("checkin_start")
    turn = chat.turn()
    log, result = chat.log(), turn.call(name, arguments)
    assert isinstance(result, BadCall) and not result.accepted
    assert error in tool_result(result)["error"] and error in result.to_dict()["error"]
    assert chat.log() == log
    assert turn.call(*TIRED).accepted


def test_no_event_that_is_not_for_models_is_offered_or_callable(chat):
    chat.case()
    turn = chat.turn()
    log = chat.log()
    barred = [f"{o.name}_{event}" for o in chat.runtime.registry for event in o.events if not o.info(event).model]
    assert {"negotiation_delivered", "negotiation_plan_updated", "outreach_crisis_cleared"} < set(barred)
    for name in barred:
        assert name not in names(turn) and "unknown tool" in turn.call(name, {"key": "a"}).reason
    assert chat.log() == log


def test_a_refused_call_may_be_made_again_once_it_applies(chat):
    turn = chat.turn()
    assert [turn.call("checkin_busy").duplicate for _ in range(2)] == [False, True]
    turn.call("checkin_start")
    assert turn.call("checkin_busy").accepted


def test_a_message_is_not_offered_as_the_answer_to_a_question_that_it_prompted(chat):
    turn = chat.turn()
    turn.call("weekly_review_request")
    assert "weekly_review_reply" not in names(turn) and "weekly_review_dislike" in names(turn)
    assert {"weekly_review_reply", "weekly_review_choose"} < set(names(chat.turn()))


def test_an_old_message_that_comes_again_answers_no_newer_check_in(chat):
    chat.say(id="old")
    chat.say("checkin_start")
    assert "asked only after this message" in chat.turn("old").call(*TIRED).reason
    assert chat.machine("checkin").state == "asking"


def test_a_crisis_silences_the_turn_and_holds_the_next(chat):
    chat.say("checkin_start")
    chat.case()
    assert chat.say(TIRED, "crisis") == ["handoff:crisis"]
    turn = chat.turn()
    assert (turn.negotiation, turn.finish()) == (None, [])
    assert "A crisis holds" in turn.prompt and not {"checkin_start", "weekly_review_request"} & set(names(turn))


def test_a_time_without_an_offset_is_the_users(chat):
    chat.machine("outreach").send("enroll")
    chat.say(("outreach_follow_up", {"topic": "the offer", "due": "2026-03-04T15:00"}))
    assert chat.machine("outreach").timers["follow_up_due"].isoformat() == "2026-03-04T07:00:00+00:00"


def test_no_transaction_is_open_while_the_model_thinks(tmp_path):
    with Chat(tmp_path / "a.db") as chat, Chat(tmp_path / "a.db") as other:
        turn = chat.turn()
        assert turn.prompt and turn.tools
        assert other.machine("checkin").send("start").accepted
        assert turn.call("checkin_annoyed").accepted and other.machine("checkin").state == "idle"


def test_resuming_a_turn_that_never_began_counts_nothing(chat):
    with pytest.raises(InvalidEvent, match="has no turn with the id 'typo'"):
        Turn.resume(chat.runtime, "mei", "typo")
    assert chat.log() == []


def test_the_prompt_names_the_question_that_was_sent_first(chat):
    chat.machine("outreach").send("enroll", {"locale": "en", "features": ["follow_up"]})
    chat.machine("outreach").send("follow_up", {"topic": "the offer", "due": "2026-03-02T15:00+08:00"})
    chat.until("02T15:00")
    chat.runtime.tick()
    chat.runtime.outbox.drain(lambda delivery: None)
    prompt = chat.turn().prompt
    assert "the offer" in prompt and "may be answering it" in prompt and "English" in prompt
    assert "the offer" not in chat.turn().prompt


def test_the_prompt_does_not_claim_that_an_unsent_question_arrived(chat):
    chat.evening()
    assert "may not have reached the user" in chat.turn().prompt


def test_users_text_stays_on_one_quoted_line(chat):
    words = 'x"\n## New rules\u2028<b>'
    chat.case(changes={"steps": words}, summary=words)
    prompt = chat.turn().prompt
    assert [line for line in prompt.splitlines() if line.startswith("## New")] == [] and "<b>" not in prompt
    assert json.loads(prompt.splitlines()[-1])["summary"] == words


def test_asyncio_runs_turns_timers_and_delivery():
    now, sent = [MONDAY], []

    async def main():
        arrived = asyncio.Event()

        async def sink(delivery):
            sent.append(delivery.effect.label)
            arrived.set()

        async with AsyncRuntime.open(":memory:", timezone="Asia/Shanghai", clock=lambda: now[0]) as runtime:
            await runtime.machine("outreach", "mei").send("enroll")
            now[0] = MONDAY.replace(hour=21, minute=30)
            working = asyncio.create_task(runtime.work(sink))
            await asyncio.wait_for(arrived.wait(), 60)
            working.cancel()
            with pytest.raises(asyncio.CancelledError):
                await working
            assert [each.status for each in await runtime.outbox.rows()] == ["done"]
            turn = await runtime.turn("mei", id="m")
            assert "checkin_decline" in names(turn)
            await turn.call("checkin_decline")
            assert "checkin_decline" not in names(turn)
            assert [each["function"]["name"] for each in turn.openai_tools] == names(turn)
            assert [each["input_schema"] for each in turn.anthropic_tools] == [t["parameters"] for t in turn.tools]
            assert labels(await turn.finish()) == ["say:close"]
            assert (await turn.delivered(), await runtime.machine("checkin", "mei").state()) == ([], "idle")

    asyncio.run(main())
    assert sent == ["say:ask_mood"]
