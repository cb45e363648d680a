"""The tools that the MCP server offers, and what each call does."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name, read_event
from turnchart.machines.core.effects import Remember, queue_of
from turnchart.machines.core.events import about
from turnchart.machines.core.outline import Outline
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime.conversation import BadCall, Turn, tool_result
from turnchart.runtime.conversation.schema import Schema, schema_of
from turnchart.runtime.conversation.tools import tools_of
from turnchart.runtime.hosts import views
from turnchart.runtime.hosts.open_turns import OpenTurns
from turnchart.runtime.operations.why import explain
from turnchart.runtime.runtime import Runtime

_INSTRUCTIONS = (
    "These tools run {}. For every user message: call turn_start with the user's exact words, and follow its "
    "prompt; report what the user did with the tools that it names; call turn_finish, and end your reply with what it "
    "gives, in order; once that has been sent, call turn_delivered. Give each the turn_id that turn_start gave. "
    "Never mention any of this to the user."
)
_WHICH_TURN = "The `turn_id` that turn_start gave for this message."


@attrs.frozen
class _Start:
    """Call this first, once for each user message. It says what is under way, and which tools apply now."""

    text: str | None = about(
        "The user's whole message, exactly as they wrote it. Without it no yes counts. It is empty for a photo.",
        default=None,
    )
    id: str | None = about("The channel's id for the message, if you are shown one. Never make one up.", default=None)


@attrs.frozen
class _Finish:
    """Call this once you have reported on the message. It gives all that your reply must end with, in order.

    If `overtaken` is true, the user has written again: add no words of your own.
    """

    turn_id: str | None = about(_WHICH_TURN, default=None)
    id: str | None = about("Another name for `turn_id`.", default=None)


@attrs.frozen
class _Delivered(_Finish):
    """Confirm that all that turn_finish gave has really been sent to the user; never call it before that.

    If sending ends your turn, call it when the next message comes, ahead of turn_start.
    """


@attrs.frozen
class _Failed(_Finish):
    """Say that what turn_finish gave could not be sent to the user, so that nothing counts as seen."""


@attrs.frozen
class _Said:
    """Record words of your own that you sent after, or in place of, all that turn_finish gave."""

    text: str = about("What you wrote.")


@attrs.frozen
class _Why:
    """For an operator's question: why no message was sent first, and when the next chance is."""


@attrs.frozen
class Entry:
    schema: Schema
    run: Callable[[str, dict[str, Any]], dict[str, Any]]
    """Takes the subject and the other arguments."""
    personal: bool = True
    read_only: bool = False
    destructive: bool = False
    """Whether it may overwrite or delete something, and not only add."""


def typed(name: str, kind: type, run: Callable[[str, Any], dict[str, Any]], **traits: bool) -> Entry:
    """Make a tool whose arguments are the fields of an attrs class, and whose description is its docstring."""
    return Entry(_describe(name, kind), lambda who, fields: run(who, read_event(kind, fields, label=name)), **traits)


def _describe(name: str, kind: type) -> Schema:
    return {"name": name, "description": " ".join((kind.__doc__ or "").split()), "parameters": schema_of(kind)}


