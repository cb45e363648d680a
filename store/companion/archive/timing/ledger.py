"""Past offers, which cooldowns and daily limits are counted from. The bridge's state file is one of these."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo

import attrs

from turnchart.machines.core.times import read_moment
from turnchart.machines.errors import InvalidEvent
from turnchart.store.companion.archive import jsonfile
from turnchart.store.companion.archive.timing.fields import Fields
from turnchart.store.companion.workspace.textfile import TextFile

VERSION = 1
_KEPT = 500


@attrs.frozen
class Delivery:
    at: datetime
    schedule: str
    note: str
    """The note's name."""


@attrs.frozen
class Ledger:
    deliveries: list[Delivery]

    def within(self, hours: float, now: datetime, *, schedule: str | None = None, note: str | None = None) -> bool:
        """Whether there was one in the last `hours`."""
        return hours > 0 and any(
            now - each.at < timedelta(hours=hours) and schedule in (None, each.schedule) and note in (None, each.note)
            for each in self.deliveries
        )

    def since(self, slot: datetime, schedule: str) -> bool:
        return any(each.at >= slot and each.schedule == schedule for each in self.deliveries)

    def left_today(self, limit: int, now: datetime, zone: tzinfo) -> int | None:
        """How many more a daily limit allows; None if there is no limit."""
        today = now.astimezone(zone).date()
        used = sum(each.at.astimezone(zone).date() == today for each in self.deliveries)
        return max(limit - used, 0) if limit else None


def read_ledger(file: TextFile, zone: tzinfo) -> Ledger:
    top = Fields(file, jsonfile.read_object(file))
    if top.count("version", VERSION) > VERSION:
        raise top.error("version", "a newer release of turnchart wrote this file")
    return Ledger([_delivery(fields, zone) for fields in top.each("deliveries")])


def _delivery(fields: Fields, zone: tzinfo) -> Delivery:
    key = next((key for key in ("at", "deliveredAt", "timestamp", "time") if key in fields.values), "at")
    try:
        at = read_moment(fields.text(key), zone, "the time")
    except InvalidEvent as error:
        raise fields.error(key, str(error)) from None
    return Delivery(at, fields.text("scheduleId"), fields.text("path").rpartition("memory/cold/")[2])


def with_run(file: TextFile, now: datetime, deliveries: Sequence[Delivery]) -> TextFile:
    whole = jsonfile.read_object(file)
    new = [{"at": _iso(each.at), "scheduleId": each.schedule, "path": each.note} for each in deliveries]
    past = [*(whole.get("deliveries") or []), *new][-_KEPT:]
    return jsonfile.rewritten(file, whole | {"version": VERSION, "lastRun": _iso(now), "deliveries": past})


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")
