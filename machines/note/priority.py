"""How much a note deserves to be recalled now (M7)."""

from datetime import date

import attrs

from turnchart.machines.companion.policy import Policy
from turnchart.machines.note.cadence import review_day
from turnchart.machines.note.data import Record

_IMPORTANCE = {"high": 1.0, "medium": 2 / 3, "low": 1 / 3}
_STATE = {"hot": 1.0, "warm": 1.0, "cold": 0.7, "dormant": 0.3}


@attrs.frozen
class Priority:
    """The weighted total, and its five parts, each from 0 to 1."""

    total: float
    relevance: float
    risk: float
    importance: float
    reuse: float
    state: float


def priority_of(note: Record, relevance: float, today: date, policy: Policy) -> Priority:
    risk = _risk(review_day(note), today, policy)
    importance, state = _IMPORTANCE[note.importance], _STATE[note.state]
    reuse = min(1.0, note.review_success / policy.reuse_reviews)
    total = (
        policy.weight_relevance * relevance
        + policy.weight_risk * risk
        + policy.weight_importance * importance
        + policy.weight_reuse * reuse
        + policy.weight_state * state
    )
    # Rounded, so that a total of exactly 0.4 passes a threshold of 0.4.
    return Priority(round(total, 9), relevance, risk, importance, reuse, state)


def _risk(review: date | None, today: date, policy: Policy) -> float:
    if review is None:
        return 0.0
    overdue = min(max((today - review).days, 0), policy.risk_days)
    return policy.risk_floor + (1 - policy.risk_floor) * overdue / policy.risk_days
