"""A SQLite file under threads, processes, kills and strangers."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from scenes import opened

from turnchart.machines.errors import StoreError
from turnchart.runtime import Runtime

WRITER = """
import sys
from turnchart.runtime import Runtime
review = Runtime.open(sys.argv[1], timezone="UTC").machine("weekly_review", "mei")
for number in range(int(sys.argv[2])):
    result = review.send("material", {"kind": "snippet"}, id=str(number))
    print(number, result.duplicate, flush=True)
"""


def writer(db, sends):
    return subprocess.Popen([sys.executable, "-c", WRITER, db, str(sends)], stdout=subprocess.PIPE, text=True)


def test_a_send_that_returned_survives_a_kill(tmp_path):
    with writer(tmp_path / "agent.db", 1_000_000) as process:
        returned = [process.stdout.readline() for _ in range(20)]
        process.kill()
        returned += process.stdout.readlines()
    with opened(tmp_path / "agent.db") as runtime:
        logged = [entry.id for entry in runtime.store.log("mei")]
        assert len(logged) - len(returned) in (0, 1)
        assert logged == [str(number) for number in range(len(logged))]
        assert runtime.machine("weekly_review", "mei").data.pieces_seen == len(logged) >= 20


def test_processes_that_race_for_a_new_file_take_each_id_once(tmp_path):
    processes = [writer(tmp_path / "agent.db", 30) for _ in range(3)]
    lines = [line.split() for process in processes for line in process.communicate()[0].splitlines()]
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert sorted(int(number) for number, duplicate in lines if duplicate == "False") == list(range(30))


@pytest.mark.parametrize("db", [":memory:", "agent.db"])
def test_threads_share_a_runtime_and_lose_nothing(tmp_path, monkeypatch, db):
    monkeypatch.chdir(tmp_path)

    def send(number):
        subject = f"user{number % 2}"
        review = runtime.machine("weekly_review", subject)
        return review.send("material", {"kind": "snippet", "text": subject}, id=str(number // 4))

    with opened(db) as runtime, ThreadPoolExecutor(8) as pool:
        assert sum(result.duplicate for result in pool.map(send, range(200))) == 100
        for subject in ("user0", "user1"):
            assert [piece.text for piece in runtime.machine("weekly_review", subject).data.material] == [subject] * 50


@pytest.mark.parametrize(("options", "level"), [({}, 2), ({"synchronous": "NORMAL"}, 1)])
def test_commits_are_synced_in_full_unless_told_otherwise(tmp_path, options, level):
    with Runtime.open(tmp_path / "agent.db", timezone="UTC", **options) as runtime, runtime.store.reading() as rows:
        assert [rows.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "synchronous")] == [
            "wal",
            level,
        ]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_the_database_and_its_journal_are_private(tmp_path):
    with opened(tmp_path / "agent.db") as runtime:
        runtime.machine("checkin", "mei").send("start")
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert "agent.db-wal" in modes and set(modes.values()) == {0o600}


def run_sql(db, statement):
    with closing(sqlite3.connect(db)) as connection:
        connection.execute(statement)


def from_a_newer_release(db):
    opened(db).close()
    run_sql(db, "PRAGMA user_version = 999")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (from_a_newer_release, "newer release"),
        (lambda db: run_sql(db, "CREATE TABLE recipes (name)"), "another program"),
        (lambda db: db.write_text("Dear diary, " * 50), "not a database"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_refused_untouched(tmp_path, make, message):
    db = tmp_path / "agent.db"
    make(db)
    before = db.read_bytes()
    with pytest.raises(StoreError, match=rf"agent\.db.*{message}"):
        opened(db)
    assert db.read_bytes() == before
