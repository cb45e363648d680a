"""What the page is translated with: its own words, and the sentences that charts declare in their code."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.beside import read_tables, translations_beside
from turnchart.machines.core.languages import LAST_RESORT, kin, language_files
from turnchart.machines.core.outline import Outline


def locales_of(outlines: Iterable[Outline], added: Iterable[str]) -> list[str]:
    """English, then each language in which some chart speaks or is labelled."""
    found = set(added)
    for outline in outlines:
        beside = translations_beside(outline.chart, "labels") + translations_beside(outline.chart, "sentences")
        found |= {*outline.catalogue.languages(), *(locale for cls, locale, _ in beside if hasattr(cls, "machine"))}
    return [LAST_RESORT, *sorted(found - {LAST_RESORT})]


def translations(outlines: Iterable[Outline], locales: list[str]) -> dict[str, dict[str, Any]]:
    """For each locale: `page`, its singulars in `one`, and `sentences`. Each is keyed by the words that it replaces."""
    own = language_files(Path(__file__).with_name("words"))
    found = {locale: read_tables(own.get(kin(locale)[-1])) for locale in locales}
    for tables in found.values():
        tables.setdefault("sentences", {})
    for outline in outlines:
        for _, locale, path in reversed(translations_beside(outline.chart, "sentences")):
            tables = read_tables(path)
            if list(tables) != ["sentences"] or not all(isinstance(e, str) for e in tables["sentences"].values()):
                raise DiagramError(f'{path}: expected [sentences], then lines of "the original" = "its translation"')
            if locale in found:
                found[locale]["sentences"] |= tables["sentences"]
    return found
