"""What can happen in a weekly review. A model chooses by these docstrings."""

from datetime import datetime
from typing import ClassVar, Literal

import attrs

from turnchart.machines.companion.emotions import Valence
from turnchart.machines.core.events import about, chart_event, host_event, timer_event, user_event


@host_event("material", rule="W1", model=True)
class Material:
    """Outside a check-in, the user mentioned a feeling, person or event that a look back at the week could use."""

    kind: Literal["snippet", "anchor", "clue"] = about(
        "snippet: from this conversation; anchor: a long-standing fact; clue: a thread left open."
    )
    text: str = about("What happened, in a few of their own words.", default="")
    emotions: list[str] = about("The feeling words that they used.", factory=list)
    people: list[str] = about("The people they named.", factory=list)
    triggers: list[str] = about("What set the feeling off, in a word or two each.", factory=list)
    growth: str = about("One sentence, addressed to the user, on a change for the better.", default="")
    important: bool = about("True only for what later care should know of.", default=False)


@chart_event("checked_in", rule="C9")
class CheckedIn:
    """A check-in was answered. Told again for the same one, it replaces that piece of material."""

    opened_at: datetime
    word: str | None = None
    valence: Valence | None = None
    text: str = ""
    people: list[str] = attrs.field(factory=list)
    triggers: list[str] = attrs.field(factory=list)
    important: bool = False
    mood_only: bool = False
    """The mood was reported after the share, which stays as it is."""


@host_event("memory_read", rule="W9")
class MemoryRead:
    """What MEMORY.md was last found to hold."""

    history: bool = about("Whether it has any bullet.", default=False)
    failed: bool = about("Whether it could not be read.", default=False)


@host_event("due", rule="W1", proactive=True)
class Due:
    """It is time for the weekly review."""

    history_failed: bool = about("True if the user's history could not be loaded.", default=False)


@user_event("request", rule="W1")
class Request:
    """The user asked to look back over their week."""


@user_event("reply", rule="W4")
class Reply:
    """The user responded to the look back, without yet saying whether they want to talk it through."""


@user_event("choose", rule="W4")
class Choose:
    """The user said whether they want to talk the week through."""

    option: Literal["talk", "just_look", "next_week"] = about(
        "talk: 想聊聊; just_look: 看看就好, seeing it is enough; next_week: 下周再说."
    )


@user_event("distress", rule="W10")
class Distress:
    """Looking back has left the user feeling much worse, and they need listening to."""

    ignores_data: ClassVar[bool] = True


@user_event("dislike", rule="W10")
class Dislike:
    """The user does not want weekly look-backs."""


@user_event("unmute", rule="W8")
class Unmute:
    """The user wants weekly look-backs again."""


@timer_event("no_reply", rule="W4")
class NoReply:
    """No reply for {review_reply}."""


@timer_event("recovered", rule="W8")
class Recovered:
    """{recovery_months} calendar months without a refusal."""


@chart_event("slowed", rule="W7")
class Slowed:
    """The steps tell the cadence of {refusals_to_slow} refusals in a row."""


@chart_event("welcomed", rule="W8")
class Welcomed:
    """The steps tell the cadence that the user chose to talk, or asked for a review."""
