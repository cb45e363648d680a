"""What the five charts' properties see."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from turnchart.machines.companion.policy import Policy
from turnchart.machines.manners import properties

if TYPE_CHECKING:

    class Seen(properties.Seen):
        policy: Policy

else:
    Seen = properties.Seen


def passed(since: datetime | None, duration: timedelta, seen: Seen) -> bool:
    """Whether `duration` has passed since a moment, or that moment never came."""
    return since is None or seen.at - since >= duration


def is_today(moment: datetime | None, seen: Seen) -> bool:
    """Whether a moment falls on the subject's day of what is seen."""
    return moment is not None and moment.astimezone(seen.zone).date() == seen.today
