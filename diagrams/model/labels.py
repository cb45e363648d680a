"""labels.LOCALE.toml: the words that pictures use for a chart's states, events, guards, effects and views."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import Text
from turnchart.diagrams.model.side_files import read_tables, translations_beside
from turnchart.diagrams.model.words import with_weekdays
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.definition import ChartDefinition
from turnchart.machines.core.languages import LAST_RESORT, fallbacks_of
from turnchart.machines.errors import unknown

TABLES = (
    *("states", "notes", "events", "timers", "guards", "unless", "actions", "effects"),
    *("views", "about", "settings", "meanings"),
)


class Labels:
    """A chart's own labels, over those of its parent classes."""

    def __init__(self, chart: type[ChartDefinition], policy: BasePolicy, spoken: Iterable[str]) -> None:
        self._policy, self._machine = policy, chart.machine
        self._words: dict[tuple[str, str, str], str] = {}
        self._own: dict[tuple[str, str, str], None] = {}
        locales = {LAST_RESORT, *spoken}
        for cls, locale, path in translations_beside(chart, "labels"):
            # A parent that is no chart labels what any of its subclasses may use.
            own = hasattr(cls, "machine")
            locales |= {locale} if own else set()
            for table, entries in read_tables(path).items():
                if table not in TABLES:
                    raise DiagramError(f"{path}: {unknown('table', table, TABLES)}")
                for name, words in entries.items():
                    if not isinstance(words, str):
                        raise DiagramError(f"{path}: [{table}] {name}: expected text in quotes")
                    self._words.setdefault((locale, table, name), words)
                    self._own |= {(str(path), table, name): None} if own else {}
        self.locales = sorted(locales)

    def own(self, table: str, name: str, locale: str) -> str | None:
        words = next(filter(None, (self._words.get((each, table, name)) for each in fallbacks_of(locale))), None)
        return with_weekdays(self.fill(words), locale) if words else None

    def text(self, table: str, name: str, default: str = "") -> Text:
        """Its words in each locale. One that has none takes the English."""
        english = self.own(table, name, LAST_RESORT) or self.fill(default)
        return {locale: self.own(table, name, locale) or english for locale in self.locales}

    def fill(self, words: str) -> str:
        return self._policy.fill(words, self._machine)

    def unknown_names(self, known: Mapping[str, Collection[str]]) -> Iterator[str]:
        """A warning for each label of something that the chart does not have."""
        for path, table, name in self._own:
            if name not in known[table]:
                yield f"{path}: [{table}]: {unknown('name', name, known[table])}"
