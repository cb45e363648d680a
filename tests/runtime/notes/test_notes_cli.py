import re
import signal
import subprocess
import sys

import click
import pytest
from commands import COMMAND, ROOT, turnchart

from turnchart.runtime.companion.cli.notes import notes

AT = "--at=2026-03-02T21:00+08:00"
CALLS = {
    "init": [],
    "create": ["--title", "Tea", "--tags", "a,b", "--importance", "HIGH", "--type", "fact", "--content-file", "-"],
    "validate": [],
    "rebuild": [],
    "verify": ["visa-renewal", "--confidence", "low"],
    "decay": ["--rebuild"],
    "merge": ["visa-renewal", "old-router"],
    "report": [],
    "cool scan": [],
    "cool done": ["--archived", "1", "--through", "2026/3/1"],
    "cool status": [],
    "search": ["-v", "签证", "--full-text"],
    "review due": [],
    "review resurface": ["--stdin"],
    "review feedback": ["printer", "offline", "--useful", "yes"],
    "review seen": ["visa-renewal"],
    "review session": [],
    "schedule": ["--schedule-id", "evening"],
    "bridge": ["--dry-run"],
}


def commands(group, prefix=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [(prefix + name, command)]


@pytest.fixture
def run(home, monkeypatch):
    monkeypatch.chdir(home.root)
    return lambda *words, stdin="签证续签\n", code=0: turnchart("notes", *words, AT, stdin=stdin, code=code)


@pytest.mark.parametrize("name", dict(commands(notes)))
def test_every_command_prints_json_with_no_subject(run, name):
    as_json = run(*name.split(), *CALLS[name], "--json", "--db=:memory:")
    assert as_json.json["problems"] == []


@pytest.mark.parametrize("name", dict(commands(notes)))
def test_every_command_takes_a_memory_root_and_is_documented(run, name):
    assert run(*name.split(), *CALLS[name], "--memory-root=memory/cold").out.strip()
    assert re.search(rf"(`|notes ){name}\b", (ROOT / "docs/notes.md").read_text("utf-8"))


def test_reading_makes_no_database(home, run):
    before = home.files()
    assert "visa-renewal" in run("search", "签证").out
    assert "还记得「签证续签要提前两个月」吗？" in run("bridge", "--dry-run").out
    assert home.files() == before


def test_a_session_takes_yes_no_skip_and_quit(home, run):
    for slug in "abcd":
        home.add(slug)
    done = run("review", "session", "--json", stdin="what?\nY\nno\ns\nq\n").json
    assert [(each["note"]["slug"], each["note"]["state"]) for each in done["reviewed"]] == [("a", "hot"), ("b", "cold")]
    assert (done["skipped"], done["left"]) == (["c"], 2)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_session_keeps_its_answers(home, name):
    home.add("a")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "notes", "review", "session", AT], cwd=home.root, **pipes) as session:
        session.stdin.write(b"y\n")
        session.stdin.flush()
        assert any("签证续签要提前" in line.decode() for line in session.stderr)
        session.send_signal(getattr(signal, name))
        assert b"Traceback" not in session.communicate()[1]
    assert "review_count: 3" in home.text("a.md") and "review_count: 2" in home.text("visa-renewal.md")


def test_exit_codes(home, run):
    home.add("broken", ("- warm", "- tepid"))
    assert "broken.md, line 27" in run("validate", code=1).out
    refused = run("create", "--title", "Wifi", "--content", "password: hunter2x", "--json", code=2)
    assert "M9" in refused.err and "hunter2x" not in refused.out + refused.err


def test_a_long_rebuild_shows_progress(home, run, monkeypatch):
    monkeypatch.setattr("turnchart.runtime.companion.cli.notes.printing._LONG_JOB", 2)
    assert run("rebuild", "--json").err.splitlines()[:2] == ["Reading notes: 2 of 2", "Adopting notes: 2 of 2"]
