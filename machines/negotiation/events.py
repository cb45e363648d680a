"""What can happen in a negotiation. A model chooses by these docstrings."""

from datetime import datetime
from typing import Literal

import attrs

from turnchart.machines.core.events import about, host_event, not_blank, readable_by, timer_event, user_event
from turnchart.machines.core.questions import SayDelivered
from turnchart.machines.core.times import read_duration
from turnchart.machines.errors import InvalidEvent

Kind = Literal["checkin", "plan-change"]

_WORDS = "The user's own key words."
_WATCH = "What to keep an eye on once the change is in force, or false if there is nothing."

_duration = readable_by(read_duration)


def _positive(_event: object, field: "attrs.Attribute[int | None]", number: int | None) -> None:
    if isinstance(number, int) and number < 1:
        raise InvalidEvent(f"field {field.name!r} must be 1 or more")


def _not_empty(_event: object, field: "attrs.Attribute[dict[str, str]]", changes: dict[str, str]) -> None:
    if not changes:
        raise InvalidEvent(f"field {field.name!r} must name at least one field of the plan")


@attrs.frozen
class Resume:
    """Where a case stood when it was first met, as its progress block tells."""

    stage: Literal["raised", "talking", "observing"]
    answers: list[str] = attrs.Factory(list)
    answered: list[str] = attrs.Factory(list)
    """The questions that need not be asked again."""
    deferred: list[str] = attrs.Factory(list)
    watch: str | None = None
    seen: list[str] = attrs.Factory(list)
    clear_rounds: int = 0
    previous: dict[str, str | None] = attrs.Factory(dict)
    user_response: str = ""


@host_event("open", rule="N11")
class Open:
    """An expert has filed a case."""

    kind: Kind = about("checkin asks questions; plan-change proposes new values.")
    at: datetime | None = about("When it was filed; by default, now.", default=None)
    summary: str = about("What it is about, in a line.", default="")
    questions: list[str] = about("What to ask, most needed first.", factory=list)
    changes: dict[str, str] = about("Each plan field with its new value.", factory=dict)
    watch: str | bool | None = about(_WATCH, default=None)
    file: str = about("The name of its file, if it has one.", default="")
    timeout: str | None = about("In place of the policy's default_after.", default=None, validator=_duration)
    clear_rounds: int | None = about("In place of the policy's.", default=None, validator=_positive)
    added: list[str] = about("The fields among the changes that the plan need not have yet.", factory=list)
    prose: str = about("The proposal's text, where it names no changes one by one.", default="")
    at_text: str = about("`at` as its file spells it.", default="")
    resume: Resume | None = about("How far it has got, if someone else began it.", default=None)


@host_event("revised", rule="N11")
class Revised:
    """The proposal was edited. A field that is left out stays as it was, unless this is the `whole` of it."""

    summary: str | None = None
    questions: list[str] | None = None
    changes: dict[str, str] | None = None
    watch: str | bool | None = None
    kind: Kind | None = None
    added: list[str] | None = None
    prose: str | None = None
    timeout: str | None = attrs.field(default=None, validator=_duration)
    clear_rounds: int | None = attrs.field(default=None, validator=_positive)
    whole: bool = False


@host_event("restored", rule="N11")
class Restored:
    """The file of a withdrawn case is back."""


@host_event("withdraw", rule="N11")
class Withdraw:
    """Someone else removed the case's file."""


@host_event("bring_up", rule="N2")
class BringUp:
    """It is this case's turn."""


@host_event("delivered", rule="N1")
class Delivered(SayDelivered):
    """The separator and the opener have reached the user."""

    changes: dict[str, str] = about(
        "Where the proposal is prose: each field that it names, with its new value. Put 新增 before a new field.",
        factory=dict,
    )
    watch: str | bool | None = about(_WATCH, default=None)


@host_event("terms", rule="N7", model=True)
class Terms:
    """The proposal is prose: spell out what it would change, so that it can be put to the user."""

    changes: dict[str, str] = about(
        "Each plan field, as the text names it, with its new value. Put 新增 before a new field.", validator=_not_empty
    )
    watch: str | bool | None = about(_WATCH, default=None)


@user_event("answer", rule="N6", examples=["{text}"])
class Answer:
    """The user answered the question that you asked."""

    text: str = about("What they told you.", validator=not_blank)
    words: str = about(_WORDS, default="")
    questions: list[str] = about("Each question, as listed, that it also answers or corrects.", factory=list)


@host_event("enough", rule="N6", model=True)
class Enough:
    """You have learned roughly what was needed, so the remaining questions can be skipped."""


@user_event("agree", rule="N9", answers="opener", stand_in=True, consent=True)
class Agree:
    """The user clearly accepted the change to their plan."""

    watch: str | bool | None = about(_WATCH, default=None)
    words: str = about(_WORDS, default="")


@user_event("refuse", rule="N9", examples={"en": ["no thanks", "I would rather not say"], "zh": ["不想说", "不用了"]})
class Refuse:
    """The user said no, or not now, or wants the change undone."""

    words: str = about(_WORDS, default="")


@user_event(
    "hesitate",
    rule="N5",
    examples={
        "en": ["maybe", "not sure", "I'm not sure", "I don't know", "why {asks_why=true}"],
        "zh": ["不确定", "再想想", "我再想想", "为什么 {asks_why=true}"],
    },
)
class Hesitate:
    """The user voiced any doubt, worry or objection, short of saying no, or asked why."""

    words: str = about(_WORDS, default="")
    asks_why: bool = about("True if they want to know the reason.", default=False)


@user_event("counter", rule="N5")
class Counter:
    """The user suggested other values for fields of the proposal."""

    changes: dict[str, str] = about("Fields of the proposal, each with the value that the user wants.")
    words: str = about(_WORDS, default="")


@user_event("no_stance", rule="N4")
class NoStance:
    """The user wrote about something else entirely, and said nothing on what you raised."""

    words: str = about(_WORDS, default="")


@host_event("defer", rule="N10", model=True)
class Defer:
    """Put off a heavy task until this topic is settled."""

    task: str = about("What to come back to.", validator=not_blank)


@host_event("observe", rule="N8", model=True)
class Observe:
    """The user's message bears on what is being watched. Leave this alone for an unrelated message."""

    clear: bool = about("True if the problem did not come back this time.")
    note: str = about("What you saw, in a line.", default="")


@host_event("plan_updated", rule="N7", answers="update_plan")
class PlanUpdated:
    """The last update_plan was carried out, or a failed revert was settled by hand."""

    previous: dict[str, str | None] = about("Each field's value before; null if it was added.", factory=dict)
    kept: dict[str, str | None] = about("The fields that a revert left alone, as they now stand.", factory=dict)


@host_event("plan_failed", rule="N7", answers="update_plan")
class PlanFailed:
    """The last update_plan could not be carried out, and the plan is untouched."""

    reason: str = about("Why not.", default="")


@host_event("plan_checked", rule="N7")
class PlanChecked:
    """The proposal was tried against the plan as it now stands, with nothing written."""

    obstacle: str = about("Why the plan could not take it; empty if it could.", default="")


@host_event("retry", rule="N7")
class Retry:
    """Try a failed revert again."""


@timer_event("deadline", rule="N4")
class Deadline:
    """{default_after} after filing, and {min_notice} after raising."""


@timer_event("silence", rule="N5")
class Silence:
    """Idle for {negotiation_idle}."""
