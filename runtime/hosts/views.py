"""A turn's steps as JSON, the same over MCP and on the command line."""

from typing import Any

from turnchart.machines.core.effects import Effect
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.turns import Turn
from turnchart.runtime.turns.answers import to_say


def about(registry: Registry) -> str:
    """What a runtime runs, in a few words."""
    names = [*filter(None, (pack.about for pack in registry.packs)), *(f"the {each} protocol" for each in registry.own)]
    return ", ".join(names) or "conversation protocols"


def started(turn: Turn) -> dict[str, Any]:
    names = {"id": turn.id, "subject": turn.subject, "duplicate": turn.duplicate}
    return names | turn.focus | {"prompt": turn.prompt}


def finished(turn: Turn, effects: list[Effect]) -> dict[str, Any]:
    """All that is to be said, in order. `added` counts the last messages, which no tool call has shown."""
    added = to_say(turn.brought_up.effects if turn.brought_up else []).get("say", [])
    shown: dict[str, Any] = {"id": turn.id, "say": []} | to_say(effects)
    return shown | {"added": min(len(added), len(shown["say"]))}
