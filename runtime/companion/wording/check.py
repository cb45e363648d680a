"""The wording check. It matches patterns, so it catches the usual slips and proves nothing about the rest."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from turnchart.machines.core.codec import MAX_EVENT_BYTES
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.negotiation.actions import SEPARATOR
from turnchart.runtime.companion.wording import patterns

WORDING_TOOL: dict[str, Any] = {
    "name": "check_wording",
    "description": "Check a message that you have drafted before you send it. Reword whatever it finds.",
    "parameters": {
        "type": "object",
        "properties": {
            "draft": {"type": "string", "description": "One message, exactly as you would send it."},
            "intent": {"type": "string", "description": "The `intent` of the `say` that it words, or `crisis`."},
            "user_text": {"type": "string", "description": "The user's message that it answers."},
        },
        "required": ["draft"],
        "additionalProperties": False,
    },
}

_CHECKS = {
    "internals": ("G4", "Say nothing of files, records, look-ups, experts or the system: speak as yourself."),
    "opener": ("N1", "Do not open with an aside. Let the topic flow from the conversation."),
    "empty_care": ("O2", "Leave out stock words of concern. Ask about something specific."),
    "questions": ("N6", "Ask one question in a message."),
    "report": ("W3", "This reads like a report. Give a plain count, in a friend's words."),
    "separator": ("N1", f"The separator is a message of its own, exactly: {SEPARATOR}"),
    "calming": ("N5", "Do not tell the user not to rush unless they said that they are in a hurry."),
}
_REVIEW_INTENTS = ("overview", "reflect", "light_summary")
_AROUND = 30


@attrs.frozen
class Finding:
    rule: str
    check: str
    excerpt: str
    advice: str

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)


def check_wording(draft: str | Sequence[str], *, intent: str | None = None, user_text: str = "") -> list[Finding]:
    """What is wrong with a message, or with each of several. `intent` is that of the `say` which it words."""
    messages = draft if isinstance(draft, list | tuple) else [draft]
    for name, text in [("intent", intent or ""), ("user_text", user_text), *(("draft", each) for each in messages)]:
        if not isinstance(text, str):
            raise InvalidEvent(f"{name}: expected text, got {type(text).__name__}")
        if len(text) > MAX_EVENT_BYTES:
            raise InvalidEvent(f"{name}: it is too long; the limit is {MAX_EVENT_BYTES} characters")
    if intent == "crisis":
        # Nothing here is worth a moment's delay, and asking whether someone is safe takes several questions.
        return []
    found = (slip for each in messages for slip in _slips(str(each).replace("’", "'"), intent, user_text))
    return [Finding(_CHECKS[c][0], c, one_line(words, 80), _CHECKS[c][1]) for c, words in dict.fromkeys(found)]


def _slips(message: str, intent: str | None, user_text: str) -> Iterator[tuple[str, str]]:
    if message.strip() != SEPARATOR and (intent == "separator" or patterns.SEPARATOR_LIKE.search(message)):
        yield "separator", message
    # To repeat the user's own words gives nothing away.
    leaks = (each[0] for each in patterns.INTERNALS.finditer(message))
    yield from (("internals", words) for words in leaks if words.startswith(("我", "I")) or words not in user_text)
    if opener := patterns.OPENER.match(message.replace(SEPARATOR, "")[:200]):
        yield "opener", opener["words"]
    own = patterns.QUOTATION.sub("…", message)
    yield from (("empty_care", each[0]) for each in patterns.EMPTY_CARE.finditer(own))
    if len(questions := _questions(own)) > 1:
        yield "questions", " ".join(questions)
    yield from (("report", words) for words in _report_like(own, intent))
    if not patterns.HURRIED.search(user_text):
        yield from (("calming", each[0]) for each in patterns.CALMING.finditer(own))


def _questions(message: str) -> list[str]:
    questions: list[str] = []
    start, may_go_on = 0, False
    for end in patterns.QUESTION_END.finditer(message):
        sentence, start = message[start : end.end()][-300:].strip(), end.end()
        goes_on = may_go_on and patterns.SAME_QUESTION.search(sentence) and not patterns.NEW_QUESTION.match(sentence)
        questions += [] if goes_on else [sentence]
        may_go_on = not goes_on
    return questions


def _report_like(message: str, intent: str | None) -> Iterator[str]:
    yield from (each[0] for each in patterns.REPORT.finditer(message))
    for figure in patterns.PERCENTAGE.finditer(message):
        around = message[max(figure.start() - _AROUND, 0) : figure.end() + _AROUND]
        of_feelings = patterns.ABOUT_FEELINGS.search(around) or patterns.SHARE.search(around)
        if intent in _REVIEW_INTENTS or (of_feelings and not patterns.NUTRITION.search(around)):
            yield around
            return
