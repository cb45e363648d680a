"""`turnchart send`, and the options that every command shares."""

import json
import os
from functools import partial

import pytest
from commands import ROOT, turnchart, turnchart_process
from savings import SAVINGS

send = partial(turnchart, "send")

MEI = ("--subject", "mei", "--at", "2026-03-02T10:00+08:00")
ZONE = ("--timezone", "Asia/Shanghai")
CONFIG = """\
db = "心情.db"
timezone = "Asia/Shanghai"
json = true

[policy.wording.zh]
checkin.ask_mood.text = "咋样？"
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("TURNCHART_")]:
        monkeypatch.delenv(name)


def test_one_process_carries_on_from_another_in_any_terminal_encoding():
    run = partial(turnchart_process, "send", *MEI, *ZONE, "--json", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert run("checkin", "start").json["state"] == "asking"
    answered = run("checkin", "mood", "--data", "-", stdin='{"word": "有点累"}')
    assert answered.json["effects"][0]["intent"] == "follow_negative"


def test_a_refusal_and_a_duplicate_are_successes():
    send("checkin", "start", "--id", "1", *MEI, *ZONE)
    refused = send("checkin", "start", *MEI, *ZONE, code=0).out
    assert "refused" in refused and "C1" in refused
    assert send("checkin", "start", "--id", "1", "--json", *MEI, *ZONE, code=0).json["duplicate"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chekin", "start"], "Did you mean 'checkin'"),
        (["checkin", "strat"], "Did you mean 'start'"),
        (["note", "seen"], "needs a key"),
        (["checkin", "mood", "--data", "{word: 1}"], "--data: not valid JSON at character 2"),
        (["checkin", "mood", "--data", "[" * 100_000], "depth of 32"),
        (["checkin", "mood", "--data", "-"], "64 KiB"),
        (["checkin", "start", "--at", "2026-03-02T10:00"], "naive"),
        (["checkin", "start", "--at", "tomorrow"], "not an ISO time"),
        (["checkin", "start", "--timezone", "Shanghai"], "Did you mean 'Asia/Shanghai'"),
        (["checkin", "start", "--db", "absent/agent.db"], "absent"),
        (["checkin", "start", "--policy", "absent.toml"], "absent.toml"),
        (["checkin", "start", "--machines", "absent.py"], "absent.py"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_bad_input_exits_2_with_its_cause(arguments, message):
    ran = send(*MEI, *ZONE, "--json", *arguments, stdin=" " * 1_000_000, code=2)
    assert message in ran.err and message in ran.json["error"]


def test_a_users_words_cannot_drive_the_terminal():
    send("weekly_review", "material", "--data", json.dumps({"kind": "snippet", "text": "a\x1b]0;b\x07"}), *MEI, *ZONE)
    out = send("weekly_review", "request", *MEI, *ZONE).out
    assert "]0;b" in out and "\x1b" not in out and "\x07" not in out


def test_a_chart_of_ones_own_runs_from_its_file():
    ran = send("laundry", "load", "--machines", str(ROOT / "examples/laundry.py"), "--json", *MEI, *ZONE)
    assert ran.json["state"] == "washing"


@pytest.mark.parametrize("saving", SAVINGS)
def test_turnchart_toml_supplies_the_options_however_it_was_saved(tmp_path, saving):
    (tmp_path / "turnchart.toml").write_bytes(SAVINGS[saving](CONFIG))
    assert send("checkin", "start", *MEI).json["effects"][0]["text"] == "咋样？"
    assert (tmp_path / "心情.db").exists()


def test_a_flag_beats_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "turnchart.toml").write_text('db = "file.db"')
    monkeypatch.setenv("TURNCHART_DB", "environment.db")
    send("checkin", "start", "--db", "flag.db", *MEI, *ZONE)
    assert [path.name for path in tmp_path.glob("*.db")] == ["flag.db"]
    send("checkin", "start", *MEI, *ZONE)
    assert sorted(path.name for path in tmp_path.glob("*.db")) == ["environment.db", "flag.db"]


@pytest.mark.parametrize(
    ("config", "message"),
    [('timezon = "UTC"', "Did you mean 'timezone'"), ("db = 3", "'db'"), ("[policy]\npause = 3", "'pause'")],
)
def test_a_bad_turnchart_toml_is_named(tmp_path, config, message):
    (tmp_path / "turnchart.toml").write_text(config)
    error = send("checkin", "start", *MEI, code=2).err
    assert "turnchart.toml" in error and message in error
