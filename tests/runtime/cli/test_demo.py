from pathlib import Path

import pytest
from commands import turnchart

SEPARATOR = "🏁 ——— 方 案 调 优 ——— 🏁"


@pytest.fixture(scope="module", params=["en", "zh"])
def demo(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return turnchart("demo", "--locale", request.param, "--out", folder, "--json").json


def said(demo, who):
    return [line["text"] for line in demo["lines"] if line["who"] == who]


def test_it_runs_all_five_charts_and_the_rules_refuse_none_of_its_calls(demo):
    shown = turnchart("show", "mei", "--db", demo["database"], "--limit", 1000, "--json").json
    assert {each["machine"] for each in shown["instances"]} == {
        *("checkin", "weekly_review", "negotiation", "note", "outreach")
    }
    assert [each for each in shown["events"] if each["source"] == "user" and not each["accepted"]] == []
    assert not [text for text in said(demo, "aside") if "refused" in text or "被拒绝" in text]
    assert sorted(each["state"] for each in shown["instances"] if each["key"]) == ["closed", "collected", "hot"]


def test_each_case_is_raised_once_and_the_counter_offer_reaches_the_plan(demo):
    assert said(demo, "agent").count(SEPARATOR) == 2
    (diff,) = said(demo, "diff")
    assert [line[0] for line in diff.splitlines() if "1,500" in line or "1,600" in line] == ["-", "+"]
    assert "1,700" not in Path(demo["workspace"], "PLAN.md").read_text("utf-8")
    assert not list(Path(demo["workspace"]).glob("*-INTERVENTION.md"))


def test_it_leaves_a_trace_that_replays_and_a_diagram_of_each_chart(demo):
    turnchart("replay", demo["trace"])
    drawn = {path.name.split(".")[0] for path in Path(demo["diagrams"]).iterdir()}
    assert drawn >= {"checkin", "weekly_review", "negotiation", "note", "outreach"}


def test_it_never_overwrites_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("turnchart-demo").mkdir()
    Path("turnchart-demo/mine.txt").write_text("keep")
    assert "not empty" in turnchart("demo", "--out", "turnchart-demo", code=2).err
    printed = turnchart("demo").out
    assert "Monday 2 March" in printed
    assert "turnchart show mei --db turnchart-demo-2/demo.db" in printed
    assert [path.name for path in Path("turnchart-demo").iterdir()] == ["mine.txt"]
