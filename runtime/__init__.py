"""Runs charts durably. Start with `Runtime.open`."""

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
