"""What a tool call gives back."""

from typing import Any

import attrs

from turnchart.machines.core.effects import Effect, Handoff, Say
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject


@attrs.frozen
class BadCall(Result):
    """A call that reached no chart, and stored nothing. `reason` tells the model what to correct."""

    @classmethod
    def because(cls, reason: str, subject: Subject, name: object) -> "BadCall":
        return cls(False, "", [], None, reason, subject.name, "", None, str(name)[:64], subject.now, 0)

    @property
    def error(self) -> str:
        return self.reason or ""

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"error": self.error}


def tool_result(result: Result) -> dict[str, Any]:
    """Return a result as a model should see it: what to say or correct, and none of the files."""
    if isinstance(result, BadCall):
        return {"accepted": False, "error": result.error}
    shown: dict[str, Any] = {"accepted": result.accepted, "state": result.state}
    if result.reason:
        shown["reason"] = result.reason
    if result.duplicate:
        shown["duplicate"] = "This message was reported so already. This is the first result, and it stands."
    return shown | to_say(result.effects)


def to_say(effects: list[Effect]) -> dict[str, Any]:
    """Return the part of some effects that concerns the conversation."""
    shown: dict[str, Any] = {}
    for effect in effects:
        if isinstance(effect, Say):
            words = {"text": effect.text, "brief": effect.brief, "verbatim": effect.verbatim, "options": effect.options}
            shown.setdefault("say", []).append({"intent": effect.intent} | {n: v for n, v in words.items() if v})
        elif isinstance(effect, Handoff):
            shown["handoff"] = {"to": effect.to} | ({"themes": effect.themes} if effect.themes else {})
    return shown
