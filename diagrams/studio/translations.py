"""What the page is translated with: its own words, and the sentences that charts declare in their code."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import Description
from turnchart.diagrams.model.side_files import read_tables, translations_beside
from turnchart.machines.core.languages import LAST_RESORT, fallbacks_of, language_files
from turnchart.machines.core.outline import Outline


def page_locales(descriptions: Iterable[Description], added: Iterable[str]) -> list[str]:
    """Return English, then each language in which some chart speaks or is labelled."""
    found = {*added, *(locale for each in descriptions for locale in each.states[0].label)}
    return [LAST_RESORT, *sorted(found - {LAST_RESORT})]


def translations(outlines: Iterable[Outline], locales: list[str]) -> dict[str, dict[str, Any]]:
    """Return each locale's `page`, its singulars in `one`, and `sentences`, keyed by the words that they replace."""
    own = language_files(Path(__file__).with_name("words"))
    found = {
        locale: {"sentences": dict[str, Any]()} | read_tables(own.get(fallbacks_of(locale)[-1])) for locale in locales
    }
    for outline in outlines:
        for _, locale, path in reversed(translations_beside(outline.chart, "sentences")):
            tables = read_tables(path)
            if list(tables) != ["sentences"] or not all(isinstance(e, str) for e in tables["sentences"].values()):
                raise DiagramError(f'{path}: expected [sentences], then lines of "the original" = "its translation"')
            if locale in found:
                found[locale]["sentences"] |= tables["sentences"]
    return found
