"""The mood check-in (rules C1 to C10)."""

from turnchart.machines.checkin.chart import CheckIn
from turnchart.machines.checkin.events import (
    Agitated,
    Annoyed,
    Busy,
    Decline,
    Mood,
    OpenUp,
    Share,
    Start,
    Unmute,
    WantDiary,
)

__all__ = [
    "Agitated",
    "Annoyed",
    "Busy",
    "CheckIn",
    "Decline",
    "Mood",
    "OpenUp",
    "Share",
    "Start",
    "Unmute",
    "WantDiary",
]
