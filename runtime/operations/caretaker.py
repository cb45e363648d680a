"""A pack's part in looking after a database."""

from collections.abc import Collection, Iterator
from datetime import datetime

from turnchart.runtime.engine.base_runtime import BaseRuntime


class BaseCaretaker:
    check = ""
    """The name under which `doctor` lists its findings, if it has any to look for."""

    def __init__(self, runtime: BaseRuntime) -> None:
        self.runtime = runtime

    def findings(self, now: datetime) -> Iterator[tuple[str, str]]:
        """Each as a subject and its problem."""
        return iter(())

    def other_names(self, subjects: Collection[str]) -> list[str]:
        """For `forget`: subjects under which the pack has kept what is theirs."""
        return []

    def erase(self, subject: str) -> None:
        """For `forget`: remove what the pack keeps of a subject outside the database."""
