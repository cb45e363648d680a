"""What can happen in a check-in. A model chooses by these docstrings."""

from typing import Literal

from turnchart.machines.companion.emotions import Valence
from turnchart.machines.core.events import about, chart_event, host_event, not_blank, timer_event, user_event


@host_event("start", rule="C1", model=True)
class Start:
    """Ask how the user's day is going, when small talk leaves room for it. Do not steer a chat towards it."""

    emotional: bool = about("True if the user came with an emotional matter of their own.", default=False)


@chart_event("prompt", rule="C1")
class Prompt:
    """Outreach has decided to open a check-in."""

    opener: Literal["evening", "plain", "event", "outcome", "mood", "person", "gentle", "noted", "unworded"] = "evening"
    clue: str = ""


@user_event("mood", rule="C2")
class Mood:
    """The user answered the question by saying how they feel."""

    word: str = about("Their own word or emoji, exactly as they said it.", validator=not_blank)
    valence: Valence | None = about("How it reads in context.", default=None, model="must")


@user_event("decline", rule="C3")
class Decline:
    """The user does not want to go into it, or says that it is nothing."""


@user_event("share", rule="C3")
class Share:
    """The user briefly said what happened, without wanting a long talk. With a mood, only this one's reply is said."""

    text: str = about("What happened, in a few of their own words.", validator=not_blank)
    people: list[str] = about("The people they named.", factory=list)
    triggers: list[str] = about("What set the feeling off, in a word or two each.", factory=list)
    important: bool = about("True only for a person or event that later care should know of.", default=False)


@user_event("open_up", rule="C3")
class OpenUp:
    """The user has begun to pour their heart out, and needs listening to."""


@user_event("want_diary", rule="C3")
class WantDiary:
    """The user wants to write this down as a diary entry."""


@user_event("agitated", rule="C3")
class Agitated:
    """The user is very worked up and needs help to calm down, but is not in danger."""


@user_event("busy", rule="C6")
class Busy:
    """The user is busy and cannot talk now."""


@user_event("annoyed", rule="C7")
class Annoyed:
    """The user objects to being asked how they are."""

    lasting: bool = about("True if it is a settled preference, false if it is only for now.", default=False)


@user_event("unmute", rule="C7")
class Unmute:
    """The user says that they may be asked how they are again."""


@timer_event("no_reply", rule="C5")
class NoReply:
    """No reply for {checkin_reply}."""


@chart_event("answered", rule="O6")
class Answered:
    """The user answered a proactive check-in."""


@chart_event("unanswered", rule="O6")
class Unanswered:
    """A proactive check-in ended with no answer."""
