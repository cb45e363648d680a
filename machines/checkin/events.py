"""What can happen in a check-in. A model chooses by these docstrings."""

import re
from collections.abc import Sequence
from typing import Literal

from turnchart.machines.companion.emotions import Valence, is_mood_word
from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.events import about, chart_event, host_event, not_blank, user_event
from turnchart.machines.core.plain_words import chosen

_I_MEANT = re.compile(
    r"^\W*(?:(?:sorry|oops|no|不是|打错了)\W*)?(?:i meant?\b|我是说|我想说的是)[\s,，:：]*", re.IGNORECASE
)
_NOTHING_TO_TELL = ("I'm fine", "I'm okay", "I'm OK", "I'm all right", "我没事", "我还好")


@host_event(
    "start",
    rule="C1",
    model=True,
    examples={"en": ["check in", "check-in", "ask me how I am"], "zh": ["签到", "问问我今天怎么样"]},
)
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
    """The user answered the question by saying how they feel, or corrected that answer."""

    word: str = about("Their own word or emoji, exactly as they said it.", validator=not_blank)
    valence: Valence | None = about("How it reads in context.", default=None, model="must")

    @staticmethod
    def from_words(text: str, options: Sequence[str], policy: Policy) -> dict[str, str] | None:
        """Read it with no model: one of the picker's options, or a mood word, alone or after "I meant"."""
        word = _I_MEANT.sub("", text)
        return {"word": word} if chosen(text, options) or is_mood_word(word, policy.emotions) else None


@user_event(
    "decline",
    rule="C3",
    examples={
        "en": ["no", "nothing", "nothing much", "it's nothing", "never mind", "I don't want to talk about it"],
        "zh": ["没什么", "没事", "不想说", "不说了", "算了"],
    },
)
class Decline:
    """The user does not want to go into it, or says that it is nothing."""

    @staticmethod
    def from_words(text: str, _options: Sequence[str], _policy: Policy) -> dict[str, str] | None:
        """Read "I'm fine" with no model. It is no example, since in round 1 it is a mood, which is tried first."""
        return {} if chosen(text, _NOTHING_TO_TELL) else None


@user_event("share", rule="C3", examples={"en": ["{text}"], "zh": ["{text}"]})
class Share:
    """The user briefly said what happened, without wanting a long talk. With a mood, only this one's reply is said."""

    text: str = about("What happened, in a few of their own words.", validator=not_blank)
    people: list[str] = about("The people they named.", factory=list)
    triggers: list[str] = about("What set the feeling off, in a word or two each.", factory=list)
    important: bool = about("True only for a person or event that later care should know of.", default=False)
    corrects: bool = about("True only if it puts right what they shared a moment ago.", default=False)


@user_event(
    "open_up",
    rule="C3",
    examples={
        "en": ["yes", "I want to talk", "I need to talk", "can we talk"],
        "zh": ["我想说说", "我想聊聊", "陪我聊聊"],
    },
)
class OpenUp:
    """The user has begun to pour their heart out, and needs listening to."""


@user_event(
    "want_diary",
    rule="C3",
    examples={"en": ["diary", "I want to write it down"], "zh": ["写日记", "我想写日记", "记一下"]},
)
class WantDiary:
    """The user wants to write this down as a diary entry."""


@user_event(
    "agitated",
    rule="C3",
    examples={"en": ["I can't calm down", "help me calm down"], "zh": ["我冷静不下来", "帮我冷静一下"]},
)
class Agitated:
    """The user is very worked up and needs help to calm down, but is not in danger."""


@user_event(
    "busy",
    rule="C6",
    examples={
        "en": ["busy", "I'm busy", "not now", "later", "can't talk now"],
        "zh": ["在忙", "我在忙", "没空", "现在没空", "回头再说"],
    },
)
class Busy:
    """The user is busy and cannot talk now."""


@user_event(
    "annoyed",
    rule="C7",
    examples={
        "en": [
            "stop asking",
            "don't ask",
            "stop asking me how I am {lasting=true}",
            "never ask me that again {lasting=true}",
        ],
        "zh": ["别问了", "不想被问", "别老问我怎么样 {lasting=true}", "以后别问了 {lasting=true}"],
    },
)
class Annoyed:
    """The user objects to being asked how they are."""

    lasting: bool = about("True if it is a settled preference, false if it is only for now.", default=False)


@user_event(
    "unmute",
    rule="C7",
    examples={"en": ["you can ask me again", "turn check-ins on"], "zh": ["可以再问我了", "恢复签到"]},
)
class Unmute:
    """The user says that they may be asked how they are again."""


@chart_event("answered", rule="O6")
class Answered:
    """The user answered a proactive check-in."""


@chart_event("unanswered", rule="O6")
class Unanswered:
    """A proactive check-in ended with no answer."""
