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
        """By language, with the numbers in force. Where two charts use one id, that of `machine` is meant."""
        for name in sorted(self._charts, key=lambda name: name != machine):
            if found := _rules_of(self._charts[name]).get(rule):
                return {locale: policy.fill(sentence, name) for locale, sentence in found.items()}
        return {}

    def sentence(self, rule: str | None, locale: str, policy: BasePolicy, machine: str = "") -> str | None:
        """In the closest language that it has. None for an id that nobody has worded."""
        sentences = self.sentences(rule, policy, machine) if rule else {}
        return next((sentences[each] for each in closest_first(sentences, locale)), None)


@cache
def _rules_of(chart: type) -> dict[str, dict[str, str]]:
    """Rule, then language."""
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
