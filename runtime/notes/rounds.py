"""An archive's round: at each schedule's time and each midnight, its timer puts one in the outbox for a worker."""

import json
from datetime import datetime, time

import attrs
import click

from turnchart.machines.core.times import next_wall
from turnchart.machines.note.recall_schedule.chart import PlanRound
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import log
from turnchart.runtime.notes.archive import LONE_SUBJECT, Archive, lone_owner, may_be_offered, people, workspace_layout
from turnchart.runtime.notes.caches import digest
from turnchart.runtime.notes.scheduling import NO_BRIDGE, Scheduler
from turnchart.runtime.notes.upkeep import daily_upkeep
from turnchart.store.archive.bridge import Bridge, Delivery, find_bridge
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.schedules import ScheduleFile
from turnchart.store.workspace.errors import FileError, collecting


@attrs.define
class _Setup:
    """What a workspace's files say about its rounds."""

    layout: Layout | None = None
    """None where there is no archive."""
    bridge: Bridge = attrs.evolve(NO_BRIDGE, delivery=Delivery("message"))
    schedules: ScheduleFile = ScheduleFile()
    problems: list[FileError] = attrs.Factory(list)


def make_round(runtime: BaseRuntime, subject: str, now: datetime) -> list[Result]:
    """Make the round if it is due, or if the files that it was planned from have changed. Twice is harmless."""
    with runtime.view(subject, now) as view:
        chart, zone, now = view.instance("recall_schedule"), view.zone, view.now
    owner = lone_owner(runtime)
    is_theirs = (owner == subject or (owner is None and view.row)) and may_be_offered(runtime, subject)
    setup = _read_setup(runtime, subject) if is_theirs else _Setup()
    said = (str(zone), setup.bridge, setup.schedules, *map(str, setup.problems))
    source = digest(ascii(said)) if setup.layout or setup.problems else ""
    # An empty archive is no reason to add a subject to the database.
    is_wanted = view.row or (setup.layout and setup.layout.scan()[0])
    if not is_wanted or (chart.state != "due" and chart.data.planned_from == source):
        return []
    results = []
    if setup.layout:
        archive, last = Archive.open(runtime, subject, setup.layout, now), chart.data.last_round
        with archive.collecting_problems():
            # Notes decay at midnight, so once a day is enough.
            if last is None or last.astimezone(zone).date() != archive.today:
                daily_upkeep(archive)
            results = _run_schedules(archive, setup, source)
        setup.problems += archive.problems
    for problem in setup.problems:
        log.warning("notes of %r: %s", subject, problem)
    times = (next_wall(now, time.min, zone), setup.schedules.next_time(now, zone))
    planned = PlanRound(now, min(filter(None, times)) if source else None, source)
    runtime.submit(
        attrs.evolve(runtime.machine("recall_schedule", subject).request(planned, at=now), before_timers=True)
    )
    return results


def _read_setup(runtime: BaseRuntime, subject: str) -> _Setup:
    setup = _Setup()
    with collecting(setup.problems):
        setup.bridge = find_bridge(usual := workspace_layout(runtime, subject)) or setup.bridge
        if (layout := setup.bridge.archive_in(usual)).cold.root.is_dir():
            setup.layout = layout
            setup.schedules = setup.bridge.schedules(layout, required=False) if setup.bridge.enabled else ScheduleFile()
    return setup


def _run_schedules(archive: Archive, setup: _Setup, source: str) -> list[Result]:
    """Run the schedules whose time has come. Each time is tried once, and once more if the files are edited."""
    runtime, subject, zone = archive.runtime, archive.subject, setup.schedules.timezone or archive.zone
    times = {each.id: each.current_time(archive.now, zone, runtime.policy) for each in setup.schedules.active}
    if not any(times.values()):
        return []
    # Indexing a new archive is slow, and needs no hold on the workspace.
    archive.fresh()
    with archive.locked():
        with runtime.view(subject) as view:
            planned = view.instance("recall_schedule").data
        tried_until = planned.last_round if planned.planned_from == source else None
        if not (due := {id for id, at in times.items() if at and (tried_until is None or at > tried_until)}):
            return []
        if subject == LONE_SUBJECT == lone_owner(runtime) and people(runtime):
            cause = 'several subjects share the workspace, so none is sent its notes; use "{subject}" in it'
            raise FileError(archive.layout.workspace.root, cause)
        run = Scheduler(archive, setup.schedules, setup.bridge).run(only=due)
    for skip in run.skipped:
        log.info("notes of %r: schedule %s was skipped: %s", subject, skip.schedule, skip.reason)
    for offer in run.offers if run.mode == "stdout" and not run.dry_run else ():
        # One write, as deliveries print their lines of JSON from other threads.
        click.echo(json.dumps({"subject": subject, **offer.to_dict()}, ensure_ascii=False))
    return [offer.result for offer in run.offers if offer.result]
