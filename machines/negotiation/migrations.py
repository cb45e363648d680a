"""Snapshots that earlier versions of the chart wrote."""

from datetime import UTC, datetime, timedelta
from typing import Any

from turnchart.machines.core.codec import from_plain, to_plain
from turnchart.machines.core.questions import Moment, Question, Status, digest
from turnchart.machines.core.times import to_micros
from turnchart.machines.negotiation.data import Case, Silent
from turnchart.machines.negotiation.opener import OPENER

_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)
_NO_ENTRY = 0


def into_regions(snapshot: dict[str, Any]) -> None:
    """Version 1 had the talk alone, and kept what the user had seen, and the state of the plan, in flags."""
    talk, case = snapshot["states"], from_plain(snapshot["data"], Case)
    case.wanted = "apply" if "applying" in talk else "revert" if "reverting" in talk else None
    filed = [] if "new" in talk else ["filed"]
    snapshot["states"] = ["case", "talk", *filed, *talk, "exposure", *_exposure(case), "plan", *_plan(case)]
    if case.ever_offered:
        snapshot["questions"] = {OPENER: to_plain(_opener(case))}
    if case.no_stances and case.attended_at:
        case.silent = Silent(case.attended_at, Moment(case.attended_at, _NO_ENTRY))
    if case.at and case.attended_at and case.at > case.attended_at + timedelta(days=1):
        # Dated in the future. Its clock was set by that date, and nobody read the messages since with it in mind.
        case.met_at, case.unread = case.attended_at, [_NO_ENTRY]
        if "deadline" in snapshot.get("timers", {}):
            snapshot["timers"]["deadline"] = to_micros(case.attended_at + timedelta(days=1))
    snapshot["data"] = to_plain(case)


def _exposure(case: Case) -> list[str]:
    if case.put or case.offered:
        return ["told", "seen" if case.put else "offered"]
    return ["untold", "stale" if case.ever_offered else "unseen"]


def _plan(case: Case) -> list[str]:
    if case.awaiting:
        return ["on_its_way", "writing" if case.awaiting == "apply" else "restoring"]
    return ["at_rest", "stuck" if case.wanted == "revert" else "changed" if case.in_force else "as_before"]


def _opener(case: Case) -> Question:
    """An opener with no receipt may have been dropped unsent, so it counts as queued."""
    said = Moment(case.attended_at or _LONG_AGO, _NO_ENTRY)
    status: Status = "queued" if case.offered else "arrived" if case.put else "void"
    arrived = Moment(_LONG_AGO, _NO_ENTRY) if case.put else None
    return Question(digest(case.proposal), said, status, arrived=arrived, after_others=not case.put)
