"""Every number in the rules, as the defaults of one class."""

from collections.abc import Callable, Mapping
from datetime import datetime, time, timedelta, tzinfo
from typing import Any, Literal

import attrs

from turnchart.machines.core.times import next_wall, read_duration, show_duration
from turnchart.machines.errors import InvalidSetting, unknown

Locale = Literal["zh", "en"]
LOCALES: tuple[Locale, ...] = ("zh", "en")


def _duration(value: Any) -> timedelta:
    if isinstance(value, str):
        return read_duration(value) if value.strip() != "0" else timedelta(0)
    if isinstance(value, timedelta) and timedelta(0) <= value <= timedelta(days=36500):
        return value
    if value == 0 and value is not False:
        return timedelta(0)
    raise ValueError(f'expected a duration with its unit, such as "30m", "12h" or "3d", got {value!r}')


def _period(value: Any) -> timedelta:
    if (period := _duration(value)) < timedelta(minutes=1):
        raise ValueError("expected a minute or more")
    return period


def _wall(value: Any) -> time:
    try:
        wall = value if isinstance(value, time) else time.fromisoformat(value.strip().zfill(5))
    except (AttributeError, ValueError):
        raise ValueError(f'expected a time of day such as "21:30", got {value!r}') from None
    if wall.tzinfo or wall.second or wall.microsecond:
        raise ValueError('expected local hours and minutes alone, such as "21:30"')
    return wall


def _count(value: Any) -> int:
    if type(value) is not int or not 1 <= value <= 10_000:
        raise ValueError(f"expected a whole number from 1 to 10000, got {value!r}")
    return value


def _factor(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 100:
        raise ValueError(f"expected a number from 0 to 100, got {value!r}")
    return float(value)


def _ladder(value: Any) -> tuple[int, ...]:
    if not isinstance(value, list | tuple) or not value:
        raise ValueError("expected a list of whole numbers")
    return tuple(sorted(map(_count, value)))


def _locale(value: Any) -> str:
    if value not in LOCALES:
        raise ValueError(unknown("locale", value, LOCALES))
    return str(value)


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("expected a table")
    return dict(value)


def _custom(value: Any) -> dict[str, Any]:
    for name, item in _table(value).items():
        if not isinstance(item, str | int | float):
            raise ValueError(f"expected text, a number, true or false for {name!r}")
    return dict(value)


def _emotions(value: Any) -> dict[str, list[str]]:
    for family, words in _table(value).items():
        if not isinstance(words, list | tuple) or not all(isinstance(w, str) and w.strip() for w in words):
            raise ValueError(f"expected a list of words for {family!r}")
    return {family: list(words) for family, words in value.items()}


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat.update(flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value})
    return flat


def _wording(value: Any) -> dict[str, dict[str, Any]]:
    return {_locale(locale): flatten(_table(entries)) for locale, entries in _table(value).items()}


def _setting(read: Callable[[Any], Any], default: Any, rule: str | None = None) -> Any:
    def convert(value: Any, field: Any) -> Any:
        try:
            return read(value)
        except ValueError as error:
            raise InvalidSetting(f"policy setting {field.name!r}: {error}") from None

    converter = attrs.Converter(convert, takes_field=True)
    return attrs.field(default=default, converter=converter, metadata={"rule": rule})


