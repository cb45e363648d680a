"""An archive's round: at each schedule's time and each midnight, its timer puts one in the outbox for a worker."""

import hashlib
import json
import os
import sys
from datetime import datetime, time, tzinfo

import attrs

from turnchart.machines.core.times import next_wall
from turnchart.machines.note import NoteData
from turnchart.machines.note.events import PlanRound
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log
from turnchart.runtime.notes import upkeep
from turnchart.runtime.notes.archive import (
    ARCHIVE_KEY,
    LONE_SUBJECT,
    Archive,
    archive_data,
    people,
    workspace_layout,
)
from turnchart.runtime.notes.offering import Runner, load_schedules, schedule_file
from turnchart.runtime.notes.selection import current_slot
from turnchart.store.archive.layout import SCHEDULE, Layout
from turnchart.store.archive.timing.bridge import BridgeConfig, bridged_layout, find_bridge_config
from turnchart.store.archive.timing.schedules import Schedule, Schedules
from turnchart.store.workspace.errors import FileError

_NO_POLICY = BridgeConfig(mode="message", max_candidates=0)


@attrs.frozen
class _Setup:
    """What a workspace's files say about its rounds."""

    digest: str = ""
    """Empty where there is no archive."""
    layout: Layout | None = None
    bridge: BridgeConfig = _NO_POLICY
    problem: FileError | None = None


def lone_owner(runtime: BaseRuntime) -> str | None:
    """Whose a single workspace's archive is; None where each subject has their own."""
    if runtime.workspace and runtime.workspace.pattern.per_subject:
        return None
    known = people(runtime)
    return known[0] if len(known) == 1 else LONE_SUBJECT


def make_round(runtime: BaseRuntime, subject: str, now: datetime) -> list[Result]:
    """Make it if it is due, or if the files that it was planned from have changed. Making it twice is harmless."""
    with runtime.view(subject, now) as view:
        instance, zone = view.instance("note", ARCHIVE_KEY), view.zone
    owner = lone_owner(runtime)
    # A subject with no row has been forgotten since their round was taken up.
    setup = _setup(runtime, subject, zone) if owner == subject or (owner is None and view.row) else _Setup()
    if instance.state != "due" and instance.data.planned_from == setup.digest:
        return []
    if view.row is None and not (setup.layout and setup.layout.scan()):
        # An empty archive is no reason to add a subject to the database.
        return []
    results, next_at = [], None
    if setup.digest:
        next_at = next_wall(view.now, time.min, zone)
    if setup.problem:
        _warn(subject, setup.problem)
    if setup.layout:
        archive = Archive.open(runtime, subject, setup.layout, view.now)
        last = instance.data.last_round
        try:
            # Notes decay at midnight, so once a day is enough.
            if last is None or last.astimezone(zone).date() != archive.today:
                upkeep.keep_up(archive)
                with archive.opened.lock:
                    archive.problems = archive.all_problems()
            if schedules := _schedules(setup.layout, setup.bridge):
                slots = (each.next_slot(archive.now, schedules.zone or zone) for each in schedules.each if each.enabled)
                next_at = min(filter(None, [next_at, *slots]))
                results = _run(archive, schedules, setup)
        except FileError as error:
            archive.problems.append(error)
        for problem in archive.problems:
            _warn(subject, problem)
    request = runtime.machine("note", subject, ARCHIVE_KEY).request(PlanRound(view.now, next_at, setup.digest), at=now)
    runtime.submit(attrs.evolve(request, before_timers=True))
    return results


def _setup(runtime: BaseRuntime, subject: str, zone: tzinfo) -> _Setup:
    try:
        usual = workspace_layout(runtime, subject)
        assert usual is not None
        bridge = find_bridge_config(usual.workspace) or _NO_POLICY
        layout = bridged_layout(usual, bridge)
        if not os.path.isdir(layout.cold.root):
            return _Setup()
    except FileError as error:
        return _Setup(_digest(error), problem=error)
    try:
        return _Setup(_digest(zone, bridge, schedule_file(layout, bridge).original), layout, bridge)
    except FileError as error:
        return _Setup(_digest(error), layout, bridge)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii([str(part) for part in parts]).encode()).hexdigest()[:16]


def _schedules(layout: Layout, bridge: BridgeConfig) -> Schedules | None:
    if not bridge.schedule_config and not layout.stamp(SCHEDULE):
        return None
    schedules = load_schedules(layout, bridge)
    return schedules if schedules.enabled and bridge.enabled else None


def _run(archive: Archive, schedules: Schedules, setup: _Setup) -> list[Result]:
    runtime, subject, bridge = archive.runtime, archive.subject, setup.bridge
    with archive.opened.lock:
        archive.fresh()
    with archive.exclusively():
        planned = archive_data(runtime, subject)
        due = {each.id for each in schedules.each if _is_due(archive, each, schedules, planned, setup)}
        if not due:
            return []
        if lone_owner(runtime) and len(people(runtime)) > 1:
            _warn(subject, 'several subjects share the workspace, so none is sent its notes; use "{subject}" in it')
            return []
        run = Runner(archive, schedules, bridge, preview=bridge.preview, dry_run=bridge.dry_run).run(only=due)
    for skip in run.skipped:
        log.info("notes of %r: schedule %s was skipped: %s", subject, skip.schedule, skip.reason)
    for offer in run.offers if run.mode == "stdout" and not run.dry_run else ():
        # One write, as deliveries print their lines of JSON from other threads.
        sys.stdout.write(json.dumps({"subject": subject, **offer.to_dict()}, ensure_ascii=False) + "\n")
        sys.stdout.flush()
    return [offer.result for offer in run.offers if offer.result]


def _is_due(archive: Archive, schedule: Schedule, schedules: Schedules, planned: NoteData, setup: _Setup) -> bool:
    """Each time that it names is tried once, and once more if the files are edited."""
    slot = current_slot(schedule, archive.now, schedules.zone or archive.zone, archive.runtime.policy)
    tried_until = planned.last_round if planned.planned_from == setup.digest else None
    return schedule.enabled and slot is not None and (tried_until is None or slot > tried_until)


def _warn(subject: str, problem: object) -> None:
    log.warning("notes of %r: %s", subject, problem)
