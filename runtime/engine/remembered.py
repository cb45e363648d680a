"""The settings that a database remembers, for a process that is not given them."""

import os
from collections.abc import Mapping
from typing import Any

import attrs

from turnchart.machines.core.codec import to_full
from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.packs import NONE, SHIPPED
from turnchart.store import Store
from turnchart.store.upkeep import Upkeep

_ID = "remembered"


@attrs.frozen
class Remembered:
    timezone: str | None = None
    policy: Mapping[str, Any] = attrs.Factory(dict)
    """Only what differs from the defaults, so that a new release's defaults apply."""
    workspace: str | None = None
    machines: list[str] = attrs.Factory(list)
    """The names of the user's own charts. Where their code is does not matter, since it is never loaded from here."""
    packs: list[str] | None = None
    file: str | None = None
    """Where the SQLite file was, which tells a copy from the original."""

    @classmethod
    def read(cls, store: Store) -> "Remembered":
        """Read them. A database from an older release has only the zone and policy of its last event."""
        with store.reading() as transaction:
            return cls(**transaction.settings(_ID) or Upkeep(transaction).last_settings())

    @classmethod
    def of(cls, store: Store, engine: Engine, of_charts: Mapping[str, Any], workspace: str | None) -> "Remembered":
        """Describe a runtime's settings. `of_charts` is the policy's `settings` as given, without their defaults."""
        policy = engine.settings.policy.overrides() | {"settings": of_charts}
        packs = [":-".join([each.name, *each.left_out]) for each in engine.registry.packs]
        folder = workspace and os.path.abspath(os.path.expanduser(workspace))
        return cls(engine.settings.timezone, to_full(policy), folder, engine.registry.own, packs, _file(store))

    def write(self, store: Store) -> None:
        with store.writing() as transaction:
            Upkeep(transaction).put_settings(_ID, attrs.asdict(self))

    @property
    def shipped_packs(self) -> list[str] | None:
        """The packs that can be loaded by their names alone, because they are turnchart's own code."""
        return self.packs and [each for each in self.packs if each.partition(":-")[0] in SHIPPED]

    def lacking(self, store: Store) -> dict[str, str]:
        """Return each setting that a process must be given, with the reason that this one cannot be used."""
        own_packs = [each for each in self.packs or () if each not in (self.shipped_packs or ())]
        root = self.workspace and os.path.dirname(os.path.join(self.workspace, "").partition("{subject}")[0])
        is_moved = _file(store) not in (None, self.file)
        reasons = [
            ("machines", self.machines, f"it is used with your own charts ({', '.join(self.machines)})"),
            ("packs", own_packs, f"it is used with your own packs ({', '.join(own_packs)})"),
            ("workspace", root and not os.path.isdir(root), f"its workspace {self.workspace} is not here"),
            ("workspace", root and is_moved, f"it was copied or moved, and {self.workspace} is the original's"),
        ]
        return {setting: reason for setting, holds, reason in reasons if holds}


def refusal(store: Store, setting: str, reason: str) -> InvalidSetting:
    return InvalidSetting(
        f"database {store.location}: {reason}. Give the setting `{setting}` (--{setting}), as your application does, "
        f'or "{NONE}" if you no longer want any.'
    )


def _file(store: Store) -> str | None:
    return os.path.realpath(store.location) if os.path.isfile(store.location) else None
