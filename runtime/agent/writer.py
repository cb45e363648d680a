"""Asking a model for words, and checking them. Whatever goes wrong, the answer is None and never an error."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import accumulate
from typing import Self

import attrs

from turnchart.machines.core.effects import Say
from turnchart.machines.errors import ChartError, TurnchartError
from turnchart.runtime.agent.drafts import one_question, usable
from turnchart.runtime.agent.models import Messages, Model
from turnchart.runtime.conversation.brief import write_brief
from turnchart.runtime.conversation.model_part import ModelPart
from turnchart.runtime.conversation.reading import REJECTED, clipped
from turnchart.runtime.conversation.record import SENT, as_seen, as_shown
from turnchart.runtime.conversation.turn import Turn
from turnchart.runtime.engine.subject import Subject, log
from turnchart.store.records import Line

_HOW = "Write only your next message to the user, and keep it short. Follow the notes, and never mention them."
_NO_TEXT = "(A message with no text, such as a photo or a sticker.)"
_LONGEST_LINE, _LONGEST_HISTORY = 2500, 10_000


@attrs.frozen
class Writer:
    view: Callable[[], AbstractContextManager[Subject]]
    parts: Sequence[ModelPart]
    model: Model | None
    persona: str
    history: Messages
    text: str | None
    """The user's message, unless the agent is speaking first."""

    @classmethod
    def for_turn(cls, turn: Turn, model: Model | None, persona: str, history: Messages | None = None) -> Self:
        @contextmanager
        def view() -> Iterator[Subject]:
            with turn.view() as offer:
                yield offer.subject

        if history is None:
            with turn.view() as offer:
                unread = {("user", each.id) for each in offer.journal.unread}
                history = history_of(each for each in offer.journal.lines if (each.role, each.id) not in unread)
        return cls(view, turn.reader.parts, model, persona, history, turn.text or "")

    def draft(self, worded: Sequence[Say], following: Sequence[Say] = (), handoffs: Sequence[str] = ()) -> str | None:
        """Return the model's words. A draft that a pack finds fault with gets one more try."""
        try:
            return self._draft(self.model, worded, following, handoffs) if self.model else None
        except Exception as error:
            log.warning("the model wrote nothing: %s", cause_of(error))
            return None

    def _draft(
        self, model: Model, worded: Sequence[Say], following: Sequence[Say], handoffs: Sequence[str]
    ) -> str | None:
        for part in self.parts:
            part.prepare()
        with self.view() as subject:
            brief = write_brief(subject, self.parts, worded, following, handoffs, replying=bool(self.text))
            urgent = any(part.must_ask(subject) for part in self.parts)
        intent = worded[0].intent if worded else None
        for _ in range(2):
            if (draft := usable(model.write(self._messages(brief)), worded, following, may_ask=not following)) is None:
                break
            draft = draft if urgent else one_question(draft)
            with self.view() as subject:
                faults = [fault for part in self.parts for fault in part.faults(subject, draft, intent)]
            if not faults:
                return draft
            brief = "\n".join([brief, *dict.fromkeys(faults)])
        return None

    def _messages(self, brief: str) -> Messages:
        """One system message, and roles that alternate from the user's: some chat templates refuse anything else."""
        system = f"{self.persona} {_HOW}".strip() + f"\n\nNotes:\n{brief}"
        last = "(The user has not written.)" if self.text is None else clipped(self.text).strip() or _NO_TEXT
        turns: Messages = []
        for each in [*self.history, {"role": "user", "content": last}]:
            if turns and turns[-1]["role"] == each["role"]:
                turns[-1]["content"] += f"\n{each['content']}"
            elif each["content"]:
                turns.append({"role": each["role"], "content": each["content"]})
        opening = [] if turns[0]["role"] == "user" else [{"role": "user", "content": "…"}]
        return [{"role": "system", "content": system}, *opening, *turns]


def history_of(lines: Iterable[Line]) -> Messages:
    """Return the latest messages that were really exchanged, as many as fit."""
    shown = [
        {"role": each.role, "content": clipped(as_shown(each), _LONGEST_LINE) or _NO_TEXT}
        for each in as_seen(lines)
        if REJECTED not in each.details
        and (each.text is not None if each.role == "user" else each.text and each.status in SENT)
    ]
    sizes = accumulate(len(each["content"]) for each in reversed(shown))
    return shown[len(shown) - sum(size <= _LONGEST_HISTORY for size in sizes) :]


def cause_of(error: Exception) -> str:
    """A chart's or another library's error may quote the user, so only its kind is logged."""
    own = isinstance(error, TurnchartError) and not isinstance(error, ChartError)
    return str(error) if own else type(error).__name__
