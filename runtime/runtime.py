"""The runtime as a host opens and uses it."""

import os
import time
from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Self
from zoneinfo import ZoneInfo

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.engine.base_runtime import BaseRuntime, Clock
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.importing import ChartSource
from turnchart.runtime.engine.monitoring import Metrics
from turnchart.runtime.engine.packs import PackSource
from turnchart.runtime.engine.policy_file import PolicySource, load_policy
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.store import Synchronous, open_store

if TYPE_CHECKING:
    from turnchart.runtime.conversation import Turn
    from turnchart.runtime.conversation.delivery import Outbox
    from turnchart.runtime.conversation.record import StoredMessage


def system_timezone() -> str:
    """Never a guess: the wrong zone would send messages at night."""
    from tzlocal import get_localzone_name

    given = os.environ.get("TZ", "").removeprefix(":")
    try:
        # tzlocal passes over a TZ that is no zone's name, such as the POSIX rule CST-8.
        if given and not os.path.isfile(given):
            return "UTC" if given in ("UTC0", "GMT0") else ZoneInfo(given).key
        if not (name := get_localzone_name()) and (time.timezone or time.daylight):
            raise LookupError("it has no name")
        return name or "UTC"
    except (LookupError, ValueError, OSError) as error:
        cause = f"TZ={given} is not the name of a zone" if given else error
        raise InvalidSetting(
            f"cannot tell the system's time zone ({cause}): give an IANA name such as Asia/Shanghai as the timezone"
        ) from None


class Runtime(BaseRuntime):
    """Threads may share one. Open it with `Runtime.open`."""

    @classmethod
    def open(
        cls,
        db: str | os.PathLike[str],
        *,
        timezone: str | tzinfo | None = None,
        workspace: str | os.PathLike[str] | None = None,
        policy: PolicySource = None,
        machines: Iterable[ChartSource] = (),
        clock: Clock | None = None,
        synchronous: Synchronous = "FULL",
        read_only: bool = False,
        metrics: Metrics | None = None,
        packs: PackSource = None,
    ) -> Self:
        """Open a database, creating it if need be. See docs/api.md."""
        registry = Registry(machines, packs)
        zone = system_timezone() if timezone is None else str(timezone)
        engine = Engine(registry, Settings(zone, registry.fit(load_policy(policy, registry.policy_type))))
        registry.check_wording(engine.settings.policy)
        runtime = cls(open_store(db, synchronous=synchronous, read_only=read_only), engine, clock, metrics)
        try:
            for connect in registry.parts("connector"):
                if connector := connect(runtime, None if workspace is None else os.fspath(workspace)):
                    runtime.connect(connector)
        except BaseException:
            runtime.close()
            raise
        return runtime

    def turn(
        self, subject: str, *, id: str | None = None, at: datetime | None = None, text: str | None = None
    ) -> "Turn":
        """Begin a turn. `text` is what they wrote, which is stored for as long as `keep_text` says."""
        from turnchart.runtime.conversation import Turn

        return Turn(self, subject, id=id, at=at, text=text)

    def conversation(self, subject: str, *, unsent: bool = False) -> "list[StoredMessage]":
        """Return a subject's messages, oldest first. With `unsent`, also those that are waiting, failed or dropped."""
        from turnchart.runtime.conversation.record import conversation

        return conversation(self, subject, unsent=unsent)

    def said(self, subject: str, text: str, *, id: str | None = None, at: datetime | None = None) -> None:
        """Record something that your own model or code said to the user outside a turn."""
        from turnchart.runtime.conversation.record import store_words

        store_words(self, subject, text, id, at)

    @property
    def outbox(self) -> "Outbox":
        from turnchart.runtime.conversation.delivery import Outbox

        return Outbox(self)
