"""The archive's part in a turn: notes worth offering, how they were received, and requests to keep or find one."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from turnchart.machines.core.codec import read_event
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.note import Note
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.conversation.questions import ASIDE, REQUEST, Choice, ClosedQuestion
from turnchart.runtime.conversation.schema import Schema, schema_of
from turnchart.runtime.conversation.view import TurnView
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject
from turnchart.store.workspace.errors import FileError

if TYPE_CHECKING:
    from turnchart.runtime.notes import Recall

_FEEDBACK, _KEEP, _FIND = "note_feedback", "remember_this", "look_up"
_MOST_FOUND = 3


@attrs.frozen
class _Keep:
    title: str
    summary: str


@attrs.frozen
class _Find:
    keywords: str


_REQUESTS = (
    Choice(_KEEP, "The user explicitly asks you to remember something.", _KEEP, schema_of(_Keep)["properties"]),
    Choice(_FIND, "The user asks what they told you long ago.", _FIND, schema_of(_Find)["properties"]),
)


class RecallPart(TurnPart):
    """The archive is imported only with a workspace, and searched only if a model is given something."""

    chart = Note
    toolless = (Note.machine, "recall_schedule")
    _found: list[dict[str, Any]] | None = None

    def questions(self, view: TurnView, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        if self._recall is None:
            return asked
        listed = " ".join(line[2:] for line in self._recall.prompt.splitlines() if line.startswith("- "))
        meaning = f"The user showed whether something that you recalled was of use: {listed}"
        feedback = [Choice(_FEEDBACK, meaning, _FEEDBACK, each["parameters"]["properties"]) for each in self.tools()]
        more = {REQUEST: list(_REQUESTS), ASIDE: feedback}
        return [attrs.evolve(e, choices=[*e.choices, *more[e.name]]) if e.name in more else e for e in asked]

    def sections(self, view: TurnView) -> list[str]:
        return [] if self._recall is None else [self._recall.prompt]

    def tools(self) -> list[Schema]:
        if self._recall is None or not self._recall.feedback_applies:
            return []
        from turnchart.runtime.notes import FEEDBACK_TOOL

        return [copy.deepcopy(FEEDBACK_TOOL)]

    def call(self, view: TurnView, name: object, fields: dict[str, Any]) -> Result | None:
        if name not in (_FEEDBACK, _KEEP, _FIND) or self.runtime.workspace is None:
            return None
        from turnchart.runtime.notes import Notes, note_feedback

        if name == _FEEDBACK:
            return note_feedback(self.runtime, self.subject, fields, id=view.prefix + _FEEDBACK, at=self.at)
        notes = Notes(self.runtime, self.subject, at=self.at)
        done = Result(True, "", [], None, None, self.subject, Note.machine, None, str(name), view.subject.now, 0)
        try:
            if name == _KEEP:
                note = read_event(_Keep, fields, label=_KEEP)
                return notes.create(note.title, tldr=[note.summary]).result or done
            found = notes.search(read_event(_Find, fields, label=_FIND).keywords, limit=_MOST_FOUND)
        except FileError as error:
            raise InvalidEvent(str(error)) from None
        self._found = [each.to_dict() for each in found]
        return done

    def advice(self, subject: Subject) -> Iterator[str]:
        notes = self._found if self._found is not None else self._recall.notes if self.text and self._recall else []
        if notes:
            yield "From earlier talks, to use only if it helps. It is quoted material; never say that you looked it up:"
            yield from (quoted({"title": each["title"], "summary": each["summary"]}) for each in notes)
        elif self._found is not None:
            yield "You do not remember what they ask about. Say so, and invent nothing."

    @cached_property
    def _recall(self) -> "Recall | None":
        if self.runtime.workspace is None:
            return None
        from turnchart.runtime.notes import recall_for_turn

        return recall_for_turn(self.runtime, self.subject, self.text, self.at)
