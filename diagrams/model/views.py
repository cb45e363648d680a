"""views.toml: which transitions each picture of a chart shows, and its main path."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Any

from turnchart.diagrams.errors import DiagramError
from turnchart.diagrams.model.description import Description, View
from turnchart.diagrams.model.labels import Labels
from turnchart.diagrams.model.side_files import find_beside, read_tables
from turnchart.diagrams.model.words import in_every_language, word
from turnchart.machines.core.outline import Edge, Outline
from turnchart.machines.errors import unknown

ALL, OVERVIEW = "all", "overview"
_LISTS = ("show", "hide", "main", "order", "flatten", "guards")
_KEYS = ("title", "about", "assume", *_LISTS)


def view_named(description: Description, name: str | None) -> View:
    """The first view by default. Every chart also has `all`."""
    views = {view.name: view for view in description.views}
    first = description.views[0]
    if name is None:
        return first
    views.setdefault(ALL, View(ALL, in_every_language(ALL), {}, list(description.transition), first.main))
    if name not in views:
        raise DiagramError(f"{description.machine}: {unknown('view', name, views)}")
    return views[name]


class ViewReader:
    """A name that the chart no longer has is a warning, so that changing a chart never stops it being drawn."""

    def __init__(self, outline: Outline, labels: Labels) -> None:
        self._outline, self._labels = outline, labels
        self._path = find_beside(outline.chart, "views.toml")
        self._guards = {each.guard.name for edge in outline.edges for each in edge.conditions}
        self.warnings: list[str] = []

    def read(self) -> list[View]:
        views = [self._view(name, table) for name, table in read_tables(self._path).items()]
        if not views:
            return [self._view(OVERVIEW, {})]
        shown = {id for view in views if view.guards is None for id in view.transitions}
        if rest := [edge.id for edge in self._outline.edges if edge.id not in shown]:
            views.append(View("other", in_every_language("other"), {}, rest))
        return views

    def _view(self, name: str, table: dict[str, Any]) -> View:
        place = f"{self._path}: [{name}]"
        _check(place, name, table)
        assume = {
            guard: table["assume"][guard]
            for guard in self._known(place, "guard", table.get("assume", {}), self._guards)
        }
        possible = [edge for edge in self._outline.edges if _possible(edge, assume, self._outline.edges)]
        hidden = {edge.id for each in table.get("hide", []) for edge, _ in self._matches(place, each)}
        sources: dict[str, list[str]] = {}
        for pattern in table.get("show", ["*"]):
            for edge, source in self._matches(place, pattern):
                if edge in possible and edge.id not in hidden and source not in sources.setdefault(edge.id, []):
                    sources[edge.id].append(source)
        edges = [edge for edge in possible if edge.id in sources]
        main, flatten, order = (
            self._known(place, "state", table.get(key, []), self._outline.nodes) for key in ("main", "flatten", "order")
        )
        title = self._labels.text("views", name, table.get("title", name))
        title = {locale: word(OVERVIEW, locale) if words == OVERVIEW else words for locale, words in title.items()}
        return View(
            name,
            title,
            self._labels.text("about", name, table.get("about", self._outline.summary.split("\n\n")[0])),
            [edge.id for edge in edges],
            main,
            {edge.id: sources[edge.id] for edge in edges if edge.source not in sources[edge.id]},
            assume,
            guards=self._known(place, "guard", table["guards"], self._guards) if "guards" in table else None,
            flatten=flatten,
            order=order,
        )

    def _known(self, place: str, what: str, names: Collection[str], known: Collection[str]) -> list[str]:
        self.warnings += [f"{place}: {unknown(what, name, known)}" for name in names if name not in known]
        return [name for name in names if name in known]

    def _matches(self, place: str, pattern: str) -> list[tuple[Edge, str]]:
        """The transitions that `source>event>target` names, each with the state to draw it from."""
        source, event, target = [*(part.strip().split("|") for part in pattern.split(">")), ["*"], ["*"]][:3]
        found = []
        for edge in self._outline.edges:
            ends = (*(edge.targets or ("",)), edge.id.rpartition(">")[2] + ("" if "#" in edge.id else "#1"))
            if not (_any(edge.events or ("",), event) and _any(ends, target)):
                continue
            if _any((edge.source,), source):
                found.append((edge, edge.source))
            elif event != ["*"]:
                inner = (name for name in source if name in self._outline.nodes)
                found += [(edge, name) for name in inner if edge.source in self._outline.lineage(name)]
        if not found:
            self.warnings.append(f"{place}: no transition matches {pattern!r}")
        return found


def _any(names: Collection[str], patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern.strip()) for name in names for pattern in patterns)


def _possible(edge: Edge, assume: dict[str, bool], edges: list[Edge]) -> bool:
    """Whether it can be taken under the assumptions: it agrees with them, and no earlier one must then win."""
    holds = {each.guard.name: each.expected for each in edge.conditions}
    if any(holds.get(name, value) != value for name, value in assume.items()):
        return False
    rivals = (each for each in edges[: edges.index(edge)] if (each.source, each.events) == (edge.source, edge.events))
    forced = (all((holds | assume).get(one.guard.name) == one.expected for one in each.conditions) for each in rivals)
    return not (assume and any(forced))


def _check(place: str, name: str, table: dict[str, Any]) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name) or name == "other":
        raise DiagramError(f"{place}: a view's name goes into file names: use a-z, 0-9, - and _, and not 'other'")
    for key, value in table.items():
        if key not in _KEYS:
            raise DiagramError(f"{place}: {unknown('key', key, _KEYS)}")
        if key in _LISTS and not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise DiagramError(f'{place} {key}: expected a list of texts, such as ["a", "b"]')
        if key == "assume" and not (isinstance(value, dict) and all(type(each) is bool for each in value.values())):
            raise DiagramError(f"{place} assume: expected a table such as {{ a_guard = true }}")
        if key in ("title", "about") and not isinstance(value, str):
            raise DiagramError(f"{place} {key}: expected text in quotes")
    for pattern in (*table.get("show", ()), *table.get("hide", ())):
        if pattern.count(">") > 2:
            raise DiagramError(f"{place}: {pattern!r} has more parts than source>event>target")
