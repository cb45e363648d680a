"""Runs charts durably. Start with `Runtime.open`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from turnchart.machines.companion.policy import Policy
    from turnchart.machines.errors import (
        ChartError,
        InvalidChart,
        InvalidEvent,
        InvalidSetting,
        SnapshotError,
        StoreError,
        TurnchartError,
    )
    from turnchart.runtime.agent.agent import Agent
    from turnchart.runtime.agent.aio import AsyncAgent
    from turnchart.runtime.agent.models import OpenAIModel
    from turnchart.runtime.agent.scripted import ScriptedModel
    from turnchart.runtime.aio import AsyncRuntime
    from turnchart.runtime.companion.wording import check_wording
    from turnchart.runtime.conversation import BadCall, Turn, tool_result
    from turnchart.runtime.conversation.delivery import Delivery, Outbox, Retries, Undeliverable
    from turnchart.runtime.conversation.delivery.worker import Pace, Worker
    from turnchart.runtime.engine.machine import Machine
    from turnchart.runtime.engine.result import Result
    from turnchart.runtime.notes import Notes
    from turnchart.runtime.runtime import Runtime
else:
    # Names load on first use: every pytest run imports this package for its plugin, and most need nothing else.
    _HOMES = {
        "Agent": "runtime.agent.agent",
        "AsyncAgent": "runtime.agent.aio",
        "AsyncRuntime": "runtime.aio",
        "BadCall": "runtime.conversation",
        "Delivery": "runtime.conversation.delivery",
        "Machine": "runtime.engine.machine",
        "Notes": "runtime.notes",
        "OpenAIModel": "runtime.agent.models",
        "Outbox": "runtime.conversation.delivery",
        "Pace": "runtime.conversation.delivery.worker",
        "Policy": "machines.companion.policy",
        "Result": "runtime.engine.result",
        "Retries": "runtime.conversation.delivery",
        "Runtime": "runtime.runtime",
        "ScriptedModel": "runtime.agent.scripted",
        "Turn": "runtime.conversation",
        "Undeliverable": "runtime.conversation.delivery",
        "Worker": "runtime.conversation.delivery.worker",
        "check_wording": "runtime.companion.wording",
        "tool_result": "runtime.conversation",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"turnchart.{_HOMES.get(name, 'machines.errors')}"), name)
        return value


__all__ = [
    "Agent",
    "AsyncAgent",
    "AsyncRuntime",
    "BadCall",
    "ChartError",
    "Delivery",
    "InvalidChart",
    "InvalidEvent",
    "InvalidSetting",
    "Machine",
    "Notes",
    "OpenAIModel",
    "Outbox",
    "Pace",
    "Policy",
    "Result",
    "Retries",
    "Runtime",
    "ScriptedModel",
    "SnapshotError",
    "StoreError",
    "Turn",
    "TurnchartError",
    "Undeliverable",
    "Worker",
    "check_wording",
    "tool_result",
]
