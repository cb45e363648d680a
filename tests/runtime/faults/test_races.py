"""Many writers at once."""

import os
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import ROOT
from databases import db_fixture  # noqa: F401
from operating import EVENING, Alarm, enroll, opened

from turnchart.runtime import StoreError
from turnchart.runtime.engine import base_runtime as runtime_module
from turnchart.runtime.operations import doctor
from turnchart.store.sqlite import store as sqlite_store


def test_8_processes_of_16_threads_share_one_subject_of_a_database_that_does_not_exist_yet(db):
    command = [sys.executable, ROOT / "tests/support/racer.py", db, "8", "16"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"TURNCHART_POOL_SIZE": "4"})
    assert (done.returncode, done.stderr) == (0, "")
    ids = sorted(["shared", *(f"{process}-{thread}" for process in (*range(8), "thread") for thread in range(16))])
    assert sorted(done.stdout.split()) == ids
    with opened(db, machines=[Alarm]) as runtime:
        entries = list(runtime.store.log("mei"))
        assert sorted(entry.id for entry in entries if entry.id) == ids
        assert [entry.event for entry in entries if not entry.id] == ["ring"]
        assert doctor(runtime, replay=True).ok


def test_batches_in_opposite_orders_do_not_deadlock(db):
    names = [f"user-{number}" for number in range(30)]
    with opened(db) as runtime, ThreadPoolExecutor(4) as pool:

        def send(order):
            return runtime.send_many(runtime.machine("outreach", name).request("message") for name in order)

        results = [each for batch in pool.map(send, [names, names[::-1], names[10:], names[:10]] * 2) for each in batch]
    assert sorted((each.subject, each.seq) for each in results) == sorted((n, s) for n in names for s in range(1, 7))


def test_sweeps_share_out_the_timers(db, monkeypatch):
    monkeypatch.setattr(runtime_module, "_BATCH", 5)
    names = sorted(f"user-{number}" for number in range(60))
    with opened(db) as runtime, ThreadPoolExecutor(4) as pool:
        enroll(runtime, *names)
        assert sorted(each.subject for fired in pool.map(runtime.tick, [EVENING] * 4) for each in fired) == names


def test_a_send_waits_for_another_program_and_says_so_if_it_never_lets_go(tmp_path, monkeypatch):
    with opened(tmp_path / "agent.db") as runtime:
        other = sqlite3.connect(tmp_path / "agent.db", isolation_level=None, check_same_thread=False)
        other.execute("BEGIN IMMEDIATE")
        with monkeypatch.context() as patch, pytest.raises(StoreError, match="another program has held it"):
            patch.setattr(sqlite_store, "PATIENCE", 0.05)
            runtime.machine("checkin", "mei").send("start")
        threading.Timer(0.1, other.close).start()
        assert runtime.machine("checkin", "mei").send("start").seq == 1
