"""The stored conversation: what a model is shown of it, how long its text is kept, and how it is read with SQL."""

import json
import logging
from datetime import timedelta
from pathlib import Path

import pytest
import sqlite_utils
from chatting import MONDAY
from databases import db_fixture  # noqa: F401
from talking import SAD, Talk, fail

from turnchart.runtime import operations

SECRET = "My hearing is on Friday"


def stored(talk):
    """Every column of every row of the conversation, as text."""
    with talk.runtime.store.reading() as transaction:
        return str(transaction.execute("SELECT * FROM conversation").fetchall())


def test_a_restart_keeps_the_conversation(db):
    with Talk(db) as talk:
        talk.write("My cat is called Pickle")
    with Talk(db) as talk:
        talk.wait(hours=1)
        talk.write("What is she called?")
        assert [each["content"] for each in talk.prompts[0][1:]] == [
            *("My cat is called Pickle", "I see.", "What is she called?")
        ]
        times = [MONDAY + timedelta(seconds=30)] * 2 + [talk.now] * 2
        assert [(each.role, each.at) for each in talk.runtime.conversation("mei")] == [
            *zip(["user", "assistant"] * 2, times, strict=True)
        ]


def test_history_is_bounded_by_size_and_keeps_the_latest():
    with Talk() as talk:
        for number in range(12):
            talk.write(f"Part {number}. " + "word " * 3000)
        talk.write("What do you think?")
        prompt = str(talk.prompts[-1])
        assert len(prompt) < 13_000 and "Part 11." in prompt and "Part 2." not in prompt


def test_the_reader_sees_what_the_user_saw_and_nothing_that_failed():
    with Talk() as talk:
        talk.draft = "Would you like a recipe?"
        talk.write("I have lentils")
        talk.draft, talk.hooks["send"] = "Never sent.", fail
        with pytest.raises(ConnectionError):
            talk.write("And rice")
        shown = str(talk.turn(text="Go ahead with the recipe").reading.messages)
        assert "I have lentils" in shown and "Would you like a recipe?" in shown and "Never sent" not in shown


def test_the_writer_knows_the_users_date_and_time():
    with Talk() as talk:
        talk.runtime.configure("mei", timezone="America/New_York")
        talk.write("Is it the weekend?")
        assert "Sunday 2026-03-01 21:00" in talk.prompts[0][0]["content"]


def test_what_the_agent_says_first_is_stored_as_it_was_worded_and_only_once_sent():
    with Talk() as talk:
        talk.evening()
        assert [each.status for each in talk.runtime.conversation("mei", unsent=True)] == ["waiting"]
        assert talk.transcript() == []
        talk.draft = "How has your Monday been?"
        talk.runtime.outbox.drain(talk.agent.deliver)
        assert talk.transcript() == [("assistant", "How has your Monday been?")]


def test_a_host_reports_what_its_own_model_said():
    with Talk() as talk:
        turn = talk.turn("1", text="I have lentils")
        turn.finish()
        for _ in range(2):
            turn.said("Would you like a recipe?")
            talk.runtime.said("mei", "Or a shopping list?", id="x")
        said = [("assistant", "Would you like a recipe?"), ("assistant", "Or a shopping list?")]
        assert talk.transcript() == [("user", "I have lentils"), *said]
        assert "Or a shopping list?" in str(talk.turn(text="The list would help").reading.messages)


def test_a_host_learns_that_its_turn_was_overtaken():
    with Talk() as talk:
        first, second = talk.turn("1", text="one"), talk.turn("2", text="two")
        assert (first.overtaken, second.overtaken) == (True, False)


@pytest.mark.parametrize("occasion", ["a tick", "somebody else's message"])
def test_text_is_erased_after_thirty_days_with_no_command(db, occasion):
    with Talk(db) as talk:
        talk.draft = "Good luck at the hearing."
        talk.write(SECRET, id="1")
        for days, kept in ((29, True), (2, False)):
            talk.wait(days=days)
            talk.runtime.tick() if occasion == "a tick" else talk.write("Hello", subject="bo")
            assert (SECRET in stored(talk)) is kept
            talk.draft = "I see."
        assert talk.transcript() == [("user", None), ("assistant", None)]
        assert talk.write(SECRET, id="1") == [] and SECRET not in stored(talk)


