"""Runs charts durably. Start with `Runtime.open`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from turnchart.machines.core.policy import Policy
    from turnchart.machines.errors import (
        ChartError,
        InvalidChart,
        InvalidEvent,
        InvalidSetting,
        SnapshotError,
        StoreError,
        TurnchartError,
    )
    from turnchart.runtime.engine.result import Result
    from turnchart.runtime.machine import Machine
    from turnchart.runtime.runtime import Runtime
else:
    # Names load on first use: every pytest run imports this package for its plugin, and most need nothing else.
    _HOMES = {
        "Machine": "runtime.machine",
        "Policy": "machines.core.policy",
        "Result": "runtime.engine.result",
        "Runtime": "runtime.runtime",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"turnchart.{_HOMES.get(name, 'machines.errors')}"), name)
        return value


__all__ = [
    "ChartError",
    "InvalidChart",
    "InvalidEvent",
    "InvalidSetting",
    "Machine",
    "Policy",
    "Result",
    "Runtime",
    "SnapshotError",
    "StoreError",
    "TurnchartError",
]
