"""bridge.json, which limits and delivers offers, and the state file that lists them. The classes mirror the files."""

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from typing import Literal

import attrs

from turnchart.machines.note.recall_schedule.chart import PastOffer
from turnchart.store.archive.jsonfile import read_json, with_json
from turnchart.store.archive.layout import SCHEDULE, Layout, note_name
from turnchart.store.archive.schedules import QuietHours, ScheduleFile
from turnchart.store.archive.typed_json import Share, read_as
from turnchart.store.workspace.textfile import TextFile

_STATE_VERSION = 1
_DELIVERIES_KEPT = 500


def _path(given: str) -> str:
    return given.replace("\\", "/")


@attrs.frozen
class Delivery:
    mode: Literal["logOnly", "stdout", "file", "message"] = "logOnly"
    outputPath: str = attrs.field(default="", converter=_path)


@attrs.frozen
class DeliveryPolicy:
    """Limits across all schedules. 0 means none."""

    maxCandidates: int = 1
    minScore: Share = Share(0)
    preferScheduleIds: list[str] = attrs.Factory(list)
    globalCooldownHours: float = 0
    perScheduleCooldownHours: float = 0
    maxDeliveriesPerDay: int = 0
    quietHours: QuietHours = QuietHours(enabled=False)


@attrs.frozen
class Bridge:
    """bridge.json. Paths are relative to the workspace, and empty for the usual place."""

    enabled: bool = True
    memoryRoot: str = attrs.field(default="", converter=_path)
    scheduleConfig: str = attrs.field(default="", converter=_path)
    statePath: str = attrs.field(default="", converter=_path)
    preview: bool = False
    dryRun: bool = False
    delivery: Delivery = Delivery()
    deliveryPolicy: DeliveryPolicy = DeliveryPolicy()

    def archive_in(self, usual: Layout) -> Layout:
        """Return the layout of the archive that it serves."""
        return Layout.of_workspace(usual.workspace.root, self.memoryRoot) if self.memoryRoot else usual

    def schedules(self, layout: Layout, *, required: bool = True) -> ScheduleFile:
        """Read the schedules that it serves."""
        file = layout.workspace.read(self.scheduleConfig) if self.scheduleConfig else layout.cold.read(SCHEDULE)
        if not file.exists and (required or self.scheduleConfig):
            raise file.error("there is no such file; docs/notes-schedules.md has an example")
        return read_as(ScheduleFile, file)


def find_bridge(layout: Layout) -> Bridge | None:
    """Read bridge.json from the workspace or from its memory folder, if either has one."""
    files = map(layout.workspace.read, ("bridge.json", "memory/bridge.json"))
    return next((read_as(Bridge, file) for file in files if file.exists), None)


@attrs.frozen
class _Delivered:
    """Hui Yi's versions have different names for its time."""

    scheduleId: str = ""
    path: str = ""
    at: datetime | None = None
    deliveredAt: datetime | None = None
    timestamp: datetime | None = None
    time: datetime | None = None


@attrs.frozen
class _State:
    version: int = _STATE_VERSION
    deliveries: list[_Delivered] = attrs.Factory(list)
    lastDelivered: dict[str, datetime] = attrs.Factory(dict)
    scheduleLastDelivered: dict[str, datetime] = attrs.Factory(dict)


def read_offers(file: TextFile, zone: tzinfo) -> list[PastOffer]:
    """Return the offers that a state file lists, whether turnchart or Hui Yi's bridge wrote it."""

    def offer(at: datetime | None, schedule: str, path: str = "") -> PastOffer:
        if at is None:
            raise file.error('each of its deliveries needs its time, as "at"')
        return PastOffer(at.replace(tzinfo=at.tzinfo or zone), schedule, note_name(path))

    state = read_as(_State, file)
    if state.version > _STATE_VERSION:
        raise file.error("a newer release of turnchart wrote this file")
    offers = [offer(e.at or e.deliveredAt or e.timestamp or e.time, e.scheduleId, e.path) for e in state.deliveries]
    offers += [offer(at, *key.split("::", 1)) for key, at in state.lastDelivered.items()]
    latest = (offer(at, schedule) for schedule, at in state.scheduleLastDelivered.items())
    return offers + list(set(latest) - {attrs.evolve(each, note="") for each in offers})


def with_run(file: TextFile, now: datetime, offers: Sequence[PastOffer]) -> TextFile:
    """Return the state file with one more run, and the offers that it made."""
    whole, at = read_json(file), now.astimezone(UTC).isoformat(timespec="seconds")
    new = [{"at": at, "scheduleId": each.schedule, "path": each.note} for each in offers]
    deliveries = [*(whole.get("deliveries") or []), *new][-_DELIVERIES_KEPT:]
    return with_json(file, whole | {"version": _STATE_VERSION, "lastRun": at, "deliveries": deliveries})
