"""The worker's part: scheduled recalls, and decay written to the notes' files."""

import json
import os
from collections.abc import Iterator
from datetime import date, datetime
from weakref import WeakKeyDictionary

import attrs

from turnchart.machines.core.times import check_moment
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.base import BaseRuntime
from turnchart.runtime.companion.notes import tracking, upkeep
from turnchart.runtime.companion.notes.archive import LONE_SUBJECT, Archive, people, workspace_layout
from turnchart.runtime.companion.notes.delivery import Runner, load_schedules
from turnchart.runtime.companion.notes.selection import current_slot
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log
from turnchart.store.companion.archive.layout import SCHEDULE, Layout
from turnchart.store.companion.archive.timing.bridge import BridgeConfig, bridged_layout, find_bridge_config
from turnchart.store.companion.archive.timing.schedules import Schedules

_NO_POLICY = BridgeConfig(mode="message", max_candidates=0)


@attrs.define
class _Memory:
    """What this process has dealt with. Losing it only means looking again: what went out is on file."""

    minute: datetime | None = None
    slots: dict[tuple[str, str], datetime] = attrs.Factory(dict)
    kept_up: dict[str, date] = attrs.Factory(dict)
    complaints: dict[str, str] = attrs.Factory(dict)

    def complain(self, subject: str, message: str) -> None:
        if self.complaints.get(subject) != message:
            self.complaints[subject] = message
            log.warning("notes of %r: %s", subject, message)


_memories: WeakKeyDictionary[BaseRuntime, _Memory] = WeakKeyDictionary()


def run_schedules(runtime: BaseRuntime, now: datetime | None = None) -> list[Result]:
    """Offer what each subject's schedules choose. It looks once a minute, however often it is called."""
    now = runtime.now() if now is None else check_moment(now, "now")
    memory, minute = _memories.setdefault(runtime, _Memory()), now.replace(second=0, microsecond=0)
    if runtime.workspace is None or memory.minute == minute:
        return []
    memory.minute = minute
    results = []
    for subject, may_speak in _owners(runtime):
        try:
            results += _serve(runtime, subject, now, memory, may_speak)
        except TurnchartError as error:
            memory.complain(subject, str(error))
    return results


def _owners(runtime: BaseRuntime) -> Iterator[tuple[str, bool]]:
    if runtime.workspace and runtime.workspace.pattern.per_subject:
        yield from ((subject, True) for subject in runtime.store.subjects())
    else:
        known = people(runtime)
        yield (known[0] if len(known) == 1 else LONE_SUBJECT), len(known) < 2


def _serve(runtime: BaseRuntime, subject: str, now: datetime, memory: _Memory, may_speak: bool) -> list[Result]:
    usual = workspace_layout(runtime, subject)
    assert usual is not None
    bridge = find_bridge_config(usual.workspace) or _NO_POLICY
    layout = bridged_layout(usual, bridge)
    if not os.path.isdir(layout.cold.root):
        return []
    archive = Archive.open(runtime, subject, layout, now)
    if memory.kept_up.get(subject) != archive.today:
        # Notes decay at midnight, so once a day is enough.
        memory.kept_up[subject] = archive.today
        with archive.exclusively():
            upkeep.adopt_all(archive, archive.fresh().notes())
            archive.fire_timers()
            tracking.write_back(archive)
            for problem in archive.all_problems():
                log.warning("notes of %r: %s", subject, problem)
    schedules = _schedules(layout, bridge)
    if schedules is None or not (due := _newly_due(archive, schedules, memory)):
        return []
    if not may_speak:
        memory.complain(
            subject, 'several subjects share the workspace, so none is sent its notes; use "{subject}" in it'
        )
        return []
    with archive.exclusively():
        run = Runner(archive, schedules, bridge, preview=bridge.preview, dry_run=bridge.dry_run).run(only=due)
    for skip in run.skipped:
        log.info("notes of %r: schedule %s was skipped: %s", subject, skip.schedule, skip.reason)
    for offer in run.offers if run.mode == "stdout" and not run.dry_run else ():
        # A line of JSON, like all else that the worker prints.
        print(json.dumps({"subject": subject, **offer.to_dict()}, ensure_ascii=False), flush=True)
    return [offer.result for offer in run.offers if offer.result]


def _schedules(layout: Layout, bridge: BridgeConfig) -> Schedules | None:
    if not bridge.schedule_config and not layout.stamp(SCHEDULE):
        return None
    schedules = load_schedules(layout, bridge)
    return schedules if schedules.enabled and bridge.enabled else None


def _newly_due(archive: Archive, schedules: Schedules, memory: _Memory) -> set[str]:
    due = set()
    for schedule in schedules.each:
        slot = current_slot(schedule, archive.now, schedules.zone or archive.zone, archive.runtime.policy)
        if schedule.enabled and slot and memory.slots.get((archive.subject, schedule.id)) != slot:
            memory.slots[archive.subject, schedule.id] = slot
            due.add(schedule.id)
    return due
