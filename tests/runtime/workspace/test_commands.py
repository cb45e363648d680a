"""`turnchart interventions`, and the sample workspace from the command line."""

import json
import shutil
from datetime import timedelta

import pytest
from commands import turnchart
from freezegun import freeze_time
from workspaces import ASK, CHANGE, CHANGE_KEY, NEW_PLAN, OLD_PLAN, SAMPLE, sample


@pytest.fixture
def mei(tmp_path):
    for subject in ("li", "mei"):
        shutil.copytree(SAMPLE, tmp_path / "agents" / subject)
    (tmp_path / "turnchart.toml").write_text('workspace = "agents/{subject}"\ntimezone = "Asia/Shanghai"\n')
    return tmp_path / "agents/mei"


@pytest.fixture
def run(mei, tmp_path, monkeypatch, freezer):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        ran = turnchart(*arguments, code=code)
        return ran.json if "--json" in arguments else ran.err if code == 2 else ran.out

    return run


@pytest.fixture
def freezer():

    with freeze_time("2026-03-02T16:00+08:00") as frozen:
        yield frozen


@pytest.fixture
def send(run):
    def send(event, key=CHANGE, **data):
        return run("send", "negotiation", event, "--subject=mei", "--key", key, "--data", json.dumps(data), "--json")

    return send


def listed(run, *flags, code=0):
    cases = run("interventions", "list", "--json", *flags, code=code)
    return {(case["subject"], case["file"]): case for case in cases}


@pytest.mark.parametrize(
    ("events", "state", "plan"),
    [
        ("agree", "observing", NEW_PLAN),
        ("no_stance no_stance", "observing", NEW_PLAN),
        ("refuse", "declined", OLD_PLAN),
        ("counter agree", "observing", NEW_PLAN.replace("95–110", "90")),
        ("agree observe observe observe", "closed", NEW_PLAN),
        ("agree observe observe observe refuse", "declined", OLD_PLAN),
    ],
    ids=["agreement", "default", "refusal", "counter", "observation", "reversal"],
)
def test_the_sample_by_the_name_of_its_file(send, mei, freezer, events, state, plan):
    data = {"counter": {"changes": {"蛋白质": "90 g"}}, "observe": {"clear": True}}
    for event in ["bring_up", "delivered", *events.split()]:
        freezer.tick(timedelta(minutes=30))
        result = send(event, **data.get(event, {}))
    assert (result["key"], result["state"], (mei / "PLAN.md").read_text("utf-8")) == (CHANGE_KEY, state, plan)
    assert (mei / CHANGE).exists() == (state == "observing")


def test_the_question_kind(send, mei):
    send("bring_up", ASK)
    assert [send("answer", ASK, text=text)["state"] for text in ("一点", "八点")] == ["collecting", "collected"]
    assert not (mei / ASK).exists()


def test_list_covers_every_workspace_and_writes_nothing(run, send, mei, tmp_path):
    assert [case["state"] for case in listed(run).values()] == ["new"] * 4
    assert not (tmp_path / "turnchart.db").exists()
    send("bring_up")
    send("delivered")
    assert listed(run)["mei", CHANGE]["next"] == "accepted by default at 2026-03-03 09:00 if unanswered"
    send("refuse")
    assert ("mei", CHANGE) not in listed(run)
    assert listed(run, "--all")["mei", CHANGE]["state"] == "declined"
    assert "3 open, 0 stuck, 1 finished (--all shows them)" in run("interventions", "list")
    assert (mei.with_name("li") / CHANGE).read_text("utf-8") == sample(CHANGE)


def test_list_finds_those_that_are_stuck(run, send, mei, freezer):
    assert listed(run, "--stuck") == {}
    send("bring_up")
    send("delivered")
    li = mei.with_name("li")
    (li / "PLAN.md").write_text("- 蛋白质：1\n", "utf-8")
    (li / ASK).write_text("hello")
    freezer.move_to("2026-03-04T12:00+08:00")
    stuck = {name: " ".join(case["stuck"]) for name, case in listed(run, "--stuck", code=1).items()}
    assert "is `turnchart worker` running?" in stuck["mei", CHANGE]
    assert "not raised" in stuck["mei", ASK]
    assert "accepting it would fail: PLAN.md: there is no field '每日热量目标'" in stuck["li", CHANGE]
    assert "line 1: it has no marker" in stuck["li", ASK]
    (mei / "PLAN.md").chmod(0o444)
    run("tick")
    assert listed(run)["mei", CHANGE]["stuck"] == ["PLAN.md: it is read-only"]


