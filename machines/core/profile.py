"""What all of a subject's charts, and the outbox, know about the subject."""

from datetime import datetime

import attrs

from turnchart.machines.core.policy import Locale


@attrs.define
class Profile:
    timezone: str | None = None
    locale: Locale | None = None
    widgets: bool = False
    messages: int = 0
    wrote_at: datetime | None = None
    crisis: bool = False
    queued: bool = False
    """Whether the outbox may hold a message that a user's message or a crisis would make stale (G1)."""
    marks: dict[str, datetime] = attrs.Factory(dict)
    """When each kind of message last went out: "opening", "negotiation", "recall". And the last "crisis"."""
