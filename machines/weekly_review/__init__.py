"""The four-step weekly review (rules W1 to W10)."""

from turnchart.machines.weekly_review.chart import WeeklyReview
from turnchart.machines.weekly_review.events import (
    Choose,
    Dislike,
    Distress,
    Due,
    Material,
    MemoryRead,
    Reply,
    Request,
    Unmute,
)

__all__ = [
    "Choose",
    "Dislike",
    "Distress",
    "Due",
    "Material",
    "MemoryRead",
    "Reply",
    "Request",
    "Unmute",
    "WeeklyReview",
]
