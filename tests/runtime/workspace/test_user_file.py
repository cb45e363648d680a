"""USER.md gives the zone, the language and the opt-outs, and a later word in the chat wins."""

from datetime import timedelta

import pytest
from databases import db_fixture  # noqa: F401
from operating import MONDAY, opened

from turnchart.runtime.operations import doctor, prune


class Home:
    def __init__(self, runtime, file):
        self.runtime, self.file = runtime, file

    def write(self, text):
        self.file.write_text(text, "utf-8")

    def send(self, machine, event, **data):
        return self.runtime.machine(machine, "mei").send(event, data)

    def settings(self):
        self.runtime.workspace.sync("mei")
        with self.runtime.view("mei") as view:
            return view.profile.timezone, view.profile.locale

    def state(self, machine):
        self.runtime.workspace.sync("mei")
        return self.runtime.machine(machine, "mei").state

    def openings(self, hours):
        results = (each for n in range(hours * 2) for each in self.runtime.tick(MONDAY + timedelta(minutes=30 * n)))
        return [(each.event, f"{each.at + timedelta(hours=8):%H:%M}") for each in results if each.effects]


def home_in(db, tmp_path):
    (tmp_path / "mei").mkdir()
    with opened(db, workspace=tmp_path / "{subject}") as runtime:
        yield Home(runtime, tmp_path / "mei/USER.md")


@pytest.fixture
def home(tmp_path):
    yield from home_in(":memory:", tmp_path)


@pytest.fixture
def stored_home(db, tmp_path):
    yield from home_in(db, tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- **Timezone:** America/Los_Angeles\n- **Language:** zh-CN\n", ("America/Los_Angeles", "zh-CN")),
        ("Time zone: `europe/paris` (CET)\r\nLanguage: English.\r\n", ("Europe/Paris", "en")),
        ("- 时区：北京时间\n- 语言：简体中文（偶尔英文）\n", ("Asia/Shanghai", "zh")),
        ("* **Timezone**: GMT+8\n* Locale: pt_br\n", ("Etc/GMT-8", "pt-BR")),
        ("- Timezone: New York <!-- since May -->\n", ("America/New_York", None)),
        ("- **Timezone:**\n- **Language:** _(optional)_\n```\nTimezone: UTC\n```\n", (None, None)),
    ],
)
def test_the_zone_and_language_are_read_as_people_type_them(home, text, expected):
    home.write(text)
    home.send("outreach", "enroll")
    assert (home.settings(), home.runtime.workspace.problems("mei")) == (expected, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Timezone: CST", "timezone: expected a zone"),
        ("check_in_preference: normal | dislike", "expected normal or dislike"),
        ("Timezone: UTC\n- Timezone: Asia/Tokyo", "given twice"),
    ],
)
def test_a_value_that_is_not_clear_is_reported_and_the_others_count(home, line, cause):
    home.write(f"- Language: English\n- {line}\n")
    home.send("outreach", "enroll")
    (problem,) = home.runtime.workspace.problems("mei")
    assert "USER.md, line" in problem and cause in problem
    assert home.settings() == (None, "en")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("check_in_preference: normal", [("evening", "21:30")]),
        ("check_in_preference: dislike", []),
        ("heartbeat_preference: off", []),
        ("heartbeat_preference: no_casual", [("evening", "21:30")]),
        ("diary_reminder_status: off", []),
        ("diary_reminder_time: 20:00", [("evening", "20:00")]),
    ],
)
def test_an_opt_out_is_obeyed_from_the_first_evening(home, line, expected):
    home.write(f"## 偏好设置\n\n- {line}\n")
    home.send("outreach", "enroll")
    assert home.openings(13) == expected


def test_an_opt_out_that_is_added_later_stops_the_next_timer(home):
    home.send("outreach", "enroll")
    home.write("- check_in_preference: dislike\n")
    assert home.openings(13) == []


def test_the_later_of_the_file_and_the_chat_wins(stored_home):
    home, text = stored_home, "- Timezone: Asia/Tokyo\n- Language: Chinese\n- check_in_preference: dislike\n"
    home.write(text)
    home.send("outreach", "enroll", locale="en")
    assert (home.settings(), home.state("checkin")) == (("Asia/Tokyo", "en"), "muted")
    home.send("turnchart", "set_timezone", timezone="Europe/Paris")
    home.send("checkin", "unmute")
    prune(home.runtime, MONDAY + timedelta(days=1))
    for saved in ("", text + "- Name: Mei\n"):
        home.write(saved)
        assert (home.settings(), home.state("checkin")) == (("Europe/Paris", "en"), "idle")
    home.write(text.replace("Tokyo", "Seoul"))
    assert (home.settings(), home.state("checkin")) == (("Asia/Seoul", "en"), "idle")
    assert doctor(home.runtime, replay=True).ok


def test_normal_undoes_the_files_own_opt_out_and_no_mute_from_the_chat(home):
    home.send("checkin", "annoyed", lasting=True)
    home.write("- check_in_preference: normal\n- weekly_review_preference: dislike\n")
    review = home.runtime.machine("weekly_review", "mei")
    assert (home.state("checkin"), "off" in review.states) == ("muted", True)
    home.write("- check_in_preference: normal\n- weekly_review_preference: normal\n")
    assert (home.state("checkin"), "off" in review.states) == ("muted", False)
