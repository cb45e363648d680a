"""What can happen in a weekly review. A model chooses by these docstrings."""

from collections.abc import Sequence
from datetime import datetime
from typing import ClassVar, Literal

import attrs

from turnchart.machines.companion.emotions import Valence
from turnchart.machines.core.events import about, chart_event, host_event, timer_event, user_event
from turnchart.machines.core.plain_words import chosen, is_no, is_yes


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
    """A check-in was answered, or its answer was added to or corrected."""

    opened_at: datetime
    word: str | None = None
    valence: Valence | None = None
    text: str = ""
    people: list[str] = attrs.field(factory=list)
    triggers: list[str] = attrs.field(factory=list)
    important: bool = False
    replaces: bool = False
    """Whether this check-in has its piece of material already. With no `text`, what was shared stays as it is."""


@host_event("memory_read", rule="W9")
class MemoryRead:
    """What MEMORY.md was last found to hold."""

    history: bool = about("Whether it has any bullet.", default=False)
    failed: bool = about("Whether it could not be read.", default=False)


@host_event("due", rule="W1", proactive=True)
class Due:
    """It is time for the weekly review."""

    history_failed: bool = about("True if the user's history could not be loaded.", default=False)


@user_event(
    "request",
    rule="W1",
    examples={
        "en": ["review", "weekly review", "review my week", "how was my week"],
        "zh": ["回顾", "周回顾", "回顾一下这周", "我这周过得怎么样"],
    },
)
class Request:
    """The user asked to look back over their week."""


@user_event("reply", rule="W4", examples={"en": ["{}"], "zh": ["{}"]})
class Reply:
    """The user responded to the look back, without yet saying whether they want to talk it through."""


@user_event(
    "choose",
    rule="W4",
    examples={
        "en": [
            "let's talk {option=talk}",
            "talk {option=talk}",
            "talk about it {option=talk}",
            "just looking {option=just_look}",
            "just take it in {option=just_look}",
            "next week {option=next_week}",
            "maybe next week {option=next_week}",
            "leave it until next week {option=next_week}",
        ],
        "zh": [
            "想聊聊 {option=talk}",
            "聊聊 {option=talk}",
            "看看就好 {option=just_look}",
            "下周再说 {option=next_week}",
        ],
    },
)
class Choose:
    """The user said whether they want to talk the week through."""

    option: Literal["talk", "just_look", "next_week"] = about(
        "talk: 想聊聊; just_look: 看看就好, seeing it is enough; next_week: 下周再说."
    )

    @staticmethod
    def from_words(text: str, options: Sequence[str], _policy: object) -> dict[str, str] | None:
        """Read an answer to the offer with no model: an option by its place, however it is worded, or a yes or no."""
        meanings = dict(zip(options, ("talk", "just_look", "next_week"), strict=False))
        plain = "talk" if is_yes(text) else "just_look" if is_no(text) else None
        option = meanings.get(chosen(text, options) or "", plain) if len(options) == 3 else None
        return {"option": option} if option else None


@user_event(
    "distress",
    rule="W10",
    examples={"en": ["this is upsetting me", "this makes me feel worse"], "zh": ["看了更难受", "越看越难受"]},
)
class Distress:
    """Looking back has left the user feeling much worse, and they need listening to."""

    ignores_data: ClassVar[bool] = True


@user_event(
    "dislike",
    rule="W10",
    examples={"en": ["no more reviews", "I don't like these reviews"], "zh": ["别回顾了", "别总结了", "不喜欢周回顾"]},
)
class Dislike:
    """The user does not want weekly look-backs."""


@user_event("unmute", rule="W8", examples={"en": ["turn reviews on", "I want the reviews back"], "zh": ["恢复周回顾"]})
class Unmute:
    """The user wants weekly look-backs again."""


@timer_event("recovered", rule="W8")
class Recovered:
    """{recovery_months} calendar months without a refusal."""


@chart_event("slowed", rule="W7")
class Slowed:
    """The steps tell the cadence of {refusals_to_slow} refusals in a row."""


@chart_event("welcomed", rule="W8")
class Welcomed:
    """The steps tell the cadence that the user chose to talk, or asked for a review."""
