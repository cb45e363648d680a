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
