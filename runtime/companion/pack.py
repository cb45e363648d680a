"""The companion pack. Its parts are named and not imported, so that a `send` loads only the charts."""

from turnchart.machines.checkin import CheckIn
from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.pack import Pack
from turnchart.machines.negotiation import Negotiation
from turnchart.machines.note import Note
from turnchart.machines.note.recall_schedule import RecallSchedule
from turnchart.machines.outreach import Outreach
from turnchart.machines.weekly_review import WeeklyReview
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.connector import Connector

CHARTS = (CheckIn, WeeklyReview, Negotiation, Note, RecallSchedule, Outreach)
_HERE = "turnchart.runtime.companion"
_SKILL = """\
Before you send anything that you worded yourself, write it to the file, check it, and reword what it finds. Never
mention files or experts.

```sh
turnchart wording --file turnchart-input.txt --json
```

Once, to let the agent speak first:

```sh
turnchart send outreach enroll --subject ${subject}
```"""


def connect(runtime: BaseRuntime, workspace: str | None) -> Connector | None:
    if workspace is None:
        return None
    from turnchart.runtime.companion.workspace import WorkspaceLink

    link = runtime.workspace = WorkspaceLink(runtime, workspace)
    return link


PACK = Pack(
    name="companion",
    about="mood check-ins, the weekly review and plan negotiations",
    needs=["manners"],
    charts=CHARTS,
    policy=Policy,
    commands={name: f"{_HERE}.cli.{name}:{name}" for name in ("demo", "interventions", "notes", "wording")},
    skill=_SKILL,
    turn=(
        f"{_HERE}.tact:TactPart",
        f"{_HERE}.cases:CasePart",
        f"{_HERE}.case_reading:CaseReading",
        f"{_HERE}.recalling:RecallPart",
    ),
    measures=f"{_HERE}.measures:measures",
    connector=connect,
    attention=f"{_HERE}.upkeep:stuck_cases",
    other_names=f"{_HERE}.upkeep:other_names",
    erase="turnchart.runtime.notes:erase_cache",
    properties=f"{_HERE}.together:Together",
    actors=f"{_HERE}.actors:CompanionActors",
    redaction=f"{_HERE}.redaction:CompanionRedaction",
    tools=f"{_HERE}.tools:tools",
    rehearsal=f"{_HERE}.rehearsal:PlanRehearsal",
)
