"""What can go wrong with a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from turnchart.machines.errors import InvalidEvent, SnapshotError, TurnchartError


class FileError(TurnchartError):
    """A file that cannot be understood or used. It was left alone."""

    def __init__(self, name: str | PathLike[str], cause: str, line: int | None = None) -> None:
        super().__init__(name, cause, line)
        self.name, self.cause, self.line = str(name), cause, line

    def __str__(self) -> str:
        return f"{self.name}, line {self.line}: {self.cause}" if self.line else f"{self.name}: {self.cause}"


class FileUnavailable(FileError):
    """The same operation may work later: a full disk, a read-only file, a save that is under way."""


class FileChanged(FileUnavailable):
    """Someone edited the file after it was read."""


@contextmanager
def collecting(problems: list[FileError], name: str = "") -> Iterator[None]:
    """Add an error about the file `name`, or about its chart, to `problems`, so that it holds up no other file."""
    try:
        yield
    except (FileError, InvalidEvent, SnapshotError) as error:
        problems.append(error if isinstance(error, FileError) else FileError(name, str(error)))
