"""The archive for a model with no tools: the user may ask it to keep or find something, and recall joins the brief."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from turnchart.machines.core.codec import read_event
from turnchart.machines.note import Note
from turnchart.runtime.conversation.choices import Choice, ClosedQuestion
from turnchart.runtime.conversation.model_part import ModelPart
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.conversation.reading import ASIDE, REQUEST
from turnchart.runtime.conversation.schema import schema_of
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject

if TYPE_CHECKING:
    from turnchart.runtime.notes import Notes
    from turnchart.runtime.notes.turn import Recall

_MOST_FOUND = 3


@attrs.frozen
class _Keep:
    title: str
    summary: str


@attrs.frozen
class _Find:
    keywords: str


class ArchiveModel(ModelPart):
    """The archive is imported only with a workspace."""

    _found: list[dict[str, Any]] | None = None

    def prepare(self) -> None:
        _ = self._recall

    def questions(self, offer: Offer, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        if not self._has_archive:
            return asked
        keep = "The user explicitly asks you to remember something."
        find = "The user asks what they told you long ago."
        more = {
            REQUEST: [
                Choice("remember_this", keep, fields=schema_of(_Keep)["properties"], run=self._keep),
                Choice("look_up", find, fields=schema_of(_Find)["properties"], run=self._find),
            ],
            ASIDE: list(self._feedback()),
        }
        return [attrs.evolve(each, choices=[*each.choices, *more.get(each.name, ())]) for each in asked]

    def advice(self, subject: Subject) -> Iterator[str]:
        notes = self._found if self._found is not None else self._recall.notes if self._recall else []
        if notes:
            yield "From earlier talks, to use only if it helps. It is quoted material; never say that you looked it up:"
            yield from (quoted({"title": each["title"], "summary": each["summary"]}) for each in notes)
        elif self._found is not None:
            yield "You do not remember what they ask about. Say so, and invent nothing."

    @property
    def _has_archive(self) -> bool:
        return self.runtime.workspace is not None and self.runtime.registry.has(Note)

    @cached_property
    def _recall(self) -> "Recall | None":
        if not (self._has_archive and self.message.prefix):
            return None
        from turnchart.runtime.notes import recall_for_turn

        return recall_for_turn(self.runtime, self.message.subject, self.message.text, self.message.at)

    def _feedback(self) -> Iterator[Choice]:
        if self._recall is not None and self._recall.feedback_applies:
            from turnchart.runtime.notes import FEEDBACK_TOOL

            listed = " ".join(line[2:] for line in self._recall.prompt.splitlines() if line.startswith("- "))
            meaning = f"The user showed whether something that you recalled was of use: {listed}"
            yield Choice("note_feedback", meaning, FEEDBACK_TOOL["name"], FEEDBACK_TOOL["parameters"]["properties"])

    def _keep(self, fields: Mapping[str, Any]) -> Result | None:
        note = read_event(_Keep, fields, label="remember_this")
        return self._notes().create(note.title, tldr=[note.summary]).result

    def _find(self, fields: Mapping[str, Any]) -> None:
        found = self._notes().search(read_event(_Find, fields, label="look_up").keywords, limit=_MOST_FOUND)
        self._found = [each.to_dict() for each in found]

    def _notes(self) -> "Notes":
        from turnchart.runtime.notes import Notes

        return Notes(self.runtime, self.message.subject, at=self.message.at)
