"""Every number in the companion's rules, as the defaults of one class."""

from datetime import date, time, timedelta
from typing import Any

import attrs

from turnchart.machines.companion.emotions import family_of
from turnchart.machines.core.setting_kinds import (
    count,
    duration,
    factor,
    language_tag,
    period,
    setting,
    table,
    time_of_day,
)
from turnchart.machines.errors import InvalidSetting
from turnchart.machines.manners.policy import MannersPolicy

LOCALES = ("zh", "en")
"""The languages that the five charts speak."""
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _weekday(value: Any) -> str:
    for name in WEEKDAYS:
        if isinstance(value, str) and value.strip().title() in (name, name[:3]):
            return name
    raise ValueError(f'expected a day of the week such as "Sunday", got {value!r}')


def _ladder(value: Any) -> tuple[int, ...]:
    if not isinstance(value, list | tuple) or not value:
        raise ValueError("expected a list of whole numbers")
    return tuple(sorted(map(count, value)))


def _emotions(value: Any) -> dict[str, list[str]]:
    for family, words in table(value).items():
        if not isinstance(words, list | tuple) or not all(isinstance(w, str) and w.strip() for w in words):
            raise ValueError(f"expected a list of words for {family!r}")
    return {family: list(words) for family, words in value.items()}


@attrs.frozen(kw_only=True, slots=False)
class Policy(MannersPolicy):
    """The rules' numbers. Durations and times of day may be given as text: "12h", "21:30"."""

    locale: str = setting(language_tag, "zh")

    checkin_idle: timedelta = setting(duration, "30m", "G3")

    heartbeat_silence: timedelta = setting(period, "24h", "O1")
    heartbeat_cooldown: timedelta = setting(period, "48h", "O1")
    morning_at: time = setting(time_of_day, "09:00", "O1")
    clue_window: timedelta = setting(duration, "14d", "O2")
    min_messages: int = setting(count, 3, "O2")
    evening_at: time = setting(time_of_day, "21:30", "O3")
    review_day: str = setting(_weekday, "Sunday", "O5")
    review_at: time = setting(time_of_day, "20:00", "O5")
    retry_every: timedelta = setting(period, "30m", "O5")
    unanswered_limit: int = setting(count, 3, "O6")
    slow_pace: timedelta = setting(duration, "7d", "O6")

    checkin_reply: timedelta = setting(period, "12h", "C5")
    correction_window: timedelta = setting(duration, "1h", "C10")
    pause: timedelta = setting(duration, "72h", "C7")
    recurrence_count: int = setting(count, 3, "C8")
    recurrence_window: timedelta = setting(duration, "14d", "C8")
    emotions: dict[str, list[str]] = setting(_emotions, {}, "C2")

    min_material: int = setting(count, 3, "W1")
    person_days: int = setting(count, 3, "W2")
    emotion_count: int = setting(count, 3, "W2")
    trigger_count: int = setting(count, 2, "W2")
    review_reply: timedelta = setting(period, "12h", "W4")
    refusals_to_yield: int = setting(count, 2, "W7")
    refusals_to_slow: int = setting(count, 3, "W7")
    recovery_months: int = setting(count, 2, "W8")
    light_checkins: int = setting(count, 3, "W9")

    default_after: timedelta = setting(duration, "24h", "N4")
    min_notice: timedelta = setting(duration, "12h", "N4")
    no_stance_limit: int = setting(count, 2, "N4")
    silence_gap: timedelta = setting(duration, "30m", "N4")
    negotiation_idle: timedelta = setting(period, "24h", "N5")
    parked_wait: timedelta = setting(duration, "3d", "N5")
    clear_rounds: int = setting(count, 3, "N8")

    ladder: tuple[int, ...] = setting(_ladder, (1, 3, 7, 14, 30), "M2")
    growth: float = setting(factor, 1.6, "M2")
    growth_high: float = setting(factor, 2, "M2")
    shrink: float = setting(factor, 0.7, "M3")
    shrink_again: float = setting(factor, 0.5, "M3")
    failures_to_cool: int = setting(count, 2, "M3")
    graduate_reviews: int = setting(count, 5, "M4")
    graduate_share: float = setting(factor, 0.8, "M4")
    graduate_interval: int = setting(count, 90, "M4")
    graduated_interval: int = setting(count, 365, "M4")
    hot_days: int = setting(count, 7, "M5")
    warm_days: int = setting(count, 30, "M5")
    cold_days: int = setting(count, 120, "M5")
    medium_after_days: int = setting(count, 120, "M6")
    low_after_days: int = setting(count, 180, "M6")
    weight_relevance: float = setting(factor, 0.35, "M7")
    weight_risk: float = setting(factor, 0.25, "M7")
    weight_importance: float = setting(factor, 0.20, "M7")
    weight_reuse: float = setting(factor, 0.10, "M7")
    weight_state: float = setting(factor, 0.10, "M7")
    risk_floor: float = setting(factor, 0.2, "M7")
    risk_days: int = setting(count, 30, "M7")
    reuse_reviews: int = setting(count, 3, "M7")
    recall_default: int = setting(count, 1, "M8")
    recall_most: int = setting(count, 3, "M8")

    def check(self) -> None:
        super().check()
        for name in ("morning_at", "evening_at", "review_at"):
            if self.is_quiet_at(getattr(self, name)):
                cause = f"{{{name}}} is in quiet hours ({{quiet_from}} to {{quiet_until}}), so it could never fire"
                raise InvalidSetting(f"policy setting {name!r}: {self.fill(cause)}. Move one or the other")

    @property
    def review_weekday(self) -> int:
        return WEEKDAYS.index(self.review_day)

    def family_of(self, words: str) -> str | None:
        return family_of(words, self.emotions)

    def week_of(self, day: date) -> date:
        """The first day of the week that `day` is in. A week ends on `review_day`."""
        return day - timedelta(days=(day.weekday() - self.review_weekday - 1) % 7)
