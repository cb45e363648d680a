"""A bare `turnchart chat`."""

import json

import pytest
from commands import turnchart


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LANG", "C.UTF-8")


def chat(typed, *flags):
    """What was shown, by kind."""
    shown = {}
    for line in turnchart("chat", "--json", "--verbose", *flags, stdin="\n".join(typed)).out.splitlines():
        ((kind, text),) = json.loads(line).items()
        shown.setdefault(kind, []).append(text)
    return shown


@pytest.mark.parametrize(
    ("flags", "typed"),
    [
        ([], ["/1", "a bit tired", "no thanks", "/5", "True", "just looking", "/2", "yes"]),
        (["--locale", "zh"], ["/1", "有点累", "不用了", "/5", "是啊", "看看就好", "/2", "好的"]),
    ],
)
def test_it_holds_all_three_conversations_and_keeps_nothing(tmp_path, flags, typed):
    shown = chat(typed, *flags)
    for outcome in ("checkin decline -> idle", "weekly_review choose", "negotiation agree"):
        assert any(each.startswith(outcome) and "refused" not in each for each in shown["reading"])
    assert "23:00" in shown["note"][-1] and "error" not in shown and list(tmp_path.iterdir()) == []
    assert ("today" in shown["agent"][0]) == (not flags)


def test_the_clock_moves_to_the_evening_to_sunday_and_to_a_default():
    shown = chat(["/1", "sad", "no", "/wait", "sad", "no", "/wait", "good", "no", "/wait Sunday", "/2", "/wait 2d"])
    assert shown["time"][0] == "Monday 02 March, 21:30" and "Sunday 08 March, 20:00" in shown["time"]
    assert any("your week" in each for each in shown["agent"]) and "bedtime 23:00" in shown["note"][-1]


def test_help_lists_the_commands_and_quit_ends_the_chat():
    shown = chat(["/help", "/quit", "hello"])
    assert "/quit, /wait, /1, /2" in shown["error"][0] and "agent" not in shown


def test_a_scenario_can_be_played_again():
    assert chat(["/2", "no", "/2"])["reading"].count("negotiation open -> pending") == 2


@pytest.mark.parametrize(
    ("line", "flags", "error"),
    [("/wait soon", [], "not a duration"), ("/9", [], "EVENT"), ("/wait 2h", ["--db", "a.db"], "only in a rehearsal")],
)
def test_a_bad_command_is_explained_and_the_chat_goes_on(line, flags, error):
    shown = chat([line, "stop"], *flags)
    assert error in shown["error"][0] and shown["reading"][-1].startswith("outreach stop")
