"""Fires a subject's overdue timers, in order."""

import heapq
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cache

from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Outline
from turnchart.machines.errors import ChartError, InvalidEvent, InvalidSetting, SnapshotError
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.session import Address, Failures, Session
from turnchart.store.records import Snapshot

_MOST_REPEATS = 100
_MOST_FOR_A_SEND = 20
"""With more instances than this overdue, timers that can wait are left to a tick."""

_Firing = tuple[bool, datetime, Address, int, str]
"""A timer, as it sorts. Deadlines go first: they fire as of the past, and proactive timers as of now."""


def fire_overdue(session: Session, failures: Failures, request: Request | None, most: int | None) -> bool:
    """Fire the overdue timers of every instance that is not in `failures`, and return whether all went well.

    An instance that fails is added to `failures`, and the session is then of no more use.
    """
    snapshots, later = session.overdue_snapshots()
    # Another process may run a chart that this one has not loaded; its timers are left for it.
    ours = [each for each in snapshots if each.machine in session.registry]
    writing = request is not None and info_of(request.event).source == "user"
    queue: list[_Firing] = []
    fired: Counter[_Firing] = Counter()

    def enqueue(instance: Instance) -> None:
        for each in () if (instance.machine, instance.key) in failures else _firings(instance, session.at, request):
            heapq.heappush(queue, each)

    try:
        for snapshot in _limit_batch(session, ours, failures, request, most):
            address = snapshot.machine, snapshot.key
            enqueue(session.instance_from(snapshot))
        while queue:
            firing = _, due, address, _, timer = heapq.heappop(queue)
            instance = session.instance(*address)
            if instance.timers.get(timer) != due:
                continue
            fired[firing] += 1
            if fired[firing] > _MOST_REPEATS:
                raise ChartError(f"{instance.machine} keeps setting {timer} for the same moment")
            session.fire(instance, timer, writing=writing)
            for step in session.outcomes[-1].steps:
                enqueue(step.instance)
    except (ChartError, InvalidEvent, InvalidSetting, SnapshotError) as error:
        failures[address] = error
        return False
    left = [each.due for each in snapshots if (each.machine, each.key) not in session.snapshots]
    session.next_due = min((due for due in (*left, later) if due is not None), default=None)
    return True


def _limit_batch(
    session: Session, snapshots: list[Snapshot], failures: Failures, request: Request | None, most: int | None
) -> list[Snapshot]:
    """Leave out the instances that have failed, and some of those that can wait if there are many.

    A send fires all of the latter or none, as a share of them would differ when its log is played as a trace.
    """
    sound = [each for each in snapshots if (each.machine, each.key) not in failures]
    patient = [each for each in sound if _can_wait(session.registry[each.machine])]
    if request and len(patient) > _MOST_FOR_A_SEND:
        patient = [each for each in patient if each.key == request.key and each.machine == request.machine]
    elif most and len(patient) > _MOST_FOR_A_SEND:
        patient = heapq.nsmallest(most, patient, key=lambda each: each.due or 0)
    return [each for each in sound if not _can_wait(session.registry[each.machine])] + patient


@cache
def _can_wait(outline: Outline) -> bool:
    return all(info.can_wait for info in map(outline.info, outline.events) if info.source == "timer")


def _firings(instance: Instance, now: datetime, request: Request | None) -> Iterator[_Firing]:
    """Yield an instance's overdue timers.

    A host that sends a timer's event sends it in place of that timer, which waits with the proactive ones after it.
    """
    address, order = (instance.machine, instance.key), list(instance.outline.events)
    sent = info_of(request.event).name if request and (request.machine, request.key) == address else None
    places = {timer: (due, order.index(timer)) for timer, due in instance.timers.items()}
    for timer, (due, rank) in places.items():
        proactive = instance.outline.info(timer).proactive
        waits = sent in places and (timer == sent or (proactive and places[timer] > places[sent]))
        if due <= now and not waits:
            yield proactive, due, address, rank, timer
