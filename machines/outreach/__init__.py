"""Whether to speak first (rules O1 to O6)."""

from turnchart.machines.outreach.chart import Outreach
from turnchart.machines.outreach.events import (
    Clue,
    CrisisCleared,
    DropFollowUp,
    Enroll,
    Evening,
    FollowUp,
    Heartbeat,
    Message,
    Sunday,
)

__all__ = [
    "Clue",
    "CrisisCleared",
    "DropFollowUp",
    "Enroll",
    "Evening",
    "FollowUp",
    "Heartbeat",
    "Message",
    "Outreach",
    "Sunday",
]
