"""A chart's words, by locale, with the designer's overrides on top."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.languages import Source, closest_first, read_languages, speaks
from turnchart.machines.errors import ChartError, unknown


class Catalogue:
    """Entries with dotted names: `close.text`, `close.brief`, a variant `close.shared`, `offer.options`.

    The source is a folder with a LOCALE.toml for each language, or a mapping from locale to entries. What a language
    lacks comes from the closest that has it, so a brief is written once.
    """

    def __init__(self, machine: str, source: Source) -> None:
        self._machine, self._source = machine, source

    @cached_property
    def _written(self) -> dict[str, dict[str, Any]]:
        return read_languages(self._source)

    def languages(self, policy: BasePolicy | None = None) -> list[str]:
        """Return those that the chart was written in, then those that the policy adds."""
        added = (locale for locale in (policy.wording if policy else ()) if policy and self.overrides(locale, policy))
        return list(dict.fromkeys([*self._written, *added]))

    def own(self, locale: str) -> dict[str, Any]:
        """Return the entries written for exactly this locale."""
        return self._written.get(locale, {})

    def overrides(self, locale: str, policy: BasePolicy) -> dict[str, Any]:
        """Return the entries that the policy gives for exactly this locale."""
        named = ((*name.partition("."), entry) for name, entry in policy.wording.get(locale, {}).items())
        return {name: entry for machine, _, name, entry in named if machine == self._machine}

    def entries(self, locale: str) -> dict[str, Any]:
        """Return every entry, as the chart itself words it for this locale."""
        farthest_first = reversed(closest_first(self._written, locale))
        return {name: entry for each in farthest_first for name, entry in self._written[each].items()}

    def in_force(self, locale: str, policy: BasePolicy) -> dict[str, Any]:
        """Return every entry as a user of this locale gets it.

        Overrides count as far as the language that is spoken, and not in those beyond.
        """
        if (self, locale) not in policy.memo:
            order = closest_first([*self._written, *policy.wording], locale, policy.locale)
            spoken = next((each for each in order if each in self._written), locale)
            last = max((n for n, each in enumerate(order) if speaks([each], spoken)), default=0)
            layers = (
                self.own(each) | (self.overrides(each, policy) if n <= last else {}) for n, each in enumerate(order)
            )
            policy.memo[self, locale] = dict(ChainMap(*layers))
        return policy.memo[self, locale]  # type: ignore[no-any-return]

    def find(self, name: str, locale: str, policy: BasePolicy) -> Any:
        """Return the entry in force, or None."""
        return self.in_force(locale, policy).get(name)

    def text(self, name: str, locale: str, policy: BasePolicy, fields: Mapping[str, Any]) -> str:
        """Return the entry in force, with its placeholders filled."""
        if not isinstance(template := self.in_force(locale, policy).get(name), str):
            raise ChartError(f"{self._machine}: {unknown('wording', name, self.entries(locale))}")
        return template.format_map(fields)


def one_line(text: str, limit: int = 200) -> str:
    """Return a user's words, fit to be kept in a snapshot or quoted in a sentence."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def short_list(names: Sequence[str]) -> list[str]:
    """Return names or words from a user, fit to be kept: each once, none blank, and twenty at most."""
    return list(dict.fromkeys(filter(None, (one_line(name, 60) for name in names))))[:20]
