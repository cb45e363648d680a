"""Asking a model for words, and checking them. Whatever goes wrong, the answer is None and never an error."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Self

import attrs

from turnchart.machines.core.effects import Say
from turnchart.machines.errors import ChartError, TurnchartError
from turnchart.runtime.agent.drafts import one_question, usable
from turnchart.runtime.agent.models import Messages, Model
from turnchart.runtime.conversation.part import TurnPart
from turnchart.runtime.conversation.prompt import clipped, write_brief
from turnchart.runtime.conversation.record import REJECTED, SENT, as_seen, as_shown
from turnchart.runtime.conversation.reply import Reply
from turnchart.runtime.engine.subject import Subject, log
from turnchart.store.records import Line

_HOW = "Write only your next message to the user, and keep it short. Follow the notes, and never mention them."
_NO_TEXT = "(A message with no text, such as a photo or a sticker.)"
_LONGEST_LINE, _LONGEST_HISTORY = 2500, 10_000


@attrs.frozen
class Writer:
    subject: Subject
    parts: Sequence[TurnPart]
    model: Model | None
    persona: str
    history: Messages
    text: str | None = None
    """The user's message, unless the agent is speaking first."""

    @classmethod
    def for_reply(cls, reply: Reply, model: Model | None, persona: str, history: Messages | None = None) -> Self:
        view, unread = reply.view, {("user", each.id) for each in reply.view.unread}
        if history is None:
            history = history_of(each for each in view.lines if (each.role, each.id) not in unread)
        return cls(view.subject, view.parts, model, persona, history, view.text or "")

    def draft(self, worded: Sequence[Say], following: Sequence[Say] = (), roles: Sequence[str] = ()) -> str | None:
        """Return the model's words. A draft that a pack finds fault with gets one more try."""
        if self.model is None:
            return None
        subject, intent = self.subject, worded[0].intent if worded else None
        try:
            brief = write_brief(subject, self.parts, worded, following, roles, replying=bool(self.text))
            for _ in range(2):
                if not (draft := usable(self.model.write(self._messages(brief)), worded, following)):
                    break
                if not any(part.help_line(subject, roles) for part in self.parts):
                    draft = one_question(draft)
                if not (faults := [fault for part in self.parts for fault in part.faults(subject, draft, intent)]):
                    return draft
                brief = "\n".join([brief, *dict.fromkeys(faults)])
        except Exception as error:
            log.warning("the model wrote nothing: %s", cause_of(error))
        return None

    def _messages(self, brief: str) -> Messages:
        """Make one system message, and roles that alternate from the user's: some chat templates refuse all else."""
        system = f"{self.persona} {_HOW}".strip() + f"\n\nNotes:\n{brief}"
        last = "(The user has not written.)" if self.text is None else clipped(self.text).strip() or _NO_TEXT
        lines = [each for each in [*self.history, {"role": "user", "content": last}] if each["content"]]
        opening = [] if lines[0]["role"] == "user" else [{"role": "user", "content": "…"}]
        runs = groupby([{"role": "system", "content": system}, *opening, *lines], itemgetter("role"))
        return [{"role": role, "content": "\n".join(each["content"] for each in run)} for role, run in runs]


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
    """Describe an error for the log. A chart's or another library's may quote the user, so only its kind is given."""
    own = isinstance(error, TurnchartError) and not isinstance(error, ChartError)
    return str(error) if own else type(error).__name__
