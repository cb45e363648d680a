"""A pack's part in looking after a database."""

from collections.abc import Iterator
from datetime import datetime

from turnchart.runtime.base import BaseRuntime


class BaseCaretaker:
    check = ""
    """The name under which `doctor` lists its findings, if it has any to look for."""

    def __init__(self, runtime: BaseRuntime) -> None:
        self.runtime = runtime

    def findings(self, now: datetime) -> Iterator[tuple[str, str]]:
        """Each as a subject and its problem."""
        return iter(())

    def erase(self, subject: str) -> None:
        """For `forget`: remove what the pack keeps of a subject outside the database."""