class Toolbox:
    """The tools of one `subject`, or with None of any. Each tool then takes the subject as an argument.

    The list never changes, since most clients read it once. Each answer names the tools that apply now.
    """

    def __init__(self, runtime: Runtime, subject: str | None = None) -> None:
        self.runtime = runtime
        self.pinned = None if subject is None else check_name("subject", subject)
        self._turns = OpenTurns(runtime)
        self.instructions = _INSTRUCTIONS.format(views.about(runtime.registry))
        events = tools_of(runtime.registry).values()
        entries = [
            Entry(_describe("turn_start", _Start), self._start),
            typed("turn_finish", _Finish, self._finish),
            typed("turn_delivered", _Delivered, partial(self._receipt, delivered=True)),
            typed("turn_failed", _Failed, partial(self._receipt, delivered=False)),
            typed("turn_said", _Said, self._said),
            *(
                self.in_turn(tool.describe(runtime.policy, default=""), destructive=_may_destroy(tool.outline))
                for tool in events
            ),
            typed("why", _Why, lambda subject, _: explain(runtime, subject).to_dict(), read_only=True),
        ]
        entries += [entry for more in runtime.registry.parts("tools") for entry in more(self)]
        self.entries = {entry.schema["name"]: entry for entry in entries}

    def parameters(self, entry: Entry) -> Schema:
        parameters: Schema = copy.deepcopy(entry.schema["parameters"])
        if entry.personal and self.pinned is None:
            who = _free_name("subject", entry.schema)
            parameters["properties"][who] = {"type": "string", "description": "The user's id."}
            parameters["required"].append(who)
        return parameters

    def prepare(self, name: str, arguments: Mapping[str, Any]) -> tuple[str | None, Callable[[], dict[str, Any]]]:
        """Return the subject that a call is about, and a function that makes the call.

        Either step may raise `TurnchartError`, with what the model should correct.
        """
        if name not in self.entries:
            raise InvalidEvent(unknown("tool", name, self.entries))
        entry = self.entries[name]
        fields, who = {k: v for k, v in arguments.items() if v is not None}, _free_name("subject", entry.schema)
        subject = fields.pop(who, self.pinned)
        if not entry.personal:
            return None, partial(entry.run, "", fields)
        if subject is None:
            raise InvalidEvent(f"{name}: field {who!r} is required")
        if self.pinned not in (None, subject):
            raise InvalidEvent(
                f"{name}: this server serves one user only, so leave {who!r} out. Its host may give --many-subjects."
            )
        return check_name("subject", subject), partial(entry.run, subject, fields)

    def in_turn(self, schema: Schema, *, destructive: bool = False) -> Entry:
        """Make a tool whose calls are passed on to one of the subject's turns."""
        which, listed = _free_name("turn_id", schema), copy.deepcopy(schema)
        listed["parameters"]["properties"][which] = {"type": "string", "description": _WHICH_TURN}

        def run(subject: str, fields: dict[str, Any]) -> dict[str, Any]:
            turn = self._turns.find(subject, fields.pop(which, None)).turn
            result = turn.call(schema["name"], fields)
            if isinstance(result, BadCall):
                raise InvalidEvent(result.error)
            return tool_result(result) | _applying(turn)

        return Entry(listed, run, destructive=destructive)

    def _start(self, subject: str, fields: dict[str, Any]) -> dict[str, Any]:
        # The text is kept apart from the other fields, which have the size limit of an event.
        text, given = fields.pop("text", None), read_event(_Start, fields, label="turn_start")
        turn = self._turns.start(subject, given.id, text)
        return views.started(turn, "none") | {"turn_id": turn.id} | _applying(turn)

    def _finish(self, subject: str, given: _Finish) -> dict[str, Any]:
        held = self._turns.find(subject, given.turn_id or given.id)
        shown, held.finished = views.finish(held.turn), True
        return {name: shown[name] for name in ("id", "say", "added", "handoff", "overtaken") if name in shown}

    def _receipt(self, subject: str, given: _Finish, *, delivered: bool) -> dict[str, Any]:
        turn = self._turns.find(subject, given.turn_id or given.id, finished=True).turn
        (turn.delivered if delivered else turn.failed)()
        return {"id": turn.id, "delivered": delivered}

    def _said(self, subject: str, given: _Said) -> dict[str, Any]:
        self.runtime.said(subject, given.text)
        return {"recorded": True}


def _free_name(name: str, schema: Schema) -> str:
    """Return a name for an added argument that none of the event's own fields has."""
    return f"for_{name}" if name in schema["parameters"]["properties"] else name


def _may_destroy(outline: Outline) -> bool:
    """Whether a chart can change a file other than by adding a memory, or give the host a task."""
    labels = (label for action in outline.actions for label in action.effects)
    return any(queue_of(label) in ("file", "task") and label != Remember.type for label in labels)


def _applying(turn: Turn) -> dict[str, Any]:
    return {"tools": [tool["name"] for tool in turn.tools]}
