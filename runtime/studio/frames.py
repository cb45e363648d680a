"""A trace as the page shows it: a frame for each step, with what was said, taken, changed and expected."""

import re
from collections import defaultdict, deque
from collections.abc import Container, Mapping
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

import attrs

from turnchart.machines.core.codec import to_plain
from turnchart.machines.core.effects import label_of
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.conversation.record import SENT
from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.session import Outcome
from turnchart.runtime.engine.subject import Subject
from turnchart.runtime.testing.host import instances_of
from turnchart.runtime.testing.traces.changes import changes
from turnchart.runtime.testing.traces.expect import listed
from turnchart.runtime.testing.traces.format import Lines
from turnchart.runtime.testing.traces.replay import StepResult, TraceRunner
from turnchart.store.base import Store
from turnchart.store.records import Line, Status

MAX_FRAMES = 2000
"""Of a longer trace, the page gets the latest."""
UNSENT: tuple[Status, ...] = ("pending", "dropped", "dead")
_FATES = {"failed": "dead", "dropped": "dropped"}

_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)")


Notes = Mapping[int, dict[str, Any]]
"""For each log entry, a trace step's `text`, `said` and `unsent`."""


def stored_notes(store: Store, subject: str, expired: int = 0, lost: Container[int] = ()) -> Notes:
    """Read what the log does not say: what the user typed, the agent's own words, and what never went out.

    Text from before `expired` is left out. `lost` are entries whose replies are known not to have arrived.
    """
    with store.reading() as transaction:
        rows = {(e.seq, e.position): e for e in transaction.queued(subject=subject, statuses=UNSENT, limit=10**9)}
        lines = [each for each in transaction.lines(subject) if each.at > expired and each.text is not None]
    messages = {each.seq: each for each in lines if each.role == "user"}
    bubbles = {tuple(place): e for e in lines for place in e.details.get("covers", [(e.seq, e.position)])}
    spoken = defaultdict(list)
    for line in (each for each in lines if each.role == "assistant" and each.status in SENT and each.text):
        spoken[line.seq].append(line)
    notes = {}
    for entry in store.log(subject):
        is_answered = entry.turn in messages and messages[entry.turn].status == "answered"
        unsent = []
        for position, effect in enumerate(entry.effects):
            row, bubble = rows.get((entry.seq, position)), bubbles.get((entry.seq, position))
            if (
                status := row.status
                if row
                else effect["type"] == "say" and _fate(effect, bubble, is_answered, entry.seq in lost)
            ):
                unsent.append({"effect": label_of(effect), "status": status, "note": row and row.note})
        own = (each for each in spoken[entry.seq] if all(each.text != e.get("text") for e in entry.effects))
        said = [{"text": each.text, "options": each.details.get("options", [])} for each in own]
        notes[entry.seq] = {"text": getattr(messages.get(entry.seq), "text", None), "said": said, "unsent": unsent}
    return notes


def _fate(effect: dict[str, Any], bubble: Line | None, is_answered: bool, is_lost: bool) -> str | None:
    """Return why a chart's line did not reach the user as it stands, or None if it did."""
    if bubble:
        return _FATES.get(bubble.status, "dead" if is_lost else "reworded" if bubble.text != effect["text"] else None)
    return None if effect["proactive"] else "dead" if is_lost else "dropped" if is_answered else None


def notes_on(played: StepResult, notes: Notes) -> dict[str, Any]:
    """Return a step's `text`, `said` and `unsent`, or those of them that it has."""
    entries = [
        (each.result.at.astimezone(played.host.zone).isoformat(), notes.get(each.entry.seq, {}))
        for each in played.outcomes
    ]
    found = {
        name: [{"at": at, **each} for at, note in entries for each in note.get(name, ())] for name in ("said", "unsent")
    }
    return {name: value for name, value in ({"text": entries and entries[-1][1].get("text")} | found).items() if value}


class Timeline:
    """A frame holds only the instances that its step changed. `base` holds those of the frames left out."""

    def __init__(self) -> None:
        self.frames: deque[dict[str, Any]] = deque()
        self.base: dict[tuple[str, str, str], dict[str, Any]] = {}
        self.skipped = self.failed = 0

    def add(self, played: StepResult, notes: Notes) -> None:
        before = played.before
        assert before is not None
        # A history that was pruned or upgraded starts part-way.
        for first in () if self.frames else instances_of(before):
            self.base[before.name, first.machine, first.key] = _instance(first, before)
        self.frames.append(_frame(played, before) | notes_on(played, notes))
        self.failed += bool(played.mismatches)
        if len(self.frames) > MAX_FRAMES:
            self.skipped += 1
            for each in self.frames.popleft()["instances"]:
                self.base[each["subject"], each["machine"], each["key"]] = each

    def to_dict(self) -> dict[str, Any]:
        return {"frames": [*self.frames], "base": [*self.base.values()], "skipped": self.skipped, "failed": self.failed}


