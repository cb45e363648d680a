"""What the five charts ask each other. Each default is the answer of a chart that was left out."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

import attrs

from turnchart.machines.core.queries import Query

ClueKind = Literal["event", "mood", "person"]


@attrs.frozen
class Mention:
    """A piece of the review's material, as something to ask about."""

    kind: ClueKind
    text: str
    at: datetime
    piece: int
    painful: bool = False


CHECKIN_OPENED_AT: Query[datetime | None] = Query("checkin", "last_opened_at", None)
CHECKIN_ACTIVE_AT: Query[datetime | None] = Query("checkin", "last_round_at", None)
QUESTIONS_WELCOME: Query[bool] = Query("checkin", "welcomes_questions", True)
MENTIONS: Query[Sequence[Mention]] = Query("weekly_review", "mentions", ())
PENDING_SINCE: Query[datetime | None] = Query("negotiation", "filed_at", None, states=["pending"])
FOLLOW_UPS: Query[Mapping[str, datetime]] = Query("outreach", "follow_ups_waiting", {})
