"""The companion's MCP tools: the wording check, and with a workspace the archive."""

from typing import Any, Literal

import attrs

from turnchart.machines.core.codec import read_event
from turnchart.machines.core.events import about
from turnchart.machines.note import Note
from turnchart.runtime.companion.wording import WORDING_TOOL, check_wording
from turnchart.runtime.hosts.toolbox import Entry, Toolbox, typed
from turnchart.runtime.notes import ARCHIVE_GUIDANCE, FEEDBACK_TOOL, Notes
from turnchart.runtime.runtime import Runtime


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


@attrs.frozen
class _Draft:
    draft: str
    intent: str | None = None
    user_text: str = ""


def tools(toolbox: Toolbox) -> list[Entry]:
    runtime, checking = toolbox.runtime, Entry(WORDING_TOOL, _check, personal=False, read_only=True)
    if runtime.workspace is None or not runtime.registry.has(Note):
        return [checking]
    return [checking, toolbox.in_turn(FEEDBACK_TOOL), *_note_tools(runtime)]


def _check(_subject: str, fields: dict[str, Any]) -> dict[str, Any]:
    given = read_event(_Draft, fields, label=WORDING_TOOL["name"])
    findings = check_wording(given.draft, intent=given.intent, user_text=given.user_text)
    return {"ok": not findings, "findings": [each.to_dict() for each in findings]}


def _note_tools(runtime: Runtime) -> list[Entry]:
    def create(subject: str, note: _Create) -> dict[str, Any]:
        return Notes(runtime, subject).create(**attrs.asdict(note)).to_dict()

    creating = typed("note_create", _Create, create)
    return [
        attrs.evolve(creating, schema=creating.schema | {"description": ARCHIVE_GUIDANCE}),
        typed("note_search", _Search, lambda who, given: Notes(runtime, who).search(given.query).to_dict()),
        typed("note_resurface", _Resurface, lambda who, given: Notes(runtime, who).resurface(given.text).to_dict()),
    ]
