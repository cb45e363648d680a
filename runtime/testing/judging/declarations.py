"""Finds the properties that are declared in or beside a chart's module."""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.properties import Properties, Property
from turnchart.machines.errors import InvalidChart
from turnchart.runtime.engine.importing import import_named


@cache
def declared_for(outline: Outline) -> tuple[type[Properties], ...]:
    """Return a chart's classes of properties. A subclass keeps its parent's for as long as it keeps its name."""
    own = (each for each in outline.chart.__mro__ if issubclass(each, BaseChart) and each is not BaseChart)
    homes = (sys.modules.get(each.__module__) for each in own)
    modules = (module for home in homes if home for module in (home, *_beside(home)))
    kinds = (each for module in modules for each in vars(module).values() if isinstance(each, type))
    found = [each for each in dict.fromkeys(kinds) if issubclass(each, Properties) and each is not Properties]
    ours = tuple(each for each in found if getattr(each, "machine", None) == outline.name)
    for each in () if ours else found:
        _check_owner(each, outline)
    return ours


def _check_owner(kind: type[Properties], outline: Outline) -> None:
    """Raise for properties that belong to no chart, since they would never be asked."""
    machine = getattr(kind, "machine", None)
    if machine is None and not kind.__subclasses__():
        raise InvalidChart(f'{kind.__name__} must name its chart, such as machine = "{outline.name}"')
    in_its_file = kind.__module__.removesuffix("_properties").endswith(outline.chart.__module__)
    neighbours = vars(sys.modules[outline.chart.__module__]).values()
    charts = (each for each in neighbours if isinstance(each, type) and issubclass(each, BaseChart))
    if machine and in_its_file and all(getattr(each, "machine", None) != machine for each in charts):
        raise InvalidChart(f"{kind.__name__} is for the chart {machine!r}, and the one beside it is {outline.name!r}")


def properties_of(kind: type[Properties]) -> list[Property]:
    members = {name: value for each in reversed(kind.__mro__) for name, value in vars(each).items()}
    return [each.__property__ for each in members.values() if hasattr(each, "__property__")]


def _beside(home: ModuleType) -> Iterator[ModuleType]:
    """Import the properties beside x.py: x_properties.py, and in a package properties.py too."""
    if not getattr(home, "__file__", None):
        return
    path = Path(str(home.__file__))
    for stem in (f"{path.stem}_properties", *(["properties"] if home.__package__ else [])):
        if (file := path.with_name(f"{stem}.py")).exists():
            yield import_named(f"{home.__package__}.{stem}" if home.__package__ else str(file), "the properties in")
