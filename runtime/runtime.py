"""The runtime as a host opens and uses it."""

import os
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from datetime import datetime, tzinfo
from functools import cache
from typing import TYPE_CHECKING, Self
from zoneinfo import ZoneInfo

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.engine.base_runtime import BaseRuntime, Clock
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.importing import ChartSource
from turnchart.runtime.engine.monitoring import Metrics
from turnchart.runtime.engine.packs import NONE, PackSource
from turnchart.runtime.engine.policy_file import PolicySource, load_policy
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.remembered import Remembered, refusal
from turnchart.runtime.engine.settings import Settings
from turnchart.store import Store, Synchronous, open_store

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
        machines: Iterable[ChartSource] | None = None,
        clock: Clock | None = None,
        synchronous: Synchronous = "FULL",
        read_only: bool = False,
        metrics: Metrics | None = None,
        packs: PackSource = None,
        remember: bool = True,
    ) -> Self:
        """Open a database, creating it if need be. A setting that is left out is the one that the database remembers.

        With `remember`, it remembers these settings, and raises `InvalidSetting` if one that was left out cannot be
        used here. See docs/settings.md.
        """
        with ExitStack() as undo:

            @cache
            def store() -> Store:
                return undo.enter_context(closing(open_store(db, synchronous=synchronous, read_only=read_only)))

            # A new file is made only once the settings are known to be good.
            known = Remembered.read(store()) if "://" in str(db) or os.path.exists(str(db)) else Remembered()
            lacking, remember = known.lacking(store()) if known.timezone else {}, remember and not read_only
            for setting, given in {"machines": machines, "packs": packs, "workspace": workspace}.items():
                if remember and given is None and setting in lacking:
                    raise refusal(store(), setting, lacking[setting])
            registry = Registry(machines or (), known.shipped_packs if packs is None else packs)
            zone = known.timezone or system_timezone() if timezone is None else str(timezone)
            kind = registry.policy_type
            chosen = registry.recall_policy(known.policy) if policy is None else load_policy(policy, kind)
            engine = Engine(registry, Settings(zone, registry.fit(chosen)))
            registry.check_wording(engine.settings.policy)
            usual = None if "workspace" in lacking else known.workspace
            folder = usual if workspace is None else None if workspace == NONE else os.fspath(workspace)
            runtime = cls(store(), engine, clock, metrics)
            for connect in registry.parts("connector"):
                if connector := connect(runtime, folder):
                    runtime.connect(connector)
            own = known.policy.get("settings", {}) if policy is None else chosen.settings
            if remember and (settings := Remembered.of(store(), engine, own, folder)) != known:
                settings.write(store())
            undo.pop_all()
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
