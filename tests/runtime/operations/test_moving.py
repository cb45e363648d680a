"""`backup` and `copy`."""

import threading
from datetime import timedelta

import pytest
from commands import turnchart
from databases import db_fixture, postgres_fixture  # noqa: F401
from operating import EVENING, MONDAY, check_in, enroll, opened

from turnchart.runtime import StoreError
from turnchart.runtime.conversation.delivery import Outbox
from turnchart.runtime.operations import backup, doctor, export, prune
from turnchart.store import upkeep


def test_a_backup_taken_during_sends_is_whole(db, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "_PAGE", 2)
    file, stop = tmp_path / "backups/monday.db", threading.Event()
    file.parent.mkdir()
    with opened(db) as runtime:
        check_in(runtime, "mei")

        def chatter():
            while not stop.wait(0.001):
                runtime.machine("outreach", "lin").send("message")

        thread = threading.Thread(target=chatter)
        thread.start()
        try:
            rows = backup(runtime, file)
        finally:
            stop.set()
            thread.join()
        assert list(file.parent.iterdir()) == [file]
        with pytest.raises(StoreError, match="never overwrites"):
            backup(runtime, file)
        with pytest.raises(StoreError, match="cannot write the backup"):
            backup(runtime, tmp_path / "absent/monday.db")
        with opened(file) as restored:
            health = doctor(restored, replay=True)
            assert (health.ok, health.counts["events"]) == (True, rows["log"])
            assert list(export(restored, "mei")) == list(export(runtime, "mei"))
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_copy_on_postgresql_carries_on_where_the_file_stopped(postgres, tmp_path):
    file, url = tmp_path / "agent.db", postgres.new_database()
    with opened(file) as runtime:
        check_in(runtime, "mei", -1, text="tab\t, \\N, 'quote' and \0")
        prune(runtime, MONDAY)
        enroll(runtime, "mei")
        runtime.tick(EVENING)
        runtime.machine("checkin", "lin").send("start", id="first")
        before = list(export(runtime, "mei"))
    turnchart("copy", url, "--db", file)
    assert "holds subjects already" in turnchart("copy", file, url, code=2).err
    with opened(url, EVENING) as runtime:
        assert list(export(runtime, "mei")) == before
        assert runtime.machine("checkin", "lin").send("start", id="first").duplicate
        assert [each.subject for each in Outbox(runtime).lease(9)] == ["mei"]
        fired = runtime.tick(EVENING + timedelta(hours=13))
        assert sorted((each.subject, each.event) for each in fired) == [("lin", "no_reply"), ("mei", "no_reply")]
    turnchart("backup", tmp_path / "back.db", "--db", url)
