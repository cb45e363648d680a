"""Takes the answer out of what a model returns, which may have its thoughts before it or a fence around it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from turnchart.machines.core.codec import read_json
from turnchart.machines.errors import InvalidEvent

_THOUGHT_TAG = re.compile(r"[<◁\[](/?)(?:think|thinking|thought|reasoning)[>▷\]]", re.IGNORECASE)


def without_thoughts(text: str) -> str:
    """What follows a model's thinking block. Nothing, if the block never ends.

    Some chat templates put the opening tag in the prompt, so only the last tag matters.
    """
    tags = list(_THOUGHT_TAG.finditer(text))
    if not tags:
        return text
    return text[tags[-1].end() :].strip() if tags[-1][1] else ""


def json_object_in(answer: object) -> Mapping[str, Any]:
    """The JSON object in a model's answer. Raises `InvalidEvent`, whose message never quotes the answer."""
    if isinstance(answer, Mapping):
        return answer
    text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
    if not isinstance(text, str) or not text.strip():
        raise InvalidEvent("the model gave no answer")
    rest = without_thoughts(text)
    # A bare answer is tried first, since it may quote a user who typed such a tag.
    for candidate in (text, rest[rest.find("{") : rest.rfind("}") + 1]):
        with suppress(InvalidEvent):
            if isinstance(found := read_json(candidate, label="the answer"), Mapping):
                return found
    raise InvalidEvent("the answer is not a JSON object")
