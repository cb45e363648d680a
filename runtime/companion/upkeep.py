"""The companion's part in `attention` and `forget`."""

import shlex
from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from turnchart.machines.negotiation import Negotiation
from turnchart.runtime.companion.workspace.status import NOBODY, case_statuses
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.notes.archive import LONE_SUBJECT, stands_in_for
from turnchart.runtime.operations.needs import Need


def stuck_cases(runtime: BaseRuntime, now: datetime) -> Iterator[Need]:
    for each in case_statuses(runtime, at=now) if runtime.registry.has(Negotiation) else ():
        if each.stuck:
            since = min(each.case.filed_at.astimezone(UTC), now) if each.case else now
            cause = f"{each.file or each.key or 'its workspace'}: {'; '.join(each.stuck)}"
            asked = ["show", each.key] if each.key else ["list", "--stuck"]
            whom = [] if each.subject == NOBODY else ["--subject", each.subject]
            command = shlex.join(["turnchart", "interventions", *asked, *whom])
            yield Need(each.subject, "case", since, cause, command)


def other_names(runtime: BaseRuntime, subjects: Collection[str]) -> list[str]:
    return [LONE_SUBJECT] if stands_in_for(runtime, subjects) else []