def test_erased_text_is_not_left_in_the_file(tmp_path):
    with Talk(tmp_path / "a.db") as talk:
        for _ in range(60):
            talk.write(f"{SECRET}, and I am worried about it. " * 8)
        talk.wait(days=31)
        talk.runtime.tick()
    assert not any(b"hearing" in Path(each).read_bytes() for each in tmp_path.iterdir())


def test_with_a_period_of_0_text_is_kept_only_while_a_turn_needs_it(db):
    with Talk(db, policy={"keep_text": 0}) as talk:
        talk.draft, talk.hooks["send"] = "Good luck at the hearing.", fail
        with pytest.raises(ConnectionError):
            talk.write(SECRET, id="1")
        talk.runtime.tick()
        assert talk.write(SECRET, id="1") == ["Good luck at the hearing."]
        assert "hearing" not in stored(talk)

        turn = talk.turn("2", text=SECRET)
        assert SECRET in str(turn.reading.messages)
        talk.runtime.tick()
        assert SECRET in stored(talk)
        turn.finish()
        turn.delivered()
        assert "hearing" not in stored(talk)


def test_export_shows_the_text_and_forget_erases_it(db):
    with Talk(db) as talk:
        talk.write(SECRET)
        talk.write("Hello", subject="bo")
        messages = [each for each in operations.export(talk.runtime, "mei") if each["record"] == "message"]
        assert [(each["role"], each["text"]) for each in messages] == [("user", SECRET), ("assistant", "I see.")]
        operations.forget(talk.runtime, "mei")
        assert "mei" not in stored(talk) and "Hello" in stored(talk)
        talk.write("Hello again")
        assert "hearing" not in str(talk.prompts[-1])


@pytest.mark.parametrize("stage", ["read", "write"])
def test_somebody_who_is_forgotten_during_their_turn_stays_forgotten(db, stage):
    with Talk(db) as talk:
        talk.case()
        talk.hooks[stage] = lambda: operations.forget(talk.runtime, "mei")
        assert talk.write("Those questions annoy me", ("checkin_annoyed", {"lasting": True})) == []
        assert list(talk.runtime.store.subjects()) == [] and stored(talk) == "[]"


def test_no_log_line_holds_a_message(caplog):
    def quote(text):
        raise ValueError(text)

    caplog.set_level(logging.DEBUG)
    with Talk() as talk:
        talk.write(SECRET)
        talk.model.means = talk.model.writes = quote
        talk.write(SECRET)
    assert "ValueError" in caplog.text and "hearing" not in caplog.text


def held_a_check_in(db):
    talk = Talk(db)
    talk.machine("checkin").send("start")
    talk.draft = "I'm sorry. What happened?"
    talk.write("sad, to be honest", SAD, id="m1")
    return talk


def test_the_views_show_every_event_and_message_in_full(db):
    with held_a_check_in(db) as talk, talk.runtime.store.reading() as transaction:
        entries = transaction.entries("mei", after=0, limit=100)
        events = transaction.execute("SELECT event, source, state, data, effects FROM events ORDER BY seq").fetchall()
        messages = transaction.execute("SELECT role, text, status FROM messages ORDER BY number").fetchall()
    assert [(*row[:3], *map(json.loads, row[3:])) for row in events] == [
        (each.event, each.source, each.state, each.data, each.effects) for each in entries
    ]
    assert {"start", "mood"} <= {row[0] for row in events}
    assert messages[1:] == [("user", "sad, to be honest", "answered"), ("assistant", talk.draft, "arrived")]


def test_sqlite_utils_reads_the_views(tmp_path):
    with held_a_check_in(tmp_path / "a.db"):
        database = sqlite_utils.Database(tmp_path / "a.db")
        assert sorted(database.view_names()) == ["events", "messages"]
        sql = "SELECT m.at, text, event FROM messages AS m JOIN events USING (subject, turn) WHERE m.id = 'm1'"
        row = {"at": "2026-03-02T02:00:30.000Z", "text": "sad, to be honest", "event": "mood"}
        assert row in list(database.query(sql))
        database.close()
