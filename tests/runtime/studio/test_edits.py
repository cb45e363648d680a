"""Edits of the policy: what Changes says of them, and how they are saved."""

import tomllib

import pytest
from commands import ROOT, turnchart
from histories import write
from pictures import kettle
from savings import SAVINGS

from turnchart.diagrams import draw
from turnchart.runtime import TurnchartError
from turnchart.runtime.engine.policy_file import load_policy
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.studio.edits import policy_files, replace_files
from turnchart.runtime.studio.studio import Studio

REGISTRY = Registry()
POLICY = REGISTRY.policy_type()
TIMES = {"noon": "12:00", "late": "21:50"}
EDITS = {"pause": "5h", "wording.en.checkin.close.text": 'Bye,\n"you".', "wording.zh.checkin.close.shared": "好。"}


@pytest.fixture
def traces(tmp_path):
    start = {"machine": "checkin", "event": "start"}
    return [write(tmp_path / f"{name}.jsonl", start | {"at": f"2026-03-02T{at}"}) for name, at in TIMES.items()]


def test_a_setting_is_listed_once_with_its_charts_and_the_traces_that_go_differently(traces):
    edits = Studio(REGISTRY, POLICY, traces).changes({"quiet_from": "21:45", "pause": "5h"})["edits"]
    found = {each["change"]["name"]: each for each in edits}
    assert len(edits) == 2 and {"checkin", "outreach"} <= found["quiet_from"]["charts"].keys()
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
    (edit,) = Studio(REGISTRY, POLICY, traces).changes({name: value})["edits"]
    assert len(edit["differing"]) == differing


def test_an_added_chart_and_a_removed_one_are_both_listed_and_drawn(tmp_path):
    turnchart("diagram", "--format", "json", "--out", tmp_path / "before")
    (tmp_path / "before" / "checkin.json").unlink()
    (tmp_path / "before" / "kettle.json").write_text(draw(kettle(tmp_path), format="json"), "utf-8")
    changes = Studio(REGISTRY, POLICY, diff=[tmp_path / "before"]).changes({})
    assert {(each["change"]["kind"], each["change"]["name"]) for each in changes["edits"]} == {
        ("added", "checkin"),
        ("removed", "kettle"),
    }
    assert "hot" in next(each for each in changes["charts"] if each["machine"] == "kettle")["pictures"][0]["drawn"]


def test_with_one_description_to_compare_with_edits_to_other_charts_are_listed_too(tmp_path):
    turnchart("diagram", "checkin", "--format", "json", "--out", tmp_path)
    (edit,) = Studio(REGISTRY, POLICY, diff=[tmp_path / "checkin.json"]).changes({"min_notice": "6h"})["edits"]
    assert list(edit["charts"]) == ["negotiation"]


def test_an_edit_that_the_runtime_would_refuse_is_refused_and_never_saved(tmp_path):
    (tmp_path / "policy.toml").write_text("")
    studio = Studio(REGISTRY, POLICY, policy_file=tmp_path / "policy.toml")
    for attempt in (studio.content, studio.save):
        with pytest.raises(TurnchartError, match="could never fire"):
            attempt({"quiet_from": "21:00"})
    assert (tmp_path / "policy.toml").read_text() == ""


def test_rewording_a_line_silences_its_variants_but_not_those_for_a_painful_moment():
    charts = Studio(REGISTRY, POLICY).content({"wording.en.checkin.close.shared": "Great!"})["charts"]
    silenced = next(each for each in charts if each["machine"] == "checkin")["silenced"]
    assert silenced["en"]["close.shared_positive"] == "close.shared"
    assert "close.shared_painful" not in silenced["en"] and silenced["zh"] == {}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_yaml_chart_is_edited_with_its_own_defaults_and_saved_with_its_line_endings(tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "examples/cooling.yaml").read_text("utf-8")
    (tmp_path / "cooling.yaml").write_text(text, "utf-8", newline=ending)
    studio, edits = Studio(Registry(["cooling.yaml"]), POLICY), {"chart.cooling.yaml": text.replace("24h", "6h")}
    assert studio.content(edits)["charts"][0]["policy"]["settings.cooling.wait"]["value"] == "6h"
    assert studio.save(edits | {"chart.other.yaml": "x"}) == {"files": ["cooling.yaml"], "text": None}
    assert (tmp_path / "cooling.yaml").read_bytes() == text.replace("24h", "6h").replace("\n", ending).encode()


def test_an_edit_back_to_what_the_files_have_is_no_edit():
    assert Studio(REGISTRY, POLICY).content({"pause": "3d", "checkin_reply": "1h"})["edits"] == {"checkin_reply": "12h"}


def saved(path, edits=EDITS):
    replace_files(policy_files(path, edits))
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
    (tmp_path / "new.toml").write_text(Studio(REGISTRY, POLICY).save(EDITS)["text"], "utf-8")
    assert load_policy(tmp_path / "new.toml", REGISTRY.policy_type) == saved(tmp_path / "other.toml")
