"""A conversation: a trace in which some steps are what the user typed."""

from collections.abc import Iterator
from pathlib import Path

import attrs

from turnchart.machines.core.codec import read_json, read_object
from turnchart.runtime.testing.traces.format import (
    Header,
    TraceError,
    TraceStep,
    bare,
    located,
    parse_trace,
    read_lines,
)

_STEP_KEYS = ("at", "machine", "key", "event", "data", "id", "expect", "note")


@attrs.frozen
class Typed:
    user: str
    means: list[str]
    """The tools that would be a right reading, the best first. Empty if none would."""
    at: str = "+1m"
    instead: bool = False
    """It takes the place of the last message, and of any step since."""
    note: str = ""


Step = tuple[int, TraceStep | Typed]


@attrs.frozen
class Conversation:
    path: Path
    header: Header
    steps: list[Step]

    @classmethod
    def read(cls, path: Path) -> "Conversation":
        lines = list(read_lines(path))
        typed = {number: each for number, line in enumerate(lines, 1) if (each := _typed(path, number, line))}
        others = dict(parse_trace(("" if number in typed else line for number, line in enumerate(lines, 1)), path))
        if not typed:
            raise TraceError(path, None, 'no step has "user", so there is nothing for a model to read')
        header, steps = Header(), list[Step](typed.items())
        for number, item in others.items():
            if isinstance(item, Header):
                header = item
            else:
                steps.append((number, item))
            if key := _unsupported(item):
                raise TraceError(path, number, f"a conversation cannot have {key!r}")
        return cls(path, header, sorted(steps, key=lambda step: step[0]))

    def paths(self) -> Iterator[list[Step]]:
        """For each message, the steps that lead to it and the message itself."""
        path: list[Step] = []
        for number, step in self.steps:
            if isinstance(step, Typed) and step.instead:
                earlier = [index for index, (_, each) in enumerate(path) if isinstance(each, Typed)]
                if not earlier:
                    raise TraceError(self.path, number, '"instead" needs an earlier message to take the place of')
                del path[earlier[-1] :]
            path.append((number, step))
            if isinstance(step, Typed):
                yield list(path)


def _typed(path: Path, number: int, line: str) -> Typed | None:
    if '"user"' not in line or not bare(line).startswith("{"):
        return None
    with located(path, number):
        fields = read_json(bare(line), label="the line")
        return read_object(Typed, fields, label="message") if "user" in fields else None


def _unsupported(item: Header | TraceStep) -> str | None:
    if isinstance(item, Header):
        return "start" if item.start else "timers" if item.timers != "on_time" else None
    given = (name for name, value in attrs.asdict(item, recurse=False).items() if value and name not in _STEP_KEYS)
    return next(given, None)
