"""What users have stored must keep opening. These files were written by released code: never regenerate them."""

from datetime import timedelta

import pytest
from commands import turnchart
from databases import db_fixture  # noqa: F401
from formats import FORMATS, sample
from operating import EVENING, MONDAY, check_in, opened

from turnchart.machines.core.times import from_micros
from turnchart.runtime import Outbox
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
