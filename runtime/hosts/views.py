"""A turn's steps as JSON, the same over HTTP, over MCP and on the command line."""

from importlib import metadata
from itertools import takewhile
from typing import Any

from turnchart.machines.core.effects import Effect, Handoff, Say
from turnchart.machines.core.times import to_micros
from turnchart.runtime.conversation import Turn, tool_result
from turnchart.runtime.conversation.reply import is_worded
from turnchart.runtime.conversation.tool_results import to_say
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Result
from turnchart.store.records import Line

_TOOLS = {"plain": "tools", "openai": "openai_tools", "anthropic": "anthropic_tools"}
_CLOSING = "handoff_line"
NO_TEXT = (
    "This turn has no text, so a yes in it cannot count as consent. Start it again with the same id, and pass the "
    "user's exact words as its text. For a photo or a sticker, pass an empty text."
)


def about(registry: Registry) -> str:
    """Say in a few words what a runtime runs."""
    names = [*filter(None, (pack.about for pack in registry.packs)), *(f"the {each} protocol" for each in registry.own)]
    return ", ".join(names) or "conversation protocols"


def version() -> str:
    return next((each.version for each in metadata.distributions(name="turnchart")), "unknown")


def started(turn: Turn, shape: str) -> dict[str, Any]:
    """Describe a turn that has begun, with its tools in this shape."""
    return {
        "id": turn.id,
        "subject": turn.subject,
        "duplicate": turn.duplicate,
        **turn.focus,
        "prompt": turn.prompt,
        "tools": _tools(turn, shape),
        **({"warning": NO_TEXT} if turn.text is None else {}),
    }


def called(turn: Turn, result: Result, shape: str) -> dict[str, Any]:
    return result.to_dict() | {"for_model": tool_result(result), "tools": _tools(turn, shape)}


def effects(turn: Turn, *, bring_up: bool) -> list[Effect]:
    """Finish a turn, and return its effects, followed by any fixed line that goes with its handoff."""
    own = turn.finish(bring_up=bring_up)
    return own + _store_closing(turn) if any(isinstance(each, Handoff) for each in own) else own


def finish(turn: Turn, *, bring_up: bool = True) -> dict[str, Any]:
    """Finish a turn, and describe its reply. `added` counts the last of `say`, which no tool call has shown."""
    made, outgoing, brought_up = effects(turn, bring_up=bring_up), turn.outgoing, turn.brought_up
    closing = [each for each in made if isinstance(each, Say) and each.intent == _CLOSING]
    shown: dict[str, Any] = {"id": turn.id, "say": []} | to_say(made)
    added = to_say([*(brought_up.effects if brought_up else ()), *closing]).get("say", [])
    # The model's reply stands for the bubbles that have no text, so those before them go ahead of it.
    ahead = [*takewhile(lambda each: each.text, outgoing)] if not all(each.text for each in outgoing) else []
    return shown | {
        "added": min(len(added), len(shown["say"])),
        "effects": [each.to_dict() for each in made],
        "outgoing": [each.to_dict() for each in outgoing],
        "ahead": [each.id for each in outgoing if each in ahead or each.intent == _CLOSING],
        "overtaken": turn.overtaken,
    }


def answered(turn: Turn) -> dict[str, Any]:
    """Describe a reply that is worded already, for a host that only sends it."""
    reply = turn.reply()
    outgoing = turn.outgoing if any(map(is_worded, reply.bubbles)) else []
    return {
        "id": turn.id,
        "duplicate": turn.duplicate,
        "overtaken": reply.overtaken,
        "outgoing": [{"id": each.id, "text": each.text, "options": each.options} for each in outgoing],
        "handoff": to_say([each.effect for each in reply.standing]).get("handoff"),
    }


def confirmed(id: str, results: list[Result]) -> dict[str, Any]:
    return {"id": id, "results": [each.to_dict() for each in results]}


def _tools(turn: Turn, shape: str) -> Any:
    return getattr(turn, _TOOLS[shape]) if shape in _TOOLS else []


def _store_closing(turn: Turn) -> list[Effect]:
    """Add to the reply the fixed line that a pack has for its handoff, such as where to find help in a crisis."""
    reply = turn.reply()
    closing = [Say(_CLOSING, reply.help_line, verbatim=True)] if reply.handoffs and reply.help_line else []
    if closing and all(each.text != closing[0].text for each in reply.bubbles):
        seq, position = [*reply.handoffs][-1].place
        line = Line.of_say(
            closing[0].to_dict(),
            subject=turn.subject,
            at=to_micros(turn.runtime.now()),
            id=f"{seq}.{position}",
            seq=seq,
            position=position,
            turn=reply.view.message.seq,
        )
        with turn.runtime.store.writing() as transaction:
            reply.store(transaction, [line], [])
    return [*closing]
