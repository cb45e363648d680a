"""Asking a model for words, and checking them. Whatever goes wrong, the answer is None and never an error."""

from collections.abc import Sequence

import attrs

from turnchart.machines.core.effects import Say
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.agent.drafts import usable
from turnchart.runtime.agent.models import Messages, Model
from turnchart.runtime.conversation.brief import awaits_consent, write_brief
from turnchart.runtime.conversation.model_part import ModelPart
from turnchart.runtime.conversation.reading import clipped
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.subject import log

_HOW = "Write only your next message to the user, and keep it short. Follow the notes, and never mention them."


@attrs.frozen
class Writer:
    runtime: BaseRuntime
    subject: str
    parts: Sequence[ModelPart]
    model: Model
    persona: str
    history: Messages
    text: str | None
    """The user's message, unless the agent is speaking first."""

    def draft(self, worded: Sequence[Say], following: Sequence[Say] = (), handoffs: Sequence[str] = ()) -> str | None:
        """A draft that a pack finds fault with gets one more try."""
        brief = write_brief(self.runtime, self.subject, self.parts, worded, following, handoffs)
        with self.runtime.view(self.subject) as view:
            may_ask = not following and bool(worded or handoffs or not awaits_consent(view, self.parts))
        for _ in range(2):
            try:
                draft = usable(self.model.write(self._messages(brief)), worded, following, may_ask=may_ask)
            except Exception as error:
                log.warning("the model wrote nothing: %s", cause_of(error))
                return None
            if draft is None or not (faults := self._faults(draft, worded[0].intent if worded else None)):
                return draft
            brief = "\n".join([brief, *dict.fromkeys(faults)])
        return None

    def _faults(self, draft: str, intent: str | None) -> list[str]:
        with self.runtime.view(self.subject) as view:
            return [fault for part in self.parts for fault in part.faults(view, draft, intent)]

    def _messages(self, brief: str) -> Messages:
        """One system message, and roles that alternate from the user's: some chat templates refuse anything else."""
        system = f"{self.persona} {_HOW}".strip() + f"\n\nNotes:\n{brief}"
        last = "(The user has not written.)" if self.text is None else clipped(self.text).strip() or "(No text.)"
        turns: Messages = []
        for each in [*self.history, {"role": "user", "content": last}]:
            if turns and turns[-1]["role"] == each["role"]:
                turns[-1]["content"] += f"\n{each['content']}"
            else:
                turns.append({"role": each["role"], "content": each["content"]})
        opening = [] if turns[0]["role"] == "user" else [{"role": "user", "content": "…"}]
        return [{"role": "system", "content": system}, *opening, *turns]


def cause_of(error: Exception) -> str:
    """Another library's error may quote the user, so only its kind is logged."""
    return str(error) if isinstance(error, TurnchartError) else type(error).__name__