def test_a_single_workspace_needs_no_subject(run, send, mei):
    assert list(listed(run, "--workspace", mei)) == [(None, CHANGE), (None, ASK)]
    send("bring_up")
    assert list(listed(run, "--workspace", mei)) == [("mei", CHANGE), ("mei", ASK)]


def test_show_gives_the_change_with_the_counter_offer_and_then_as_in_force(run, send):
    send("bring_up")
    send("counter", changes={"蛋白质": "90 g"})
    change = "-| 蛋白质 | 80–100 g |\n+| 蛋白质 | 90 g |\n"
    assert change in run("interventions", "show", "plan", "--subject=mei").partition("On acceptance:")[2]
    send("agree")
    assert change in run("interventions", "show", CHANGE_KEY, "--subject=mei").partition("In force:")[2]
    assert "a case of li, mei: name one with --subject" in run("interventions", "show", CHANGE, code=2)
    assert "unknown case 'x'" in run("interventions", "show", "x", code=2)


def test_new_writes_a_file_that_runs(run, send, mei):
    changes = ["--change=每日步数: 7,000 步 -> 8,000 步", "--change=add 喝水: 2 升"]
    out = run(
        "interventions", "new", "steps", "--subject=mei", "--summary=多走", *changes, "--watch=none", "--timeout=48h"
    )
    assert "+- **每日步数：** 8,000 步" in out
    name = "STEPS-INTERVENTION.md"
    assert (
        (mei / name)
        .read_text("utf-8")
        .startswith("<!-- intervention kind=plan-change at=2026-03-02T16:00:00+08:00 timeout=48h -->\n")
    )
    send("bring_up", name)
    assert send("agree", name)["state"] == "applied"
    assert "| 喝水 | 2 升 |" in (mei / "PLAN.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["plan-change", "--question=q"], 2, "is there already"),
        (["../x", "--question=q"], 2, "the name '../x' must be"),
        (["x"], 2, "give --change or --question"),
        (["x", "--change=more steps"], 2, "is not a change"),
        (["x", "--question=q", "--timeout=soon"], 2, "'soon' is not a duration"),
        (["x", "--question=q", "--at=3/2/2026"], 2, "is not a time"),
        (["x", "--question=q", "--subject=nobody"], 2, "no such folder"),
        (["x", "--change=步数: 1"], 1, "the nearest is '每日步数', on line 13"),
    ],
)
def test_new_writes_nothing_that_could_not_run(run, mei, arguments, code, message):
    before = {path: path.read_bytes() for path in mei.parent.rglob("*.md")}
    assert message in run("interventions", "new", "--subject=mei", "--summary=s", *arguments, code=code)
    assert {path: path.read_bytes() for path in mei.parent.rglob("*.md")} == before


def test_check_previews_or_gives_the_reason(run, mei):
    assert "+| 下午加餐 | 无糖酸奶 1 杯 |" in run("interventions", "check", mei / CHANGE)
    assert (mei / "PLAN.md").read_text("utf-8") == OLD_PLAN
    (mei / "PLAN.md").write_text(OLD_PLAN.replace("1,500", "1,400"), "utf-8")
    assert "line 10: '每日热量目标' says '1,400 大卡', not '1,500 大卡'" in run("interventions", "check", mei)
    (mei / "PLAN.md").write_text(OLD_PLAN + "蛋白质：多吃\n", "utf-8")
    reports = run("interventions", "check", "--json", code=1)
    assert [report["ok"] for report in reports] == [True, True, False, True]
    assert "is on lines 17, 21" in reports[2]["error"]
    run("interventions", "check", "--subject=mei", "--plan", SAMPLE / "PLAN.md")


def test_new_and_check_use_the_workspace_that_the_database_remembers(run, send, mei, tmp_path):
    send("bring_up")
    (tmp_path / "turnchart.toml").unlink()
    run("interventions", "new", "tea", "--subject=mei", "--summary=Tea", "--question=Green or black?")
    assert "- Green or black?" in (mei / "TEA-INTERVENTION.md").read_text("utf-8")
    assert len(run("interventions", "check", "--json")) == 5
