"""The archive's part in a turn: notes worth offering, and the tool that reports how one was received."""

import copy
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from turnchart.runtime.engine.result import Result
from turnchart.runtime.turns.schema import Schema

if TYPE_CHECKING:
    from turnchart.runtime.runtime import Runtime

_FEEDBACK = "note_feedback"


@attrs.frozen
class Recalling:
    """The archive is imported only with a workspace, and searched only if the prompt or the tools are read."""

    runtime: "Runtime"
    subject: str
    text: str
    at: datetime | None

    @property
    def prompt(self) -> str:
        return self._recalled[0]

    @property
    def tools(self) -> list[Schema]:
        return copy.deepcopy(self._recalled[1])

    def handles(self, name: object) -> bool:
        return name == _FEEDBACK and self.runtime.workspace is not None

    def call(self, fields: Mapping[str, Any], prefix: str) -> Result:
        from turnchart.runtime.companion.notes import note_feedback

        return note_feedback(self.runtime, self.subject, fields, id=prefix + _FEEDBACK, at=self.at)

    @cached_property
    def _recalled(self) -> tuple[str, list[Schema]]:
        if self.runtime.workspace is None:
            return "", []
        from turnchart.runtime.companion.notes import FEEDBACK_TOOL, recall_for_turn

        recall = recall_for_turn(self.runtime, self.subject, self.text, self.at)
        return recall.prompt, [FEEDBACK_TOOL] if recall.feedback_applies else []
