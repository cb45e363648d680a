"""The MCP server's tools, apart from the protocol."""

import copy
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name, read_event
from turnchart.machines.core.events import about
from turnchart.machines.errors import InvalidEvent, unknown
from turnchart.runtime.delivery.why import explain
from turnchart.runtime.hosts import views
from turnchart.runtime.runtime import Runtime
from turnchart.runtime.turns import BadCall, Turn, tool_result
from turnchart.runtime.turns.schema import Schema, schema_of
from turnchart.runtime.turns.tools import tools_of

_INSTRUCTIONS = (
    "These tools run {}. For every user message: call turn_start and "
    "follow its prompt; report what the user did with the tools that it names; call turn_finish and say what it gives, "
    "in order; once that has been sent, call turn_delivered. Never mention any of this to the user."
)
_MOST_TURNS = 1000


@attrs.frozen
class _Start:
    """Call this first, once for each user message. It says what is under way, and which tools apply now."""

    text: str = about("The user's message, as they wrote it.", default="")
    id: str | None = about("The channel's id for the message, if you are shown one. Never make one up.", default=None)


@attrs.frozen
class _Finish:
    """Call this once you have reported on the message. It gives all that your reply must say, in order."""


@attrs.frozen
class _Delivered:
    """Confirm that all that turn_finish gave has really been sent to the user; never call it before that.

    If sending ends your turn, call it when the next message comes, ahead of turn_start.
    """

    id: str | None = about("The `id` that turn_finish gave; by default, the last turn's.", default=None)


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


def typed(name: str, kind: type, run: Callable[[str, Any], dict[str, Any]], **traits: bool) -> Entry:
    """A tool whose arguments are the fields of an attrs class, and whose description is its docstring."""
    schema = {"name": name, "description": " ".join((kind.__doc__ or "").split()), "parameters": schema_of(kind)}
    return Entry(schema, lambda subject, fields: run(subject, read_event(kind, fields, label=name)), **traits)


class Toolbox:
    """The list never changes, since most clients read it once: each answer names the tools that apply now."""

    def __init__(self, runtime: Runtime, subject: str | None = None) -> None:
        self.runtime = runtime
        self.pinned = None if subject is None else check_name("subject", subject)
        self._turns: OrderedDict[str, Turn] = OrderedDict()
        self._finished: dict[str, str] = {}
        self._lock = threading.Lock()
        self.instructions = _INSTRUCTIONS.format(views.about(runtime.registry))
        entries = [
            typed("turn_start", _Start, self._start),
            typed("turn_finish", _Finish, self._finish),
            typed("turn_delivered", _Delivered, self._delivered),
            *(self.in_turn(tool.describe(runtime.policy)) for tool in tools_of(runtime.registry).values()),
            typed("why", _Why, lambda subject, _: explain(runtime, subject).to_dict(), read_only=True),
        ]
        entries += [entry for more in runtime.registry.parts("tools") for entry in more(self)]
        self.entries = {entry.schema["name"]: entry for entry in entries}

    def parameters(self, entry: Entry) -> Schema:
        parameters: Schema = copy.deepcopy(entry.schema["parameters"])
        if entry.personal and self.pinned is None:
            parameters["properties"][_who(entry)] = {"type": "string", "description": "The user's id."}
            parameters["required"].append(_who(entry))
        return parameters

    def call(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Raises `TurnchartError`, with what the model should correct."""
        if name not in self.entries:
            raise InvalidEvent(unknown("tool", name, self.entries))
        entry = self.entries[name]
        fields = {field: value for field, value in arguments.items() if value is not None}
        subject = fields.pop(_who(entry), self.pinned)
        if not entry.personal:
            return entry.run("", fields)
        if subject is None:
            raise InvalidEvent(f"{name}: field {_who(entry)!r} is required")
        if self.pinned not in (None, subject):
            raise InvalidEvent(f"{name}: this server serves one user only; leave {_who(entry)!r} out")
        return entry.run(check_name("subject", subject), fields)

    def in_turn(self, schema: Schema) -> Entry:
        """A tool that is passed on to the subject's turn."""

        def run(subject: str, fields: dict[str, Any]) -> dict[str, Any]:
            turn = self._turn(subject)
            result = turn.call(schema["name"], fields)
            if isinstance(result, BadCall):
                raise InvalidEvent(result.error)
            return tool_result(result) | _applying(turn)

        return Entry(schema, run)

    def _start(self, subject: str, start: _Start) -> dict[str, Any]:
        turn = Turn(self.runtime, subject, id=start.id, text=start.text)
        with self._lock:
            self._turns[subject] = turn
            self._turns.move_to_end(subject)
            if len(self._turns) > _MOST_TURNS:
                self._finished.pop(self._turns.popitem(last=False)[0], None)
        return views.started(turn) | _applying(turn)

    def _finish(self, subject: str, _: _Finish) -> dict[str, Any]:
        turn = self._turn(subject)
        shown = views.finished(turn, turn.finish())
        self._finished[subject] = turn.id
        return shown

    def _delivered(self, subject: str, delivered: _Delivered) -> dict[str, Any]:
        if (id := delivered.id or self._finished.get(subject)) is None:
            raise InvalidEvent("no turn has been finished: call turn_finish first, or give the `id` that it gave")
        Turn.resume(self.runtime, subject, id).delivered()
        return {"id": id, "delivered": True}

    def _turn(self, subject: str) -> Turn:
        if (turn := self._turns.get(subject)) is None:
            raise InvalidEvent("no turn is open: call turn_start with the user's message first")
        return turn


def _who(entry: Entry) -> str:
    return "for_subject" if "subject" in entry.schema["parameters"]["properties"] else "subject"


def _applying(turn: Turn) -> dict[str, Any]:
    return {"tools": [tool["name"] for tool in turn.tools]}
