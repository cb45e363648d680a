"""Keeping each recurring timer set for as long as an active state takes it."""

from collections.abc import Iterator
from datetime import datetime

from turnchart.machines.core.instance import Instance
from turnchart.runtime.engine.subject import Subject


def set_again(subject: Subject, instance: Instance, now: datetime, missed: datetime | None = None) -> None:
    """Set each recurring timer that an active state takes, and that is not set.

    After downtime a timer fires once. If that firing, due at `missed`, was skipped, the latest gets its chance.
    """
    from turnchart.machines.core.recurrence import last_time, next_time

    handled = instance.outline.handled(instance.states)
    for name, every in subject.registry.recurring[instance.machine].items():
        if name in handled and name not in instance.timers:
            latest = missed and last_time(every, now, subject.zone)
            due = latest if missed and latest and latest > missed else next_time(every, now, subject.zone)
            if due:
                instance.timers[name] = due


def set_for_new_zone(subject: Subject, now: datetime) -> Iterator[Instance]:
    """Set the recurring timers for a new zone, and yield each instance that has one or would begin with one."""
    for machine, timers in subject.registry.recurring.items():
        outline = subject.registry[machine]
        instances = subject.peers(machine, list(outline.nodes))
        if not (instances or outline.chart.keyed) and outline.starts_quietly:
            instances = [subject.instance(machine)]
        for instance in instances:
            if timers.keys() & outline.handled(instance.states).keys():
                instance.timers = {name: due for name, due in instance.timers.items() if name not in timers}
                set_again(subject, instance, now)
                yield instance
