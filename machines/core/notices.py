"""Notices: what a chart must tell the user in the agent's next message, whoever sends that and whenever."""

from datetime import datetime

import attrs

from turnchart.machines.core.events import host_event

NOTICE = "notice"


@attrs.frozen
class Notice:
    """It goes out with every message until its receipt comes."""

    machine: str
    key: str
    text: str
    said_at: datetime | None = None


@host_event("give_notices")
class GiveNotices:
    """A reply is being put together, which must tell the user of any change that was made without a yes."""


@host_event("notice_delivered")
class NoticeDelivered:
    """The notices that were said have reached the user."""
