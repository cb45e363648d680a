"""A turn's steps as JSON, the same over HTTP, over MCP and on the command line."""

from importlib import metadata
from typing import Any

from turnchart.machines.core.effects import Effect
from turnchart.runtime.conversation import Turn, tool_result
from turnchart.runtime.conversation.answers import to_say
from turnchart.runtime.conversation.reply import is_worded
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Result


def about(registry: Registry) -> str:
    """What a runtime runs, in a few words."""
    names = [*filter(None, (pack.about for pack in registry.packs)), *(f"the {each} protocol" for each in registry.own)]
    return ", ".join(names) or "conversation protocols"


def version() -> str:
    try:
        return metadata.version("turnchart")
    except metadata.PackageNotFoundError:
        return "unknown"


def started(turn: Turn) -> dict[str, Any]:
    names = {"id": turn.id, "subject": turn.subject, "duplicate": turn.duplicate}
    return names | turn.focus | {"prompt": turn.prompt}


def tools(turn: Turn, shape: str) -> list[Schema]:
    if shape == "none":
        return []
    return turn.tools if shape == "plain" else turn.openai_tools if shape == "openai" else turn.anthropic_tools


def called(turn: Turn, result: Result, shape: str) -> dict[str, Any]:
    return result.to_dict() | {"for_model": tool_result(result), "tools": tools(turn, shape)}


def finished(turn: Turn, effects: list[Effect]) -> dict[str, Any]:
    """All that is to be said, in order. `added` counts the last messages, which no tool call has shown."""
    added = to_say(turn.brought_up.effects if turn.brought_up else []).get("say", [])
    shown: dict[str, Any] = {"id": turn.id, "say": []} | to_say(effects)
    return shown | {"added": min(len(added), len(shown["say"]))}


def finished_in_full(turn: Turn, *, bring_up: bool = True) -> dict[str, Any]:
    """Finish it, for a program."""
    effects = turn.finish(bring_up=bring_up)
    listed = {"effects": [each.to_dict() for each in effects], "outgoing": [each.to_dict() for each in turn.outgoing]}
    return finished(turn, effects) | listed | {"overtaken": turn.overtaken}


def answered(turn: Turn) -> dict[str, Any]:
    """A reply that is worded already, for a host that only sends it."""
    reply = turn.reply()
    outgoing = turn.outgoing if any(map(is_worded, reply.bubbles)) else []
    bubbles = [{"id": each.id, "text": each.text, "options": each.options} for each in outgoing]
    handoff = to_say([each.effect for each in reply.standing]).get("handoff")
    shown = {"id": turn.id, "duplicate": turn.duplicate, "overtaken": reply.overtaken}
    return shown | {"outgoing": bubbles, "handoff": handoff}


def confirmed(turn: Turn, results: list[Result]) -> dict[str, Any]:
    return {"id": turn.id, "results": [each.to_dict() for each in results]}
