"""The archive's MCP tools, for a runtime with a workspace."""

from typing import Any, Literal

import attrs

from turnchart.machines.core.events import about
from turnchart.runtime.companion.notes import ARCHIVE_GUIDANCE, FEEDBACK_TOOL, Notes
from turnchart.runtime.hosts.toolbox import Entry, typed
from turnchart.runtime.runtime import Runtime

__all__ = ["FEEDBACK_TOOL", "note_tools"]


@attrs.frozen
class _Create:
    title: str = about("A few words that name it.")
    tldr: list[str] = about("What to know, a short line each.")
    triggers: list[str] = about("Phrases that should bring it back.", factory=list)
    tags: list[str] = about("A few topics.", factory=list)
    importance: Literal["high", "medium", "low"] = about("An important note cools more slowly.", default="medium")
    content: str = about("Any detail beyond the summary.", default="")


@attrs.frozen
class _Search:
    """Look through the archive when the user asks about something from long ago."""

    query: str = about("A few keywords.")


@attrs.frozen
class _Resurface:
    """Find the note most worth offering for a stretch of conversation. turn_start does this for the latest message."""

    text: str = about("The conversation, or its gist.")


def note_tools(runtime: Runtime) -> list[Entry]:
    def create(subject: str, note: _Create) -> dict[str, Any]:
        return Notes(runtime, subject).create(**attrs.asdict(note)).to_dict()

    creating = typed("note_create", _Create, create)
    return [
        attrs.evolve(creating, schema=creating.schema | {"description": ARCHIVE_GUIDANCE}),
        typed("note_search", _Search, lambda who, given: Notes(runtime, who).search(given.query).to_dict()),
        typed("note_resurface", _Resurface, lambda who, given: Notes(runtime, who).resurface(given.text).to_dict()),
    ]
