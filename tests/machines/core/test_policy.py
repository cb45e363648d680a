"""Policy files, and a designer's own wording."""

from datetime import time, timedelta

import pytest
from savings import SAVINGS
from scenes import MONDAY, labels, opened

from turnchart.machines import Policy
from turnchart.machines.errors import InvalidSetting, TurnchartError

POLICY = """\
checkin_reply = "1h30m"   # 一个半小时
quiet_from = 21:45:00

[wording.zh.checkin]
ask_mood.text = "今天咋样？"
"""


def written(folder, text, name="policy.toml"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_policy_file_changes_numbers_and_words_however_it_was_saved(tmp_path, saving):
    (tmp_path / "policy.toml").write_bytes(SAVINGS[saving](POLICY))
    with opened(policy=tmp_path / "policy.toml") as runtime:
        checkin = runtime.machine("checkin", "mei")
        assert checkin.send("start").effects[0].text == "今天咋样？"
        assert checkin.timers == {"no_reply": MONDAY + timedelta(minutes=90)}
        assert runtime.policy.quiet_from == time(21, 45)


def test_a_policy_survives_the_trip_through_plain_values():
    policy = Policy(pause="1d12h", min_notice=0, morning_at="8:15", ladder=[2, 5], emotions={"tired": ["乏"]})
    assert Policy.from_dict(policy.to_dict()) == policy
    assert set(policy.overrides()) == {"pause", "min_notice", "morning_at", "ladder", "emotions"}


def test_a_refusal_quotes_the_number_in_force():
    with opened(policy={"pause": "5h"}) as runtime:
        checkin = runtime.machine("checkin", "mei")
        checkin.send("annoyed")
        assert "5h" in checkin.send("start").reason
        assert labels(checkin.send("start", at=MONDAY + timedelta(hours=5))) == ["say:ask_mood"]


def test_a_wording_folder_overrides_one_entry_of_one_language(tmp_path):
    (tmp_path / "words").mkdir()
    written(tmp_path / "words", '[checkin]\nask_mood.text = "All good?"\nask_mood.brief = "Be brisk."', "en.toml")
    with opened(policy=written(tmp_path, 'wording = "words"')) as runtime, opened() as plain:
        runtime.machine("outreach", "sam").send("enroll", {"locale": "en"})
        (english,) = runtime.machine("checkin", "sam").send("start").effects
        assert (english.text, english.brief) == ("All good?", "Be brisk.")
        assert runtime.machine("checkin", "mei").send("start") == plain.machine("checkin", "mei").send("start")


def test_braces_in_a_users_words_stay_text():
    with opened() as runtime:
        review = runtime.machine("weekly_review", "mei")
        review.send("material", {"kind": "snippet", "text": "{days} {0.__class__} %s"})
        assert "{days} {0.__class__} %s" in review.send("request").effects[0].text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('heartbeat_cooldwn = "3d"', "Did you mean 'heartbeat_cooldown'"),
        ("pause = 72", "'pause'.*unit"),
        ('pause = "-3h"', "'pause'"),
        ('retry_every = "0m"', "'retry_every'"),
        ('quiet_from = "25:00"', "'quiet_from'.*time of day"),
        ("clear_rounds = 0", "'clear_rounds'.*from 1"),
        ("clear_rounds = true", "'clear_rounds'.*whole number"),
        ("growth = nan", "'growth'"),
        ('locale = "fr"', "unknown locale 'fr'"),
        ('[emotions]\ntired = "乏"', "list of words"),
        ('pause = "3h', "policy.toml: not valid TOML"),
        ('wording = "nowhere"', "no file named for a language"),
        ('wording.en.chekin.close.text = "Bye."', "Did you mean 'checkin'"),
        ('wording.en.checkin.close.txt = "Bye."', "Did you mean 'close.text'"),
        ('wording.en.checkin.ask_mood.event = "And {clu}?"', "Did you mean 'clue'"),
        ('wording.en.checkin.ask_mood.event = "{clue.__class__}"', "unknown placeholder"),
        ('wording.en.checkin.close.text = "Bye :-{"', "literal brace"),
        ('wording.en.weekly_review.weekdays = ["Mon"]', "list of 7"),
        ('wording.en.checkin.close.text = " "', "close.text.*empty"),
    ],
)
def test_a_bad_policy_is_refused_before_the_database_is_touched(tmp_path, text, message):
    with pytest.raises(InvalidSetting, match=message):
        opened(tmp_path / "agent.db", policy=written(tmp_path, text))
    assert not (tmp_path / "agent.db").exists()


def test_a_missing_policy_file_is_named(tmp_path):
    with pytest.raises(TurnchartError, match=r"absent\.toml"):
        opened(policy=tmp_path / "absent.toml")
