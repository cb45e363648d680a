"""Pictures in any language, pictures that must not mislead, and the map."""

import pytest
from commands import turnchart
from pictures import Svg, kettle, words

from turnchart.diagrams import describe, draw
from turnchart.diagrams.drawing.compose import compose
from turnchart.diagrams.drawing.picture import Overlay
from turnchart.diagrams.model.words import vocabulary
from turnchart.runtime.companion.pack import CHARTS

SWITCH = "cold>switch_on>heating"


def test_every_language_of_the_pictures_has_every_word_with_its_placeholders():
    shapes = [{name: text.count("{}") for name, text in each.items()} for each in vocabulary().values()]
    assert len(shapes) > 1 and all(shape == shapes[0] for shape in shapes)


@pytest.mark.parametrize(("language", "locale", "row"), [("es", "es-MX", "si lista"), ("fi", "fi", "if lista")])
def test_a_chart_is_drawn_in_its_own_language_and_in_english_where_there_are_no_words(tmp_path, language, locale, row):
    labels = {f"labels_{language}": '[guards]\nhas_rested = "lista"'}
    description = describe(kettle(tmp_path, ('{"en":', f'{{"{language}":'), **labels))
    assert Svg(draw(description, locale=locale)).row(SWITCH) == f"switch_on K1 {row}"
    assert set(description.wording) == {language}


def test_a_description_has_the_sentences_of_the_rules_that_it_cites(tmp_path):
    rules = 'rules = {"en": {"K1": "It rests for {pause}.", "K7": "Unused."}}\n    wording'
    assert describe(kettle(tmp_path, ("wording", rules))).rules["K1"] == {"en": "It rests for 72h."}


@pytest.mark.parametrize("chart", CHARTS)
def test_no_card_begins_with_else(chart):
    description = describe(chart)
    pictures = [compose(description, view, "en", Overlay()) for view in description.views]
    firsts = [each.rows[0] for picture in pictures for each in (*picture.arrows, *picture.boxes.values()) if each.rows]
    assert firsts and [row for row in firsts if "".join(row.guard).startswith("else")] == []


def test_a_branch_that_stands_alone_names_the_one_that_is_tried_first(tmp_path):
    guard = '@tc.guard("empty")\n    def is_dry(self): ...\n    @tc.guard('
    edits = ("@tc.guard(", guard), ("| tc.stay(filled.cold)", '| filled.cold.to(empty, cond="is_dry")')
    assert Svg(draw(kettle(tmp_path, *edits))).row("cold>switch_on>empty").endswith("if empty unless rested for 72h")


def test_a_summary_says_on_the_arrow_that_it_leaves_conditions_out(tmp_path):
    svg = Svg(draw(kettle(tmp_path, views="[overview]\nguards = []")))
    assert "not always" in svg.row(SWITCH) and "not always" in svg.row("cold>switch_on>")
    assert svg.row("empty>fill>filled") == "fill"


def test_the_map_shows_who_tells_whom():
    lines = turnchart("diagram", "--map", "--format", "mermaid", "--out", "-").out.splitlines()
    (arrow,) = [line for line in lines if line.startswith("  s_outreach --> s_checkin")]
    assert "◆ prompt" in arrow and "» last_opened_at?" in arrow
    assert any("interrupted<br>from" in line and "negotiation" in line for line in lines)
    svg = Svg(turnchart("diagram", "checkin", "outreach", "--map", "--locale", "zh", "--out", "-").out)
    assert "主动发起" in svg.text and "note" not in svg.states and "checkin" in words(svg.state("checkin"))
