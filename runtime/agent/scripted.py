"""A model for tests, which fills in a reading from a list of tool names."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from turnchart.runtime.agent.models import Messages
from turnchart.runtime.conversation.questions import NONE, PICKED
from turnchart.runtime.conversation.schema import Schema

Call = str | tuple[str, Mapping[str, Any]]

_OBJECTIONS = ("negotiation_refuse", "negotiation_hesitate", "negotiation_counter")
_TRUE_FOR = {
    "may_be_suicidal": ("crisis",),
    "grieving": ("_distress",),
    "asks_you_to_stop_messaging": ("_stop",),
    "resume_messaging": ("_resume",),
    "objection": _OBJECTIONS,
    "dislikes_plan": _OBJECTIONS,
}
"""For each question that takes true or false, how the names of the tools that make it true end. Else any does."""
_CHOICE_FOR = {
    "undo_change_1": ["negotiation_refuse"],
    "doubt_change_1": ["negotiation_hesitate", "negotiation_counter"],
}
"""The tools that each choice about an earlier case stands for."""


class ScriptedModel:
    """Stands in for a model in tests. Either function may raise, as a model that is down would.

    `means(text)` gets the user's words as a model is shown them, and returns tool names or `(name, arguments)`.
    `writes(messages)` returns a draft.
    """

    def __init__(
        self,
        means: Callable[[str], Iterable[Call] | None] = lambda _: (),
        writes: Callable[[Messages], str] = lambda _: "I see.",
    ) -> None:
        self.means, self.writes = means, writes

    def read(self, messages: Messages, schema: Schema) -> dict[str, Any]:
        label, _, shown = messages[-1]["content"].rpartition("\n")[2].partition(": ")
        meant = self.means(json.loads(shown) if label == "User" else "") or ()
        listed = [meant] if isinstance(meant, str) else meant
        calls = dict((each, {}) if isinstance(each, str) else each for each in listed)
        return {name: _answer(name, question, calls) for name, question in schema["properties"].items()}

    def write(self, messages: Messages) -> str:
        return self.writes(messages)


def _answer(name: str, question: Schema, calls: Mapping[str, Mapping[str, Any]]) -> Any:
    if question.get("type") == "boolean":
        return any(tool.endswith(_TRUE_FOR.get(name, "")) for tool in calls)
    if any(shape.get("type") == "null" for shape in question.get("anyOf", ())):
        return next((arguments[name] for arguments in calls.values() if name in arguments), None)
    machine = name.rstrip("_0123456789")
    for shape in question.get("anyOf", [question]):
        fields = shape.get("properties")
        for choice in (fields[PICKED] if fields else shape)["enum"]:
            for tool in calls.keys() & {*_CHOICE_FOR.get(choice, [choice]), f"{name}_{choice}", f"{machine}_{choice}"}:
                return {field: calls[tool].get(field) for field in fields} | {PICKED: choice} if fields else choice
    return {PICKED: NONE} if "anyOf" in question else NONE
