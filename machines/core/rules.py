"""The sentence behind each rule id. Refusals, `verify` and diagrams all look it up here."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.languages import closest_first, read_languages
from turnchart.machines.errors import InvalidChart


class Rulebook:
    """The `rules` of some charts and of their parent classes."""

    def __init__(self, charts: Iterable[type]) -> None:
        self._charts = {getattr(chart, "machine", chart.__qualname__): chart for chart in charts}

    def ids(self) -> list[str]:
        return list(dict.fromkeys(rule for chart in self._charts.values() for rule in _rules_of(chart)))

    def sentences(self, rule: str, policy: BasePolicy, machine: str = "") -> dict[str, str]:
        """Return a rule by language, with the numbers in force. Of two with one id, that of `machine` is meant."""
        owner, written = self._written(rule, machine)
        return {locale: policy.fill(sentence, owner) for locale, sentence in written.items()}

    def sentence(self, rule: str | None, locale: str, policy: BasePolicy, machine: str = "") -> str | None:
        """Return a rule in the closest language that it has, or None if nobody has worded it."""
        owner, written = self._written(rule or "", machine)
        if not written:
            return None
        return policy.fill(written.get(locale) or written[closest_first(written, locale)[0]], owner)

    def _written(self, rule: str, machine: str) -> tuple[str, dict[str, str]]:
        for name in (machine, *self._charts):
            if name in self._charts and (found := _rules_of(self._charts[name]).get(rule)):
                return name, found
        return "", {}


@cache
def _rules_of(chart: type) -> dict[str, dict[str, str]]:
    """Read a chart's sentences and those of its parents, by rule and then by language."""
    rules: dict[str, dict[str, str]] = {}
    for parent in reversed(chart.__mro__):
        source = vars(parent).get("rules")
        # A chart that declares no rules may have a state or an event of that name.
        for locale, sentences in read_languages(source, "rules.").items() if isinstance(source, Path | Mapping) else ():
            for rule, sentence in sentences.items():
                if not isinstance(sentence, str):
                    raise InvalidChart(f"{parent.__name__}: the rule {rule} in {locale!r} must be a sentence")
                rules.setdefault(rule, {})[locale] = sentence
    return rules
