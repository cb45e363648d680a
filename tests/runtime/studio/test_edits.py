"""Edits of the policy: what Changes says of them, and how they are saved."""

import tomllib

import pytest
from commands import turnchart
from histories import write
from pictures import kettle
from savings import SAVINGS

from turnchart.diagrams import draw
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.policy_file import load_policy
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.studio.edits import PolicyFile
from turnchart.runtime.studio.studio import Studio

REGISTRY = Registry()
ENGINE = Engine(REGISTRY, Settings("UTC", REGISTRY.fit({})))
TIMES = {"noon": "12:00", "late": "21:50"}
EDITS = {"pause": "5h", "wording.en.checkin.close.text": 'Bye,\n"you".', "wording.zh.checkin.close.shared": "好。"}


@pytest.fixture
def traces(tmp_path):
    start = {"machine": "checkin", "event": "start"}
    return [write(tmp_path / f"{name}.jsonl", start | {"at": f"2026-03-02T{at}"}) for name, at in TIMES.items()]


def test_a_setting_is_listed_once_with_its_charts_and_the_traces_that_go_differently(traces):
    edits = Studio(ENGINE, traces).changes({"quiet_from": "21:45", "pause": "5h"})["edits"]
    found = {each["name"]: each for each in edits}
    assert len(edits) == 2 and {"checkin", "outreach"} <= {each["machine"] for each in found["quiet_from"]["charts"]}
    assert (found["quiet_from"]["differing"], found["pause"]["differing"]) == (["late.jsonl"], [])


@pytest.mark.parametrize(
    ("name", "value", "differing"),
    [
        ("locale", "en", 2),
        ("wording.zh.checkin.ask_mood.text", "咋样？", 2),
        ("wording.en.checkin.ask_mood.text", "?", 0),
    ],
)
def test_other_words_change_the_traces_that_say_them(traces, name, value, differing):
    (edit,) = Studio(ENGINE, traces).changes({name: value})["edits"]
    assert len(edit["differing"]) == differing


def test_an_added_chart_and_a_removed_one_are_both_listed_and_drawn(tmp_path):
    turnchart("diagram", "--format", "json", "--out", tmp_path / "before")
    (tmp_path / "before" / "checkin.json").unlink()
    (tmp_path / "before" / "kettle.json").write_text(draw(kettle(tmp_path), format="json"), "utf-8")
    changes = Studio(ENGINE, saved=[tmp_path / "before"]).changes({})
    assert {(each["kind"], each["name"]) for each in changes["edits"]} == {("added", "checkin"), ("removed", "kettle")}
    assert "hot" in next(each for each in changes["charts"] if each["machine"] == "kettle")["pictures"][0]["drawn"]


def test_an_edit_back_to_what_the_files_have_is_no_edit():
    assert Studio(ENGINE).content({"pause": "3d", "checkin_reply": "1h"})["edits"] == {"checkin_reply": "12h"}


def saved(path, edits=EDITS):
    PolicyFile(path).save(edits)
    return load_policy(path, REGISTRY.policy_type)


@pytest.mark.parametrize(
    "text",
    [
        "",
        'pause = "1h"\n[wording.en.checkin]\nclose.text = "Old"\nask_mood.text = "Kept"\n',
        '[wording.en]\n"checkin.close.text" = "Old"\n"checkin.ask_mood.text" = "Kept"\n',
        'wording.en.checkin.close.text = "Old"\nwording.en.checkin.ask_mood.text = "Kept"',
        'wording = { en = { checkin = { ask_mood = { text = "Kept" } } } }\n',
        'db = "a.db"\n[policy]\n[policy.wording.en.checkin.ask_mood]\ntext = "Kept"\n[worker]\nevery = "1s"\n',
        '[wording.en.checkin.ask_mood]\ntext = "Kept"\n[custom]\na = 1\n[wording.en.checkin.close]\ntext = "Old"\n',
    ],
)
def test_edits_are_saved_into_a_file_however_it_is_laid_out(tmp_path, text):
    (tmp_path / "policy.toml").write_text(text)
    policy = saved(tmp_path / "policy.toml")
    english = {"checkin.close.text": 'Bye,\n"you".'} | ({"checkin.ask_mood.text": "Kept"} if text else {})
    assert (policy.to_dict()["pause"], policy.wording) == (
        "5h",
        {"en": english, "zh": {"checkin.close.shared": "好。"}},
    )


@pytest.mark.parametrize("saving", SAVINGS)
def test_comments_are_kept_however_the_file_was_saved(tmp_path, saving):
    (tmp_path / "policy.toml").write_bytes(SAVINGS[saving]('# 安静时段和暂停\npause = "1h"  # 一个小时\n'))
    assert saved(tmp_path / "policy.toml", {"pause": "5h"}).to_dict()["pause"] == "5h"
    assert (tmp_path / "policy.toml").read_text("utf-8").count("#") == 2


def test_wording_is_saved_in_the_folder_that_the_policy_names(tmp_path):
    (tmp_path / "words").mkdir()
    (tmp_path / "words" / "en.toml").write_text('[checkin]\nclose.text = "Old"')
    (tmp_path / "policy.toml").write_text('wording = "words"')
    assert saved(tmp_path / "policy.toml").wording["zh"] == {"checkin.close.shared": "好。"}
    assert tomllib.loads((tmp_path / "policy.toml").read_text()) == {"wording": "words", "pause": "5h"}


def test_without_a_file_the_policy_is_given_to_keep(tmp_path):
    (tmp_path / "new.toml").write_text(Studio(ENGINE).save(EDITS)["text"], "utf-8")
    assert load_policy(tmp_path / "new.toml", REGISTRY.policy_type) == saved(tmp_path / "other.toml")
