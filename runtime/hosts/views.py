"""A turn's steps as JSON, the same over MCP and on the command line."""

from typing import Any

from turnchart.machines.core.effects import Effect
from turnchart.runtime.turns import Turn
from turnchart.runtime.turns.answers import to_say


def started(turn: Turn) -> dict[str, Any]:
    case = turn.negotiation
    names = {"id": turn.id, "subject": turn.subject, "duplicate": turn.duplicate}
    return names | {"negotiation": case.key if case else None, "prompt": turn.prompt}


def finished(turn: Turn, effects: list[Effect]) -> dict[str, Any]:
    """All that is to be said, in order. `added` counts the last messages, which no tool call has shown."""
    added = to_say(turn.brought_up.effects if turn.brought_up else []).get("say", [])
    shown: dict[str, Any] = {"id": turn.id, "say": []} | to_say(effects)
    return shown | {"added": min(len(added), len(shown["say"]))}
