"""The companion's part in `attention` and `forget`."""

import shlex
from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from turnchart.machines.negotiation import Negotiation
from turnchart.runtime.companion.workspace.survey import NOBODY, survey
from turnchart.runtime.notes import erase_cache
from turnchart.runtime.notes.archive import LONE_SUBJECT, stands_in_for
from turnchart.runtime.operations.caretaker import BaseCaretaker, Need


class Caretaker(BaseCaretaker):
    def needs(self, now: datetime) -> Iterator[Need]:
        for each in survey(self.runtime, at=now) if self.runtime.registry.has(Negotiation) else ():
            if each.stuck:
                since = min(each.case.filed_at.astimezone(UTC), now) if each.case else now
                cause = f"{each.file or each.key or 'its workspace'}: {'; '.join(each.stuck)}"
                asked = ["show", each.key] if each.key else ["list", "--stuck"]
                whom = [] if each.subject == NOBODY else ["--subject", each.subject]
                command = shlex.join(["turnchart", "interventions", *asked, *whom])
                yield Need(each.subject, "case", since, cause, command)

    def other_names(self, subjects: Collection[str]) -> list[str]:
        return [LONE_SUBJECT] if stands_in_for(self.runtime, subjects) else []

    def erase(self, subject: str) -> None:
        erase_cache(self.runtime, subject)
