"""What all of a subject's charts, and the outbox, know about the subject. A pack adds fields in a subclass."""

from datetime import datetime

import attrs

from turnchart.machines.core.notices import Notice


@attrs.define(slots=False)
class Profile:
    timezone: str | None = None
    locale: str | None = None
    widgets: bool = False
    messages: int = 0
    wrote_at: datetime | None = None
    queued: bool = False
    """Whether the outbox may hold an unprompted message, which a later event could make stale."""
    marks: dict[str, datetime] = attrs.Factory(dict)
    """When each kind of thing last happened, as charts have noted with `mark`."""
    rosters: dict[str, dict[str, str]] = attrs.field(factory=dict, eq=False)
    """The engine's index of each keyed chart's instances that are still at work. No chart reads it."""
    notices: list[Notice] = attrs.Factory(list)
    """What the agent's next message must tell the user."""