@attrs.frozen(kw_only=True)
class Policy:
    """The rules' numbers. Durations and times of day may be given as text: "12h", "21:30"."""

    locale: Locale = _setting(_locale, "zh")

    quiet_from: time = _setting(_wall, "22:00", "G1")
    quiet_until: time = _setting(_wall, "06:00", "G1")
    checkin_idle: timedelta = _setting(_duration, "30m", "G3")
    late_limit: timedelta = _setting(_duration, "2h", "G5")
    writing_window: timedelta = _setting(_duration, "30m", "G5")

    heartbeat_silence: timedelta = _setting(_period, "24h", "O1")
    heartbeat_cooldown: timedelta = _setting(_period, "48h", "O1")
    morning_at: time = _setting(_wall, "09:00", "O1")
    clue_window: timedelta = _setting(_duration, "14d", "O2")
    min_messages: int = _setting(_count, 3, "O2")
    evening_at: time = _setting(_wall, "21:30", "O3")
    review_at: time = _setting(_wall, "20:00", "O5")
    retry_every: timedelta = _setting(_period, "30m", "O5")
    unanswered_limit: int = _setting(_count, 3, "O6")
    slow_pace: timedelta = _setting(_duration, "7d", "O6")

    checkin_reply: timedelta = _setting(_period, "12h", "C5")
    pause: timedelta = _setting(_duration, "72h", "C7")
    recurrence_count: int = _setting(_count, 3, "C8")
    recurrence_window: timedelta = _setting(_duration, "14d", "C8")
    emotions: dict[str, list[str]] = _setting(_emotions, {}, "C2")

    min_material: int = _setting(_count, 3, "W1")
    person_days: int = _setting(_count, 3, "W2")
    emotion_count: int = _setting(_count, 3, "W2")
    trigger_count: int = _setting(_count, 2, "W2")
    review_reply: timedelta = _setting(_period, "12h", "W4")
    refusals_to_yield: int = _setting(_count, 2, "W7")
    refusals_to_slow: int = _setting(_count, 3, "W7")
    recovery_months: int = _setting(_count, 2, "W8")
    light_checkins: int = _setting(_count, 3, "W9")

    default_after: timedelta = _setting(_duration, "24h", "N4")
    min_notice: timedelta = _setting(_duration, "12h", "N4")
    no_stance_limit: int = _setting(_count, 2, "N4")
    negotiation_idle: timedelta = _setting(_period, "24h", "N5")
    parked_wait: timedelta = _setting(_duration, "3d", "N5")
    clear_rounds: int = _setting(_count, 3, "N8")

    ladder: tuple[int, ...] = _setting(_ladder, (1, 3, 7, 14, 30), "M2")
    growth: float = _setting(_factor, 1.6, "M2")
    growth_high: float = _setting(_factor, 2, "M2")
    shrink: float = _setting(_factor, 0.7, "M3")
    shrink_again: float = _setting(_factor, 0.5, "M3")
    failures_to_cool: int = _setting(_count, 2, "M3")
    graduate_reviews: int = _setting(_count, 5, "M4")
    graduate_share: float = _setting(_factor, 0.8, "M4")
    graduate_interval: int = _setting(_count, 90, "M4")
    graduated_interval: int = _setting(_count, 365, "M4")
    hot_days: int = _setting(_count, 7, "M5")
    warm_days: int = _setting(_count, 30, "M5")
    cold_days: int = _setting(_count, 120, "M5")
    medium_after_days: int = _setting(_count, 120, "M6")
    low_after_days: int = _setting(_count, 180, "M6")
    weight_relevance: float = _setting(_factor, 0.35, "M7")
    weight_risk: float = _setting(_factor, 0.25, "M7")
    weight_importance: float = _setting(_factor, 0.20, "M7")
    weight_reuse: float = _setting(_factor, 0.10, "M7")
    weight_state: float = _setting(_factor, 0.10, "M7")
    risk_floor: float = _setting(_factor, 0.2, "M7")
    risk_days: int = _setting(_count, 30, "M7")
    reuse_reviews: int = _setting(_count, 3, "M7")
    recall_default: int = _setting(_count, 1, "M8")
    recall_most: int = _setting(_count, 3, "M8")

    wording: dict[str, dict[str, Any]] = _setting(_wording, {})
    """Overrides of the charts' catalogues: locale, then "machine.entry"."""
    custom: dict[str, Any] = _setting(_custom, {})
    """Numbers for your own charts."""

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "Policy":
        known = attrs.fields_dict(cls)
        for name in settings:
            if name not in known:
                raise InvalidSetting(unknown("policy setting", name, known))
        return cls(**settings)

    def to_dict(self) -> dict[str, Any]:
        """Every setting, as a TOML or JSON file would give it."""
        return {name: _plain(value) for name, value in attrs.asdict(self, recurse=False).items()}

    def overrides(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        defaults = Policy().to_dict()
        return {name: value for name, value in self.to_dict().items() if value != defaults[name]}

    def fill(self, text: str) -> str:
        """Put the numbers into a description such as "{pause} have passed"."""
        if "{" not in text:
            return text
        return text.format_map(_Numbers(self))

    def is_quiet(self, moment: datetime, zone: tzinfo) -> bool:
        wall = moment.astimezone(zone).time()
        if self.quiet_from <= self.quiet_until:
            return self.quiet_from <= wall < self.quiet_until
        return wall >= self.quiet_from or wall < self.quiet_until

    def met_quiet(self, since: datetime, until: datetime, zone: tzinfo) -> bool:
        """Whether any moment from `since` to `until` was in quiet hours."""
        if self.quiet_from == self.quiet_until:
            return False
        return self.is_quiet(since, zone) or next_wall(since, self.quiet_from, zone) <= until


@attrs.frozen
class _Numbers:
    policy: Policy

    def __getitem__(self, name: str) -> Any:
        if name in attrs.fields_dict(Policy):
            return _plain(getattr(self.policy, name))
        return self.policy.custom.get(name, name)


def _plain(value: Any) -> Any:
    if isinstance(value, timedelta):
        return show_duration(value)
    if isinstance(value, time):
        return value.isoformat("minutes")
    return list(value) if isinstance(value, tuple) else value
