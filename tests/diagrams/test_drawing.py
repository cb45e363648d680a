import os
import subprocess
import sys

import pytest
from pictures import Svg, kettle, words

from turnchart.diagrams import DiagramError, NoGraphviz, Overlay, describe, draw, render, stylesheet
from turnchart.machines import Policy
from turnchart.machines.checkin import CheckIn
from turnchart.machines.negotiation import Negotiation
from turnchart.runtime import Runtime

SWITCH, BOIL = "cold>switch_on>heating", "heating>boiled>hot"


@pytest.fixture
def chart(tmp_path):
    return kettle(tmp_path)


def dashed(parts):
    return {any(shape.get("stroke-dasharray") for shape in part) for part in parts}


def test_a_caption_has_the_event_the_rule_the_guard_and_the_main_effect(chart):
    svg = Svg(draw(describe(chart, Policy(pause="5h"))))
    assert svg.row(SWITCH) == "switch_on K1 if rested for 5h"
    assert svg.row(BOIL) == "boiled K3 K2 → say ready"


def test_a_fallback_says_what_has_failed(chart):
    assert Svg(draw(chart)).row("cold>switch_on>") == "switch_on unless rested for 72h"


def test_a_branch_after_an_unless_guard_says_that_the_guard_holds(tmp_path):
    svg = Svg(draw(kettle(tmp_path, ('cond="has_rested"', 'unless="has_rested"'))))
    assert svg.row(SWITCH).endswith("if not (rested for 72h)")
    assert svg.row("cold>switch_on>").endswith("if rested for 72h")


def test_a_common_exit_names_the_states_that_handle_its_event_first(tmp_path):
    edit = ("unplug = ", 'unplug = filled.heating.to(hot, cond="has_rested") | ')
    assert "heating: own branches first" in Svg(draw(kettle(tmp_path, edit))).row("filled>unplug>empty")


def test_a_timer_differs_by_its_line_and_its_sign(chart):
    svg = Svg(draw(chart))
    assert dashed(svg.parts("line", BOIL)) == {True}
    assert dashed(svg.parts("line", SWITCH)) == {False}
    assert words(svg.parts("card", BOIL)[0]).startswith("◷")
    assert "◷ a timer" in svg.text and "● the user" in svg.text
    assert "a timer" not in Svg(draw(chart, legend=False)).text


def test_exits_of_a_compound_state_are_one_arrow_from_its_frame(chart):
    svg = Svg(draw(chart))
    assert svg.row("filled>lift>empty") == svg.row("filled>unplug>empty") == "lift, unplug"
    assert len(svg.parts("card", "filled>lift>empty")) == 1
    assert "tc-frame" in svg.state("filled").get("class")


def test_entering_a_frame_shows_where_it_starts_however_deep(tmp_path):
    nested = "class resting(tc.Compound, initial=True):\n            cold = tc.State(initial=True)"
    chart = kettle(tmp_path, ("cold = tc.State(initial=True)", nested), ("filled.cold", "filled.resting.cold"))
    assert "[*] --> s_cold" in draw(chart, format="mermaid")


def test_a_transition_that_stays_is_listed_in_its_state(chart):
    svg = Svg(draw(chart))
    assert words(svg.state("hot")) == "hot ready to pour ■ peek"
    assert not svg.parts("line", "hot>peek>")


def test_what_three_states_do_alike_is_said_once(tmp_path):
    svg = Svg(draw(kettle(tmp_path, ("tc.stay(hot)", "tc.stay(empty, filled, hot)"))))
    assert [words(note) for note in svg.parts("note")] == ["in empty, filled, hot ■ peek"]
    assert svg.text.count("peek") == 1
    assert {"empty>peek>", "filled>peek>", "hot>peek>"} <= svg.edges()


def test_arrowheads_point_at_the_target_even_when_the_line_runs_upward(chart):
    svg = Svg(draw(chart))

    def height(element):
        return float(next(each for each in element.iter() if each.tag.endswith("text")).get("y"))

    for edge, source, target in ((BOIL, "heating", "hot"), ("hot>lift>empty", "hot", "empty")):
        (head,) = [shape for line in svg.parts("line", edge) for shape in line if shape.tag.endswith("polygon")]
        tip = float(head.get("points").split()[0].split(",")[1])
        assert abs(tip - height(svg.state(target))) < abs(tip - height(svg.state(source)))


def test_a_path_is_lit_and_numbered(chart):
    path = ["empty>fill>filled", "filled>lift>empty", "empty>fill>filled", SWITCH, "from>an older>chart"]
    svg = Svg(draw(chart, overlay=Overlay(path, active=["filled", "heating"])))
    assert {row.get("data-edges") for row in svg.parts("row") if row in svg.parts("lit")} == set(path[:4])
    assert svg.row("empty>fill>filled") == "fill #1, 3"
    assert svg.row("filled>unplug>empty") == "unplug"
    assert [words(each) for each in svg.parts("active")] == ["heating ▶ now"]


