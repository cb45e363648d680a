"""A disk that is full or read-only, and files that are not ours to change."""

import os
import resource
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from commands import turnchart
from operating import EVENING, check_in, enroll, opened

from turnchart.runtime import StoreError
from turnchart.runtime.operations import backup, doctor

SEND = ("send", "outreach", "message", "--subject", "mei", "--db")


@contextmanager
def size_limit(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def filled(folder):
    with open(folder / "filler", "wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
        while True:
            file.write(bytes(4096))
    try:
        yield
    finally:
        (folder / "filler").unlink()


@pytest.fixture
def fill_disk(tmp_path):
    """A real, small file system where one may be mounted. Elsewhere, a limit on the size of files."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        yield lambda: size_limit(32 * 1024)
        return
    try:
        yield lambda: filled(tmp_path)
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_stores_nothing_by_halves_and_the_same_runtime_recovers(tmp_path, fill_disk):
    with opened(tmp_path / "agent.db") as runtime:
        check_in(runtime, "lin")
        enroll(runtime, "mei")
        machine = runtime.machine("checkin", "zhao")
        with fill_disk():
            for attempt in (
                lambda: machine.send("start", id="1"),
                lambda: runtime.send_many([machine.request("start", id="1")]),
                lambda: runtime.tick(EVENING),
                lambda: backup(runtime, tmp_path / "copy.db"),
            ):
                with pytest.raises(StoreError, match=r"full|No space"):
                    attempt()
            assert (machine.state, runtime.machine("checkin", "lin").data.word) == ("idle", "有点累")
        assert not list(tmp_path.glob("*copy*"))
        assert not machine.send("start", id="1").duplicate
        assert [each.subject for each in runtime.tick(EVENING)] == ["mei"]
        assert doctor(runtime, replay=True).ok


def test_a_database_that_was_begun_on_a_full_disk_opens_later(tmp_path, fill_disk):
    with fill_disk(), pytest.raises(StoreError, match="full"):
        opened(tmp_path / "agent.db")
    with opened(tmp_path / "agent.db") as runtime:
        check_in(runtime, "mei")


@contextmanager
def not_root():
    """File modes mean nothing to root."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_database_is_explained_and_left_as_it_is(folder_mode):
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "agent.db")
        turnchart(*SEND, db)
        before = db.read_bytes()
        db.chmod(0o444)
        db.parent.chmod(folder_mode)
        with not_root():
            assert "writable" in turnchart(*SEND, db, code=2).err
        assert (list(db.parent.iterdir()), db.read_bytes()) == ([db], before)


def run_sql(db, sql):
    with closing(sqlite3.connect(db, isolation_level=None)) as connection:
        connection.execute(sql)


def newer(db):
    opened(db).close()
    run_sql(db, "PRAGMA user_version = 99")


def cut_short(db):
    opened(db).close()
    os.truncate(db, 6000)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda db: db.write_text("# My diary\n" * 50), "not a database"),
        (lambda db: run_sql(db, "CREATE TABLE orders (id)"), "another program"),
        (newer, "newer release"),
        (cut_short, "Restore a backup"),
    ],
)
@pytest.mark.parametrize("command", [SEND, ("forget", "mei", "--db"), ("prune", "--older-than", "1d", "--db")])
def test_a_file_that_is_not_ours_to_change_is_refused_untouched(tmp_path, make, cause, command):
    make(db := tmp_path / "agent.db")
    before = db.read_bytes()
    message = turnchart(*command, db, code=2).err
    assert cause in message
    assert str(db) in message
    assert (list(tmp_path.iterdir()), db.read_bytes()) == ([db], before)
