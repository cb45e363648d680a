"""The archive's part in a turn: notes worth offering, and the tool that reports how one was received."""

import copy
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from turnchart.machines.note import Note
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject

_FEEDBACK = "note_feedback"


class RecallPart(TurnPart):
    """The archive is imported only with a workspace, and searched only if the prompt or the tools are read."""

    toolless = (Note.machine, "recall_schedule")

    @classmethod
    def applies(cls, registry: Registry) -> bool:
        return registry.has(Note)

    def prepare(self) -> None:
        _ = self._recalled

    def sections(self, subject: Subject) -> Iterator[str]:
        yield self._recalled[0]

    def tools(self) -> list[Schema]:
        return copy.deepcopy(self._recalled[1])

    def call(self, name: object, fields: Mapping[str, Any]) -> Result | None:
        if name != _FEEDBACK or self.runtime.workspace is None:
            return None
        from turnchart.runtime.notes import note_feedback

        message = self.message
        return note_feedback(self.runtime, message.subject, fields, id=message.prefix + _FEEDBACK, at=message.at)

    @cached_property
    def _recalled(self) -> tuple[str, list[Schema]]:
        if self.runtime.workspace is None:
            return "", []
        from turnchart.runtime.notes import FEEDBACK_TOOL, recall_for_turn

        recall = recall_for_turn(self.runtime, self.message.subject, self.message.text, self.message.at)
        return recall.prompt, [FEEDBACK_TOOL] if recall.feedback_applies else []
