"""What a negotiation keeps. A field with `eq=False` is one that a snapshot of version 1 cannot supply exactly."""

import re
from datetime import datetime
from typing import Literal

import attrs

from turnchart.machines.core.questions import Moment
from turnchart.machines.negotiation.events import Kind

_ADD = re.compile(r"^(?:新增|add\s)\s*(?=\S)", re.IGNORECASE)


def field_of(name: str) -> str:
    """A field as a model names it, without the word that marks it as new."""
    return _ADD.sub("", name.strip())


def _bare(question: str) -> str:
    return "".join(filter(str.isalnum, question.casefold()))


@attrs.frozen
class Kept:
    """A field that a revert left alone, because someone had changed it since (N9)."""

    before: str | None
    written: str
    found: str | None
    at: datetime


@attrs.frozen
class Silent:
    """The last message that was counted as having no stance (N4)."""

    written: datetime
    followed_up: Moment


@attrs.define
class Case:
    # The file's side
    kind: Kind = "plan-change"
    at: datetime | None = attrs.field(default=None, metadata={"given": True})
    at_text: str = ""
    met_at: datetime | None = attrs.field(default=None, eq=False)
    """When it was opened, if that was before `at`."""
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
    offered: bool = attrs.field(default=False, eq=False)
    """This and the next two repeat the `exposure` region, for those who read the data. No guard reads them."""
    ever_offered: bool = False
    put: bool = False
    first_offered: Moment | None = attrs.field(default=None, eq=False)
    separator_seen: bool = False
    attended_at: datetime | None = None
    attended_turn: int = 0
    rests_until: datetime | None = None
    no_stances: int = 0
    silent: Silent | None = attrs.field(default=None, eq=False)
    unread: list[int] = attrs.field(factory=list, eq=False)
    """The log entries of messages since these terms were put, of which nobody has said what they meant."""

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
    wanted: Literal["apply", "revert"] | None = None
    """What the talk asks of the plan."""
    in_force: bool = False
    applied: dict[str, str] = attrs.Factory(dict)
    previous: dict[str, str | None] = attrs.Factory(dict)
    applied_at: datetime | None = None
    kept: dict[str, Kept] = attrs.Factory(dict)
    awaiting: Literal["apply", "revert"] | None = None
    """The update_plan that has not been answered. There is never more than one."""
    sent: dict[str, str] = attrs.Factory(dict)
    problem: str | None = None
    obstacle: str = ""
    """Why the plan could not take the proposal, when it was last tried."""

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
    def counts_from(self) -> datetime:
        """When it was filed, unless its file was dated in the future."""
        return self.met_at or self.filed_at

    @property
    def proposal(self) -> object:
        """All that the user must have been shown for their answer to count."""
        return self.questions if self.kind == "checkin" else sorted(self.terms.items())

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

    def answered_by(self, named: list[str]) -> list[str]:
        """The question that was last asked, and any other open one among those named."""
        asked = [self.asked] if self.asked else self.open_questions[:1]
        spelled = {_bare(each) for each in named}
        return [*asked, *(each for each in self.open_questions if _bare(each) in spelled and each not in asked)]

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
