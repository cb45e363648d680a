import json
from pathlib import Path

import pytest
from pictures import Svg, kettle, words

from turnchart.diagrams import DiagramError, Overlay, compare, describe, draw, read_description
from turnchart.machines import Policy
from turnchart.machines.checkin import CheckIn
from turnchart.machines.outreach import Outreach
from turnchart.machines.weekly_review import WeeklyReview
from turnchart.runtime.companion.pack import CHARTS

SWITCH = "cold>switch_on>heating"


def listed(comparison):
    return {(each.kind, each.what, each.name, each.aspect) for each in comparison.changes}


def drawn(comparison):
    return Svg(draw(comparison.chart, overlay=Overlay(marks=comparison.marks)))


@pytest.mark.parametrize("chart", CHARTS)
def test_a_saved_description_reads_back_unchanged(tmp_path, chart):
    (tmp_path / "old.json").write_text(draw(chart, format="json"), "utf-16")
    old = read_description(tmp_path / "old.json")
    assert old == describe(chart)
    assert compare(old, describe(chart)).changes == []


def test_the_description_has_what_a_designer_reviews():
    plain = describe(CheckIn, Policy(wording={"en": {"checkin.ask_mood.text": "Well?"}})).to_dict()
    setting = plain["policy"]["checkin_reply"]
    assert (setting["value"], setting["rule"], setting["label"]["zh"]) == ("12h", "C5", "等待回复")
    assert "default_after" not in plain["policy"]
    assert plain["wording"]["en"]["ask_mood.text"] == "Well?" != plain["wording"]["zh"]["ask_mood.text"]
    start = next(each for each in plain["transitions"] if each["id"] == "idle>start>asking")
    assert start["effects"] == ["say:ask_mood"]
    promise = next(each for each in describe(Outreach).to_dict()["transitions"] if each["id"] == "enrolled>follow_up>")
    assert promise["timers"] == ["follow_up_due"]
    assert {"en": "not in quiet hours", "zh": "不在安静时段"} in [guard["text"] for guard in start["guards"]]


def test_a_renamed_state_is_drawn_as_removed_and_added(tmp_path):
    found = compare(describe(kettle(tmp_path)), describe(kettle(tmp_path, ("hot", "done"))))
    edges = ("heating>boiled>{}", "{}>lift>empty", "{}>peek>")
    assert listed(found) == {("removed", "state", "hot", None), ("added", "state", "done", None)}
    for change in found.changes:
        assert {(each.kind, each.name) for each in change.affects if each.what == "transition"} == {
            (change.kind, e.format(change.name)) for e in edges
        }
    svg = drawn(found)
    assert "− removed" in words(svg.state("hot")) and "+ added" in words(svg.state("done"))
    assert svg.row("heating>boiled>hot").endswith("− removed")
    assert svg.row("empty>fill>filled") == "fill"


def test_a_policy_number_changes_the_guards_that_quote_it(tmp_path):
    chart = kettle(tmp_path)
    found = compare(describe(chart), describe(chart, Policy(pause="1h")))
    assert [str(each) for each in found.changes] == [
        'changed policy pause: value was "72h", is "1h"\n'
        '    changed guard has_rested: text was "rested for 72h", is "rested for 1h"'
    ]
    svg = drawn(found)
    assert svg.row(SWITCH).endswith("~ changed") and "pause: 72h → 1h" in svg.text


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ((', cond="has_rested"', ', unless="has_rested"'), {("changed", "transition", SWITCH, "guards")}),
        (('"say:ready", ', '"say:done", '), {("changed", "action", "announce", "effects")}),
        (("Tea?", "Coffee?"), {("changed", "wording", "en.ready.text", "text")}),
        (("class Lift: ...", 'class Lift: "Picked up."'), {("changed", "event", "lift", "about")}),
        (('rule="K1"', 'rule="K9"'), {("changed", "guard", "has_rested", "rule")}),
        (("Boils water.", "Boils tea."), {("changed", "chart", "kettle", "summary")}),
        (('host_event("peek")', 'user_event("peek")'), {("changed", "event", "peek", "source")}),
    ],
)
def test_one_edit_is_one_change(tmp_path, edit, expected):
    assert listed(compare(describe(kettle(tmp_path)), describe(kettle(tmp_path, edit)))) == expected


