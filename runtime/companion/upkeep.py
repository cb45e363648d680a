"""The companion's part in `doctor` and `forget`."""

from collections.abc import Collection, Iterator
from datetime import datetime

from turnchart.machines.negotiation import Negotiation
from turnchart.runtime.companion.workspace.survey import survey
from turnchart.runtime.notes import erase_cache
from turnchart.runtime.notes.archive import LONE_SUBJECT, stands_in_for
from turnchart.runtime.operations.caretaker import BaseCaretaker


class Caretaker(BaseCaretaker):
    check = "cases"

    def findings(self, now: datetime) -> Iterator[tuple[str, str]]:
        for case in survey(self.runtime, at=now) if self.runtime.registry.has(Negotiation) else ():
            for reason in case.stuck:
                yield case.subject, f"{case.file or case.key or 'its workspace'}: {reason}"

    def other_names(self, subjects: Collection[str]) -> list[str]:
        return [LONE_SUBJECT] if stands_in_for(self.runtime, subjects) else []

    def erase(self, subject: str) -> None:
        erase_cache(self.runtime, subject)
