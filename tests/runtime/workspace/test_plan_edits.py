"""From an expert's file to the user's screen and the plan, for changes that depend on what the plan says."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from turnchart.runtime import Runtime
from turnchart.runtime.companion.cli.interventions import interventions

PLAN = "- Macros: Protein 100g · Carbs 180g\n- Calories: 1,400 kcal\n"
CHANGED = PLAN.replace("100g", "115g").replace("1,400", "1,500")
ITEMS = "- Macros: Protein 100g → Protein 115g\n- Calories: raise by 100\n"
NAME = "FOOD-INTERVENTION.md"


def file(folder, items=ITEMS, at="2026-03-03T09:00+08:00", status="待发起"):
    text = f"<!-- intervention kind=plan-change at={at} -->\n## Summary\nMore.\n## Changes\n{items}"
    (folder / NAME).write_text(f"{text}## 进度\n- status: {status}\n", "utf-8")


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "PLAN.md").write_text(PLAN, "utf-8")
    file(tmp_path)
    return tmp_path / "PLAN.md"


@pytest.fixture
def case(plan):
    now = datetime.fromisoformat("2026-03-03T10:00+08:00")
    settings = {"timezone": "Asia/Shanghai", "policy": {"locale": "en"}, "clock": lambda: now}
    with Runtime.open(":memory:", workspace=str(plan.parent), **settings) as runtime:
        yield runtime.machine("negotiation", "mei", key=NAME)


def put(case):
    said = " ".join(effect.text or "" for effect in case.send("bring_up").effects if effect.type == "say")
    case.send("delivered")
    return said


def test_the_values_shown_are_written_once_and_taken_back(plan, case):
    said = put(case)
    assert "Protein 115g · Carbs 180g" in said and "1,500 kcal" in said and "raise" not in said
    case.send("agree")
    case.send("agree")
    assert plan.read_text("utf-8") == CHANGED
    case.send("refuse")
    assert plan.read_text("utf-8") == PLAN


def test_an_edit_to_the_rest_of_the_line_is_shown_before_it_is_agreed(plan, case):
    put(case)
    plan.write_text(PLAN.replace("180g", "170g"), "utf-8")
    case.send("agree")
    assert plan.read_text("utf-8") == PLAN.replace("180g", "170g")
    assert "Protein 115g · Carbs 170g" in put(case)
    case.send("agree")
    assert plan.read_text("utf-8") == CHANGED.replace("180g", "170g")


def test_a_case_met_under_observation_goes_back_to_the_whole_line(plan, case):
    plan.write_text(CHANGED, "utf-8")
    file(plan.parent, status="观察中")
    case.send("refuse")
    assert plan.read_text("utf-8") == PLAN


def warnings(folder, *options):
    result = CliRunner().invoke(interventions, ["check", str(folder), "--json", "--db", ":memory:", *options])
    assert result.exit_code == 0, result.output
    return json.loads(result.output)[0]["warnings"]


def test_check_warns_where_the_old_value_also_stands(plan):
    assert warnings(plan.parent) == []
    plan.write_text(f"{PLAN}Eat 1,400 a day, not 11,400.\n<!--\ncalories=1400\n-->\n- Steps: 14000\n", "utf-8")
    assert [each.partition(" stands")[0] for each in warnings(plan.parent)] == [
        f"PLAN.md, line {line}: the old value of 'Calories'" for line in (3, 5)
    ]


def test_check_warns_of_a_marker_dated_in_the_future(plan):
    soon = datetime.now(UTC) + timedelta(hours=2)
    file(plan.parent, at=soon.isoformat())
    assert "is in the future" in warnings(plan.parent)[0]
    file(plan.parent, at=f"{soon:%Y-%m-%d %H:%M}")
    assert "is in the future" in warnings(plan.parent, "--timezone", "UTC")[0]
    assert warnings(plan.parent, "--timezone", "Asia/Shanghai") == []
