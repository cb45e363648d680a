"""A pack's part in looking after a database."""

from collections.abc import Collection, Iterator
from datetime import datetime

import attrs

from turnchart.runtime.engine.base_runtime import BaseRuntime


@attrs.frozen
class Need:
    """Something about one subject that only a person can settle."""

    subject: str
    kind: str
    since: datetime
    cause: str
    command: str
    """The command line that settles it."""
    message: str | None = None
    """The text that it is about, while that is stored."""


class BaseCaretaker:
    def __init__(self, runtime: BaseRuntime) -> None:
        self.runtime = runtime

    def needs(self, now: datetime) -> Iterator[Need]:
        """Yield the pack's part of `attention`."""
        return iter(())

    def other_names(self, subjects: Collection[str]) -> list[str]:
        """Return the subjects under which the pack has kept what is theirs, for `forget` to erase too."""
        return []

    def erase(self, subject: str) -> None:
        """Remove what the pack keeps of a subject outside the database."""
