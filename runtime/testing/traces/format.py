"""The trace format: JSON Lines, an optional header, then a step a line. See docs/traces.md."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, Literal

import attrs

from turnchart.machines.core.codec import MAX_EVENT_BYTES, read_json, read_object
from turnchart.machines.core.decoding import NotText, text_stream
from turnchart.machines.core.times import check_moment, read_duration, read_moment
from turnchart.machines.errors import TurnchartError

FORMAT = 1
MAX_LINE = 16 * MAX_EVENT_BYTES
MAX_HEADER = 32 * MAX_LINE
"""A header may hold a whole subject."""
_OLD_SCHEDULE = '"machine": "note", "key": ".archive"', '"machine": "recall_schedule", "key": ""'
"""An earlier release exported a subject's recall schedule as a note, in steps and in a header's `start`."""


class TraceError(TurnchartError):
    """A trace that cannot be read or run."""

    def __init__(self, file: object, line: int | None, cause: object) -> None:
        super().__init__(f"{file}:{line}: {cause}" if line else f"{file}: {cause}")


@contextmanager
def located(file: object, line: int | None) -> Iterator[None]:
    """Raise an error in the block as a `TraceError` that names this line."""
    try:
        yield
    except TurnchartError as error:
        raise TraceError(file, line, error) from error


@attrs.frozen
class Header:
    trace: int = FORMAT
    title: str = ""
    timezone: str | None = None
    rules: list[str] = attrs.Factory(list)
    subject: str = "trace"
    policy: dict[str, Any] | None = None
    timers: Literal["on_time", "recorded"] = "on_time"
    """With "recorded", the clock fires no timer: the steps list each firing, at its real time."""
    start: dict[str, Any] | None = None
    """The subject as it was before the first step, for a history that was pruned or upgraded."""
    properties: bool = False
    """Judge each step by the charts' properties too."""
    note: str = ""


@attrs.frozen
class TraceStep:
    at: str | None = None
    subject: str | None = None
    machine: str | None = None
    key: str | None = None
    event: str | None = None
    data: dict[str, Any] | None = None
    id: str | None = None
    timer: str | None = None
    """A recorded firing."""
    down: bool = False
    """Nothing ran since the last step, so overdue timers fire now, late."""
    same_message: bool = False
    before_timers: bool = False
    writing: bool = False
    turn: bool = False
    """It is a turn's message, of which nobody has yet said what it means."""
    written: str | None = None
    """When the message that it reports on was written, if before `at`."""
    behind: int = 0
    """How many log entries back that message is."""
    words: Literal["yes", "no", "undo", "doubt", "other", "blank", "withheld"] | None = None
    """What the words of that message plainly are, if a model reported the event."""
    direct: bool = False
    """Whether that message came straight after the instance had spoken."""
    burst: int = 0
    """How many log entries later the last message is, if several were read together."""
    before_upgrade: bool = False
    """It was logged under an earlier release's rules, so it is shown and never run."""
    timezone: str | None = None
    policy: dict[str, Any] | None = None
    """With `timezone`: the runtime's settings from this step on."""
    expect: dict[str, Any] = attrs.Factory(dict)
    note: str = ""
    text: str | None = None
    """What the user typed. It is for readers, as the next two are: a replay goes by the events alone."""
    said: list[dict[str, Any]] = attrs.Factory(list)
    """What the agent said that was not a chart's own line, each with `at`, `text` and `options`."""
    unsent: list[dict[str, Any]] = attrs.Factory(list)
    """The effects that did not go out, each with `at`, `effect`, `status` and `note`."""

    @property
    def remark(self) -> str:
        """What a reader is told beside the step."""
        if not self.before_upgrade:
            return self.note
        return f"Before the upgrade, and not run again: {self.machine} {self.event or self.timer}"


Lines = Iterable[tuple[int, Header | TraceStep]]


def trace_files(paths: Iterable[Path]) -> list[Path]:
    """List the files named, and every *.jsonl below the folders named."""
    files: list[Path] = []
    for path in paths:
        found = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
        if not found:
            raise TraceError(path, None, "the folder holds no *.jsonl trace")
        files += found
    return list(dict.fromkeys(files))


def read_trace(path: Path) -> Iterator[tuple[int, Header | TraceStep]]:
    """Stream a file's header and steps, with their line numbers."""
    return parse_trace(read_lines(path), path)


def write_trace(path: Path, lines: Iterable[dict[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8", newline="\n")


def parse_trace(lines: Iterable[str], name: object) -> Iterator[tuple[int, Header | TraceStep]]:
    """Stream the header and the steps of a trace's text. `name` is for errors."""
    for place, (number, fields) in enumerate(parse_objects(lines, name)):
        with located(name, number):
            yield number, read_item(fields, first=place == 0)


def parse_objects(lines: Iterable[str], name: object) -> Iterator[tuple[int, dict[str, Any]]]:
    """Stream the objects of any file in JSON Lines, with their line numbers."""
    for number, line in enumerate(lines, 1):
        if len(line) > (MAX_HEADER if '"start"' in line and number == 1 else MAX_LINE):
            raise TraceError(name, number, "the line is too long; the limit is 64 KiB an event")
        if text := bare(line):
            with located(name, number):
                if not text.startswith("{"):
                    raise TurnchartError('each line must be one JSON object, in no list; a comment goes in "note"')
                yield number, read_json(text.replace(*_OLD_SCHEDULE), label="the line")


def bare(line: str) -> str:
    """Strip a line's padding. Joining files puts a BOM in front of any line, and DOS an end mark after the last."""
    return line.strip().strip("\ufeff\x1a").strip()


def read_item(fields: dict[str, Any], *, first: bool) -> Header | TraceStep:
    """Check one line of a trace. Only the `first` may be a header."""
    if isinstance(fields.get("policy"), dict):
        # Traces that an earlier release exported name this setting, which no longer exists.
        fields["policy"].pop("edition", None)
    header_keys = attrs.fields_dict(Header).keys() - attrs.fields_dict(TraceStep).keys()
    if "trace" not in fields and not (first and header_keys & fields.keys()):
        return read_object(TraceStep, fields, label="step")
    if not first:
        raise TurnchartError("a header may only be the first line")
    if type(number := fields.get("trace", FORMAT)) is not int:
        raise TurnchartError(f'"trace" is the format\'s number: write {FORMAT}, without quotes')
    if number != FORMAT:
        raise TurnchartError(f"this is trace format {number}, and this release reads format {FORMAT}")
    return read_object(Header, fields, label="header")


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line as it is in the file, with its ending and any BOM."""
    number = 0
    try:
        with path.open("rb", buffering=0) as raw, text_stream(raw, "surrogateescape") as text:
            while line := text.readline((MAX_LINE if number else MAX_HEADER) + 1):
                number += 1
                line.encode()
                yield line
    except OSError as error:
        raise TraceError(path, None, f"cannot read it: {error.strerror}") from None
    except UnicodeError:
        raise TraceError(path, max(number, 1), str(NotText())) from None


def step_time(text: str | None, now: datetime | None, zone: tzinfo) -> datetime:
    """Read a step's `at`: a full time, or a wait such as "+2h" from `now`."""
    if text is not None and not text.lstrip().startswith("+"):
        return read_moment(text, zone)
    if now is None:
        raise TurnchartError('the first step needs a full time, such as "at": "2026-03-02T10:00"')
    try:
        return check_moment(now + read_duration(text.lstrip()[1:] if text else "0s"))
    except (ValueError, OverflowError) as error:
        raise TurnchartError(f"at: {error}") from None
