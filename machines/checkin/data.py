"""What a check-in keeps, and which feelings and triggers recur (C8)."""

from collections import Counter
from datetime import datetime

import attrs

from turnchart.machines.companion.emotions import Valence
from turnchart.machines.companion.policy import Policy


@attrs.define
class Answered:
    """One answered check-in, as far as recurrence needs it."""

    at: datetime
    themes: list[str] = attrs.Factory(list)
    """Each is "family:NAME" or "trigger:TEXT"."""


@attrs.define
class CheckInData:
    opened_at: datetime | None = None
    active_at: datetime | None = None
    proactive: bool = False
    word: str | None = None
    family: str | None = None
    valence: Valence | None = None
    paused_until: datetime | None = None
    recent: list[Answered] = attrs.Factory(list)
    remembered: list[str] = attrs.Factory(list)
    """Themes whose current run has had its line."""

    def is_paused(self, now: datetime) -> bool:
        return self.paused_until is not None and now < self.paused_until

    def add_themes(self, themes: list[str], policy: Policy) -> None:
        """Count themes towards the check-in under way. A run ends when the window no longer holds its theme."""
        opened = self.opened_at
        assert opened is not None
        self.recent = [each for each in self.recent if opened - each.at <= policy.recurrence_window]
        self.remembered = [theme for theme in self.remembered if any(theme in each.themes for each in self.recent)]
        if not self.recent or self.recent[-1].at != opened:
            self.recent.append(Answered(opened))
        self.recent[-1].themes = list(dict.fromkeys(self.recent[-1].themes + themes))

    def newly_recurring(self, policy: Policy) -> dict[str, int]:
        """This check-in's themes that have reached the threshold and have no line yet, with their counts."""
        if not self.recent or self.recent[-1].at != self.opened_at:
            return {}
        counts = Counter(theme for each in self.recent for theme in each.themes)
        return {
            theme: counts[theme]
            for theme in self.recent[-1].themes
            if counts[theme] >= policy.recurrence_count and theme not in self.remembered
        }
