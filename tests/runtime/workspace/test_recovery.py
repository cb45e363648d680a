"""A kill, a full disk or a read-only file, at every write, ends with the files of a clean run."""

import errno
import itertools
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from databases import db_fixture  # noqa: F401
from workspaces import CHANGE, HISTORY, NEW_PLAN, OLD_PLAN, Desk

from turnchart.runtime.testing.traces.export import export_trace
from turnchart.runtime.testing.traces.replay import replay_file

STEPS = [
    ("change", "bring_up", {}),
    ("change", "agree", {"words": "好"}),
    ("change", "refuse", {"words": "改回去"}),
    ("checkin", "annoyed", {"lasting": True}),
]


def play(desk, steps=STEPS, after=lambda number: None):
    """As a host would after a restart: each message again, with its id."""
    for number, (name, event, data) in enumerate(steps):
        machine = desk.change if name == "change" else desk.runtime.machine(name, "mei")
        assert machine.send(event, data, id=f"m{number}").accepted
        after(number)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The files after each step of a run with no fault."""
    files = []
    with Desk(tmp_path_factory.mktemp("clean")) as desk:
        play(desk, after=lambda _: files.append(desk.files()))
        assert desk.logged() == ["applied", "declined"]
    assert [each["PLAN.md"].decode() for each in files] == [OLD_PLAN, NEW_PLAN, OLD_PLAN, OLD_PLAN]
    return files


def run_and_kill(base, point):
    """Kill a real process after its nth draft, rename or commit, or before its nth commit. False if it finished."""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    try:
        points = itertools.count()

        def passing():
            if next(points) == point:
                os.kill(os.getpid(), signal.SIGKILL)

        def watched(call):
            return lambda *arguments: (passing(), call(*arguments), passing())[1]

        desk = Desk(base)
        writing = desk.runtime.store.writing

        @contextmanager
        def watched_writing(*arguments, **options):
            with writing(*arguments, **options) as transaction:
                yield transaction
            passing()

        desk.runtime.store.writing, os.replace = watched_writing, watched(os.replace)
        unlink = os.unlink
        os.unlink = lambda path: watched(unlink)(path) if str(path).endswith(".md") else unlink(path)
        play(desk)
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_between_any_two_writes(tmp_path, clean):
    for point in itertools.count():
        base = tmp_path / str(point)
        if not run_and_kill(base, point):
            break
        with Desk(base) as desk:
            sent = sum(entry.id in ("m0", "m1", "m2", "m3") for entry in desk.runtime.store.log("mei"))
            desk.runtime.tick()
            assert sent == 0 or desk.files() == clean[sent - 1], f"a tick after point {point}"
            play(desk)
            assert desk.files() == clean[-1], f"point {point}"
    assert point > 35


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "until-the-end"])
def test_a_full_disk_at_any_write(tmp_path, clean, monkeypatch, lasting):
    for point in itertools.count():
        calls = itertools.count()

        def fsync(_descriptor, calls=calls, point=point):
            if (call := next(calls)) == point or (lasting and call > point):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with Desk(tmp_path / str(point)) as desk:
            with monkeypatch.context() as patch:
                patch.setattr(os, "fsync", fsync)
                play(desk, STEPS[:2])
            desk.wait(1)
            desk.runtime.tick()
            assert desk.files() == clean[1], f"point {point}"
            desk.wait(-1)
            with monkeypatch.context() as patch:
                patch.setattr(os, "fsync", fsync)
                play(desk)
            desk.runtime.tick()
            assert desk.files() == clean[-1], f"point {point}"
        if next(calls) <= point:
            break
    assert point > 15


@pytest.mark.parametrize("name", [CHANGE, HISTORY, "MEMORY.md"])
def test_a_read_only_file_waits_and_holds_up_no_other(desk, clean, name):
    (desk.root / name).touch()
    (desk.root / name).chmod(0o444)
    before = desk.read(name)
    play(desk, STEPS[:2])
    assert desk.read("PLAN.md") == NEW_PLAN
    play(desk)
    assert (desk.read(name), desk.read("PLAN.md")) == (before, OLD_PLAN)
    assert f"{name}: it is read-only" in desk.problems()
    assert (CHANGE in desk.files()) == (name != "MEMORY.md"), "the file goes last"
    (desk.root / name).chmod(0o644)
    desk.runtime.tick()
    assert (desk.files(), desk.problems()) == (clean[-1], "")


def test_a_read_only_plan_is_written_late_and_no_differently(tmp_path, clean, db):
    with Desk(tmp_path, db) as desk:
        for stop in (2, 3):
            (desk.root / "PLAN.md").chmod(0o444)
            play(desk, STEPS[:stop])
            assert desk.files()["PLAN.md"] == clean[stop - 2]["PLAN.md"]
            (desk.root / "PLAN.md").chmod(0o644)
            desk.runtime.tick()
            assert desk.files() == clean[stop - 1]


def test_a_change_refused_while_it_waits_is_never_written(desk):
    (desk.root / "PLAN.md").chmod(0o444)
    play(desk)
    assert (desk.change.state, desk.logged(), desk.problems()) == ("declined", ["declined"], "")


def test_the_result_says_why_the_plan_is_not_written_yet(desk):
    (desk.root / "PLAN.md").chmod(0o444)
    result = desk.raised(desk.change).send("agree")
    assert (result.state, result.reason) == ("applying", "PLAN.md: it is read-only; it will be tried again")
    (desk.root / CHANGE).unlink()
    desk.sync()
    (desk.root / "PLAN.md").chmod(0o644)
    desk.runtime.tick()
    assert (desk.change.state, desk.read("PLAN.md")) == ("withdrawn", OLD_PLAN)


def test_an_edit_during_the_write_is_kept_and_gives_the_previous_value(desk, monkeypatch):
    desk.raised(desk.change)
    chmod = os.chmod

    def edit_first(path, mode):
        if "1,500" in desk.read("PLAN.md") and "减脂计划" in path.read_text("utf-8"):
            desk.edit("PLAN.md", "1,500", "1,450")
        chmod(path, mode)

    monkeypatch.setattr(os, "chmod", edit_first)
    desk.change.send("agree")
    desk.change.send("refuse")
    assert desk.read("PLAN.md") == OLD_PLAN.replace("1,500", "1,450")


def test_runtimes_at_the_same_time_write_each_thing_once(tmp_path, clean, db):
    desks = [Desk(tmp_path, db) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(play, desks))
    assert desks[0].files() == clean[-1]
    for desk in desks:
        desk.runtime.close()


def test_an_exported_trace_replays_with_no_workspace(desk, tmp_path):
    desk.raised(desk.change)
    desk.edit(CHANGE, "1,600", "1,650")
    desk.raised(desk.change)
    desk.wait(48)
    desk.change.send("refuse")
    path = tmp_path / "run.jsonl"
    path.write_text("\n".join(map(json.dumps, export_trace(desk.runtime.store, "mei"))))
    files = desk.files()
    played = list(replay_file(path, desk.runtime.engine))
    assert [each.mismatches for each in played if each.mismatches] == []
    assert len(played) == len(list(desk.runtime.store.log("mei"))) > 10
    assert desk.files() == files