def test_a_branch_put_first_does_not_make_the_others_changed(tmp_path):
    edited = describe(kettle(tmp_path, ("peek = ", 'peek = tc.stay(hot, cond="has_rested") | ')))
    plain = describe(kettle(tmp_path))
    assert listed(compare(plain, edited)) == {("added", "transition", "hot>peek>", None)}
    back = compare(edited, plain)
    assert listed(back) == {("removed", "transition", "hot>peek>(old)", None)}
    assert "if rested" in drawn(back).row("hot>peek>(old)")


def test_another_order_of_branches_is_a_change(tmp_path):
    first, second = 'filled.cold.to(filled.heating, cond="has_rested")', "tc.stay(filled.cold)"
    swapped = kettle(tmp_path, (f"{first} | {second}", f"{second} | {first}"))
    (change,) = compare(describe(kettle(tmp_path)), describe(swapped)).changes
    assert change.aspect == "tried after" and SWITCH in (change.name, change.affects[0].name)


def test_another_order_of_a_fields_options_is_a_change(tmp_path):
    def filled(options):
        field = ("class Fill: ...", f"class Fill:\n    size: Literal[{options}]")
        return describe(kettle(tmp_path, field, ("from turnchart", "from typing import Literal\nfrom turnchart")))

    assert listed(compare(filled("'cup', 'pot'"), filled("'pot', 'cup'"))) == {
        ("changed", "event", "fill", "size: options")
    }


@pytest.mark.parametrize(
    ("chart", "settings", "name"),
    [
        (Outreach, {"quiet_from": "21:45"}, "quiet_from"),
        (Outreach, {"locale": "en"}, "locale"),
        (CheckIn, {"pause": "5h"}, "pause"),
        (CheckIn, {"wording": {"en": {"checkin.close.brief": "Be brisk."}}}, "en.close.brief"),
        (WeeklyReview, {"wording": {"en": {"weekly_review.offer.options": ["c", "b", "a"]}}}, "en.offer.options"),
    ],
)
def test_a_setting_is_listed_once_by_each_chart_that_it_binds(chart, settings, name):
    assert [each.name for each in compare(describe(chart), describe(chart, Policy(**settings))).changes] == [name]


def test_a_charts_typed_settings_are_shown_quoted_and_compared(tmp_path):
    typed = "import attrs\n@attrs.frozen\nclass Own:\n    cups: int = 2\nclass Kettle("
    edits = ("class Kettle(", typed), ("policy_type = tc.Policy", "settings_type = Own"), ("{pause}", "{cups} cups")
    chart = kettle(tmp_path, *edits)
    assert describe(chart).policy["settings.kettle.cups"].value == 2
    (change,) = compare(describe(chart), describe(chart, chart.policy_type(settings={"kettle": {"cups": 5}}))).changes
    assert (change.name, change.new, change.affects[0].new) == ("settings.kettle.cups", 5, "rested for 5 cups")


def test_a_description_saved_by_the_first_release_differs_only_where_the_chart_does(tmp_path):
    old = read_description(Path(__file__).parents[1] / "data" / "kettle-first-release.json")
    del old.wording["zh"]  # That release listed the English under Chinese too.
    assert compare(old, describe(kettle(tmp_path))).changes == []
    assert listed(compare(old, describe(kettle(tmp_path), Policy(pause="1h")))) == {
        ("changed", "policy", "pause", "value")
    }


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda plain: plain.update(format=99), "format 99"),
        (lambda plain: plain.pop("format"), "not the description of a chart"),
        (lambda plain: plain["states"][1].pop("kind"), r"'states.1.kind' is required"),
        (lambda plain: plain["states"][0].update(name=None), r"states.0.name"),
        (lambda plain: plain["states"][0].update(name='a" -> "b'), "bad name"),
        (lambda plain: plain["states"][0].update(parent="idle"), "not listed after its parent"),
        (lambda plain: plain["states"][0].update(kind="Atomic"), "kind': unknown value 'Atomic'"),
        (lambda plain: plain["events"][0].update(source="x"), "source': unknown value 'x'"),
        (lambda plain: plain["transitions"][0].update(targets=["nowhere"]), "not listed"),
    ],
)
def test_a_spoiled_description_is_refused(tmp_path, spoil, message):
    plain = describe(CheckIn).to_dict()
    spoil(plain)
    (tmp_path / "old.json").write_text(json.dumps(plain))
    with pytest.raises(DiagramError, match=f"old.json: .*{message}"):
        read_description(tmp_path / "old.json")
