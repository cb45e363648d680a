"""What the archive's operations return."""

from datetime import date
from typing import Any

import attrs

from turnchart.runtime.engine.result import Result
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.relevance.finder import Match
from turnchart.store.workspace.errors import FileError


@attrs.frozen
class Serializable:
    def to_dict(self) -> dict[str, Any]:
        return {field.name: _plain(getattr(self, field.name)) for field in attrs.fields(type(self))}


@attrs.frozen
class Outcome(Serializable):
    problems: list[FileError] = attrs.field(kw_only=True)
    """The files that could not be read or written, which held up nothing else."""


def _plain(value: Any) -> Any:
    if isinstance(value, FileError):
        return {"file": value.name, "line": value.line, "cause": value.cause}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, date):
        return value.isoformat()
    return value.to_dict() if hasattr(value, "to_dict") else value


class Found(list[Match]):
    """Notes, the best first, with the `problems` of an `Outcome`."""

    def __init__(self, notes: list[Match], problems: list[FileError]) -> None:
        super().__init__(notes)
        self.notes, self.problems = notes, problems

    def to_dict(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in vars(self).items()}


@attrs.frozen
class Changed(Outcome):
    """One note, after something was done to it."""

    note: StoredNote
    changes: dict[str, tuple[Any, Any]]
    """Each value that changed in its file, before and after."""
    result: Result | None = None
    """The chart's answer to the event."""


@attrs.frozen
class ReviewSession(Outcome):
    reviewed: list[Changed]
    skipped: list[str]
    left: int
