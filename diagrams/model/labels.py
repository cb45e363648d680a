"""labels.LOCALE.toml: the words that pictures use for a chart's states, events, guards, effects and views."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.beside import find_beside, read_tables
from turnchart.diagrams.model.description import Text
from turnchart.machines.companion.policy import LOCALES, Policy
from turnchart.machines.core.definition import ChartDefinition
from turnchart.machines.errors import unknown

TABLES = ("states", "notes", "events", "timers", "guards", "unless", "actions", "effects", "views", "about")


class Labels:
    def __init__(self, chart: type[ChartDefinition], policy: Policy) -> None:
        self._policy = policy
        self._paths: dict[str, Path | None] = {
            locale: find_beside(chart, f"labels.{locale}.toml") for locale in LOCALES
        }
        self._tables: dict[str, dict[str, dict[str, str]]] = {}
        for locale, path in self._paths.items():
            self._tables[locale] = read_tables(path)
            for table, entries in self._tables[locale].items():
                if table not in TABLES:
                    raise DiagramError(f"{path}: {unknown('table', table, TABLES)}")
                for name, words in entries.items():
                    if not isinstance(words, str):
                        raise DiagramError(f"{path}: [{table}] {name}: expected text in quotes")

    def own(self, table: str, name: str, locale: str) -> str | None:
        words = self._tables[locale].get(table, {}).get(name)
        return self.fill(words) if words else None

    def text(self, table: str, name: str, default: str = "") -> Text:
        """Its words in each locale. One that has none takes the English."""
        english = self.own(table, name, "en") or self.fill(default)
        return {locale: self.own(table, name, locale) or english for locale in sorted(LOCALES)}

    def fill(self, words: str) -> str:
        try:
            return self._policy.fill(words)
        except (ValueError, LookupError, AttributeError, TypeError):
            # Braces that are no placeholder are part of the words.
            return words

    def strays(self, known: Mapping[str, Collection[str]]) -> Iterator[str]:
        """A warning for each label of something that the chart does not have."""
        for locale, tables in self._tables.items():
            for table, entries in tables.items():
                for name in entries:
                    if name not in known[table]:
                        yield f"{self._paths[locale]}: [{table}]: {unknown('name', name, known[table])}"
