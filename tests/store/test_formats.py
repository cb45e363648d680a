"""What users have stored must keep opening. These files were written by released code: never regenerate them."""

from datetime import timedelta

import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401
from formats import FORMATS, sample
from operating import EVENING, MONDAY, check_in, opened

from turnchart.machines.core.times import from_micros
from turnchart.runtime import Agent, Outbox, ScriptedModel
from turnchart.runtime.operations import backup, copy, doctor, export, prune
from turnchart.store.base import FORMAT
from turnchart.store.postgres.schema import MIGRATIONS
from turnchart.store.sqlite.schema import migrations

VERSIONS = range(1, FORMAT + 1)


def test_each_format_has_its_migrations_and_its_sample():
    assert len(MIGRATIONS) == len(migrations._migrations) == FORMAT
    assert sorted(int(path.parent.name) for path in FORMATS.glob("*/agent.db")) == list(VERSIONS)


def test_a_trace_of_format_1_replays():
    assert "1 of 1" in turnchart("replay", FORMATS / "1/mei.jsonl").out


def exports(runtime):
    return [list(export(runtime, subject)) for subject in runtime.store.subjects()]


def version_of(runtime):
    sql = "SELECT version FROM format" if "://" in runtime.store.location else "PRAGMA user_version"
    with runtime.store.reading() as transaction:
        return transaction.execute(sql).fetchone()[0]


def test_format_1_is_read_and_backed_up_as_it_is_and_reads_the_same_once_migrated(db, tmp_path):
    with opened(sample(1, db), EVENING, read_only=True) as reader:
        before = exports(reader)
        assert sum(each["record"] == "event" for rows in before for each in rows) == 15
        assert doctor(reader, grace=timedelta(days=1)).ok
        backup(reader, tmp_path / "backup.db")
        copy(reader, tmp_path / "copy.db")
        assert version_of(reader) == 1
        for each in (db, tmp_path / "backup.db", tmp_path / "copy.db"):
            with opened(each, EVENING) as writer:
                assert (version_of(writer), exports(writer)) == (FORMAT, before)
                check_in(writer, "bo")
        assert [each.event for each in reader.store.log("bo")] == ["start", "mood", "share"]


def test_the_entries_of_format_2_read_back(db):
    """It is the sample of format 1, migrated, in which Bo has then held a check-in and been asked about a plan."""
    with opened(sample(2, db), EVENING) as runtime:
        log = list(runtime.store.log("bo"))
    states = [
        ("start", "asking"),
        ("mood", "following"),
        ("share", "idle"),
        ("open", "pending"),
        ("bring_up", "pending"),
    ]
    assert [(each.event, each.state) for each in log] == states
    assert log[0].effects[0]["text"] == "今天过得怎么样？说一个词也行。"
    assert "晚餐主食调到 100g" in log[-1].effects[1]["text"]
    assert log[-1].path[0][:3] == ["negotiation", "dinner", "bring_up"]
    with opened(db, EVENING) as runtime, runtime.store.reading() as transaction:
        rows = transaction.execute("SELECT event, state FROM events WHERE subject = 'bo' ORDER BY seq").fetchall()
    assert rows == states


@pytest.mark.parametrize("version", VERSIONS)
def test_a_database_carries_on(db, version):
    """Mei's history has been pruned once. It is Monday 21:30, and the evening's messages have just been queued."""
    with opened(sample(version, db), EVENING) as runtime:
        assert doctor(runtime, grace=timedelta(days=1)).ok
        checkin, case = runtime.machine("checkin", "mei"), runtime.machine("negotiation", "mei", "dinner")
        assert (checkin.state, checkin.data.word) == ("idle", "有点累")
        assert [piece.text for piece in runtime.machine("weekly_review", "mei").data.material] == ["项目明天要交"] * 2
        assert runtime.machine("note", "mei", "visa").state == "warm"
        assert runtime.machine("outreach", "mei").timers["evening"] == EVENING + timedelta(days=1)
        assert (case.state, case.data.summary) == ("raised", "晚餐主食减半")
        assert checkin.send("mood", {"word": "有点累"}, id="mood--1").duplicate

        sent = Outbox(runtime, channels=["message"]).drain(lambda _: None)
        assert [(each.subject, each.effect.intent) for each in sent] == [("lin", "ask_mood")]
        runtime.tick(MONDAY + timedelta(hours=24))
        assert case.state == "applying"
        assert runtime.machine("checkin", "lin").state == "idle"


