"""How much a note deserves to be recalled now (M7)."""

from datetime import date

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.note.cadence import review_day
from turnchart.machines.note.data import Record


@attrs.frozen
class Priority:
    total: float
    parts: dict[str, float]
    """What the total is the weighted sum of, each from 0 to 1."""


def priority_of(note: Record, relevance: float, today: date, policy: Policy) -> Priority:
    """Weigh a note's relevance, risk of being forgotten, importance, reuse and state."""
    review = review_day(note)
    overdue = min(max((today - (review or today)).days, 0), policy.risk_days)
    parts = {
        "relevance": relevance,
        "risk": policy.risk_floor + (1 - policy.risk_floor) * overdue / policy.risk_days if review else 0.0,
        "importance": {"high": 1.0, "medium": 2 / 3, "low": 1 / 3}[note.importance],
        "reuse": min(1.0, note.review_success / policy.reuse_reviews),
        "state": {"hot": 1.0, "warm": 1.0, "cold": 0.7, "dormant": 0.3}[note.state],
    }
    # Rounded, so that a total of exactly 0.4 passes a threshold of 0.4.
    return Priority(round(sum(getattr(policy, f"weight_{name}") * part for name, part in parts.items()), 9), parts)
