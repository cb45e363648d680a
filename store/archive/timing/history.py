"""Past offers, which cooldowns and daily limits are counted from, and the state files that list them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo

import attrs

from turnchart.machines.core.times import read_moment
from turnchart.machines.errors import InvalidEvent
from turnchart.machines.note.data import PastOffer
from turnchart.store.archive import jsonfile
from turnchart.store.archive.timing.fields import Fields
from turnchart.store.workspace.textfile import TextFile

VERSION = 1
_KEPT = 500


@attrs.frozen
class OfferHistory:
    offers: frozenset[PastOffer] = frozenset()

    def plus(self, offers: Sequence[PastOffer]) -> "OfferHistory":
        """An offer that both the database and a file know counts once. Files keep whole seconds."""
        return OfferHistory(self.offers | {attrs.evolve(each, at=each.at.replace(microsecond=0)) for each in offers})

    def within(self, hours: float, now: datetime, *, schedule: str | None = None, note: str | None = None) -> bool:
        """Whether there was one in the last `hours`."""
        return hours > 0 and any(
            now - each.at < timedelta(hours=hours) and schedule in (None, each.schedule) and note in (None, each.note)
            for each in self.offers
        )

    def since(self, slot: datetime, schedule: str) -> bool:
        return any(each.at >= slot and each.schedule == schedule for each in self.offers)

    def fills_the_day(self, limit: int, now: datetime, zone: tzinfo) -> bool:
        today = now.astimezone(zone).date()
        return 0 < limit <= sum(each.at.astimezone(zone).date() == today for each in self.offers)


def read_offers(file: TextFile, zone: tzinfo) -> list[PastOffer]:
    """Those in a state file of ours, or of Hui Yi's bridge."""
    top = Fields(file, jsonfile.read_object(file))
    if top.count("version", VERSION) > VERSION:
        raise top.error("version", "a newer release of turnchart wrote this file")
    offers = [_listed(fields, zone) for fields in top.each("deliveries")]
    by_note, by_schedule = top.inner("lastDelivered"), top.inner("scheduleLastDelivered")
    for key in filter(by_note.values.get, by_note.values):
        schedule, _, path = key.partition("::")
        offers.append(PastOffer(_moment(by_note, key, zone), schedule, _name(path)))
    known = {(each.schedule, each.at) for each in offers}
    latest = ((key, _moment(by_schedule, key, zone)) for key in filter(by_schedule.values.get, by_schedule.values))
    return offers + [PastOffer(at, schedule, "") for schedule, at in latest if (schedule, at) not in known]


def with_run(file: TextFile, now: datetime, offers: Sequence[PastOffer]) -> TextFile:
    whole = jsonfile.read_object(file)
    new = [{"at": _iso(each.at), "scheduleId": each.schedule, "path": each.note} for each in offers]
    past = [*(whole.get("deliveries") or []), *new][-_KEPT:]
    return jsonfile.rewritten(file, whole | {"version": VERSION, "lastRun": _iso(now), "deliveries": past})


def _listed(fields: Fields, zone: tzinfo) -> PastOffer:
    key = next((key for key in ("at", "deliveredAt", "timestamp", "time") if key in fields.values), "at")
    return PastOffer(_moment(fields, key, zone), fields.text("scheduleId"), _name(fields.text("path")))


def _moment(fields: Fields, key: str, zone: tzinfo) -> datetime:
    try:
        return read_moment(fields.text(key), zone, "the time")
    except InvalidEvent as error:
        raise fields.error(key, str(error)) from None


def _name(path: str) -> str:
    return path.replace("\\", "/").rpartition("memory/cold/")[2]


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")
