"""Texts by language: where they are kept, and which language serves a locale."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from turnchart.machines.core.decoding import read_toml
from turnchart.machines.core.setting_kinds import flatten, language_tag
from turnchart.machines.errors import InvalidChart

Source = Path | Mapping[str, Mapping[str, Any]]
"""A folder with a TOML file for each language, or a mapping from a language to its entries."""

LAST_RESORT = "en"
"""The language of the framework's own messages. It is preferred when nothing closer is to be had."""


def fallbacks_of(locale: str) -> list[str]:
    """Return a locale, and then each wider one: es-MX, es."""
    parts = locale.split("-")
    return ["-".join(parts[:length]) for length in range(len(parts), 0, -1)]


def speaks(languages: Collection[str], locale: str) -> bool:
    return any(fallbacks_of(each)[-1] == fallbacks_of(locale)[-1] for each in languages)


def closest_first(languages: Collection[str], *locales: str) -> list[str]:
    """Sort these languages by how well each serves the first locale, else the next."""
    order: list[str] = []
    for locale in (*locales, LAST_RESORT):
        order += [*fallbacks_of(locale), *(each for each in languages if speaks([each], locale))]
    return [each for each in dict.fromkeys([*order, *languages]) if each in languages]


def language_files(folder: Path, prefix: str = "") -> dict[str, Path]:
    """Find the files named PREFIX + LOCALE + .toml, by locale."""
    found = {}
    for path in sorted(folder.glob(f"{prefix}*.[tT][oO][mM][lL]")):
        with suppress(ValueError):  # The folder holds other files too, such as views.toml.
            found[language_tag(path.stem.removeprefix(prefix))] = path
    return found


def read_languages(source: Source, prefix: str = "") -> dict[str, dict[str, Any]]:
    """Read each language's entries, with dotted names."""
    if not isinstance(source, Mapping):
        if not Path(source).is_dir():
            raise InvalidChart(f"{source} is not a folder")
        source = {
            locale: read_toml(path, InvalidChart) for locale, path in language_files(Path(source), prefix).items()
        }
    try:
        return {language_tag(locale): flatten(entries) for locale, entries in source.items()}
    except ValueError as error:
        raise InvalidChart(str(error)) from None
    except AttributeError:
        raise InvalidChart('texts are given by language, as in {"en": {"ask.text": "How are you?"}}') from None
