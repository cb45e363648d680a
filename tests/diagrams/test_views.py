import pytest
from pictures import Svg, kettle, words

from turnchart.diagrams import DiagramError, describe, draw
from turnchart.machines.checkin import CheckIn

SWITCH, STAY = "cold>switch_on>heating", "cold>switch_on>"


def shown(tmp_path, table):
    return describe(kettle(tmp_path, views=f"[overview]\n{table}")).views[0].transitions


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('show = ["cold"]', {SWITCH, STAY}),
        ('show = ["*>switch_on>"]', {STAY}),
        ('show = ["* > lift | unplug"]\nhide = ["hot"]', {"filled>lift>empty", "filled>unplug>empty"}),
        ('show = ["cold"]\nassume = { has_rested = true }', {SWITCH}),
        ('show = ["cold"]\nassume = { has_rested = false }', {STAY}),
    ],
)
def test_patterns_and_assumptions_choose_the_transitions(tmp_path, table, expected):
    assert set(shown(tmp_path, table)) == expected


def test_an_assumed_guard_moves_from_the_arrow_to_the_title(tmp_path):
    svg = Svg(draw(kettle(tmp_path, views="[overview]\nassume = { has_rested = true }")))
    assert svg.row(SWITCH) == "switch_on"
    assert "Assumed here: rested for 72h." in svg.text


def test_an_inner_state_can_stand_for_its_compound(tmp_path):
    svg = Svg(draw(kettle(tmp_path, views='[overview]\nshow = ["heating>lift"]')))
    assert svg.states == {"heating", "empty"}
    assert svg.edges() == {"filled>lift>empty"}


def test_a_flattened_compound_is_a_box_that_names_its_states(tmp_path):
    svg = Svg(draw(kettle(tmp_path, views='[overview]\nflatten = ["filled"]')))
    assert words(svg.state("filled")) == "filled any of cold, heating"


def test_what_no_view_spells_out_goes_into_one_more(tmp_path):
    views = describe(kettle(tmp_path, views='[brief]\nguards = []\n[most]\nhide = ["hot>peek"]')).views
    assert [view.name for view in views] == ["brief", "most", "other"]
    assert views[-1].transitions == ["hot>peek>"]


def test_the_main_path_runs_straight_down_in_bold(tmp_path):
    main = ["empty", "cold", "heating", "hot"]
    svg = Svg(draw(kettle(tmp_path, views=f"[overview]\nmain = {main}")))
    bold = {
        edge
        for line in svg.parts("line")
        if line[0].get("stroke-width") == "3"
        for edge in line.get("data-edges").split()
    }
    assert bold == {"empty>fill>filled", SWITCH, "heating>boiled>hot"}
    heights = [float(next(each for each in svg.state(name).iter() if each.get("y")).get("y")) for name in main]
    assert heights == sorted(heights)


def test_names_that_the_chart_has_lost_warn_and_the_rest_is_drawn(tmp_path):
    views = '[overview]\nmain = ["empty", "colt"]\nshow = ["*", "hot>pour"]'
    description = describe(kettle(tmp_path, views=views, labels_zh='[states]\nhit = "热"'))
    first, second, third = description.warnings
    assert "kettle.views.toml: [overview]: no transition matches 'hot>pour'" in first
    assert "Did you mean 'cold'?" in second
    assert "kettle.labels.zh.toml" in third and "Did you mean 'hot'?" in third
    assert Svg(draw(description)).edges() == set(description.transition)


def test_missing_labels_fall_back_to_english(tmp_path):
    chart = kettle(
        tmp_path,
        labels_zh='[states]\nhot = "烧开了"\n[guards]\nhas_rested = "已歇 {pause}"',
        labels_en='[timers]\nboiled = "after a while {"',
    )
    svg = Svg(draw(chart, locale="zh"))
    assert words(svg.state("hot")).startswith("烧开了 hot ready to pour")
    assert svg.row(SWITCH) == "switch_on K1 若已歇 72h"
    assert "after a while {" in svg.row("heating>boiled>hot")
    assert "定时器" in svg.text


def test_a_subclass_has_its_parents_views():
    class Ours(CheckIn):
        machine = "ours"

    assert describe(Ours).views[0].main == ["idle", "asking", "following", "closing"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_read(tmp_path, encoding):
    (tmp_path / "kettle.labels.zh.toml").write_bytes('[states]\r\nhot = "热"\r\n'.encode(encoding))
    assert describe(kettle(tmp_path)).state["hot"].label == {"en": "hot", "zh": "热"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"views": "[overview"}, r"kettle.views.toml: .*(line 1|end of document)"),
        ({"views": 'main = ["a"]'}, "must be inside a"),
        ({"views": "[a]\nshwo = []"}, "Did you mean 'show'"),
        ({"views": '[a]\nmain = "empty"'}, "main: expected a list"),
        ({"views": '[a]\nassume = { has_rested = "yes" }'}, "assume: expected a table"),
        ({"views": '[a]\nshow = ["a>b>c>d"]'}, "more parts"),
        ({"views": '["../up"]'}, "file names"),
        ({"labels_zh": "[state]"}, "Did you mean 'states'"),
        ({"labels_zh": "[states]\nhot = 1"}, r"\[states\] hot: expected text"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, files, message):
    with pytest.raises(DiagramError, match=message):
        describe(kettle(tmp_path, **files))
