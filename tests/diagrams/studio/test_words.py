"""The page's own words, held against their translations."""

import re
import tomllib
from pathlib import Path

import pytest

STUDIO = Path(__file__).parents[3] / "diagrams" / "studio"
SCRIPTS = "".join(path.read_text("utf-8") for path in STUDIO.glob("scripts/**/*.js"))
USED = {re.sub(r"\$\{[^}]*\}", "{}", text) for text in re.findall(r"\bt`([^`]*)`", SCRIPTS)}


@pytest.mark.parametrize("path", sorted(STUDIO.glob("words/*.toml")), ids=lambda path: path.stem)
def test_a_language_has_exactly_the_words_that_the_scripts_use(path):
    words = tomllib.loads(path.read_text("utf-8"))
    assert len(USED) > 200 and set(words.get("one", ())) <= USED
    if path.stem != "en":
        assert set(words["page"]) == USED
        assert [text for text, ours in words["page"].items() if text.count("{") != ours.count("{")] == []
