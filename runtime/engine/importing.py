"""Loading the module or the chart file that a flag or a setting names."""

import importlib
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.pack import Pack
from turnchart.machines.errors import InvalidChart, TurnchartError

YAML = (".yaml", ".yml")
FILES = (".py", *YAML)
ChartSource = type[BaseChart[Any]] | str | Path
"""A chart class, a YAML file, or a Python file or module with charts in it."""


def load_charts(sources: Iterable[ChartSource] | str | Path, packs: Iterable[Pack]) -> list[type[BaseChart[Any]]]:
    listed = [sources] if isinstance(sources, str | Path) else sources
    of_packs = {chart for pack in packs for chart in pack.charts}
    return [
        chart
        for each in listed
        for chart in (_charts_in(str(each), of_packs) if isinstance(each, str | Path) else [each])
    ]


def _charts_in(name: str, of_packs: set[type[BaseChart[Any]]]) -> list[type[BaseChart[Any]]]:
    """Load the charts in a file or a module, but for those that it only imported, from a pack or to extend them."""
    if name.lower().endswith(YAML):
        from turnchart.machines.yaml_charts.building import load_chart  # Its libraries are slow to import.

        return [load_chart(name)]
    values = vars(import_named(name, "--machines")).values()
    found = [each for each in values if isinstance(each, type) and issubclass(each, BaseChart) and each.states]

    def is_replaced(chart: type[BaseChart[Any]]) -> bool:
        heirs = (each for each in found if each is not chart and issubclass(each, chart))
        return any(getattr(each, "machine", None) == getattr(chart, "machine", None) for each in heirs)

    if charts := [each for each in dict.fromkeys(found) if each not in of_packs and not is_replaced(each)]:
        return charts
    raise InvalidChart(f"--machines {name}: it holds no subclass of turnchart.machines.Chart")


def import_named(name: str, flag: str) -> ModuleType:
    """Import a module or a .py file. `flag` names the place in an error."""
    try:
        if name.endswith(".py"):
            return _import_file(Path(name).resolve())
        sys.path.append(str(Path.cwd()))
        return importlib.import_module(name)
    except TurnchartError:
        raise
    except Exception as error:
        raise InvalidChart(f"{flag} {name}: cannot import it: {type(error).__name__}: {error}") from error


def _import_file(path: Path) -> ModuleType:
    for name in (path.stem, f"_charts_{path.stem}"):
        if getattr(sys.modules.get(name), "__file__", None) == str(path):
            return sys.modules[name]
    name = f"_charts_{path.stem}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
