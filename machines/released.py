"""What earlier releases called things. An old import path gives the very module that has taken its place."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_INTO_COMPANION = {
    "machines": (
        "checkin",
        "weekly_review",
        "negotiation",
        "note",
        "outreach",
        "emotions",
        "memory_sections",
        "builtin",
    ),
    "store": ("workspace", "archive"),
    "runtime": ("workspace", "notes", "wording", "demo", "cli.demo", "cli.interventions", "cli.notes", "cli.wording"),
}
MOVED = {
    "store.archive.cache": "store.companion.archive.relevance.cache",
    "runtime.traces.clock": "runtime.virtual_clock",
    **{f"{top}.{name}": f"{top}.companion.{name}" for top, names in _INTO_COMPANION.items() for name in names},
    "machines.core.chart": "machines.manners.chart",
    "machines.core.policy": "machines.companion.policy",
    "machines.core.properties": "machines.manners.properties",
    "machines.core.signals": "machines.manners.signals",
    "machines.properties": "machines.manners.properties",
}
"""Below `turnchart`. A package takes its modules with it."""

FIRST_LANGUAGES = ("en", "zh")
"""The first release knew only these. A chart in them may leave an entry to the other, and is described in both."""


class _OldPaths:
    """Stands first among the finders: any other would load a second copy of a moved package's module."""

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if not name.startswith("turnchart."):
            return None
        path = name.removeprefix("turnchart.")
        old = next((old for old in MOVED if f"{path}.".startswith(f"{old}.")), None)
        if old is None:
            return None
        return ModuleSpec(name, self, loader_state=f"turnchart.{MOVED[old]}{path.removeprefix(old)}")  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)


sys.meta_path.insert(0, _OldPaths())
