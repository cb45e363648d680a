"""Wording and rules in any language."""

import json

import pytest
from commands import turnchart
from scenes import MONDAY, opened

from turnchart import machines as tc
from turnchart.machines.checkin import CheckIn
from turnchart.machines.core.outline import outline_of
from turnchart.machines.errors import InvalidChart, InvalidSetting
from turnchart.runtime import Runtime

SPANISH = {"ask.text": "¿Del 1 al 5?", "ask.brief": "Be short.", "thanks.text": "Gracias."}
FRENCH = {"ask.text": "De 1 à 5 ?", "thanks.text": "Merci."}


@tc.user_event("go", rule="S1")
class Go:
    """Begin."""


def survey(words, sentences=None):
    class Survey(tc.Chart):
        machine, accepts, wording, rules = "survey", (Go,), words, sentences or {}
        idle, asked = tc.State(initial=True), tc.State(final=True)
        go = idle.to(asked, on="speak")

        @tc.action("say:ask", "say:thanks")
        def speak(self):
            self.say("ask")
            self.say("thanks")

    return Survey


def running(chart, locale=None, **options):
    runtime = Runtime.open(":memory:", timezone="UTC", machines=[chart], packs=(), clock=lambda: MONDAY, **options)
    if locale:
        runtime.configure("ana", locale=locale)
    return runtime.machine("survey", "ana")


@pytest.mark.parametrize(
    ("locale", "policy", "texts"),
    [
        ("es-MX", {}, ["¿Del 1 al 5?", "Órale."]),
        ("es-AR", {}, ["¿Del 1 al 5?", "Gracias."]),
        ("fr-CA", {}, ["De 1 à 5 ?", "Merci."]),
        ("de", {"locale": "fr"}, ["De 1 à 5 ?", "Merci."]),
        (None, {}, ["¿Del 1 al 5?", "Gracias."]),
        ("es-MX", {"wording": {"es": {"survey.ask.text": "¿Nota?"}}}, ["¿Nota?", "Órale."]),
    ],
)
def test_a_locale_falls_back_to_its_language_then_to_the_policys_then_to_the_charts(locale, policy, texts):
    chart = survey({"es": SPANISH, "es_mx": {"thanks.text": "Órale."}, "fr": FRENCH})
    effects = running(chart, locale, policy=policy).send("go").effects
    assert ([each.text for each in effects], effects[0].brief) == (texts, "Be short.")


def test_a_folder_holds_any_languages_and_rules_beside_other_files(tmp_path):
    (tmp_path / "pt-BR.toml").write_text('ask.text = "De 1 a 5?"\nthanks.text = "Obrigação."', "utf-16")
    (tmp_path / "rules.pt.toml").write_text('S1 = "Uma vez."')
    (tmp_path / "views.toml").write_text("[overview]")
    machine = running(survey(tmp_path, tmp_path), "pt")
    assert machine.send("go").effects[1].text == "Obrigação."
    assert machine.send("go").sentence == "Uma vez."


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"es": SPANISH, "fr": {"ask.text": "?"}}, "'fr'.*lacks thanks.text"),
        ({"es": SPANISH, "en": {"ask.text": "?"}}, "'en'.*lacks thanks.text"),
        ({"es": {"ask.text": "?"}}, "say:thanks has no wording"),
        ({"Spanish": SPANISH}, "unknown locale 'Spanish'"),
        ({"ask.text": "?"}, "unknown locale 'ask.text'"),
    ],
)
def test_missing_wording_is_found_on_opening(words, message):
    with pytest.raises(InvalidChart, match=message):
        running(survey(words))


def test_english_and_chinese_must_be_complete_like_any_language():
    with pytest.raises(InvalidChart, match=r"'zh' needs every entry of the others, and lacks thanks\.text"):
        running(survey({"en": {"ask.text": "Well?", "thanks.text": "Thanks."}, "zh": {"ask.text": "如何？"}}), "zh")
    with pytest.raises(InvalidChart, match="say:thanks has no wording"):
        running(survey({"en": {"ask.text": "Well?"}}))


def test_a_designer_adds_a_whole_language_to_a_built_in_chart(tmp_path):
    english = outline_of(CheckIn).catalogue.own("en")
    lines = [
        f"{name} = {json.dumps(entry, ensure_ascii=False)}" for name, entry in english.items() if "brief" not in name
    ]
    text = "\n".join(["[checkin]", *lines]).replace(english["ask_mood.text"], "Ça va ?")
    (tmp_path / "fr.toml").write_text(text, "utf-8")
    with opened(policy={"wording": str(tmp_path), "locale": "fr-CA"}) as runtime:
        (say,) = runtime.machine("checkin", "zoe").send("start").effects
        assert (say.text, say.brief) == ("Ça va ?", english["ask_mood.brief"])
    (tmp_path / "fr.toml").write_text(text.replace("close.text", "# close.text"), "utf-8")
    with pytest.raises(InvalidSetting, match=r"fr\.checkin.*lacks close\.text"):
        opened(policy={"wording": str(tmp_path)})


def test_a_refusal_has_its_rules_sentence_in_the_subjects_language_with_the_number_in_force():
    with opened(policy={"quiet_from": "09:30", "quiet_until": "11:00"}) as runtime:
        runtime.configure("sam", locale="en-GB")
        rules, policy = runtime.registry.rules, runtime.policy
        assert "from 09:30 up to 11:00" in rules.sentence("G1", "fr", policy)
        for subject, locale in (("sam", "en"), ("mei", "zh")):
            for _ in range(2):
                result = runtime.machine("checkin", subject).send("start", id="once")
                assert result.sentence == rules.sentences(result.rule, policy)[locale]


def test_a_chart_may_reword_an_inherited_rule_and_keeps_the_others():
    rules = running(survey({"es": SPANISH}, {"es": {"G1": "De noche, no."}})).runtime.registry.rules
    assert rules.sentence("G1", "es", tc.Policy()) == "De noche, no."
    assert rules.sentence("G3", "es", tc.Policy()) == "Only one conversation is under way at a time."
    assert rules.sentence("S1", "es", tc.Policy()) is None


def test_the_command_line_prints_the_sentence(tmp_path):
    ran = turnchart("send", "checkin", "busy", "--subject", "mei", "--db", tmp_path / "a.db")
    assert "C6: 用户正忙，问候就结束。" in ran.out
