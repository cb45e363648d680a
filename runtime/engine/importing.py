"""Importing a module that a flag or a setting names."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from turnchart.machines.errors import InvalidChart, TurnchartError


def import_named(name: str, flag: str) -> ModuleType:
    """`name` is a module, or a .py file."""
    try:
        return _import_file(Path(name).resolve()) if name.endswith(".py") else _import_module(name)
    except TurnchartError:
        raise
    except Exception as error:
        raise InvalidChart(f"{flag} {name}: cannot import it: {type(error).__name__}: {error}") from error


def _import_module(name: str) -> ModuleType:
    sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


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
