"""With the real model. It runs wherever the `semantic` extra is installed."""

import pytest
from archives import slugs

from turnchart.runtime import InvalidSetting
from turnchart.runtime.notes import Notes
from turnchart.store.archive.relevance import semantic

needs_extra = pytest.mark.skipif(not semantic.installed(), reason="the semantic extra is not installed")


@needs_extra
def test_meaning_finds_what_words_miss_and_is_cached_by_content(home, monkeypatch):
    home.notes.create(
        "猫咪换粮会拉肚子", tldr="新旧猫粮混着喂七天", triggers="换猫粮", context="猫换了食物以后肠胃不适"
    )
    question = "My cat has had diarrhoea since I changed her food"
    assert slugs(home.notes.resurface(question)) == []
    notes = Notes(home.runtime, "mei", semantic=True)
    assert slugs(notes.resurface(question)) == ["猫咪换粮会拉肚子"]
    assert slugs(notes.resurface("What is the capital of Australia?")) == []
    assert slugs(notes.resurface("My printer cannot connect to the network")) == []

    model, encoded = semantic.load_model(semantic.model_name()), []
    encode = model.encode
    monkeypatch.setattr(model, "encode", lambda texts, **options: encoded.extend(texts) or encode(texts, **options))
    home.restart()
    notes = Notes(home.runtime, "mei", semantic=True)
    notes.feedback("visa-renewal", True)
    home.edit("old-router.md", "only joins", "joins just")
    notes.resurface(question)
    assert encoded == ["Old router drops the printer. The printer joins just the 2.4 GHz network", question]


def test_asking_for_embeddings_that_cannot_be_had_says_why(home, monkeypatch, tmp_path):
    monkeypatch.setenv("TURNCHART_SEMANTIC_MODEL", str(tmp_path))
    with pytest.raises(InvalidSetting, match=r"\.\[semantic\]|cannot load the embedding model"):
        Notes(home.runtime, "mei", semantic=True).resurface("签证")
    monkeypatch.delenv("TURNCHART_SEMANTIC")
    assert slugs(Notes(home.runtime, "mei").resurface("签证")) == ["visa-renewal"]
