"""schedule.json."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo

import attrs
from cronsim import CronSim, CronSimError

from turnchart.machines.core.times import from_wall, zone_named
from turnchart.machines.errors import InvalidSetting, unknown
from turnchart.machines.note.cadence import review_day
from turnchart.machines.note.data import LEVELS, STATES, Level, Warmth
from turnchart.store.archive.jsonfile import read_object
from turnchart.store.archive.reader import StoredNote
from turnchart.store.archive.timing.fields import Fields, QuietHours
from turnchart.store.workspace.textfile import TextFile

DEDUPE_KEYS = ("title", "first_tag", "state", "importance", "none")
PLACEHOLDERS = ("title", "summary", "state", "importance", "next_review", "tags")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@attrs.frozen(kw_only=True)
class Schedule:
    """Of the limits, 0 means none."""

    id: str
    enabled: bool
    cron: str
    """Empty for a schedule that runs only when it is named."""
    max_items: int
    max_total_per_day: int
    min_importance: Level
    allowed_states: tuple[Warmth, ...]
    require_due: bool
    require_relevance: bool
    context_required: bool
    min_relevance: float
    min_priority: float
    cooldown_hours: float
    global_cooldown_hours: float
    dedupe_by: str
    delivery_mode: str
    quiet_hours: QuietHours | None

    def last_slot(self, now: datetime, zone: tzinfo) -> datetime | None:
        """The latest moment up to `now` that it names. One in a fold comes once; one in a gap, at its end (G5)."""
        # In a fold the clock has already shown times that are later than the one it shows now.
        ahead = now.astimezone(zone).replace(tzinfo=None) + timedelta(hours=2)
        walls: Iterator[datetime] = CronSim(self.cron, ahead, reverse=True) if self.cron else iter(())
        return next((slot for wall in walls if (slot := from_wall(wall, zone)) <= now), None)

    def next_slot(self, now: datetime, zone: tzinfo) -> datetime | None:
        """The first moment after `now` that it names."""
        shown = now.astimezone(zone).replace(tzinfo=None)
        walls: Iterator[datetime] = CronSim(self.cron, shown) if self.cron else iter(())
        return next((slot for wall in walls if (slot := from_wall(wall, zone)) > now), None)

    def dedupe_key(self, note: StoredNote) -> str:
        keys = {"title": note.title, "state": note.record.state, "importance": note.record.importance}
        keys |= {"first_tag": note.tags[0]} if note.tags else {}
        return keys[self.dedupe_by].casefold() if self.dedupe_by in keys else f"\0{note.name}"


@attrs.frozen
class Schedules:
    enabled: bool
    zone: tzinfo | None
    each: list[Schedule]
    templates: dict[str, str]

    def question(self, mode: str, note: StoredNote) -> str:
        """The template of that name, filled in; empty where there is none."""
        record = note.record
        values = (note.title, note.summary, record.state, record.importance, review_day(record), ", ".join(note.tags))
        filling = {name: str(value or "") for name, value in zip(PLACEHOLDERS, values, strict=True)}
        return _PLACEHOLDER.sub(lambda found: filling[found[1]], self.templates.get(mode, ""))


def read_schedules(file: TextFile) -> Schedules:
    top = Fields(file, read_object(file))
    try:
        zone = zone_named(name) if (name := top.text("timezone")) else None
    except InvalidSetting as error:
        raise top.error("timezone", str(error)) from None
    schedules: dict[str, Schedule] = {}
    for number, fields in enumerate(top.each("schedules"), 1):
        schedule = _schedule(fields, number)
        if schedules.setdefault(schedule.id, schedule) is not schedule:
            raise fields.error("id", f"two schedules have the id {schedule.id!r}")
    return Schedules(top.flag("enabled", True), zone, list(schedules.values()), _templates(top))


def _schedule(fields: Fields, number: int) -> Schedule:
    states = (fields.choice("allowed_states", STATES, state) for state in fields.texts("allowed_states"))
    return Schedule(
        id=fields.text("id", f"schedule-{number}"),
        enabled=fields.flag("enabled", True),
        cron=_cron(fields),
        max_items=fields.count("max_items", 1),
        max_total_per_day=fields.count("max_total_per_day"),
        min_importance=fields.choice("min_importance", LEVELS) or "low",
        allowed_states=tuple(filter(None, states)) or ("hot", "warm", "cold"),
        require_due=fields.flag("require_due", True),
        require_relevance=fields.flag("require_relevance", False),
        context_required=fields.flag("context_required", False),
        min_relevance=fields.number("min_relevance", 0.15, most=1),
        min_priority=fields.number("min_priority", most=1),
        cooldown_hours=fields.number("cooldown_hours", 24),
        global_cooldown_hours=fields.number("global_cooldown_hours"),
        dedupe_by=fields.choice("dedupe_by", DEDUPE_KEYS) or "title",
        delivery_mode=fields.text("delivery_mode", "prompt"),
        quiet_hours=fields.quiet_hours("quiet_hours"),
    )


def _cron(fields: Fields) -> str:
    cron = fields.text("cron")
    if not cron and not fields.text("time"):
        return ""
    if not cron:
        wall = fields.wall("time")
        return f"{wall.minute} {wall.hour} * * *"
    # CronSim counts SUN as day 0 alone, so a range that ends on it would run backwards.
    cron = re.sub(r"(?i)(?<!sun)-sun\b", "-7", _SHORTHANDS.get(cron.lower(), cron))
    try:
        CronSim(cron, datetime(2000, 1, 1))
    except CronSimError as error:
        raise fields.error("cron", f'{cron!r:.40} is not a cron expression such as "0 21 * * *": {error}') from None
    return cron


def _templates(top: Fields) -> dict[str, str]:
    fields = top.inner("prompt_templates")
    templates = {name: fields.text(name) for name in fields.values}
    for name, template in templates.items():
        for placeholder in set(_PLACEHOLDER.findall(template)) - set(PLACEHOLDERS):
            raise fields.error(name, unknown("placeholder", placeholder, PLACEHOLDERS))
    return templates
