"""Takes the answer out of what a model returns, which may have its thoughts before it or a fence around it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from turnchart.machines.core.codec import read_json
from turnchart.machines.errors import InvalidEvent

_THOUGHT_TAG = re.compile(r"[<◁\[](/?)(?:think|thinking|thought|reasoning)[>▷\]]", re.IGNORECASE)


def without_thoughts(text: str) -> str:
    """Return what follows a model's thinking block, or nothing if the block never ends.

    Some chat templates put the opening tag in the prompt, so only the last tag matters.
    """
    *before, rest = _THOUGHT_TAG.split(text)
    return text if not before else rest.strip() if before[-1] == "/" else ""


def json_object_in(answer: object) -> Mapping[str, Any] | None:
    """Return the JSON object in a model's answer, if it has one."""
    text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
    if not isinstance(text, str):
        return answer if isinstance(answer, Mapping) else None
    rest = without_thoughts(text)
    # A bare answer is tried first, since it may quote a user who typed such a tag.
    for candidate in (text, rest[rest.find("{") : rest.rfind("}") + 1]):
        with suppress(InvalidEvent):
            if isinstance(found := read_json(candidate, label="the answer"), Mapping):
                return found
    return None
