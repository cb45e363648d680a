"""A chart's words, by locale, with the designer's overrides on top."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from string import Formatter
from typing import Any

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.languages import Source, closest_first, read_languages, speaks
from turnchart.machines.errors import ChartError, InvalidSetting, unknown


class Catalogue:
    """Entries with dotted names: `close.text`, `close.brief`, a variant `close.shared`, `offer.options`.

    The source is a folder with a LOCALE.toml for each language, or a mapping from locale to entries. What a language
    lacks comes from the closest that has it, so a brief is written once.
    """

    def __init__(self, machine: str, source: Source) -> None:
        self._machine = machine
        self._source = source
        self._lookups: dict[tuple[str, ...], list[tuple[str | None, dict[str, Any]]]] = {}

    @cached_property
    def _written(self) -> dict[str, dict[str, Any]]:
        return read_languages(self._source)

    def languages(self, policy: BasePolicy | None = None) -> list[str]:
        """Those that the chart was written in, then those that the policy adds."""
        added = (locale for locale in (policy.wording if policy else ()) if policy and self.overrides(locale, policy))
        return list(dict.fromkeys([*self._written, *added]))

    def own(self, locale: str) -> dict[str, Any]:
        """The entries written for exactly this locale."""
        return self._written.get(locale, {})

    def overrides(self, locale: str, policy: BasePolicy) -> dict[str, Any]:
        """The entries that the policy gives for exactly this locale."""
        named = ((*name.partition("."), entry) for name, entry in policy.wording.get(locale, {}).items())
        return {name: entry for machine, _, name, entry in named if machine == self._machine}

    def entries(self, locale: str) -> dict[str, Any]:
        """Every entry, as the chart itself words it for this locale."""
        farthest_first = reversed(closest_first(self._written, locale))
        return {name: entry for each in farthest_first for name, entry in self._written[each].items()}

    def find(self, name: str, locale: str, policy: BasePolicy) -> Any:
        """The entry in force, or None."""
        key = (locale, policy.locale, *policy.wording)
        for language, own in self._lookups.get(key) or self._lookups.setdefault(key, self._lookup(locale, policy)):
            if language and (found := policy.wording[language].get(f"{self._machine}.{name}")) is not None:
                return found
            if name in own:
                return own[name]
        return None

    def _lookup(self, locale: str, policy: BasePolicy) -> list[tuple[str | None, dict[str, Any]]]:
        """Where to look, in order. Overrides count as far as the language that is spoken, and not in those beyond."""
        order = closest_first([*self._written, *policy.wording], locale, policy.locale)
        spoken = next((each for each in order if each in self._written), locale)
        last = max((n for n, each in enumerate(order) if speaks([each], spoken)), default=0)
        return [
            (each if n <= last and each in policy.wording else None, self.own(each)) for n, each in enumerate(order)
        ]

    def text(self, name: str, locale: str, policy: BasePolicy, fields: Mapping[str, Any]) -> str:
        template = self.find(name, locale, policy)
        if not isinstance(template, str):
            raise ChartError(f"{self._machine}: {unknown('wording', name, self.entries(locale))}")
        return template.format_map(fields)

    def check_override(self, name: str, locale: str, entry: Any) -> None:
        """Refuse an override that would fail, or do nothing, in the middle of a conversation."""
        try:
            _check_override(self.entries(locale), name, entry)
        except ValueError as error:
            raise InvalidSetting(f"wording {locale}.{self._machine}.{name}: {error}") from None


def _check_override(entries: dict[str, Any], name: str, entry: Any) -> None:
    if name not in entries:
        raise ValueError(unknown("entry", name, entries))
    original = entries[name]
    if isinstance(original, list):
        if not (isinstance(entry, list) and all(type(each) is str and each.strip() for each in entry)):
            raise ValueError("expected a list of texts")
        # Options are only shown. Any other list is looked up by position.
        if len(entry) != len(original) and not name.endswith(".options"):
            raise ValueError(f"expected a list of {len(original)} texts")
        return
    if not isinstance(entry, str):
        raise ValueError("expected text")
    if original.strip() and not entry.strip():
        raise ValueError("it is empty; remove the line to keep the built-in words")
    allowed = _placeholders(original)
    try:
        if extra := _placeholders(entry) - allowed:
            raise ValueError(unknown("placeholder", min(extra), allowed))
    except ValueError as error:
        raise ValueError(f"{error} (write a literal brace twice)") from None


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
