"""What released code stored of scheduled recall carries on. Never regenerate these files.

Both databases are from Monday 21:00. Mei's offer waits in the outbox, and Lin's round has been asked for but not made.
"""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from archives import SAMPLE
from commands import turnchart
from databases import db_fixture  # noqa: F401
from formats import sample

from turnchart.runtime import Outbox, Runtime
from turnchart.runtime.notes import Notes, run_schedules
from turnchart.runtime.operations import doctor

RELEASED = Path(__file__).parents[2] / "data/released/archive"
MONDAY = datetime.fromisoformat("2026-03-02T21:01+08:00")


@pytest.mark.parametrize("version", [1, 2])
def test_rounds_timers_and_an_offer_in_flight_carry_on(db, tmp_path, monkeypatch, version):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for subject in ("mei", "lin"):
        shutil.copytree(SAMPLE / "memory", tmp_path / subject / "memory")
    monkeypatch.setattr("formats.FORMATS", RELEASED)
    sample(version, db)
    now = MONDAY
    with Runtime.open(db, timezone="Asia/Shanghai", workspace=tmp_path / "{subject}", clock=lambda: now) as runtime:
        schedule = runtime.machine("recall_schedule", "mei")
        assert schedule.timers == {"round_due": datetime.fromisoformat("2026-03-03T00:00+08:00")}
        assert [offer.note for offer in schedule.data.offers] == ["visa-renewal.md"]
        assert runtime.machine("note", "mei", "old-router").state == "dormant"

        assert [result.subject for result in run_schedules(runtime)] == ["lin"]
        sent = Outbox(runtime, channels=["message"]).drain(lambda _: None)
        assert sorted((each.subject, each.effect.intent) for each in sent) == [("lin", "recall"), ("mei", "recall")]

        # M10: the ignored offer has doubled the note's cooldown to two days.
        for days, offers in ((1, 0), (2, 2)):
            now = MONDAY + timedelta(days=days)
            assert len(run_schedules(runtime)) == offers
        assert Notes(runtime, "mei", semantic=False).feedback("visa-renewal", True).note.record.state == "hot"
        runtime.tick()
        assert doctor(runtime, grace=timedelta(days=1), replay=True).findings == []


def test_an_exported_trace_with_rounds_replays():
    assert "1 of 1" in turnchart("replay", RELEASED / "mei.jsonl").out
