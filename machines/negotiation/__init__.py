"""An expert's question or plan change (rules N1 to N11)."""

from turnchart.machines.negotiation.chart import Negotiation
from turnchart.machines.negotiation.effects import DeleteFile, History, Progress, UpdatePlan
from turnchart.machines.negotiation.events import (
    Agree,
    Answer,
    BringUp,
    Counter,
    Defer,
    Delivered,
    Enough,
    Hesitate,
    NoStance,
    Observe,
    Open,
    PlanFailed,
    PlanUpdated,
    Refuse,
    Retry,
    Revised,
    Withdraw,
)

__all__ = [
    "Agree",
    "Answer",
    "BringUp",
    "Counter",
    "Defer",
    "DeleteFile",
    "Delivered",
    "Enough",
    "Hesitate",
    "History",
    "Negotiation",
    "NoStance",
    "Observe",
    "Open",
    "PlanFailed",
    "PlanUpdated",
    "Progress",
    "Refuse",
    "Retry",
    "Revised",
    "UpdatePlan",
    "Withdraw",
]
