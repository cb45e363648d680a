"""What a check-in keeps, and which feelings and triggers recur (C8)."""

from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.companion.emotions import Valence
from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.retention import expires


@attrs.define
class PastCheckIn:
    """One answered check-in, as far as recurrence needs it."""

    at: datetime
    themes: list[str] = attrs.Factory(list)
    """Each is "family:NAME" or "trigger:TEXT"."""
    remembered: list[str] = attrs.Factory(list)
    """Those of its themes whose current run has had its line in MEMORY.md."""


@attrs.define
class CheckInData:
    opened_at: datetime | None = None
    active_at: datetime | None = None
    """When its latest round was said."""
    proactive: bool = False
    word: str | None = expires("opened_at", default=None)
    valence: Valence | None = None
    paused_until: datetime | None = None
    recent: list[PastCheckIn] = expires("at", factory=list)

    @property
    def answer(self) -> PastCheckIn | None:
        """The record of the latest check-in, if it has had a mood or a share."""
        return self.recent[-1] if self.recent and self.recent[-1].at == self.opened_at else None

    def set_themes(self, kind: str, names: list[str], policy: Policy) -> None:
        """Replace the latest check-in's themes of one kind. A run ends when the window no longer holds its theme."""
        assert self.opened_at is not None
        answer = self.answer or PastCheckIn(self.opened_at)
        known = [each for each in self.recent if answer.at - each.at <= policy.recurrence_window]
        others = [each for each in answer.themes if not each.startswith(f"{kind}:")]
        answer.themes = list(dict.fromkeys([*others, *(f"{kind}:{name}" for name in names)]))
        answer.remembered = [theme for theme in answer.themes if any(theme in each.remembered for each in known)]
        self.recent = [*(each for each in known if each is not answer), answer]


def from_version_1(snapshot: dict[str, Any]) -> None:
    """Drop the mood's family, which the word gives, and date each remembered theme by the check-ins that had it."""
    snapshot["data"].pop("family", None)
    remembered = snapshot["data"].pop("remembered", [])
    for each in snapshot["data"].get("recent", []):
        each["remembered"] = [theme for theme in each.get("themes", []) if theme in remembered]
