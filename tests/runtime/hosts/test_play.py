import json

import pytest
from commands import ROOT, turnchart


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def play(*arguments, typed, code=0):
    out = turnchart("play", *arguments, "--json", "--at", "2026-03-02T10:00", stdin="\n".join(typed), code=code).out
    return [json.loads(line) for line in out.splitlines()]


def test_the_clock_moves_and_a_step_can_be_taken_back(tmp_path):
    typed = ["start", "mood 有点累", "+12h", "undo", 'share text="a row" people=Kai,Bo important=true', "save t.jsonl"]
    steps = play("checkin", typed=typed)[:-1]
    assert [(each["event"], each["state"]) for each in steps] == [
        *[("start", "asking"), ("mood", "following")],
        *[("no_reply", "idle"), ("share", "idle")],
    ]
    assert steps[-1]["effects"][-1]["type"] == "remember"
    saved = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    assert len(saved) == 4 and saved[-1]["data"]["people"] == ["Kai", "Bo"]
    turnchart("replay", "t.jsonl")
    assert [path.name for path in tmp_path.iterdir()] == ["t.jsonl"]


def test_a_users_own_chart_runs_from_timer_to_timer():
    steps = play("laundry", "--machines", ROOT / "examples/laundry.py", typed=["load", "next", ":next"])
    assert [(each["state"], each["at"][11:16]) for each in steps] == [
        *[("washing", "10:00"), ("drying", "10:30"), ("empty", "11:00")]
    ]


def test_a_script_may_have_a_bom_and_any_line_ends():
    steps = play(typed=["\ufeffstart\rmood 累\r", "decline"])
    assert [each["event"] for each in steps] == ["start", "mood", "decline"]


def test_a_wrong_line_is_explained_and_play_goes_on():
    wrong = ["strat", "+soon", "next", "undo", "at 2020-01-01T00:00", "use nothing", "use", "mood word='", "busy now"]
    *errors, started = play(typed=[*wrong, "start"], code=2)
    assert [list(each) for each in errors] == [["error"]] * len(wrong) and "'start'" in errors[0]["error"]
    assert started["state"] == "asking"


def test_a_person_is_shown_what_applies_and_why_the_rest_does_not():
    out = turnchart("play", "negotiation", stdin="open checkin\nevents\nhelp\nquit\nwithdraw").out
    assert "negotiation: pending" in out and "not now: N3" in out and "withdrawn\n" not in out.partition("> quit")[2]
