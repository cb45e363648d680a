"""What a negotiation keeps. What the user was shown, and has said since, is in its question: see `core.questions`."""

import re
from datetime import datetime
from typing import Literal

import attrs

from turnchart.machines.core.retention import expires
from turnchart.machines.negotiation.effects import UpdatePlan
from turnchart.machines.negotiation.events import Kind

_ADD = re.compile(r"^(?:新增|add\s)\s*(?=\S)", re.IGNORECASE)


def field_of(name: str) -> str:
    """A field as a model names it, without the word that marks it as new."""
    return _ADD.sub("", name.strip())


@attrs.define
class Change:
    """What the case wrote into the plan."""

    at: datetime
    values: dict[str, str] = attrs.Factory(dict)
    previous: dict[str, str | None] = attrs.Factory(dict)
    undone_at: datetime | None = None
    kept: dict[str, str | None] = attrs.Factory(dict)
    """The fields that the revert left alone because someone had changed them, as it found them (N9)."""


@attrs.define
class Observation:
    clear_rounds: int = 0
    seen: list[str] = expires(factory=list)


@attrs.define
class Case:
    # What the expert filed
    kind: Kind = "plan-change"
    at: datetime | None = attrs.field(default=None, metadata={"given": True})
    at_text: str = ""
    file: str = ""
    summary: str = ""
    questions: list[str] = attrs.Factory(list)
    changes: dict[str, str] = attrs.Factory(dict)
    added: list[str] = attrs.Factory(list)
    prose: str = ""
    watch: str | bool | None = None
    timeout: str | None = None
    rounds_needed: int | None = None
    gone: Literal["deleted", "withdrawn"] | None = None
    """Why it has no file any more."""

    # What the user said. The form for the questions adds `answer_asking` and `answer_tries`.
    answers: dict[str, str] = expires(factory=dict)
    """By question, so that editing their list loses no place."""
    counter: dict[str, str] = attrs.Factory(dict)
    stance: Literal["agree", "default", "doubt", "undo", "refuse"] | None = None
    """Their latest word. `undo` is a doubt that takes back a change which they never agreed to."""
    user_response: str = expires(default="")

    # What came of it
    awaiting: UpdatePlan | None = None
    """The update that has not been answered. There is never more than one."""
    change: Change | None = None
    problem: str | None = None
    """Why the last update failed."""
    obstacle: str = ""
    """Why the plan could not take the proposal, when it was last tried."""
    observation: Observation | None = None
    deferred: list[str] = attrs.Factory(list)

    @property
    def filed_at(self) -> datetime:
        assert self.at is not None
        return self.at

    @property
    def terms(self) -> dict[str, str]:
        """The proposal, with the user's counter-offer in place of its own values."""
        return {field: self.counter.get(field, value) for field, value in self.changes.items()}

    @property
    def in_force(self) -> bool:
        return self.change is not None and self.change.undone_at is None

    @property
    def by_default(self) -> bool:
        return self.stance == "default"

    @property
    def previous(self) -> dict[str, str | None]:
        """The values to go back to."""
        return self.change.previous if self.change and self.in_force else {}

    @property
    def applied(self) -> dict[str, str]:
        """The values that are in force."""
        return self.change.values if self.change and self.in_force else {}

    @property
    def watched(self) -> str | None:
        """What the file or the model said to watch, or else the summary (N8)."""
        if self.watch is False:
            return None
        return (isinstance(self.watch, str) and self.watch.strip()) or self.summary or ", ".join(self.changes)

    @property
    def clear_rounds(self) -> int:
        return self.observation.clear_rounds if self.observation else 0

    @property
    def answered(self) -> list[str]:
        return list(self.answers)

    @property
    def replies(self) -> list[str]:
        """Each answer once, however many questions it covered."""
        return list(dict.fromkeys(filter(None, self.answers.values())))

    @property
    def open_questions(self) -> list[str]:
        return [question for question in self.questions if question not in self.answers]


def answers_by_question(questions: list[str], answers: list[str]) -> dict[str, str]:
    """Pair two lists in order, losing nothing from the longer one."""
    last = max(len(questions), 1) - 1
    texts = [*answers[:last], *["; ".join(answers[last:])], *[""] * last]
    return dict(zip(questions or [""] * bool(answers), texts, strict=False))
