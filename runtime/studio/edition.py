"""The charts under one policy, as the page shows them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from turnchart.diagrams import Description, describe
from turnchart.diagrams.drawing.chart_map import ChartMap
from turnchart.diagrams.model.words import everywhere
from turnchart.diagrams.output import render_map
from turnchart.diagrams.studio.pictures import pictures_of
from turnchart.diagrams.studio.table import table_of
from turnchart.diagrams.studio.translations import locales_of, translations
from turnchart.machines.core.outline import Outline
from turnchart.runtime.conversation.schema import schema_of
from turnchart.runtime.engine.engine import Engine


class Edition:
    def __init__(self, engine: Engine) -> None:
        self.engine, self._registry, self._policy = engine, engine.registry, engine.settings.policy
        self.locales = locales_of(self._registry, self._policy.wording)

    @cached_property
    def described(self) -> dict[str, Description]:
        """A user's own come first: they are what that user came to see."""
        outlines = sorted(self._registry, key=lambda each: each.name not in self._registry.own)
        charts = [each.chart for each in outlines]
        return {chart.machine: describe(chart, self._policy, beside=charts) for chart in charts}

    def content(self, *, complete: bool) -> dict[str, Any]:
        """With `complete`, it holds every picture."""
        registry, talk = self._registry, ChartMap(list(self.described.values()), "en")
        picture = {"name": "map", "title": everywhere("map"), "about": everywhere("key map"), "drawn": []}
        picture |= {"svg": {locale: self.map(locale) for locale in self.locales if complete}}
        # A chart brings the rules that it cites. A pack may refuse or skip an event under any of its own.
        ids = registry.rules.ids() if registry.packs else []
        return {
            "charts": [self._chart(registry[name], complete) for name in self.described],
            "map": picture if talk.links or talk.broadcasts else None,
            "rules": {rule: registry.rules.sentences(rule, self._policy) for rule in ids},
            "locales": self.locales,
            "words": translations(registry, self.locales),
        }

    def map(self, locale: str) -> str:
        return render_map(list(self.described.values()), "svg", locale, title=False).decode()

    def value(self, name: str) -> Any:
        """What an edit of this name would replace."""
        kind, _, rest = name.partition(".")
        if kind == "wording":
            locale, _, rest = rest.partition(".")
            machine, _, entry = rest.partition(".")
            return self._registry[machine].catalogue.find(entry, locale, self._policy)
        found: Any = self._policy.to_dict()
        for key in name.split(".", 1 if kind == "custom" else 2):
            found = found.get(key) if isinstance(found, Mapping) else None
        return found

    def _chart(self, outline: Outline, complete: bool) -> dict[str, Any]:
        description, catalogue = self.described[outline.name], outline.catalogue
        written = {
            locale: [*{**catalogue.own(locale), **catalogue.overrides(locale, self._policy)}]
            for locale in catalogue.languages(self._policy)
        }
        return description.to_dict() | {
            "own": outline.name in self._registry.own,
            "written": written,
            "pictures": pictures_of(description, self.locales, complete=complete),
            "table": table_of(outline),
            "forms": {name: schema_of(kind, for_model=False) for name, kind in outline.sendable.items()},
        }