def recording(lines: Lines, engine: Engine, name: str, notes: Notes) -> dict[str, Any]:
    """Replay a trace. One that breaks part-way keeps its frames up to there, with the error; at once, it raises."""
    runner, timeline, error, whole = TraceRunner(engine, name, keeps_before=True), Timeline(), None, False
    try:
        for played in runner.run(lines):
            timeline.add(played, notes)
            whole |= played.step.before_upgrade
    except TurnchartError as problem:
        if not timeline.frames:
            raise
        error = str(problem)
    header = runner.header
    about = {"name": name, "title": header.title, "note": header.note, "pruned": bool(header.start and not whole)}
    return about | {"error": error} | timeline.to_dict()


def _frame(played: StepResult, before: Subject) -> dict[str, Any]:
    host, step = played.host, played.step
    view = host.view(played.subject)
    touched = {
        (each.entry.subject, part.instance.machine, part.instance.key): None
        for each in played.outcomes
        for part in each.steps
    }
    views = {subject: host.view(subject) for subject, _, _ in touched}
    stored = ((views[subject], views[subject].stored(machine, key)) for subject, machine, key in touched)
    return {
        "line": played.line,
        "at": played.at.astimezone(view.zone).isoformat(),
        "subject": played.subject,
        "machine": step.machine,
        "key": step.key or "",
        "event": step.event or step.timer,
        "note": step.remark,
        "text": step.text,
        "said": step.said,
        "unsent": step.unsent,
        "duplicate": any(result.duplicate for result in played.results),
        "happenings": [_happening(each, views[each.entry.subject]) for each in played.outcomes],
        "instances": [_instance(instance, owner) for owner, instance in stored if instance],
        "changes": [_local(attrs.asdict(each), view.zone) for each in changes(before, view)],
        "expect": step.expect,
        "mismatches": [{"key": m.key, "expected": m.expected, "actual": m.actual} for m in played.mismatches],
    }


def _happening(outcome: Outcome, view: Subject) -> dict[str, Any]:
    entry, event = outcome.entry, outcome.steps[0].event
    return {
        "at": outcome.result.at.astimezone(view.zone).isoformat(),
        "subject": entry.subject,
        "machine": entry.machine,
        "key": entry.key,
        "event": entry.event,
        "source": entry.source,
        "data": _local(to_plain(event), view.zone),
        "words": _words(event) if info_of(event).source == "user" else [],
        "same_message": "same_message" in entry.flags,
        "accepted": entry.accepted,
        "rule": entry.rule,
        "reason": entry.reason,
        "effects": [
            {"fields": _local(plain, view.zone), "label": effect.label}
            for plain, effect in zip(entry.effects, outcome.result.effects, strict=True)
            if listed([effect])
        ],
        "path": [{"machine": machine, "key": key, "edges": edges} for machine, key, _, edges in entry.path],
    }


def _words(event: Any) -> list[str]:
    """Return the fields of a user's event that hold free text, which is the nearest that a log has to their message."""
    fields = attrs.fields(attrs.resolve_types(type(event)))
    return [field.name for field in fields if field.type in (str, str | None) and getattr(event, field.name)]


def _instance(instance: Instance, view: Subject) -> dict[str, Any]:
    timers = sorted(instance.timers.items(), key=lambda timer: timer[1])
    return {
        "subject": view.name,
        "machine": instance.machine,
        "key": instance.key,
        "states": instance.states,
        "timers": {name: due.astimezone(view.zone).isoformat() for name, due in timers},
    }


def _local(value: Any, zone: tzinfo) -> Any:
    """Move each moment in some data into the subject's zone, where a reader compares it with the clock."""
    if isinstance(value, dict):
        return {name: _local(item, zone) for name, item in value.items()}
    if isinstance(value, list):
        return [_local(item, zone) for item in value]
    if isinstance(value, str) and _MOMENT.fullmatch(value):
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(value).astimezone(zone).isoformat()
    return value
