"""Reads a conversation, which is a trace in which some steps are what the user typed."""

from pathlib import Path
from typing import Any

import attrs

from turnchart.machines.core.codec import read_object
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.testing.traces.format import (
    Header,
    TraceError,
    TraceStep,
    located,
    parse_objects,
    read_item,
    read_lines,
)

_STEP_KEYS = ("at", "machine", "key", "event", "data", "id", "expect", "note")


@attrs.frozen
class UserStep:
    user: str
    means: list[str]
    """The tools that would be a right reading, the best first. Empty if none would."""
    at: str = "+1m"
    instead: bool = False
    """It takes the place of the last message, and of any step since."""
    note: str = ""


Step = tuple[int, TraceStep | UserStep]


@attrs.frozen
class Case:
    """One labelled message, with the steps that lead to it."""

    file: Path
    header: Header
    steps: list[Step]
    """The message itself is the last."""


def read_cases(file: Path) -> list[Case]:
    """Read a conversation, and return a case for each message in it. Raises `TraceError`."""
    cases: list[Case] = []
    header, steps = Header(), list[Step]()
    for place, (number, fields) in enumerate(parse_objects(read_lines(file), file)):
        with located(file, number):
            item = read_object(UserStep, fields, label="message") if "user" in fields else _scene(fields, place == 0)
        if isinstance(item, Header):
            header = item
            continue
        if isinstance(item, UserStep) and item.instead:
            if not cases:
                raise TraceError(file, number, '"instead" needs an earlier message to take the place of')
            steps = cases[-1].steps[:-1]
        steps = [*steps, (number, item)]
        if isinstance(item, UserStep):
            cases.append(Case(file, header, steps))
    if not cases:
        raise TraceError(file, None, 'no step has "user", so there is nothing for a model to read')
    return cases


def _scene(fields: dict[str, Any], first: bool) -> Header | TraceStep:
    """Read a line that sets the scene. It may not use the keys of a recorded history."""
    item = read_item(fields, first=first)
    refused = {"start", "timers"} if isinstance(item, Header) else fields.keys() - _STEP_KEYS
    for key in (key for key, value in fields.items() if key in refused and value and value != "on_time"):
        raise TurnchartError(f"a conversation cannot have {key!r}")
    return item
