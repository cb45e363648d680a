"""The built-in wording, in both languages."""

import re
from string import Formatter

import pytest

from turnchart.machines.checkin import CheckIn
from turnchart.machines.companion.emotions import family_of
from turnchart.machines.core.outline import outline_of
from turnchart.runtime.companion.pack import CHARTS

SPEAKING = [outline_of(chart) for chart in CHARTS if chart.machine != "recall_schedule"]
each_chart = pytest.mark.parametrize("outline", SPEAKING, ids=lambda outline: outline.name)

NEVER_SENT = ("memory.", "history.")
INTERNALS = re.compile(
    r"\.md\b|\b(files?|memory|database|system|experts?|interventions?|scripts?|record(s|ed)?|logged|saved|noted)\b"
    r"|\blook(ed)? (it )?up\b|文件|记忆|记录|记下|存档|笔记|系统|专家|干预|脚本|回访|方案变更|查了|查到|后台",
    re.IGNORECASE,
)


def worded(outline, locale):
    return {name: entry for name, entry in outline.catalogue.own(locale).items() if not name.endswith("brief")}


def sent(outline, locale):
    entries = (entry for name, entry in worded(outline, locale).items() if not name.startswith(NEVER_SENT))
    return [text for entry in entries for text in (entry if isinstance(entry, list) else [entry])]


def shape(entry):
    return len(entry) if isinstance(entry, list) else {name for _, name, _, _ in Formatter().parse(entry) if name}


@each_chart
def test_both_languages_have_every_entry_with_the_same_placeholders(outline):
    english, chinese = ({name: shape(entry) for name, entry in worded(outline, each).items()} for each in ("en", "zh"))
    assert english and english == chinese


@each_chart
def test_no_text_is_left_in_the_other_language(outline):
    assert [text for text in sent(outline, "en") if re.search("[一-鿿]", text)] == []
    assert [text for text in sent(outline, "zh") if re.search("[a-z]", re.sub(r"{\w+}", "", text))] == []


@each_chart
def test_everything_that_a_chart_says_has_a_brief(outline):
    actions = [action for edge in outline.edges for action in edge.actions]
    actions += [action for node in outline.nodes.values() for action in (*node.enter, *node.exit)]
    intents = {label[4:] for action in actions for label in action.effects if label.startswith("say:")}
    assert intents and [each for each in intents if not outline.catalogue.own("en").get(f"{each}.brief")] == []


@each_chart
@pytest.mark.parametrize("locale", ["en", "zh"])
def test_no_text_reveals_the_machinery(outline, locale):
    assert [text for text in sent(outline, locale) if INTERNALS.search(text)] == []


@each_chart
@pytest.mark.parametrize("locale", ["en", "zh"])
def test_no_text_has_a_percentage_or_a_stock_phrase(outline, locale):
    stock = re.compile("%|^(对了|顺便|话说|by the way)|你还好吗|照顾自己|想你了|好想你|别急|慢慢来", re.IGNORECASE)
    assert [text for text in sent(outline, locale) if stock.search(text)] == []


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_the_pickers_options_are_understood_when_they_come_back(locale):
    options = outline_of(CheckIn).catalogue.own(locale)["ask_mood.options"]
    for replies in (options, [option[2:] for option in options]):
        assert [family_of(reply, {}) for reply in replies] == ["happy", "calm", "sad", "angry"]
