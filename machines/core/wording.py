"""A chart's words, by locale, with the designer's overrides on top."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Formatter
from typing import Any

from turnchart.machines.companion.policy import LOCALES
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.decoding import read_text
from turnchart.machines.core.setting_kinds import flatten
from turnchart.machines.errors import ChartError, InvalidChart, InvalidSetting, unknown


class Catalogue:
    """Entries with dotted names: `close.text`, `close.brief`, a variant `close.shared`, `offer.options`.

    The source is a folder that holds en.toml and zh.toml, or a mapping from locale to entries. An entry that one
    locale lacks comes from the other, so a brief is written once.
    """

    def __init__(self, machine: str, source: Path | Mapping[str, Mapping[str, Any]]) -> None:
        self._machine = machine
        self._source = source
        self._merged: dict[str, dict[str, Any]] = {}

    def own(self, locale: str) -> dict[str, Any]:
        """The entries written for exactly this locale."""
        if isinstance(self._source, Mapping):
            return flatten(self._source.get(locale, {}))
        path = self._source / f"{locale}.toml"
        try:
            return flatten(tomllib.loads(read_text(path, InvalidChart))) if path.exists() else {}
        except (OSError, ValueError) as error:
            raise InvalidChart(f"{path}: {error}") from None

    def entries(self, locale: str) -> dict[str, Any]:
        if not self._merged:
            own = {each: self.own(each) for each in LOCALES}
            fallback = {name: entry for entries in own.values() for name, entry in entries.items()}
            self._merged = {each: fallback | own[each] for each in LOCALES}
        return self._merged[locale]

    def find(self, name: str, locale: str, policy: BasePolicy) -> Any:
        """The entry in force, or None."""
        if policy.wording and (found := policy.wording.get(locale, {}).get(f"{self._machine}.{name}")) is not None:
            return found
        return self.entries(locale).get(name)

    def text(self, name: str, locale: str, policy: BasePolicy, fields: Mapping[str, Any]) -> str:
        template = self.find(name, locale, policy)
        if not isinstance(template, str):
            raise ChartError(f"{self._machine}: {unknown('wording', name, self.entries(locale))}")
        return template.format_map(fields)

    def check_override(self, name: str, locale: str, entry: Any) -> None:
        """Refuse an override that would fail, or do nothing, in the middle of a conversation."""
        entries = self.entries(locale)
        place = f"wording {locale}.{self._machine}.{name}"
        if name not in entries:
            raise InvalidSetting(f"{place}: {unknown('entry', name, entries)}")
        original = entries[name]
        if isinstance(original, list):
            if not (isinstance(entry, list) and all(type(each) is str and each.strip() for each in entry)):
                raise InvalidSetting(f"{place}: expected a list of texts")
            # Options are only shown. Any other list is looked up by position.
            if len(entry) != len(original) and not name.endswith(".options"):
                raise InvalidSetting(f"{place}: expected a list of {len(original)} texts")
            return
        if not isinstance(entry, str):
            raise InvalidSetting(f"{place}: expected text")
        if original.strip() and not entry.strip():
            raise InvalidSetting(f"{place}: it is empty; remove the line to keep the built-in words")
        allowed = _placeholders(original)
        try:
            if extra := _placeholders(entry) - allowed:
                raise ValueError(unknown("placeholder", min(extra), allowed))
        except ValueError as error:
            raise InvalidSetting(f"{place}: {error} (write a literal brace twice)") from None


def _placeholders(template: str) -> set[str]:
    parts = Formatter().parse(template)
    return {name + (spec or "") + (flag or "") for _, name, spec, flag in parts if name is not None}


def one_line(text: str, limit: int = 200) -> str:
    """A user's words, fit to be kept in a snapshot or quoted in a sentence."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def short_list(names: Sequence[str]) -> list[str]:
    """Names or words from a user, fit to be kept: each once, none blank, and twenty at most."""
    return list(dict.fromkeys(filter(None, (one_line(name, 60) for name in names))))[:20]
