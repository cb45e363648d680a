"""The words that pictures use whatever the chart. Each language is a file in this folder."""

import re
from functools import cache
from pathlib import Path

from turnchart.machines.core.languages import closest_first, read_languages


@cache
def vocabulary() -> dict[str, dict[str, str]]:
    return read_languages(Path(__file__).parent)


def word(name: str, locale: str, *fields: str) -> str:
    return _template(name, locale).format(*fields)


@cache
def _template(name: str, locale: str) -> str:
    words = vocabulary()
    return next(words[each][name] for each in closest_first(words, locale) if name in words[each])


def with_weekdays(text: str, locale: str) -> str:
    """Translate the weekdays in a text. A setting gives one by its English name."""
    return re.sub("(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day", lambda day: word(day[0], locale), text)


def in_every_language(name: str) -> dict[str, str]:
    return {locale: word(name, locale) for locale in vocabulary()}


def effect_words(effect: str, locale: str) -> str:
    """An effect's label, such as "handoff:support", in plain words."""
    kind, _, detail = effect.partition(":")
    if kind == "tell" and detail:
        return word("tell" if "." in detail else "tell all", locale, detail.replace(".", ": "))
    if kind in ("say", "handoff", "remember"):
        return word(kind, locale, detail).strip()
    return f"{kind.replace('_', ' ')}: {detail}" if detail else kind.replace("_", " ")
