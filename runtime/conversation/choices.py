"""The closed questions of a reading, as data that a pack can add to or reword."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from turnchart.runtime.conversation.schema import Schema, closed_object
from turnchart.runtime.engine.result import Result

NONE, UNCLEAR = "none", "unclear"
YES, NO = "true", "false"
PICKED = "did"
"""Where an answer is an object, the field that names its choice."""
_NOT_STORED = ("text", "meaning", "fields", "run")


@attrs.frozen
class Choice:
    name: str
    meaning: str = ""
    tool: str | None = None
    """What is called if it is picked."""
    fields: Mapping[str, Schema] = attrs.Factory(dict)
    """The arguments that the model gives, in strict form."""
    given: Mapping[str, Any] = attrs.Factory(dict)
    """The arguments that are known already."""
    needs: Mapping[str, Sequence[str]] = attrs.Factory(dict)
    """Other questions, each with the answers that bear this one out. Without them it counts as unclear."""
    commits: bool = False
    """Whether it binds the user to something, so that any doubt in the whole answer sets it aside."""
    run: Callable[[Mapping[str, Any]], Result | None] | None = None
    """In place of a tool, for what is no chart's event."""


@attrs.frozen
class ClosedQuestion:
    name: str
    text: str
    choices: Sequence[Choice]
    machine: str | None = None
    """The chart whose conversation it is about."""
    key: str = ""
    urgent: bool = False
    """Its answer is applied first, and even if the rest is malformed. Nothing that `commits` is applied after it."""
    unsure: bool = True
    """Whether `unclear` is among its answers."""
    check: bool = False
    """It only bears other answers out, and is not asked unless one `needs` it."""
    settled: str | None = None
    """The answer that the message's own words give, whatever the model says."""
    presumed: str | None = None
    """The answer that they give if the model gives none."""
    extras: Mapping[str, Schema] | None = None
    """For a question that takes true or false, the arguments of its tool. Each stands beside it in the answer."""

    def to_dict(self) -> dict[str, Any]:
        """Return all that an answer is judged by. It holds none of the prompt, and so none of the user's words."""
        return attrs.asdict(self, filter=lambda field, value: field.name not in _NOT_STORED and value != field.default)

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any], current: Sequence["ClosedQuestion"]) -> "ClosedQuestion":
        """Restore a question. A choice that runs a function takes it from the `current` questions."""
        runs = {choice.name: choice.run for each in current for choice in each.choices}
        choices = [Choice(**each, run=runs.get(each["name"])) for each in plain["choices"]]
        return cls(**{**plain, "text": "", "choices": choices})

    @property
    def answers(self) -> dict[str, Choice]:
        return {each.name: each for each in [*self.choices, *([Choice(UNCLEAR)] if self.unsure else [])]}

    @property
    def is_boolean(self) -> bool:
        return self.answers.keys() == {YES, NO}

    @property
    def schema(self) -> Schema:
        """A plain choice, unless some answer has arguments: a model that must first pick a type picks by that."""
        if self.is_boolean:
            return {"type": "boolean"}
        if not any(each.fields for each in self.choices):
            return _among(list(self.answers))
        bare = [name for name, each in self.answers.items() if not each.fields]
        shapes = [{PICKED: _among([each.name]), **each.fields} for each in self.choices if each.fields]
        return {"anyOf": [closed_object(each) for each in [*shapes, *([{PICKED: _among(bare)}] if bare else [])]]}


def yes_or_no(
    name: str, text: str, tool: str | None = None, *, urgent: bool = False, check: bool = False
) -> ClosedQuestion:
    """Answered with a boolean, which a small model gives far more reliably than one label among several."""
    return ClosedQuestion(name, text, [Choice(YES, tool=tool), Choice(NO)], urgent=urgent, unsure=False, check=check)


def _among(names: list[str]) -> Schema:
    return {"type": "string", "enum": names}
