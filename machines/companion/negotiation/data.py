"""What a negotiation keeps. Whether the change is in force is tracked here, apart from the state (N9)."""

import re
from datetime import datetime
from typing import Literal

import attrs

from turnchart.machines.companion.negotiation.events import Kind

_ADD = re.compile(r"^(?:新增|add\s)\s*(?=\S)", re.IGNORECASE)


def field_of(name: str) -> str:
    """A field as a model names it, without the word that marks it as new."""
    return _ADD.sub("", name.strip())


@attrs.frozen
class Kept:
    """A field that a revert left alone, because someone had changed it since (N9)."""

    before: str | None
    written: str
    found: str | None
    at: datetime


@attrs.define
class Case:
    # The file's side
    kind: Kind = "plan-change"
    at: datetime | None = None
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
    file_gone: bool = False
    withdrawn: bool = False

    # How far it has been put to the user
    offered: bool = False
    """Said, and not yet known to have arrived."""
    ever_offered: bool = False
    separator_seen: bool = False
    put: bool = False
    """The user has had the proposal as it now stands."""
    attended_at: datetime | None = None
    attended_turn: int = 0
    rests_until: datetime | None = None
    no_stances: int = 0

    # The user's side
    answers: list[str] = attrs.Factory(list)
    asked: str = ""
    answered: list[str] = attrs.Factory(list)
    """The questions themselves, so that editing their list loses no place."""
    counter: dict[str, str] = attrs.Factory(dict)
    model_watch: str | bool | None = None
    hesitated: bool = False
    by_default: bool = False
    user_response: str = ""
    stance: Literal["agree", "refuse", "doubt"] | None = None
    """Their latest word, which decides where the case goes once the plan has caught up."""

    # The plan
    in_force: bool = False
    applied: dict[str, str] = attrs.Factory(dict)
    previous: dict[str, str | None] = attrs.Factory(dict)
    applied_at: datetime | None = None
    kept: dict[str, Kept] = attrs.Factory(dict)
    awaiting: Literal["apply", "revert"] | None = None
    """The update_plan that has not been answered. There is never more than one."""
    sent: dict[str, str] = attrs.Factory(dict)
    problem: str | None = None

    # Observation
    watching_since: datetime | None = None
    clear_rounds: int = 0
    seen: list[str] = attrs.Factory(list)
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
    def watched(self) -> str | None:
        """The file's word, else the model's, else the summary (N8)."""
        for said in (self.watch, self.model_watch):
            if said is False:
                return None
            if isinstance(said, str) and said.strip():
                return said
        return self.summary or ", ".join(self.changes)

    @property
    def open_questions(self) -> list[str]:
        return [question for question in self.questions if question not in self.answered]

    def take_answer(self, previous: dict[str, str | None], now: datetime) -> None:
        """The plan has been written as last asked. The first value known for a field is the one to go back to."""
        if self.awaiting == "apply":
            self.previous = {field: previous[field] for field in self.sent if field in previous} | self.previous
            self.applied |= self.sent
            self.applied_at, self.kept = self.applied_at or now, {}
        else:
            self.previous, self.applied, self.applied_at = {}, {}, None
        self.in_force = self.awaiting == "apply"
        self.awaiting = self.problem = None
