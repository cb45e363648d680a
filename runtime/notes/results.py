"""What the archive's operations return."""

from collections.abc import Iterator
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


@attrs.frozen
class Found(Serializable):
    """Notes, best first. It can be used as a list of them."""

    notes: list[Match]
    problems: list[FileError]
    """Files that could not be read or written. They held up nothing else."""

    def __iter__(self) -> Iterator[Match]:
        return iter(self.notes)

    def __len__(self) -> int:
        return len(self.notes)

    def __getitem__(self, index: int) -> Match:
        return self.notes[index]


@attrs.frozen
class Changed(Serializable):
    """One note, after something was done to it."""

    note: StoredNote
    changes: dict[str, tuple[Any, Any]]
    """Each value that changed in its file, before and after."""
    problems: list[FileError]
    result: Result | None = None
    """The chart's answer to the event."""