@pytest.mark.parametrize("version", [1, 2])
def test_a_log_from_before_the_upgrade_is_not_judged_but_what_follows_is(db, version):
    sample(version, db)
    with opened(db, EVENING, read_only=True) as reader:
        assert doctor(reader, grace=timedelta(days=1), replay=True).ok
    turnchart("regress", "--db", db)
    with opened(db, EVENING) as runtime:
        upgraded = len(list(runtime.store.log("mei")))
        with runtime.store.writing() as transaction:
            transaction.execute("UPDATE log SET accepted = 1 - accepted")
        check_in(runtime, "mei", day=2)
        assert len(list(runtime.store.log("mei"))) > upgraded
        assert doctor(runtime, grace=timedelta(days=1), replay=True).ok
        turnchart("regress", "--db", db)
        with runtime.store.writing() as transaction:
            transaction.execute("UPDATE log SET accepted = 1 - accepted")
        assert doctor(runtime, grace=timedelta(days=1), replay=True).checks["replay"] == 1
        turnchart("regress", "--db", db, code=1)


@pytest.mark.parametrize("version", [1, 2])
def test_a_log_from_before_the_upgrade_is_pruned_at_any_point(db, version):
    with opened(sample(version, db), EVENING) as runtime:
        runtime.outbox.drain(lambda _: None)
        check_in(runtime, "mei", day=2)
        for cut in sorted({from_micros(each.at) for each in runtime.store.log("mei")}):
            assert prune(runtime, cut).deferred == {}
            assert from_micros(next(runtime.store.log("mei")).at) == cut
            assert doctor(runtime, grace=timedelta(days=1), replay=True).findings == []


@pytest.fixture(params=[1, 2])
def in_flight(request, db):
    """The old release was stopped at 21:30, in the middle of three turns and a delivery.

    Mei has been sent the heading of a proposal, but not its terms. Ann's mood has been reported, but not answered. Bo's
    "Yes" to a proposal has only been counted. Lin's evening message has been leased.
    """
    with opened(sample(request.param, db, "in-flight.db"), EVENING + timedelta(seconds=20)) as runtime:
        yield runtime
        assert doctor(runtime, grace=timedelta(days=1), replay=True).findings == []


def test_a_reply_that_was_half_sent_is_finished_after_the_upgrade(in_flight):
    turn = in_flight.turn("mei", id="chat 7/1", text="Hello")
    turn.finish()
    assert turn.duplicate and [each.id for each in turn.outgoing] == ["3.1"]
    turn.delivered(["3.1"])
    assert in_flight.turn("mei", id="2", text="Yes").call("negotiation_agree").state == "applying"


def test_a_message_that_was_reported_is_answered_and_counts_once_after_the_upgrade(in_flight):
    sent, mood = [], ("checkin_mood", {"word": "sad", "valence": "negative"})
    model = ScriptedModel(lambda _: [mood], lambda _: "I'm sorry. What happened?")
    for _ in range(2):
        Agent(in_flight, model, lambda _, text: sent.append(text)).handle("ann", "sad", id="1")
    assert sent == ["I'm sorry. What happened?"]
    assert [each.event for each in in_flight.store.log("ann")] == ["start", "message", "mood"]


def test_a_yes_that_was_only_counted_before_the_upgrade_is_asked_about_again(in_flight):
    assert in_flight.turn("bo", id="1", text="Hello").outgoing == []
    turn = in_flight.turn("bo", id="2", text="Yes")
    assert turn.duplicate and not turn.call("negotiation_agree").accepted
    turn.finish()
    assert "8,000" in turn.outgoing[-1].text
    turn.delivered()
    assert in_flight.turn("bo", id="3", text="Yes").call("negotiation_agree").state == "applying"


def test_a_delivery_that_was_leased_is_acknowledged_after_the_upgrade(in_flight):
    in_flight.outbox.ack("04c4ff2294a7334030b4")
    (message,) = in_flight.conversation("lin")
    assert (message.role, message.status) == ("assistant", "arrived") and "?" in message.text
    assert in_flight.outbox.lease(subject="lin", at=EVENING + timedelta(minutes=20)) == []
