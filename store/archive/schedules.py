"""schedule.json: when notes are offered unasked, and which (M10). The classes mirror the file."""

import re
from datetime import UTC, datetime, time, tzinfo
from typing import Any, Literal, NewType
from zoneinfo import ZoneInfo

import attrs
from cronsim import CronSimError

from turnchart.machines.core.recurrence import last_time, next_time
from turnchart.machines.errors import unknown
from turnchart.machines.manners.policy import MannersPolicy
from turnchart.machines.note.cadence import review_day
from turnchart.machines.note.data import Level, Warmth
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.typed_json import Share, converter

Cron = NewType("Cron", str)
Template = NewType("Template", str)
Wall = time
"""A field that is named `time` would hide that type."""
_PLACEHOLDERS = ("title", "summary", "state", "importance", "next_review", "tags")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@attrs.frozen
class QuietHours:
    enabled: bool = True
    start: time | None = None
    end: time | None = None
    delivery_mode: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.enabled and None in (self.start, self.end):
            raise ValueError('expected a start and an end, such as "22:00"')

    def __str__(self) -> str:
        return f"{self.start!s:.5} to {self.end!s:.5}"

    def hold(self, moment: datetime, zone: tzinfo) -> bool:
        """Say whether the moment is in them, by the same test as the charts' quiet hours."""
        return self.enabled and MannersPolicy(quiet_from=self.start, quiet_until=self.end).is_quiet(moment, zone)  # type: ignore[arg-type]


@attrs.frozen
class Schedule:
    """One schedule. Of the limits, 0 means none."""

    id: str = ""
    enabled: bool = True
    cron: Cron | None = None
    time: Wall | None = None
    max_items: int = 1
    max_total_per_day: int = 0
    min_importance: Level = "low"
    allowed_states: list[Warmth] = attrs.Factory(lambda: ["hot", "warm", "cold"])
    require_due: bool = True
    require_relevance: bool = False
    context_required: bool = False
    min_relevance: Share = Share(0.15)
    min_priority: Share = Share(0)
    cooldown_hours: float = 24
    global_cooldown_hours: float = 0
    dedupe_by: Literal["title", "first_tag", "state", "importance", "none"] = "title"
    delivery_mode: str = "prompt"
    quiet_hours: QuietHours = QuietHours(enabled=False)

    @property
    def every(self) -> str | None:
        """Its times as a cron expression, or None if it runs only when it is named."""
        return self.cron or (f"{self.time.minute} {self.time.hour} * * *" if self.time else None)

    def current_time(self, now: datetime, zone: tzinfo, policy: MannersPolicy) -> datetime | None:
        """Return the latest moment that it names, unless that is too long ago to run for (G5)."""
        last = last_time(self.every, now, zone) if self.every else None
        return last if last and now - last <= policy.late_limit else None

    def dedupe_key(self, note: StoredNote) -> str:
        """Return what two notes must not share, if one run is to offer both."""
        record = note.record
        keys = {"title": note.title, "state": record.state, "importance": record.importance}
        keys |= {"first_tag": note.tags[0]} if note.tags else {}
        return keys[self.dedupe_by].casefold() if self.dedupe_by in keys else f"\0{note.name}"


def _with_ids(schedules: list[Schedule]) -> list[Schedule]:
    named = [attrs.evolve(each, id=each.id or f"schedule-{number}") for number, each in enumerate(schedules, 1)]
    ids = [each.id for each in named]
    if repeated := [id for id in ids if ids.count(id) > 1]:
        raise ValueError(f"two schedules have the id {repeated[0]!r}")
    return named


@attrs.frozen
class ScheduleFile:
    enabled: bool = True
    timezone: ZoneInfo | None = None
    schedules: list[Schedule] = attrs.field(factory=list, converter=_with_ids)
    prompt_templates: dict[str, Template] = attrs.Factory(dict)

    @property
    def active(self) -> list[Schedule]:
        return [each for each in self.schedules if self.enabled and each.enabled]

    def next_time(self, now: datetime, zone: tzinfo) -> datetime | None:
        """Return the first moment after `now` that an enabled schedule names."""
        times = (next_time(each.every, now, self.timezone or zone) for each in self.active if each.every)
        return min(filter(None, times), default=None)

    def question(self, template: str, note: StoredNote) -> str:
        """Fill in the template of that name. It is empty if there is no such template."""
        record = note.record
        values = (note.title, note.summary, record.state, record.importance, review_day(record), ", ".join(note.tags))
        filling = {name: str(value or "") for name, value in zip(_PLACEHOLDERS, values, strict=True)}
        return _PLACEHOLDER.sub(lambda found: filling[found[1]], self.prompt_templates.get(template, ""))


@converter.register_structure_hook
def _cron(value: Any, _kind: Any) -> Cron:
    cron = converter.structure(value, str)
    try:
        next_time(cron := _SHORTHANDS.get(cron.lower(), cron), datetime(2026, 1, 1, tzinfo=UTC), UTC)
    except CronSimError as error:
        raise ValueError(f'{cron!r:.40} is not a cron expression such as "0 21 * * *": {error}') from None
    return Cron(cron)


@converter.register_structure_hook
def _template(value: Any, _kind: Any) -> Template:
    for name in set(_PLACEHOLDER.findall(template := converter.structure(value, str))) - set(_PLACEHOLDERS):
        raise ValueError(unknown("placeholder", name, _PLACEHOLDERS))
    return Template(template)
