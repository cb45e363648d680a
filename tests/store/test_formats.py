"""What users have stored must keep opening. These files were written by released code: never regenerate them."""

import shutil
from datetime import timedelta

from commands import ROOT, turnchart
from databases import db_fixture  # noqa: F401
from operating import EVENING, MONDAY, opened

from turnchart.runtime import Outbox
from turnchart.runtime.operations import copy, doctor
from turnchart.store.base import FORMAT
from turnchart.store.postgres.schema import MIGRATIONS
from turnchart.store.sqlite.schema import migrations

FORMATS = ROOT / "tests/data/formats"


def test_each_format_has_its_migrations_and_its_sample():
    assert len(MIGRATIONS) == len(migrations._migrations) == FORMAT
    assert sorted(int(path.parent.name) for path in FORMATS.glob("*/agent.db")) == list(range(1, FORMAT + 1))


def test_a_trace_of_format_1_replays():
    assert "1 of 1" in turnchart("replay", FORMATS / "1/mei.jsonl").out


def test_a_database_of_format_1_carries_on(db, tmp_path):
    """Mei's history has been pruned once. It is Monday 21:30, and the evening's messages have just been queued."""
    with opened(shutil.copy(FORMATS / "1/agent.db", tmp_path / "old.db")) as old:
        copy(old, db)
    with opened(db, EVENING) as runtime:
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