def test_a_path_leaves_the_state_that_it_was_really_in():
    path = ["new>open>pending", "case>withdraw>deciding"]
    mermaid = draw(Negotiation, format="mermaid", overlay=Overlay(path))
    assert [line.split(" : ")[0].strip() for line in mermaid.splitlines() if "#35;2" in line] == [
        "s_pending --> s_deciding"
    ]


def test_counts_stand_on_their_own_rows(chart):
    svg = Svg(draw(chart, overlay=Overlay(counts={"filled>lift>empty": 1200, "hot>lift>empty": 7})))
    assert svg.row("filled>lift>empty") == "lift 1,200×"
    assert svg.row("hot>lift>empty") == "lift 7×"
    assert svg.row("filled>unplug>empty") == "unplug 0×"


@pytest.mark.parametrize("text", ['<script>x</script> & "q"', r"a\N b\\ \l", "]; x -> y {a} &amp;", "<b>好</b> --> %%"])
def test_text_stays_text(tmp_path, text):
    chart = kettle(tmp_path, ('"ready to pour"', repr(text + "\x00\n")))
    svg = Svg(draw(chart))
    assert words(svg.state("hot")) == f"hot {text.replace('{a}', 'a')} ■ peek"
    assert {each.tag.split("}")[1] for each in svg.root.iter()} <= {
        "svg",
        "g",
        "text",
        "path",
        "polygon",
        "ellipse",
        "polyline",
    }
    (line,) = [line for line in draw(chart, format="mermaid").splitlines() if line.endswith("as s_hot")]
    assert not set('<>"%\\') & set(line.split("<br>")[1])


def test_names_that_are_keywords_or_chinese_are_drawn(tmp_path):
    chart = kettle(tmp_path, ("hot", "node"), ("cold", "冷"), ("empty", "note"))
    assert Svg(draw(chart)).states == {"note", "filled", "冷", "heating", "node"}


def test_every_colour_has_a_class_that_the_stylesheet_themes():
    svg, css = Svg(draw(CheckIn, overlay=Overlay(["idle>start>asking"]))), stylesheet()
    painted = [(each, use) for each in svg.root.iter() for use in ("fill", "stroke") if each.get(use, "none") != "none"]
    assert len(painted) > 50
    for element, use in painted:
        (name,) = [name for name in element.get("class").split() if name.startswith(use)]
        assert f".{name}{{" in css
    assert not [each for each in svg.root.iter() if each.get("id")]


def test_output_is_the_same_in_every_process():
    script = "from turnchart.diagrams import *; from turnchart.machines.negotiation import Negotiation as N\n"
    script += "print(*(draw(N, format=f) for f in ('svg', 'dot', 'mermaid', 'json')), draw(N, 'all', format='dot'))"
    first, second = (
        subprocess.run(
            [sys.executable, "-Xutf8", "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True
        )
        for seed in "12"
    )
    assert (first.returncode, first.stderr) == (0, b"")
    assert first.stdout == second.stdout


def test_without_graphviz_the_text_formats_still_work(chart, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert draw(chart, format="dot").startswith('digraph "kettle"')
    with pytest.raises(NoGraphviz, match="no `dot` on PATH"):
        render(chart)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for a system's dot is a script")
def test_without_pygraphviz_it_uses_dot_on_the_path(chart, monkeypatch, tmp_path):
    program = tmp_path / "dot"
    program.write_text(
        f"#!{sys.executable}\nimport sys, pygraphviz\n"
        "graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())\n"
        "sys.stdout.buffer.write(graph.draw(format=sys.argv[1][2:], prog='dot'))\n"
    )
    program.chmod(0o755)
    expected = draw(chart)
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert draw(chart) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "overveiw"}, "Did you mean 'overview'"),
        ({"locale": "fr"}, "unknown locale 'fr'"),
        ({"format": "pdf"}, "'pdf'"),
    ],
)
def test_bad_arguments_name_the_choices(chart, options, message):
    with pytest.raises(DiagramError, match=message):
        draw(chart, **options)


def test_a_notebook_shows_a_chart_and_a_machine_in_its_state(chart):
    assert Svg(chart._repr_svg_()).states == {"empty", "filled", "cold", "heating", "hot"}
    with Runtime.open(":memory:", timezone="UTC", machines=[chart]) as runtime:
        machine = runtime.machine("kettle", subject="mei")
        machine.send("fill")
        assert [each.get("data-state") for each in Svg(machine._repr_svg_()).parts("active")] == ["cold"]
