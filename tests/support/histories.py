"""Databases with real histories in them, made by sending a trace's events to a runtime."""

import json
from pathlib import Path

import attrs

from turnchart.machines.core.times import read_moment
from turnchart.runtime.testing.host import VirtualHost
from turnchart.runtime.testing.traces.format import Header, read_trace

TRACES = Path(__file__).parents[1] / "traces"


def write(path, *lines):
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8")
    return path


def record(db, trace, subject, machines=()):
    """Only this subject's timers are fired, so that one database can take many traces."""
    items = [item for _, item in read_trace(trace)]
    header = items.pop(0) if isinstance(items[0], Header) else Header()
    clock = VirtualHost()
    options = {"timezone": header.timezone or "UTC", "policy": header.policy, "machines": machines}
    with clock.open(db, synchronous="NORMAL", **options) as runtime:
        runtime.tick = lambda: runtime.fire(subject, runtime.now())
        for step in items:
            at = step.at or "+0s"
            (clock.advance if at.startswith("+") else clock.move_to)(at, down=step.down)
            if step.event:
                event = runtime.registry.event(step.machine, step.event, step.data, zone=clock.now.tzinfo)
                request = runtime.machine(step.machine, subject, step.key).request(event, id=step.id)
                written = step.written and read_moment(step.written, clock.now.tzinfo, "written")
                how = {"opens_turn": step.turn, "written": written, "message_seq": -step.behind}
                flags = {"same_message": step.same_message, "before_timers": step.before_timers}
                runtime.send(attrs.evolve(request, **flags, **how))
            elif step.down:
                runtime.tick()


def record_scenarios(db, every=1):
    """The project's own traces, a subject each. Returns the subjects."""
    traces = [each for each in sorted(TRACES.rglob("*.jsonl")) if '"event"' in each.read_text("utf-8")][::every]
    subjects = [f"{each.parent.name}-{each.stem}" for each in traces]
    for trace, subject in zip(traces, subjects, strict=True):
        record(db, trace, subject)
    return subjects
