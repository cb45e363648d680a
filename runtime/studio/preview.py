"""The charts as they would be with the page's unsaved edits, and what the page is told about them."""

import os
from collections.abc import Mapping
from functools import reduce
from typing import Any

import attrs

from turnchart.diagrams import describe
from turnchart.diagrams.drawing.chart_map import chart_map
from turnchart.diagrams.model.code import yaml_of
from turnchart.diagrams.model.words import in_every_language
from turnchart.diagrams.output import render_picture
from turnchart.diagrams.studio.pictures import pictures_of
from turnchart.diagrams.studio.table import table_of
from turnchart.diagrams.studio.translations import page_locales, translations
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.outline import Outline
from turnchart.runtime.conversation.schema import schema_of
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.policy_file import load_policy
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.studio.edits import CHART, Edits, edited


class Preview:
    def __init__(self, registry: Registry, policy: BasePolicy, timezone: str, edits: Edits) -> None:
        """Apply the edits, and check the result as `Runtime.open` does. Raises `TurnchartError`."""
        if any(name.startswith(CHART) for name in edits):
            registry = Registry([_edited_chart(registry[name].chart, edits) for name in registry.own], registry.packs)
        self.policy = load_policy(edited(policy, edits), registry.policy_type)
        self.registry, self.engine = registry, Engine(registry, Settings(timezone, self.policy))
        registry.check_wording(self.engine.settings.policy)
        # A user's own charts come first, since they are what that user came to see.
        charts = [each.chart for each in sorted(registry, key=lambda each: each.name not in registry.own)]
        self.described = {each.machine: describe(each, self.engine.settings.policy, beside=charts) for each in charts}
        self.locales = page_locales(self.described.values(), policy.wording)

    def content(self, *, complete: bool) -> dict[str, Any]:
        """Return what the page shows. With `complete` it holds every picture, and otherwise the page asks for each."""
        registry, links = self.registry, chart_map(list(self.described.values()), "en").rows
        picture = {"name": "map", "title": in_every_language("map"), "about": in_every_language("key map"), "drawn": []}
        # A chart brings the rules that it cites. A pack may refuse or skip an event under any of its own.
        rules = registry.rules.ids() if registry.packs else []
        return {
            "charts": [self._chart(registry[name], complete) for name in self.described],
            "map": picture | {"svg": {each: self.map(each) for each in self.locales if complete}} if links else None,
            "rules": {rule: registry.rules.sentences(rule, self.engine.settings.policy) for rule in rules},
            "locales": self.locales,
            "words": translations(registry, self.locales),
        }

    def map(self, locale: str) -> str:
        picture = chart_map(
            list(self.described.values()), locale, translations(self.registry, [locale])[locale]["sentences"]
        )
        return render_picture(picture, "svg", title=False, legend=False).decode()

    def value(self, name: str) -> Any:
        """Return what an edit of this name would replace."""
        policy, keys = self.engine.settings.policy, name.split(".", 3)
        if name.startswith(CHART):
            return next((file["text"] for each in self.registry if (file := _file(each.chart))["name"] == name), None)
        if keys[0] == "wording":
            return self.registry[keys[2]].catalogue.find(keys[3], keys[1], policy)
        keys = name.split(".", 1 if keys[0] == "custom" else 2)
        return reduce(lambda table, key: table.get(key) if isinstance(table, Mapping) else None, keys, policy.to_dict())

    def _chart(self, outline: Outline, complete: bool) -> dict[str, Any]:
        description, catalogue, policy = self.described[outline.name], outline.catalogue, self.engine.settings.policy
        silenced_by = getattr(outline.chart, "silenced_by", lambda *_: None)
        return attrs.evolve(description, code={}).to_dict() | {
            "own": outline.name in self.registry.own,
            "file": _file(outline.chart) if yaml_of(outline.chart) and not complete else None,
            "written": {
                locale: [*{**catalogue.own(locale), **catalogue.overrides(locale, policy)}]
                for locale in catalogue.languages(policy)
            },
            "silenced": {
                locale: {name: other for name in entries if (other := silenced_by(name, locale, policy))}
                for locale, entries in description.wording.items()
            },
            "pictures": pictures_of(description, self.locales, complete=complete),
            "timeouts": {name: [each.timers[0] for each in node.timeouts] for name, node in outline.nodes.items()},
            "table": table_of(outline),
            "forms": {name: schema_of(kind, for_model=False) for name, kind in outline.sendable.items()},
        }


def _file(chart: type) -> dict[str, Any]:
    """Return the text of a YAML chart as a browser holds it, and the name of an edit to it."""
    document = yaml_of(chart)
    return {
        "name": document and CHART + os.path.relpath(document.source),
        "text": document and document.text.replace("\r\n", "\n"),
    }


def _edited_chart(chart: Any, edits: Edits) -> Any:
    from turnchart.machines.yaml_charts.building import read_chart  # Its libraries are slow to import.

    name = _file(chart)["name"]
    return read_chart(str(edits[name]), yaml_of(chart).source, *chart.__bases__[:-1]) if name in edits else chart
