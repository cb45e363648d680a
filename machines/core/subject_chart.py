"""The framework's own chart, which gives the log a place for what concerns the subject and no protocol."""

from datetime import datetime, timedelta

from statemachine import State

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.callbacks import action
from turnchart.machines.core.events import about, host_event, known_locale, known_zone, user_event
from turnchart.machines.core.notices import GiveNotices, NoticeDelivered
from turnchart.machines.core.outline import NoData
from turnchart.machines.core.setting_kinds import language_tag
from turnchart.machines.core.states import stay

MOST_AHEAD = timedelta(days=7)
"""A subject that is further ahead of the clock than this was sent a wrong time."""


@host_event("configure")
class Configure:
    """Set the subject's zone or locale. One that is left out stays as it was."""

    timezone: str | None = about("An IANA name.", default=None, validator=known_zone)
    locale: str | None = about("A BCP 47 tag.", default=None, validator=known_locale)


@host_event("rewind")
class Rewind:
    """Set the subject's clock back. The runtime sends it when it finds a subject far in the future."""

    to: datetime
    instances: dict[str, list[str]] | None = about(
        "Each chart's keys that the wrong time reached; else all.", default=None
    )


@user_event("message", model=False)
class Message:
    """The user wrote, and no chart counts messages."""


class SubjectChart(BaseChart[NoData]):
    """It is listed nowhere, and has no snapshot: all that it keeps is in the profile."""

    machine = "turnchart"
    accepts = (Configure, Rewind, Message, GiveNotices, NoticeDelivered)
    message_event = Message

    ready = State(initial=True)

    configure = stay(ready, on="take_settings")
    rewind = stay(ready)
    message = stay(ready)
    give_notices = stay(ready)
    notice_delivered = stay(ready, on="drop_notices")

    @action()
    def drop_notices(self) -> None:
        self.profile.notices = [each for each in self.profile.notices if each.said_at is None]

    @action()
    def take_settings(self, given: Configure) -> None:
        self.profile.timezone = given.timezone or self.profile.timezone
        self.profile.locale = language_tag(given.locale) if given.locale else self.profile.locale
