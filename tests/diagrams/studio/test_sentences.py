"""The built-in charts' sentences, held against their Chinese."""

import tomllib

import pytest

from turnchart.diagrams import describe
from turnchart.diagrams.model.side_files import translations_beside
from turnchart.machines import Policy
from turnchart.machines.core.outline import outline_of
from turnchart.machines.outreach import Outreach
from turnchart.runtime.companion.pack import CHARTS


def declared(chart):
    """What the page shows from a chart's code, with its placeholders."""
    outline = outline_of(chart)
    actions = [action for edge in outline.edges for action in edge.actions]
    actions += [action for node in outline.nodes.values() for action in (*node.enter, *node.exit)]
    guards = [each.guard for edge in outline.edges for each in edge.conditions]
    texts = [
        outline.name,
        outline.summary,
        *(" ".join((kind.__doc__ or "").split()) for kind in outline.events.values()),
    ]
    texts += [field["about"] for event in describe(chart).events for field in event.details.values()]
    texts += [action.text for action in actions] + [each.reason for each in chart.refusals.values()]
    texts += [guard.otherwise for guard in guards if not guard.otherwise.endswith(f" that {guard.text}")]
    texts += [node.brief for node in outline.nodes.values()]
    texts += [entry for name, entry in outline.catalogue.own("en").items() if name.endswith("brief")]
    return list(dict.fromkeys(filter(None, texts)))


@pytest.mark.parametrize("chart", CHARTS)
def test_each_setting_has_a_label_and_a_meaning_in_both_languages(chart):
    settings = describe(chart).policy
    texts = {name: {*each.label.values(), *each.about.values()} - {""} for name, each in settings.items()}
    assert [name for name, found in texts.items() if len(found) < 4] == []


def test_a_weekday_is_named_in_the_readers_language():
    sentence = describe(Outreach, Policy(review_day="Friday")).rules["O5"]
    assert "Friday" in sentence["en"] and "周五" in sentence["zh"]


@pytest.mark.parametrize("chart", CHARTS)
def test_nine_in_ten_sentences_have_a_translation_that_still_matches(chart):
    """One that is reworded is shown in English, which is no reason to hold the change up."""
    files = (path for _, locale, path in translations_beside(chart, "sentences") if locale == "zh")
    known = {text for path in files for text in tomllib.loads(path.read_text("utf-8"))["sentences"]}
    missing = [text for text in declared(chart) if text not in known]
    assert len(missing) <= len(declared(chart)) / 10, missing
